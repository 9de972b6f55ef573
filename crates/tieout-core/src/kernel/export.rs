//! Every differing row as a table of text: status, key, the changed columns, then both values.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, SchemaRef};

use super::judge::{Difference, Judged};
use crate::plan::Plan;
use crate::value::Cell;
use crate::words::make_unique;
use crate::{Error, Result};

/// Receives the differing rows, in key order. Every column is nullable text.
pub trait Export: Send {
    /// Called once, before any rows, also when there will be none.
    fn begin(&mut self, schema: &SchemaRef) -> Result<()>;

    fn write(&mut self, rows: &RecordBatch) -> Result<()>;
}

pub(super) struct Table<'a> {
    plan: &'a Plan,
    pub schema: SchemaRef,
    /// The columns outside the key.
    others: Vec<usize>,
}

/// A chunk's differing rows, each once, and how many times each is to be written.
pub(super) struct Rows {
    once: RecordBatch,
    copies: Vec<u64>,
}

impl<'a> Table<'a> {
    pub(super) fn new(plan: &'a Plan) -> Self {
        let others: Vec<_> = (0..plan.columns.len()).filter(|column| !plan.key.contains(column)).collect();
        let mut names = vec!["status".to_owned()];
        names.extend(plan.names(&plan.key));
        names.push("changed_columns".to_owned());
        names.extend(plan.names(&others).iter().flat_map(|name| [format!("{name}_a"), format!("{name}_b")]));
        make_unique(&mut names);
        let fields: Vec<_> = names.into_iter().map(|name| Field::new(name, DataType::Utf8, true)).collect();
        Self { plan, schema: Arc::new(Schema::new(fields)), others }
    }

    pub(super) fn rows(&self, judged: &Judged) -> Result<Rows> {
        let mut builders: Vec<_> =
            self.schema.fields().iter().map(|_| StringBuilder::with_capacity(0, 0)).collect();
        let copies = judged
            .differences()
            .inspect(|difference| self.append(difference, &mut builders))
            .map(|difference| difference.copies)
            .collect();
        let columns = builders.iter_mut().map(|builder| Arc::new(builder.finish()) as ArrayRef).collect();
        Ok(Rows {
            once: RecordBatch::try_new(Arc::clone(&self.schema), columns).map_err(arrow_fault)?,
            copies,
        })
    }

    fn append(&self, difference: &Difference<'_>, builders: &mut [StringBuilder]) {
        let [a, b] = difference.rows.map(|row| row.map_or_else(Vec::new, |row| row.cells().collect()));
        let cell = |cells: &[Cell<'_>], column: usize, builder: &mut StringBuilder| match cells.get(column) {
            None | Some(Cell::Null) => builder.append_null(),
            Some(cell) => {
                let _ = write!(builder, "{cell}");
                builder.append_value("");
            }
        };
        let (leading, values) = builders.split_at_mut(self.plan.key.len() + 2);
        leading[0].append_value(difference.status.name());
        for (&column, builder) in self.plan.key.iter().zip(&mut leading[1..]) {
            cell(if a.is_empty() { &b } else { &a }, column, builder);
        }
        let changed = self.plan.names(difference.changed_columns);
        leading[self.plan.key.len() + 1].append_option((!changed.is_empty()).then(|| changed.join(",")));
        for (&column, [in_a, in_b]) in self.others.iter().zip(values.as_chunks_mut().0) {
            cell(&a, column, in_a);
            cell(&b, column, in_b);
        }
    }
}

impl Rows {
    pub(super) fn write(&self, export: &mut dyn Export) -> Result<()> {
        if self.copies.iter().all(|&copies| copies == 1) {
            return if self.copies.is_empty() { Ok(()) } else { export.write(&self.once) };
        }
        // Copies are made a few at a time, since one row may stand for millions.
        let at_once = ((16 << 20) / self.once.get_array_memory_size().max(1)).clamp(1, 1024);
        let mut rows = self
            .copies
            .iter()
            .enumerate()
            .flat_map(|(row, &copies)| (0..copies).map(move |_| row as u32))
            .peekable();
        while rows.peek().is_some() {
            let some: arrow_array::UInt32Array = rows.by_ref().take(at_once).collect();
            export.write(&arrow_select::take::take_record_batch(&self.once, &some).map_err(arrow_fault)?)?;
        }
        Ok(())
    }
}

fn arrow_fault(error: arrow_schema::ArrowError) -> Error {
    Error::internal(format!("cannot lay out the differing rows: {error}"))
}
