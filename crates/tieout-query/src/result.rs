//! A query's result as a dataset, which still speaks for the tables behind it.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::DataType;
use datafusion::error::DataFusionError;
use datafusion::logical_expr::LogicalPlan;
use tieout_core::data::{
    Batch, Cells, Column, Dataset, Description, Encoded, Facts, Kind, Parts, Rows, Spooled, Storage,
    read_in_order,
};
use tieout_core::spill::Scratch;
use tieout_core::value::Cell;
use tieout_core::{Control, Error, Finding, Locale, Result};

use crate::carry::Carried;
use crate::depth;
use crate::engine::Engine;
use crate::errors::of_running;
use crate::statement::Statement;
use crate::table::Table;

pub(crate) fn open(
    Carried { plan, columns: selected }: Carried,
    statement: &Statement,
    tables: &[Table],
    locale: &Locale,
    place: String,
    scratch: &Scratch,
) -> Result<Box<dyn Dataset>> {
    let tables: Vec<_> = tables.iter().map(|table| Arc::clone(&table.dataset)).collect();
    let sources = || tables.iter().flat_map(|table| table.columns());
    let in_utc = locale.time_zone.is_some();
    let mut columns = Vec::new();
    for ((name, origin), field) in selected.iter().zip(plan.schema().fields()) {
        let mut column = origin
            .as_ref()
            .map_or_else(|| Column::from_arrow(name, field.data_type()), |origin| origin.column.clone());
        match column.kind {
            _ if origin.is_some() => {}
            // Text that is made from CSV fields is no surer of its type, or of NULL, than they are.
            Kind::Text => {
                column.declared = sources().all(|source| source.declared);
                column.empty_is_null = sources().any(|source| source.empty_is_null);
            }
            Kind::Timestamp { zoned } => column.kind = Kind::Timestamp { zoned: zoned || in_utc },
            _ => {}
        }
        let renamed = (statement.folded(&column.name) != *name).then_some(&**name);
        if let Some(name) = statement.alias(name).or(renamed) {
            (column.name, column.unnamed) = (name.to_owned(), false);
        }
        columns.push(column);
    }
    let mut names = HashSet::new();
    if let Some(repeated) = columns.iter().find(|column| !names.insert(&column.name)) {
        let error = Error::usage(format!("two columns are named `{}`", repeated.name)).at(place);
        return Err(error.help("select each column under a name of its own, with AS"));
    }

    let name = if place.is_empty() { "(query)".to_owned() } else { place };
    let description = Description { name: name.clone(), columns, ..Description::default() };
    let holds_cells = selected.iter().map(|(_, origin)| origin.is_some()).collect();
    let query =
        Arc::new(Query { plan, holds_cells, in_utc, scratch: scratch.clone(), was_empty: false.into() });
    let fed = Arc::clone(&query);
    let feed = move |_: &[usize], rows: &mut Rows<'_>, control: &Control| {
        depth::with_room(|| fed.run(rows, control)).map_err(|error| error.at(&name))
    };
    Ok(Box::new(Selected { rows: Spooled::new(description, Arc::new(feed), scratch), tables, query }))
}

struct Query {
    plan: LogicalPlan,
    /// For each column, whether it holds encoded cells rather than values.
    holds_cells: Vec<bool>,
    /// The side has a time zone, which SQL has applied already.
    in_utc: bool,
    scratch: Scratch,
    /// It ran to its end, and gave no row.
    was_empty: AtomicBool,
}

impl Query {
    fn run(&self, rows: &mut Rows<'_>, control: &Control) -> Result<()> {
        control.check()?;
        let mut has_begun = false;
        let mut run = |engine: Engine, has_begun: &mut bool| {
            engine.run(&self.plan, control, |batch| {
                *has_begun |= batch.num_rows() > 0;
                self.push(batch, rows)
            })
        };
        let mut outcome = run(Engine::new(&self.scratch)?, &mut has_begun);
        let is_short =
            |error: &DataFusionError| matches!(error.find_root(), DataFusionError::ResourcesExhausted(_));
        if !has_begun && outcome.as_ref().is_err_and(is_short) {
            outcome = run(Engine::new(&self.scratch)?.frugal(), &mut has_begun);
        }
        self.was_empty.store(outcome.is_ok() && !has_begun, Ordering::Relaxed);
        outcome.map_err(|error| of_running(&error))
    }

    fn push(&self, batch: &RecordBatch, rows: &mut Rows<'_>) -> Result<()> {
        let columns =
            batch.columns().iter().zip(&self.holds_cells).map(|(array, &holds_cells)| {
                if holds_cells { Ok(decoded(array)) } else { self.computed(array) }
            });
        rows.push_batch(&Batch { rows: batch.num_rows(), columns: columns.collect::<Result<_>>()? })
    }

    fn computed(&self, array: &ArrayRef) -> Result<Cells> {
        Ok(match (Cells::from_arrow(array)?, array.data_type()) {
            (Cells::Timestamp { ticks, zoned }, _) => Cells::Timestamp { ticks, zoned: zoned || self.in_utc },
            // A quotient has 20 places, most of them zeros that nobody wants to read.
            (wide, DataType::Decimal256(_, 1..)) => {
                let mut cells = Encoded::default();
                (0..array.len()).for_each(|row| match wide.get(row) {
                    Cell::Digits(digits) => {
                        cells.push(Cell::Digits(digits.trim_end_matches('0').trim_end_matches('.')))
                    }
                    cell => cells.push(cell),
                });
                Cells::Encoded(cells)
            }
            (cells, _) => cells,
        })
    }
}

fn decoded(array: &ArrayRef) -> Cells {
    let mut cells = Encoded::default();
    array.as_binary::<i32>().iter().for_each(|bytes| cells.push(bytes.map_or(Cell::Null, Cell::decode)));
    Cells::Encoded(cells)
}

/// In doubt, it has.
fn has_rows(table: &dyn Dataset) -> bool {
    let mut found = false;
    let read = read_in_order(table, &[], &mut |batch| {
        found = batch.rows > 0;
        Ok(if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    found || read.is_err()
}

/// It is not told which columns to expect, so the query runs once, for all of them.
struct Selected {
    rows: Spooled,
    tables: Vec<Arc<dyn Dataset>>,
    query: Arc<Query>,
}

impl Dataset for Selected {
    fn name(&self) -> &str {
        self.rows.name()
    }

    fn columns(&self) -> &[Column] {
        self.rows.columns()
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        self.rows.scan(columns)
    }

    fn facts(&self) -> Facts {
        let mut facts = Facts::default();
        if self.query.was_empty.load(Ordering::Relaxed) && self.tables.iter().any(|table| has_rows(&**table))
        {
            facts.findings.push(Finding::empty_selection(false));
        }
        for table in &self.tables {
            let own = table.facts();
            facts.titles.absorb(own.titles);
            for mut finding in own.findings {
                if self.tables.len() > 1 {
                    finding.message = format!("{} (in {})", finding.message, table.name());
                }
                facts.findings.push(finding);
            }
        }
        facts
    }

    /// As its first table is stored.
    fn storage(&self) -> Storage {
        self.tables.first().map_or_else(|| Storage::new("sql", 0), |table| table.storage())
    }

    fn check_unchanged(&self) -> Result<()> {
        self.tables.iter().try_for_each(|table| table.check_unchanged())
    }
}
