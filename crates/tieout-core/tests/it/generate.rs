//! Random pairs of tables: first as model values, then in a random type and spelling per side.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::{ArrayRef, ArrowPrimitiveType, DictionaryArray, PrimitiveArray, StringArray};
use arrow_schema::DataType;
use fastrand::Rng;

use crate::oracle::{Model, Row};
use crate::support::{Table, decimal, pick, time};

const DAY: i64 = 86_400_000_000;

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Domain {
    Whole,
    Fraction,
    /// Up to 38 digits, where floats and `i64` fail.
    Huge,
    /// With NaN.
    Float,
    Day,
    Instant,
    Text,
}

/// How one side stores it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Untyped,
    /// Untyped, with decimal commas or the day first.
    Respelled,
    String,
    Dictionary,
    Integer,
    Decimal64,
    Decimal128(i8),
    Single,
    Double,
    Date,
    Micros,
    Nanos,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct ColumnPlan {
    pub domain: Domain,
    pub storage: [Storage; 2],
    has_nulls: bool,
}

impl ColumnPlan {
    pub(crate) fn random(rng: &mut Rng, is_key: bool, trims: bool) -> Self {
        use {Domain as D, Storage as S};
        let domain = pick(
            rng,
            &[D::Whole, D::Whole, D::Fraction, D::Huge, D::Float, D::Day, D::Instant, D::Text, D::Text],
        );
        let typed: &[_] = match domain {
            D::Whole => &[S::Integer, S::Decimal64, S::Decimal128(0), S::Decimal128(20), S::Double],
            D::Fraction => &[S::Decimal64, S::Decimal128(3), S::Decimal128(9), S::Single, S::Double],
            D::Huge => &[S::Decimal128(3)],
            D::Float => &[S::Single, S::Double],
            D::Day => &[S::Date, S::Micros, S::Nanos],
            D::Instant => &[S::Micros, S::Nanos],
            D::Text => &[S::String, S::Dictionary],
        };
        let mut storage = [(); 2].map(|()| if rng.u8(..5) < 2 { S::Untyped } else { pick(rng, typed) });
        // Between two untyped sides `NaN` is a word, and a key is text unless it is a whole number.
        if storage == [S::Untyped; 2]
            && (domain == D::Float || (is_key && !matches!(domain, D::Whole | D::Text)))
        {
            storage[rng.usize(..2)] = pick(rng, typed);
        }
        if rng.u8(..3) == 0 && storage[0] != S::Untyped {
            storage[1] = storage[0];
        }
        if storage[0] == S::Untyped
            && !is_key
            && trims
            && matches!(domain, D::Fraction | D::Day)
            && rng.u8(..4) == 0
        {
            storage[0] = S::Respelled;
        }
        Self { domain, storage, has_nulls: rng.bool() }
    }

    /// As between two CSV files.
    pub(crate) fn random_untyped(rng: &mut Rng) -> Self {
        let domain = pick(rng, &[Domain::Whole, Domain::Text]);
        Self { domain, storage: [Storage::Untyped; 2], has_nulls: rng.bool() }
    }

    pub(crate) fn is_untyped(self) -> bool {
        self.storage.iter().any(|storage| matches!(storage, Storage::Untyped | Storage::Respelled))
    }

    /// One of about `spread` values.
    pub(crate) fn value(self, rng: &mut Rng, spread: u32) -> Model {
        if self.has_nulls && rng.u8(..12) == 0 {
            return Model::Null;
        }
        let small = rng.i64(0..spread.into()) - i64::from(spread / 3);
        match self.domain {
            Domain::Whole => Model::Number(i128::from(small * pick(rng, &[1, 1, 1, 10, 100_000_000])) * 1000),
            Domain::Float if small == 1 => Model::NaN,
            Domain::Fraction | Domain::Float => Model::Number((small * pick(rng, &[1, 25, 50])).into()),
            Domain::Huge => Model::Number(
                pick(rng, &[1, -1])
                    * (pick(rng, &[1 << 53, 1 << 63, 1 << 95, 10i128.pow(38) - 9999]) + i128::from(small)),
            ),
            // The 13th or later, so that day and month can be told apart.
            Domain::Day => Model::Instant((12 + small.rem_euclid(16) + 1461 * (small / 16)) * DAY),
            Domain::Instant => Model::Instant(small * pick(rng, &[1, 1000, 3_600_000_000, DAY])),
            Domain::Text => {
                let word =
                    ["", "a", "A", "straße", "STRASSE", "null", "x\0y", "twelve bytes", "thirteen bytes"]
                        [small.unsigned_abs() as usize % 9];
                let number = if small.abs() >= 9 { format!("#{small}") } else { String::new() };
                Model::Text(format!(
                    "{}{word}{number}{}",
                    pick(rng, &["", "", "", " "]),
                    pick(rng, &["", "", "", "\t", " \r\n"])
                ))
            }
        }
    }

