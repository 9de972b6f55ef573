//! Arrow's many types as [`Cells`]. No conversion here may lose a digit or turn a value into NULL.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BinaryViewArray, Int64Array, StringViewArray};
use arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::{Cells, Encoded, Ticks};
use crate::value::{Cell, nested, time};
use crate::{Error, Result};

/// Asked about each leaf array of a column, depth first: the cells, if it knows better than Arrow.
pub type ReadLeaf<'a> = dyn FnMut(&dyn Array) -> Option<Cells> + 'a;

impl Cells {
    pub fn from_arrow_with(array: &dyn Array, read_leaf: &mut ReadLeaf<'_>) -> Result<Self> {
        Ok(match Tree::new(array, read_leaf)? {
            Tree { shape: Shape::Leaf(cells), .. } => cells,
            tree => written(array, |text| Cell::Json(text), |row, text| tree.write(row, text)),
        })
    }

    pub fn from_arrow(array: &dyn Array) -> Result<Self> {
        use DataType::*;
        let whole = |digits| Self::Scaled { digits, scale: 0 };
        Ok(match array.data_type() {
            Null => Self::Null,
            Boolean => Self::Boolean(array.as_boolean().clone()),
            Int8 => whole(widen::<Int8Type>(array)),
            Int16 => whole(widen::<Int16Type>(array)),
            Int32 => whole(widen::<Int32Type>(array)),
            Int64 => whole(array.as_primitive::<Int64Type>().clone()),
            UInt8 => whole(widen::<UInt8Type>(array)),
            UInt16 => whole(widen::<UInt16Type>(array)),
            UInt32 => whole(widen::<UInt32Type>(array)),
            UInt64 => {
                let digits = array.as_primitive::<UInt64Type>().unary::<_, Decimal128Type>(i128::from);
                Self::Decimal(digits.with_data_type(Decimal128(20, 0)))
            }
            Decimal32(_, scale) => Self::Scaled { digits: widen::<Decimal32Type>(array), scale: *scale },
            Decimal64(_, scale) => Self::Scaled { digits: same_width::<Decimal64Type>(array), scale: *scale },
            Decimal128(..) => Self::Decimal(array.as_primitive().clone()),
            Decimal256(..) => {
                let decimals = array.as_primitive::<Decimal256Type>();
                written(
                    array,
                    |text| Cell::Digits(text),
                    |row, text| text.push_str(&decimals.value_as_string(row)),
                )
            }
            Float16 => Self::Float(array.as_primitive::<Float16Type>().unary(shortest_half)),
            Float32 => Self::Float(array.as_primitive().clone()),
            Float64 => Self::Double(array.as_primitive().clone()),
            Date32 => Self::Date(array.as_primitive().clone()),
            Date64 => Self::Timestamp { ticks: ticks(array, TimeUnit::Millisecond)?, zoned: false },
            Timestamp(unit, zone) => Self::Timestamp { ticks: ticks(array, *unit)?, zoned: zone.is_some() },
            Time32(unit) | Time64(unit) => Self::Time(ticks(array, *unit)?),
            Duration(unit) => Self::Duration(ticks(array, *unit)?),
            Interval(unit) => {
                written(array, |text| Cell::Text(text), |row, text| write_interval(array, *unit, row, text))
            }
            Utf8 => Self::Text(StringViewArray::from(array.as_string::<i32>())),
            LargeUtf8 => Self::Text(StringViewArray::from(array.as_string::<i64>())),
            Utf8View => Self::Text(array.as_string_view().clone()),
            Binary => Self::Bytes(BinaryViewArray::from(array.as_binary::<i32>())),
            LargeBinary => Self::Bytes(BinaryViewArray::from(array.as_binary::<i64>())),
            BinaryView => Self::Bytes(array.as_binary_view().clone()),
            FixedSizeBinary(_) => Self::Bytes(array.as_fixed_size_binary().iter().collect()),
            Dictionary(..) | RunEndEncoded(..) => Self::from_arrow(&unpack(array)?)?,
            Union(..) => {
                let union = array.as_union();
                let members =
                    union.fields().iter().map(|(id, _)| Ok((id, Self::from_arrow(union.child(id))?)));
                let members = members.collect::<Result<Vec<_>>>()?;
                let mut cells = Encoded::default();
                for row in 0..union.len() {
                    let member = members.iter().find(|(id, _)| *id == union.type_id(row));
                    cells.push(member.map_or(Cell::Null, |(_, values)| values.get(union.value_offset(row))));
                }
                Self::Encoded(cells)
            }
            List(_) | LargeList(_) | ListView(_) | LargeListView(_) | FixedSizeList(..) | Struct(_)
            | Map(..) => Self::from_arrow_with(array, &mut |_| None)?,
        })
    }
}

