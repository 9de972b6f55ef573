//! Planning and evaluation recurse as deep as the SQL's tree, which a chain deepens without any bracket.

use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{Expr, Query, SetExpr, Statement, Visit, Visitor};
use tieout_core::Result;
use tieout_core::limits::SQL_DEPTH;

/// Enough for [`SQL_DEPTH`] levels, even in a build without optimisation.
const STACK_BYTES: usize = 96 << 20;
/// The tree must be built and dropped to be measured, and two bytes of SQL can make a level of it.
const STACK_BYTES_PER_BYTE: usize = 256;

pub(crate) fn check(statement: &Statement) -> Result<()> {
    match statement.visit(&mut Depth(0)) {
        ControlFlow::Continue(()) => Ok(()),
        ControlFlow::Break(()) => Err(SQL_DEPTH.exceeded()),
    }
}

/// The stack for parsing and planning this.
pub(crate) fn stack_for(sql: &str) -> usize {
    STACK_BYTES.max(sql.len() * STACK_BYTES_PER_BYTE)
}

/// Evaluates on a stack that any SQL within the limit fits.
pub(crate) fn with_room<T>(evaluate: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, evaluate)
}

struct Depth(usize);

impl Depth {
    fn descend(&mut self, levels: usize) -> ControlFlow<()> {
        self.0 += levels;
        if self.0 > SQL_DEPTH.most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Visitor for Depth {
    type Break = ();

    fn pre_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.descend(1)
    }

    fn post_visit_expr(&mut self, _: &Expr) -> ControlFlow<()> {
        self.0 -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.descend(levels(query))
    }

    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.0 -= levels(query);
        ControlFlow::Continue(())
    }
}

/// A query's own, apart from those of its expressions and subqueries. Each `WITH` may build on the last.
fn levels(query: &Query) -> usize {
    fn of_body(body: &SetExpr) -> usize {
        match body {
            SetExpr::SetOperation { left, right, .. } => 1 + of_body(left).max(of_body(right)),
            SetExpr::Select(select) => select.from.iter().map(|table| 1 + table.joins.len()).sum(),
            _ => 0,
        }
    }
    of_body(&query.body) + query.with.as_ref().map_or(0, |with| with.cte_tables.len())
}
