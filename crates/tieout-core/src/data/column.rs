//! A column's name and type, reduced to what equality needs.

use arrow_schema::DataType;

use super::Instants;
use crate::value::Cell;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// The dataset gave no name, so `name` is made up from the position.
    pub unnamed: bool,
    pub kind: Kind,
    /// The format declares its strings to be strings, so they are never guessed to be more.
    pub declared: bool,
    /// The format cannot tell NULL from the empty string.
    pub empty_is_null: bool,
    /// Decimal places of a fixed-point type. Only a hint, for speed.
    pub scale: u8,
    /// Its type holds fractions, whether or not its values have any.
    pub fractional: bool,
    /// Somewhere inside its nested values are maps, whose NULL entries are not absent ones.
    pub holds_maps: bool,
    /// Where inside its nested values there are dates or times.
    pub instants: Instants,
    /// Its numbers are what its store makes of a boolean, so text may say `true` for 1.
    pub may_be_boolean: bool,
    /// Its cells are calendar intervals, as text.
    pub holds_intervals: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Nothing but NULLs.
    Null,
    Text,
    Number,
    Date,
    Timestamp {
        zoned: bool,
    },
    Time,
    Duration,
    Boolean,
    /// Its cells are text in lower case.
    Uuid,
    Binary,
    Nested,
    /// Each cell has a type of its own.
    Mixed,
}

impl Column {
    /// A column of a format that declares its types.
    pub fn typed(name: impl Into<String>, kind: Kind) -> Self {
        let name = name.into();
        Self {
            name,
            unnamed: false,
            kind,
            declared: true,
            empty_is_null: false,
            scale: 0,
            fractional: false,
            holds_maps: false,
            instants: Instants::default(),
            may_be_boolean: false,
            holds_intervals: false,
        }
    }

    /// A column of a format such as CSV, where text may stand for anything.
    pub fn untyped(name: impl Into<String>, kind: Kind) -> Self {
        Self { declared: false, empty_is_null: true, ..Self::typed(name, kind) }
    }

    /// The types that count as one across engines. `None` if the column declares none, so that any fits it.
    pub fn family(&self) -> Option<&'static str> {
        Some(match self.kind {
            Kind::Null | Kind::Mixed => return None,
            Kind::Text if !self.declared => return None,
            Kind::Text | Kind::Uuid => "string",
            Kind::Number => "number",
            Kind::Date => "date",
            Kind::Timestamp { .. } => "timestamp",
            Kind::Time | Kind::Duration => "time",
            Kind::Boolean => "boolean",
            Kind::Binary => "binary",
            Kind::Nested => "json",
        })
    }

    pub fn from_arrow(name: &str, data_type: &DataType) -> Self {
        use DataType::*;
        let kind = match data_type {
            Dictionary(_, values) => return Self::from_arrow(name, values),
            RunEndEncoded(_, values) => return Self::from_arrow(name, values.data_type()),
            Null => Kind::Null,
            Boolean => Kind::Boolean,
            Utf8 | LargeUtf8 | Utf8View | Interval(_) => Kind::Text,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Kind::Binary,
            Date32 | Date64 => Kind::Date,
            Timestamp(_, zone) => Kind::Timestamp { zoned: zone.is_some() },
            Time32(_) | Time64(_) => Kind::Time,
            Duration(_) => Kind::Duration,
            Union(..) => Kind::Mixed,
            number if number.is_numeric() => Kind::Number,
            _ => Kind::Nested,
        };
        let scale = match data_type {
            Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) => (*scale).max(0) as u8,
            _ => 0,
        };
        let holds = |test: fn(&DataType) -> bool| kind == Kind::Nested && any_within(data_type, test);
        Self {
            scale,
            fractional: scale > 0 || data_type.is_floating(),
            holds_intervals: matches!(data_type, Interval(_)),
            holds_maps: holds(|inner| matches!(inner, Map(..))),
            instants: if kind == Kind::Nested {
                Instants::of_arrow(data_type, &mut || false)
            } else {
                Instants::default()
            },
            ..Self::typed(name, kind)
        }
    }

    /// Widens this column to hold `other`'s values too.
    pub fn absorb(&mut self, other: &Self) {
        self.kind = self.kind.union(other.kind);
        self.declared &= other.declared;
        self.empty_is_null |= other.empty_is_null;
        self.scale = self.scale.max(other.scale);
        self.fractional |= other.fractional;
        self.holds_maps |= other.holds_maps;
        self.instants = [&self.instants, &other.instants].into_iter().cloned().collect();
    }
}

fn any_within(data_type: &DataType, test: fn(&DataType) -> bool) -> bool {
    use DataType::*;
    test(data_type)
        || match data_type {
            List(item)
            | LargeList(item)
            | ListView(item)
            | LargeListView(item)
            | FixedSizeList(item, _)
            | Map(item, _) => any_within(item.data_type(), test),
            Struct(fields) => fields.iter().any(|field| any_within(field.data_type(), test)),
            _ => false,
        }
}

impl Kind {
    pub fn of(cell: &Cell<'_>) -> Self {
        match cell {
            Cell::Null => Self::Null,
            Cell::Text(_) => Self::Text,
            Cell::Decimal { .. } | Cell::Double(_) | Cell::Float(_) | Cell::Digits(_) => Self::Number,
            Cell::Date(_) => Self::Date,
            Cell::Timestamp { zoned, .. } => Self::Timestamp { zoned: *zoned },
            Cell::Time(_) => Self::Time,
            Cell::Duration(_) => Self::Duration,
            Cell::Boolean(_) => Self::Boolean,
            Cell::Bytes(_) => Self::Binary,
            Cell::Json(_) => Self::Nested,
        }
    }

    /// The kind of a column that holds values of both kinds.
    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (kind, Self::Null) | (Self::Null, kind) => kind,
            (kind @ Self::Timestamp { .. }, Self::Date) | (Self::Date, kind @ Self::Timestamp { .. }) => kind,
            (Self::Timestamp { zoned }, Self::Timestamp { zoned: other }) => {
                Self::Timestamp { zoned: zoned || other }
            }
            (kind, other) if kind == other => kind,
            _ => Self::Mixed,
        }
    }

    pub(crate) fn holds_text(self) -> bool {
        matches!(self, Self::Text | Self::Mixed)
    }

    pub(crate) fn is_instant(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp { .. })
    }
}
