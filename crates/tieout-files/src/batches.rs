//! Arrow's record batches as columns and cells, whether they come from a file or from memory.

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, UInt64Array};
use arrow_schema::{ArrowError, FieldRef, Schema};
use arrow_select::filter::filter_record_batch;
use arrow_select::take::take;
use tieout_core::data::{Batch, Cells, Column, Emit, Selection};
use tieout_core::{Error, Finding, Result};

use crate::special::Special;
use crate::{BATCH_ROWS, header};

/// Names that repeat are changed, with a finding.
pub fn columns(schema: &Schema, findings: &mut Vec<Finding>) -> Result<Vec<Column>> {
    let column = |field: &FieldRef| {
        let column = Column::from_arrow(field.name(), field.data_type());
        Column { kind: Special::of_field(field).map_or(column.kind, Special::kind), ..column }
    };
    let mut columns: Vec<_> = schema.fields().iter().map(column).collect();
    header::rename_repeats(&mut columns, findings).map(|()| columns)
}

/// Emits the selected rows, or all of them, a few at a time.
pub fn read(rows: &RecordBatch, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
    let selected = selection.map(|bits| filter_record_batch(rows, &BooleanArray::new(bits.clone(), None)));
    let selected = selected.transpose().map_err(undecodable)?;
    let rows = selected.as_ref().unwrap_or(rows);
    for start in (0..rows.num_rows()).step_by(BATCH_ROWS) {
        let count = BATCH_ROWS.min(rows.num_rows() - start);
        let column = |(array, field): (&ArrayRef, &FieldRef)| match array.data_type().is_nested() {
            // Copied out, since a slice of a nested array still holds all of the array's items.
            true => {
                let positions = UInt64Array::from_iter_values(start as u64..(start + count) as u64);
                Cells::from_arrow(&take(array, &positions, None).map_err(undecodable)?)
            }
            false => Cells::from_arrow_with(&array.slice(start, count), &mut |leaf| {
                Special::of_field(field)?.read(leaf)
            }),
        };
        let columns = rows.columns().iter().zip(rows.schema_ref().fields()).map(column);
        if emit(Batch { rows: count, columns: columns.collect::<Result<_>>()? })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn undecodable(error: ArrowError) -> Error {
    Error::input(format!("the Arrow data is corrupt: {error}")).help("export it again")
}
