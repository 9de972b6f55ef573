//! `SELECT * FROM table WHERE …` as a selection of the table's own rows. Nothing is copied.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::{BooleanBufferBuilder, Buffer};
use arrow_schema::DataType;
use datafusion::common::DFSchema;
use datafusion::common::tree_node::TreeNode;
use datafusion::error::Result as Planned;
use datafusion::logical_expr::{Expr, Filter, LogicalPlan, cast, lit};
use datafusion::physical_plan::PhysicalExpr;
use tieout_core::data::{
    Column, Dataset, Emit, Facts, Part, Parts, Selection, Storage, changed_underfoot, guarded, guarded_parts,
};
use tieout_core::spill::{Block, Scratch};
use tieout_core::{Finding, Result, parallel};

use crate::carry::{Carrier, table_of};
use crate::depth;
use crate::engine::Engine;
use crate::errors::of_running;
use crate::table::Reading;

/// A test of one row at a time.
pub(crate) struct Condition {
    reading: Reading,
    /// `None` if there is no `WHERE`.
    test: Option<Arc<dyn PhysicalExpr>>,
}

/// The plan's condition, if the plan does no more than apply it to one table.
pub(crate) fn condition(plan: &LogicalPlan, engine: &Engine) -> Planned<Option<Condition>> {
    let LogicalPlan::Projection(selected) = plan else { return Ok(None) };
    let (test, scan) = match &*selected.input {
        LogicalPlan::Filter(filter) => (Some(filter.predicate.clone()), &filter.input),
        _ => (None, &selected.input),
    };
    let all: Vec<_> = scan.schema().columns().into_iter().map(Expr::Column).collect();
    let is_subquery = |expr: &Expr| {
        Ok(matches!(
            expr,
            Expr::Exists(_) | Expr::InSubquery(_) | Expr::SetComparison(_) | Expr::ScalarSubquery(_)
        ))
    };
    let has_test = test.is_some();
    let test = test.unwrap_or(lit(true));
    if selected.expr != all || test.exists(is_subquery)? {
        return Ok(None);
    }
    let filter = LogicalPlan::Filter(Filter::try_new(test, Arc::clone(scan))?);
    let (LogicalPlan::Filter(filter), _) = Carrier::default().rewrite(filter, false)? else {
        return Ok(None);
    };
    let LogicalPlan::TableScan(scan) = &*filter.input else { return Ok(None) };
    let Some(table) = table_of(scan) else { return Ok(None) };
    let fields =
        filter.predicate.column_refs().into_iter().map(|name| scan.projected_schema.index_of_column(name));
    let mut fields = fields.collect::<Planned<Vec<_>>>()?;
    fields.sort_unstable();
    let reading = table.reading(&fields)?;
    let schema = DFSchema::try_from_qualified_schema(scan.table_name.clone(), &reading.schema)?;
    let test = engine.compile(cast(filter.predicate, DataType::Boolean), schema)?;
    Ok(Some(Condition { reading, test: has_test.then_some(test) }))
}

/// Tests every row now, so that each later scan sees the same ones.
pub(crate) fn open(
    Condition { reading, test }: Condition,
    place: &str,
    scratch: &Scratch,
) -> Result<Box<dyn Dataset>> {
    let table = Arc::clone(&reading.dataset);
    let Some(test) = test else { return Ok(Box::new(Filtered { table, masks: None })) };
    let parts = vec![guarded_parts(&*table, &reading.columns)?];
    let by_thread = parallel::for_each(scratch.threads(), parts, Vec::new, |masks, id, part| {
        let mut kept = BooleanBufferBuilder::new(0);
        let read = || {
            part.read(None, &mut |batch| {
                kept.append_buffer(
                    &apply(&*test, &reading.convert(&batch, 0..batch.rows)?)
                        .map_err(|error| of_running(&error).at(place))?,
                );
                Ok(ControlFlow::Continue(()))
            })
        };
        depth::with_room(|| guarded(table.name(), read))?;
        let kept = kept.finish();
        let bits = (kept.count_set_bits() < kept.len()).then(|| scratch.keep(kept.values())).transpose()?;
        masks.push((id.index, Mask { rows: kept.len(), kept: kept.count_set_bits(), bits }));
        Ok(())
    })?;
    let mut masks: Vec<_> = by_thread.into_iter().flatten().collect();
    masks.sort_by_key(|(index, _)| *index);
    Ok(Box::new(Filtered { table, masks: Some(masks.into_iter().map(|(_, mask)| mask).collect()) }))
}

fn apply(test: &dyn PhysicalExpr, batch: &RecordBatch) -> Planned<Selection> {
    let verdicts = test.evaluate(batch)?.into_array(batch.num_rows())?;
    let verdicts = verdicts.as_boolean();
    Ok(verdicts.nulls().map_or_else(|| verdicts.values().clone(), |known| verdicts.values() & known.inner()))
}

struct Filtered {
    table: Arc<dyn Dataset>,
    /// One for each part, unless all rows are wanted.
    masks: Option<Vec<Mask>>,
}

struct Mask {
    rows: usize,
    kept: usize,
    /// `None` if every row is kept.
    bits: Option<Block>,
}

impl Dataset for Filtered {
    fn name(&self) -> &str {
        self.table.name()
    }

    fn columns(&self) -> &[Column] {
        self.table.columns()
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let parts = self.table.scan(columns)?;
        let Some(masks) = &self.masks else { return Ok(parts) };
        Ok(Box::new(parts.enumerate().map(|(index, part)| {
            Ok(Box::new(Masked { part: part?, mask: masks.get(index).ok_or_else(changed_underfoot)? }) as _)
        })))
    }

    fn weight(&self) -> u64 {
        self.table.weight()
    }

    fn facts(&self) -> Facts {
        let (mut facts, masks) = (self.table.facts(), self.masks.as_deref().unwrap_or_default());

        if masks.iter().any(|mask| mask.rows > 0) && masks.iter().all(|mask| mask.kept == 0) {
            facts.findings.push(Finding::empty_selection(true));
        }
        facts
    }

    fn storage(&self) -> Storage {
        self.table.storage()
    }

    fn absent_is_null(&self) -> bool {
        self.table.absent_is_null()
    }

    fn check_unchanged(&self) -> Result<()> {
        self.table.check_unchanged()
    }
}

struct Masked<'a> {
    part: Box<dyn Part + 'a>,
    mask: &'a Mask,
}

impl Part for Masked<'_> {
    fn weight(&self) -> u64 {
        self.part.weight()
    }

    /// `selection` has a bit for each row that was kept.
    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let Some(bits) = &self.mask.bits else { return self.part.read(selection, emit) };
        let mut kept = Selection::new(Buffer::from(&*bits.bytes()?), 0, self.mask.rows);
        if let Some(selection) = selection {
            let mut chosen = selection.iter();
            kept = kept.iter().map(|is_kept| is_kept && chosen.next() == Some(true)).collect();
        }
        if kept.count_set_bits() == 0 { Ok(()) } else { self.part.read(Some(&kept), emit) }
    }
}