fn widen<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array) -> Int64Array {
    array.as_primitive::<T>().unary(Into::into)
}

fn same_width<T: ArrowPrimitiveType<Native = i64>>(array: &dyn Array) -> Int64Array {
    array.as_primitive::<T>().reinterpret_cast()
}

fn ticks(array: &dyn Array, unit: TimeUnit) -> Result<Ticks> {
    let narrow = matches!(array.data_type(), DataType::Time32(_));
    let plain =
        array.to_data().into_builder().data_type(if narrow { DataType::Int32 } else { DataType::Int64 });
    let plain = arrow_array::make_array(plain.build().map_err(undecodable)?);
    let nanos_each = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    };
    Ok(Ticks {
        counts: if narrow { widen::<Int32Type>(&plain) } else { same_width::<Int64Type>(&plain) },
        nanos_each,
    })
}

/// The `f32` whose shortest form is that of the half-precision float.
fn shortest_half(half: <Float16Type as ArrowPrimitiveType>::Native) -> f32 {
    type Half = <Float16Type as ArrowPrimitiveType>::Native;
    let exact = half.to_f32();
    let rounded = (0..5).filter_map(|digits| format!("{exact:.digits$e}").parse().ok());
    rounded.into_iter().find(|short| Half::from_f32(*short) == half).unwrap_or(exact)
}

fn unpack(array: &dyn Array) -> Result<ArrayRef> {
    use arrow_select::take::take;
    fn runs<R: RunEndIndexType>(array: &dyn Array) -> Result<ArrayRef, arrow_schema::ArrowError> {
        let runs = array.as_run::<R>();
        let positions: Int64Array = (0..runs.len()).map(|row| runs.get_physical_index(row) as i64).collect();
        take(runs.values(), &positions, None)
    }
    match array.data_type() {
        DataType::RunEndEncoded(ends, _) => match ends.data_type() {
            DataType::Int16 => runs::<Int16Type>(array),
            DataType::Int32 => runs::<Int32Type>(array),
            _ => runs::<Int64Type>(array),
        },
        _ => take(array.as_any_dictionary().values(), array.as_any_dictionary().keys(), None),
    }
    .map_err(undecodable)
}

fn undecodable(error: arrow_schema::ArrowError) -> Error {
    Error::input(format!("a column cannot be decoded: {error}"))
}

fn written(array: &dyn Array, wrap: fn(&str) -> Cell<'_>, write: impl Fn(usize, &mut String)) -> Cells {
    let (mut cells, mut text) = (Encoded::default(), String::new());
    for row in 0..array.len() {
        text.clear();
        cells.push(if array.is_null(row) {
            Cell::Null
        } else {
            write(row, &mut text);
            wrap(&text)
        });
    }
    Cells::Encoded(cells)
}

fn write_interval(array: &dyn Array, unit: IntervalUnit, row: usize, text: &mut String) {
    let (months, days, nanos) = match unit {
        IntervalUnit::YearMonth => (array.as_primitive::<IntervalYearMonthType>().value(row), 0, 0),
        IntervalUnit::DayTime => {
            let interval = array.as_primitive::<IntervalDayTimeType>().value(row);
            (0, interval.days, i64::from(interval.milliseconds) * 1_000_000)
        }
        IntervalUnit::MonthDayNano => {
            let interval = array.as_primitive::<IntervalMonthDayNanoType>().value(row);
            (interval.months, interval.days, interval.nanoseconds)
        }
    };
    text.push_str(&time::interval(months.into(), days.into(), nanos.into()));
}

