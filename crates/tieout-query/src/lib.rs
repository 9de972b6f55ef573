//! SQL over the datasets of tieout, on DataFusion. This crate knows no file format.
//!
//! SQL computes with typed values, but a column that it only passes through keeps its own cells. So
//! a dataset means the same with and without SQL.
//!
//! It is internal to tieout: depend on the `tieout` crate, whose API is kept stable.

mod carry;
mod depth;
mod engine;
mod errors;
mod exact;
mod filtered;
mod literals;
mod merge;
mod operands;
mod result;
mod spill;
mod statement;
mod table;

use std::sync::Arc;

use tieout_core::data::Dataset;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Locale, Result, parallel};

use crate::carry::Carried;
use crate::engine::Engine;
use crate::statement::Statement;
use crate::table::Table;

/// The only tables that SQL can name, and how their text is meant.
pub struct Catalog<'a> {
    pub names: &'a [String],
    /// Opens the table at this position of `names`. Only those that the SQL names are opened.
    pub open: &'a (dyn Fn(usize) -> Result<Arc<dyn Dataset>> + Sync),
    pub locale: &'a Locale,
    /// Words that stand for NULL.
    pub null_values: &'a [String],
}

/// The result of one `SELECT`.
pub fn select(sql: &str, catalog: &Catalog<'_>, scratch: &Scratch) -> Result<Box<dyn Dataset>> {
    std::thread::scope(|scope| {
        let work = || parallel::catch_panic(Error::internal, || plan_and_open(sql, catalog, scratch));
        let planner = std::thread::Builder::new().stack_size(depth::stack_for(sql)).spawn_scoped(scope, work);
        let planner = planner.map_err(|error| Error::io("start a thread", &error))?;
        planner.join().unwrap_or_else(|_| Err(Error::internal("the planner's thread died")))
    })
}

fn plan_and_open(sql: &str, catalog: &Catalog<'_>, scratch: &Scratch) -> Result<Box<dyn Dataset>> {
    let mut statement = Statement::new(sql, catalog.names)?;
    let open = |position: usize| Ok(Table::new(&catalog.names[position], (catalog.open)(position)?, scratch));
    let mut tables = statement.tables(catalog.names)?.into_iter().map(open).collect::<Result<Vec<_>>>()?;
    for table in &tables {
        statement.keep_apart(table.dataset.columns().iter().map(|column| &*column.name));
    }
    let place = tieout_core::words::listed(tables.iter().map(|table| table.dataset.name()), 5);

    // Finding a type costs a scan, so at first only the columns that the SQL names get one.
    let mut all_columns = false;
    loop {
        for table in &mut tables {
            table.survey(&statement, all_columns, catalog)?;
        }
        let engine = Engine::new(scratch)?;
        let outcome =
            engine.plan(&statement, &tables).and_then(|plan| match filtered::condition(&plan, &engine)? {
                Some(condition) => Ok(Way::Filter(condition)),
                None => carry::carry(plan)
                    .and_then(|carried| engine.check(&carried.plan).map(|()| Way::Run(carried))),
            });
        return match outcome {
            Ok(Way::Filter(condition)) => filtered::open(condition, &place, scratch),
            Ok(Way::Run(carried)) => {
                result::open(carried, &statement, &tables, catalog.locale, place, scratch)
            }
            Err(error) if errors::may_need_types(&error) && !tables.iter().all(Table::is_surveyed) => {
                all_columns = true;
                continue;
            }
            Err(error) => Err(errors::of_planning(&error, &statement, &tables).at(place)),
        };
    }
}

enum Way {
    /// The SQL only picks rows of one table.
    Filter(filtered::Condition),
    Run(Carried),
}