    /// Adds this column of `rows` to one side's table.
    pub(crate) fn store(
        self,
        table: Table,
        name: &str,
        side: usize,
        values: &[&Model],
        rng: &mut Rng,
        pads: bool,
    ) -> Table {
        let number = |model: &Model| match model {
            Model::Number(thousandths) => Some(*thousandths),
            _ => None,
        };
        let float = |model: &Model, negative_zero: bool| match model {
            Model::NaN => Some("NaN".to_owned()),
            Model::Number(0) if negative_zero => Some("-0.0".to_owned()),
            other => number(other).map(|thousandths| decimal(thousandths, 3)),
        };
        let micros = |model: &Model| match model {
            Model::Instant(micros) => Some(*micros),
            _ => None,
        };
        let texts = || {
            values.iter().map(|model| if let Model::Text(text) = model { Some(text.as_str()) } else { None })
        };
        let array: ArrayRef = match self.storage[side] {
            Storage::Untyped => {
                // Often every cell is spelled plainly, so that fingerprints clear most rows.
                let varied = rng.bool();
                return table.untyped(
                    name,
                    values.iter().map(|model| Self::spell(model, rng, varied, pads)).collect::<Vec<_>>(),
                );
            }
            Storage::Respelled => {
                let respell = |model: &&Model| match model {
                    Model::Number(thousandths) => decimal(thousandths * 10, 4).replace('.', ","),
                    Model::Instant(micros) => time(*micros, "%d/%m/%Y"),
                    _ => String::new(),
                };
                return table.untyped(name, values.iter().map(respell));
            }
            Storage::String => Arc::new(texts().collect::<StringArray>()),
            Storage::Dictionary => Arc::new(texts().collect::<DictionaryArray<Int32Type>>()),
            Storage::Integer => {
                primitive::<Int64Type>(values, DataType::Int64, |model| Some((number(model)? / 1000) as i64))
            }
            Storage::Decimal64 => primitive::<Decimal64Type>(values, DataType::Decimal64(18, 3), |model| {
                Some(number(model)? as i64)
            }),
            Storage::Decimal128(scale) => {
                primitive::<Decimal128Type>(values, DataType::Decimal128(38, scale), |model| {
                    Some(if scale == 0 {
                        number(model)? / 1000
                    } else {
                        number(model)? * 10i128.pow(scale as u32 - 3)
                    })
                })
            }
            Storage::Single => primitive::<Float32Type>(values, DataType::Float32, |model| {
                float(model, rng.bool())?.parse().ok()
            }),
            Storage::Double => primitive::<Float64Type>(values, DataType::Float64, |model| {
                float(model, rng.bool())?.parse().ok()
            }),
            Storage::Date => {
                primitive::<Date32Type>(values, DataType::Date32, |model| Some((micros(model)? / DAY) as i32))
            }
            Storage::Micros => {
                primitive::<TimestampMicrosecondType>(values, TimestampMicrosecondType::DATA_TYPE, micros)
            }
            Storage::Nanos => {
                primitive::<TimestampNanosecondType>(values, TimestampNanosecondType::DATA_TYPE, |model| {
                    Some(micros(model)? * 1000)
                })
            }
        };
        table.typed(name, array)
    }

    fn spell(model: &Model, rng: &mut Rng, varied: bool, pads: bool) -> String {
        let variant = if varied { rng.u8(..4) } else { 0 };
        let text = match model {
            Model::Null => return String::new(),
            Model::Text(text) => return text.clone(),
            Model::NaN => "NaN".to_owned(),
            Model::Number(thousandths) if variant == 1 => decimal(*thousandths, 3),
            Model::Number(thousandths) => {
                decimal(*thousandths, 3).trim_end_matches('0').trim_end_matches('.').to_owned()
            }
            Model::Instant(micros) if variant == 1 => {
                time(micros + 19_800_000_000, "%Y-%m-%dT%H:%M:%S%.f+05:30")
            }
            Model::Instant(micros) => {
                time(*micros, if micros % DAY == 0 { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M:%S%.6f" })
            }
        };
        if variant == 2 && pads { format!(" {text} ") } else { text }
    }
}

/// Other values lie under the NULLs.
fn primitive<T: ArrowPrimitiveType>(
    values: &[&Model],
    data_type: DataType,
    convert: impl FnMut(&Model) -> Option<T::Native>,
) -> ArrayRef {
    let values: Vec<_> = values.iter().copied().map(convert).collect();
    let hidden = values.iter().flatten().next().copied().unwrap_or_default();
    let nulls = values.iter().map(Option::is_some).collect();
    Arc::new(
        PrimitiveArray::<T>::new(values.iter().map(|value| value.unwrap_or(hidden)).collect(), Some(nulls))
            .with_data_type(data_type),
    )
}

/// A table, and a copy in some order with rows lost, added, repeated and edited; or with none of that.
pub(crate) fn rows(rng: &mut Rng, columns: &[ColumnPlan], count: usize) -> [Vec<Row>; 2] {
    let spread = pick(rng, &[4, 30, 600, 600]);
    let row = |rng: &mut Rng| columns.iter().map(|column| column.value(rng, spread)).collect::<Row>();
    let a: Vec<_> = (0..count).map(|_| row(rng)).collect();
    let (mut b, odds) = (Vec::new(), pick(rng, &[8, 40, 400, u32::MAX]));
    for mut kept in a.iter().cloned() {
        match rng.u32(..odds) {
            0 => continue,
            1 => b.push(row(rng)),
            2 => b.push(kept.clone()),
            3..=5 => {
                let column = rng.usize(..columns.len());
                kept[column] = columns[column].value(rng, spread);
            }
            _ => {}
        }
        b.push(kept);
    }
    let (some, few) = (rng.usize(..=b.len()), rng.usize(2..50));
    match rng.u8(..8) {
        0 | 1 => rng.shuffle(&mut b),
        2 => rng.shuffle(&mut b[some..]),
        3 => b.chunks_mut(few).for_each(|neighbours| rng.shuffle(neighbours)),
        4 => b.rotate_left(some),
        _ => {}
    }
    [a, b]
}