/// A nested array, ready to be written as JSON row by row.
struct Tree {
    nulls: Option<arrow_buffer::NullBuffer>,
    shape: Shape,
}

enum Shape {
    Leaf(Cells),
    List(Vec<std::ops::Range<usize>>, Box<Tree>),
    Struct(Vec<(String, Tree)>),
    Map(Vec<std::ops::Range<usize>>, Cells, Box<Tree>),
}

impl Tree {
    fn new(array: &dyn Array, read_leaf: &mut ReadLeaf<'_>) -> Result<Self> {
        use arrow_buffer::ArrowNativeType;
        fn between<O: ArrowNativeType>(offsets: &[O]) -> Vec<std::ops::Range<usize>> {
            offsets.windows(2).map(|ends| ends[0].as_usize()..ends[1].as_usize()).collect()
        }
        fn sized<O: ArrowNativeType>(starts: &[O], sizes: &[O]) -> Vec<std::ops::Range<usize>> {
            starts
                .iter()
                .zip(sizes)
                .map(|(start, size)| start.as_usize()..start.as_usize() + size.as_usize())
                .collect()
        }
        let mut list =
            |ranges, items: &ArrayRef| Ok(Shape::List(ranges, Box::new(Self::new(items, read_leaf)?)));
        let shape = match array.data_type() {
            DataType::List(_) => {
                list(between(array.as_list::<i32>().offsets()), array.as_list::<i32>().values())
            }
            DataType::LargeList(_) => {
                list(between(array.as_list::<i64>().offsets()), array.as_list::<i64>().values())
            }
            DataType::ListView(_) => {
                let lists = array.as_list_view::<i32>();
                list(sized(lists.offsets(), lists.sizes()), lists.values())
            }
            DataType::LargeListView(_) => {
                let lists = array.as_list_view::<i64>();
                list(sized(lists.offsets(), lists.sizes()), lists.values())
            }
            DataType::FixedSizeList(_, size) => {
                let size = *size as usize;
                list(
                    (0..array.len()).map(|row| row * size..(row + 1) * size).collect(),
                    array.as_fixed_size_list().values(),
                )
            }
            DataType::Struct(fields) => {
                let members = fields.iter().zip(array.as_struct().columns());
                members
                    .map(|(field, member)| Ok((field.name().clone(), Self::new(member, read_leaf)?)))
                    .collect::<Result<_>>()
                    .map(Shape::Struct)
            }
            DataType::Map(..) => {
                let map = array.as_map();
                Ok(Shape::Map(
                    between(map.offsets()),
                    Cells::from_arrow_with(map.keys(), read_leaf)?,
                    Box::new(Self::new(map.values(), read_leaf)?),
                ))
            }
            _ => read_leaf(array).map_or_else(|| Cells::from_arrow(array), Ok).map(Shape::Leaf),
        }?;
        Ok(Self { nulls: array.nulls().cloned(), shape })
    }

    fn write(&self, row: usize, json: &mut String) {
        let member = |name: &str, value: &Self, row, json: &mut String| {
            nested::write_name(name, json);
            value.write(row, json);
        };
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return json.push_str("null");
        }
        match &self.shape {
            Shape::Leaf(cells) => nested::write_cell(cells.get(row), json),
            Shape::List(ranges, items) => {
                nested::write_joined(json, ['[', ']'], ranges[row].clone(), |item, json| {
                    items.write(item, json)
                })
            }
            Shape::Struct(members) => {
                nested::write_joined(json, ['{', '}'], members.iter(), |(name, value), json| {
                    member(name, value, row, json)
                })
            }
            Shape::Map(ranges, keys, values) => {
                nested::write_joined(json, ['{', '}'], ranges[row].clone(), |entry, json| {
                    member(&keys.get(entry).to_string(), values, entry, json)
                });
            }
        }
    }
}
