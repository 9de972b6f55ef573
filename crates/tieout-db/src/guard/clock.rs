//! "Now" is another moment on each server, so `{now}` is read once here and sent to both as a literal.

use jiff::{SignedDuration, Timestamp};
use tieout_core::{Error, Result};

use super::lexer::{Kind, Syntax, tokens};

/// `sql` with each `{now}`, `{now-15m}` or `{now+1d}` as a quoted time in UTC.
pub fn with_now(sql: &str, syntax: Syntax, now: Timestamp) -> Result<String> {
    // The guard has better words for SQL that cannot be split.
    let Ok(tokens) = tokens(sql, syntax) else { return Ok(sql.to_owned()) };
    let (mut written, mut copied) = (String::new(), 0);
    for pair in tokens.windows(2).filter(|pair| pair[0].is("{") && pair[1].is("now")) {
        let (start, after) = (pair[0].start, pair[1].start + 3);
        let Some(length) =
            sql[after..].find(['}', '{', ':']).filter(|&end| sql[after + end..].starts_with('}'))
        else {
            continue;
        };
        let moment = shifted(now, &sql[after..after + length].replace(' ', "")).ok_or_else(|| {
            Error::usage(format!("`{}` is not a time", &sql[start..=after + length]))
                .help("write {now}, or shift it by s, m, h or d: {now-15m}")
        })?;
        written += &format!("{}'{}'", &sql[copied..start], moment.strftime("%Y-%m-%d %H:%M:%S"));
        copied = after + length + 1;
    }
    Ok(written + &sql[copied..])
}

fn shifted(now: Timestamp, shift: &str) -> Option<Timestamp> {
    if shift.is_empty() {
        return Some(now);
    }
    let in_unit =
        |(unit, seconds): (char, i64)| shift.strip_suffix(unit)?.parse::<i64>().ok()?.checked_mul(seconds);
    let seconds = [('s', 1), ('m', 60), ('h', 3600), ('d', 86_400)].into_iter().find_map(in_unit)?;
    now.checked_add(SignedDuration::from_secs(seconds)).ok().filter(|_| shift.starts_with(['+', '-']))
}

/// Whether `sql` asks its server for the time.
pub(crate) fn reads_the_clock(sql: &str, syntax: Syntax) -> bool {
    const WORDS: [&str; 5] =
        ["current_timestamp", "localtimestamp", "sysdate", "systimestamp", "utc_timestamp"];
    let mut tokens = tokens(sql, syntax).unwrap_or_default();
    tokens.retain(|token| token.kind != Kind::Space);
    tokens.iter().any(|token| WORDS.iter().any(|word| token.is(word)))
        || tokens.windows(2).any(|pair| (pair[0].is("now") || pair[0].is("getdate")) && pair[1].is("("))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn now_is_replaced_outside_strings() {
        let at = |sql| with_now(sql, Syntax::POSTGRES, "2024-03-01T00:10:00.5Z".parse().unwrap());
        assert_eq!(
            at("t < {now - 15m} and t > {now-1d} and s = '{now}' and u = {now}").unwrap(),
            "t < '2024-02-29 23:55:00' and t > '2024-02-29 00:10:00' and s = '{now}' and u = '2024-03-01 00:10:00'"
        );
        assert!(at("t < {now-1y}").is_err());
    }
}
