//! Python's objects as cells, each by its own type, so that none is rounded to fit its neighbours.
//!
//! The built-in scalars are read here. `tieout._values` reduces all others to those.

use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString};
use tieout_core::data::{Cells, Column, Encoded, Instants, Kind};
use tieout_core::value::Cell;
use tieout_core::{Error, Result};

/// As deep as nested values are compared by structure. It also stops a list that holds itself.
const MAX_DEPTH: usize = 128;
/// Ways in which a column's nested values hold dates. Dates in further places equal only the same text.
const MAX_SHAPES: usize = 64;

/// Owns what a [`Cell`] borrows.
pub(crate) enum Value {
    Fixed(Cell<'static>),
    Text(PyBackedStr),
    Uuid(PyBackedStr),
    Digits(PyBackedStr),
    Bytes(PyBackedBytes),
    Nested { json: String, instants: Instants },
}

impl Value {
    pub(crate) fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        Self::within(object, 0)
    }

    fn within(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Self> {
        Ok(if object.is_none() {
            Self::Fixed(Cell::Null)
        } else if object.is_instance_of::<PyString>() {
            Self::Text(object.extract()?)
        } else if object.is_instance_of::<PyBool>() {
            Self::Fixed(Cell::Boolean(object.extract()?))
        } else if object.is_instance_of::<PyInt>()
            && let Ok(whole) = object.extract::<i64>()
        {
            Self::Fixed(Cell::Decimal { digits: whole.into(), scale: 0 })
        } else if object.is_instance_of::<PyFloat>() {
            Self::Fixed(Cell::Double(object.extract()?))
        } else if object.is_instance_of::<PyBytes>() {
            Self::Bytes(object.extract()?)
        } else {
            Self::reduced(object, depth + 1)?
        })
    }

    fn reduced(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Self> {
        static REDUCE: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if depth > MAX_DEPTH {
            return Err(PyValueError::new_err(format!("a value is nested more than {MAX_DEPTH} deep")));
        }
        let reduced = REDUCE.import(object.py(), "tieout._values", "reduce")?.call1((object,))?;
        let (kind, plain): (PyBackedStr, Bound<'_, PyAny>) = reduced.extract()?;
        Ok(match &*kind {
            "uuid" => Self::Uuid(plain.extract()?),
            "digits" => Self::Digits(plain.extract()?),
            "real" => Self::Fixed(Cell::Float(plain.extract()?)),
            "date" => Self::Fixed(Cell::Date(plain.extract()?)),
            "wall" => Self::Fixed(Cell::Timestamp { nanos: plain.extract()?, zoned: false }),
            "instant" => Self::Fixed(Cell::Timestamp { nanos: plain.extract()?, zoned: true }),
            "time" => Self::Fixed(Cell::Time(plain.extract()?)),
            "span" => Self::Fixed(Cell::Duration(plain.extract()?)),
            "list" => Self::nested(&plain, false, depth)?,
            "pairs" => Self::nested(&plain, true, depth)?,
            _ => Self::within(&plain, depth)?,
        })
    }

    fn nested(items: &Bound<'_, PyAny>, are_pairs: bool, depth: usize) -> PyResult<Self> {
        let (mut json, mut places) = (String::from(if are_pairs { '{' } else { '[' }), Vec::new());
        for (position, item) in items.try_iter()?.enumerate() {
            let (mut item, mut name) = (item?, None);
            json.extend((position > 0).then_some(','));
            if are_pairs {
                Cell::Text(name.insert(Self::within(&item.get_item(0)?, depth)?.cell().to_string()))
                    .write_json(&mut json);
                json.push(':');
                item = item.get_item(1)?;
            }
            let value = Self::within(&item, depth)?;
            value.cell().write_json(&mut json);
            let instants = match value {
                Self::Fixed(Cell::Date(_) | Cell::Timestamp { .. }) => Instants::here(),
                Self::Nested { instants, .. } => instants,
                _ => continue,
            };
            places.push(match name {
                Some(name) => instants.in_member(&name),
                None => instants.in_each(),
            });
        }
        json.push(if are_pairs { '}' } else { ']' });
        Ok(Self::Nested { json, instants: places.into_iter().collect() })
    }

    pub(crate) fn cell(&self) -> Cell<'_> {
        match self {
            Self::Fixed(cell) => *cell,
            Self::Text(text) | Self::Uuid(text) => Cell::Text(text),
            Self::Digits(digits) => Cell::Digits(digits),
            Self::Bytes(bytes) => Cell::Bytes(bytes),
            Self::Nested { json, .. } => Cell::Json(json),
        }
    }
}

/// The cells of a column of objects, whose type is made to fit them.
///
/// The inner error is a value that cannot be compared, which matters only if the column is.
pub(crate) fn cells_of(objects: &Bound<'_, PyList>, column: &mut Column) -> PyResult<Result<Cells>> {
    let (py, mut cells, mut shapes) = (objects.py(), Encoded::default(), Vec::new());
    for (row, object) in objects.iter().enumerate() {
        if row % 4096 == 0 {
            py.check_signals()?;
        }
        let value = match Value::of(&object) {
            Ok(value) => value,
            Err(error) if error.is_instance_of::<PyException>(py) => {
                return Ok(Err(uncomparable(&column.name, &error, py)));
            }
            Err(interruption) => return Err(interruption),
        };
        let cell = value.cell();
        let kind = if matches!(value, Value::Uuid(_)) { Kind::Uuid } else { Kind::of(&cell) };
        column.kind = column.kind.union(kind);
        column.fractional |= cell.is_float() || matches!(cell, Cell::Digits(digits) if digits.contains('.'));
        column.holds_maps |= kind == Kind::Nested;
        cells.push(cell);
        if let Value::Nested { instants, .. } = value
            && shapes.len() < MAX_SHAPES
            && !shapes.contains(&instants)
        {
            shapes.push(instants);
        }
    }
    column.instants = shapes.into_iter().collect();
    Ok(Ok(Cells::Encoded(cells)))
}

pub(crate) fn uncomparable(column: &str, why: &PyErr, py: Python<'_>) -> Error {
    Error::input(format!("`{column}` holds a value that cannot be compared"))
        .saying(&why.value(py).to_string())
        .help("convert the column, or exclude it")
}
