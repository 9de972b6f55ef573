//! Parquet types that Arrow's reader would lose something of, read from their raw bytes instead.
//!
//! It wraps INT96 dates outside 1677 to 2262 or drops their nanoseconds, and drops an interval's
//! months. On disk both are twelve plain bytes, so the schema is rewritten to say just that.

use std::sync::Arc;

use parquet::basic::{ConvertedType, LogicalType, Type as Physical};
use parquet::errors::Result;
use parquet::schema::types::{Type, TypePtr};

pub(super) use crate::special::Special;

impl Special {
    pub(super) fn of(leaf: &Type) -> Option<Self> {
        let info = leaf.get_basic_info();
        match (leaf.get_physical_type(), info.converted_type(), info.logical_type_ref()) {
            (Physical::INT96, ..) => Some(Self::Int96),
            (_, ConvertedType::INTERVAL, _) => Some(Self::Interval),
            (_, _, Some(LogicalType::Uuid)) => Some(Self::Uuid),
            (_, ConvertedType::JSON, _) | (_, _, Some(LogicalType::Json)) => Some(Self::Json),
            _ => None,
        }
    }

    pub(super) fn is_misread(self) -> bool {
        matches!(self, Self::Int96 | Self::Interval)
    }
}

/// The schema with every misread leaf declared as twelve bytes.
pub(super) fn as_raw_bytes(node: &TypePtr) -> Result<TypePtr> {
    Ok(Arc::new(match &**node {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(as_raw_bytes).collect::<Result<_>>()?,
        },
        leaf if Special::of(leaf).is_some_and(Special::is_misread) => {
            let bytes =
                Type::primitive_type_builder(leaf.name(), Physical::FIXED_LEN_BYTE_ARRAY).with_length(12);
            bytes.with_repetition(leaf.get_basic_info().repetition()).build()?
        }
        leaf => leaf.clone(),
    }))
}
