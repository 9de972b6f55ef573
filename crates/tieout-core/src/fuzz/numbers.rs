//! Numbers are held to `f64`'s grammar and to `bigdecimal`'s values.

use bigdecimal::{BigDecimal, RoundingMode};

use crate::spelling::{Evidence, Grammar, NumberStyle, Settled};
use crate::value::{Number, Rounding};

/// Each line is a value of one column.
pub fn numbers(bytes: &[u8]) {
    if let Some(&bits) = bytes.first_chunk() {
        let float = f64::from_le_bytes(bits);
        let back: f64 = Number::from_f64(float).to_string().parse().unwrap();
        assert!(back == float || (back.is_nan() && float.is_nan()), "{float} became {back}");
    }
    let text = String::from_utf8_lossy(bytes);
    let lines: Vec<_> = text.split('\n').take(8).collect();
    let finite: Vec<_> = lines.iter().filter_map(|line| standard(line)).collect();
    if let [x, y, ..] = &finite[..] {
        arithmetic(x, y);
    }

    let mut evidence = Evidence::default();
    lines.iter().for_each(|line| evidence.observe(line, None));
    for given in [None, Some(true)] {
        if let Settled::Known(style) = evidence.numbers.settle(given, None) {
            lines.iter().for_each(|line| styled(line, style));
        }
    }
}

fn exact(number: &Number) -> BigDecimal {
    number.to_string().parse().unwrap()
}

/// The number and the oracle's, if the text is a finite one of a size that is quick to compute with.
fn standard(text: &str) -> Option<(Number, BigDecimal)> {
    let [strict, typed, lenient] = [Grammar::Strict, Grammar::Typed, Grammar::Lenient].map(|g| g.parse(text));
    assert!(strict.is_none() || strict == typed, "{text:?} is a number only strictly");
    assert!(typed.is_none() || typed == lenient, "{text:?} is a number only when typed");
    let float = text.parse::<f64>().ok();
    let exponent = text.split(['e', 'E']).nth(1).unwrap_or("0");
    if text.len() > 300 || (float.is_some() && !exponent.parse().is_ok_and(|e: i16| (-400..400).contains(&e)))
    {
        return None;
    }
    assert_eq!(lenient.is_some(), float.is_some(), "{text:?}");
    let (number, float) = lenient.zip(float)?;
    assert!(number.to_f64() == float || (number == Number::NaN && float.is_nan()), "{text:?}");
    assert_eq!(Grammar::Typed.parse(&number.to_string()).as_ref(), Some(&number), "{text:?}");
    if !number.is_finite() {
        return None;
    }
    let oracle: BigDecimal = text.parse().unwrap();
    assert_eq!(exact(&number), oracle, "{text:?}");
    Some((number, oracle))
}

fn arithmetic((x, big_x): &(Number, BigDecimal), (y, big_y): &(Number, BigDecimal)) {
    let [key_x, key_y] = [x, y].map(|number| {
        let mut key = Vec::new();
        number.encode(&mut key);
        key
    });
    assert_eq!(key_x.cmp(&key_y), big_x.cmp(big_y), "the order of {x} and {y}");
    assert_eq!((x == y, x.at_most(y)), (big_x == big_y, big_x <= big_y), "{x} and {y}");
    // Numbers are equal only if they are so structurally, so a result must also be in its one form.
    let check = |found: Number, oracle: BigDecimal| {
        assert_eq!(Some(found), Number::parse(&oracle.to_plain_string()), "from {x} and {y}");
    };
    check(x.plus(y), big_x + big_y);
    check(x.minus(y), big_x - big_y);
    check(x.times(y), big_x * big_y);
    for (rounding, mode) in [
        (Rounding::HalfEven, RoundingMode::HalfEven),
        (Rounding::HalfUp, RoundingMode::HalfUp),
        (Rounding::TowardZero, RoundingMode::Down),
    ] {
        check(x.round(y.places(), rounding), big_x.with_scale_round(y.places().into(), mode));
    }
}

/// Whatever surrounds them, a number's value is that of its digits, its decimal mark and its sign.
fn styled(text: &str, style: NumberStyle) {
    let Some((number, true)) = style.parse(text, Grammar::Strict) else { return };
    let bare = style.currency.map_or_else(|| text.to_owned(), |sign| text.replacen(sign, "", 1));
    if bare.contains(['e', 'E']) {
        return;
    }
    let mark = if style.decimal_comma { ',' } else { '.' };
    let digits: String = bare.chars().filter(|&c| c.is_ascii_digit() || c == mark).collect();
    let minuses = bare.matches(['-', '−', '(']).count();
    assert!(minuses <= 1, "{text:?} has two signs");
    let plain = format!("{}{}", "-".repeat(minuses), digits.replace(mark, "."));
    assert_eq!(Some(number), Number::parse(&plain), "{text:?} {}", style.describe());
}
