//! DataFusion's errors in our words. Whatever may quote the data is kept where `--no-values` hides it.

use arrow_schema::ArrowError;
use datafusion::common::SchemaError;
use datafusion::error::DataFusionError;
use tieout_core::Error;
use tieout_core::names::closest;
use tieout_core::typing::{Doubt, Typing};
use tieout_core::words::{listed, shorten};

use crate::statement::Statement;
use crate::table::Table;

/// Carries one of our errors through DataFusion.
pub(crate) fn external(error: Error) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

fn own(error: &DataFusionError) -> Option<Error> {
    let DataFusionError::External(inner) = error.find_root() else { return None };
    inner.downcast_ref().cloned()
}

/// The SQL computes with a column that it does not name, as `SELECT DISTINCT *` does.
pub(crate) fn needs_types() -> DataFusionError {
    DataFusionError::Internal("a column has no type yet".to_owned())
}

pub(crate) fn may_need_types(error: &DataFusionError) -> bool {
    own(error).is_none() && !matches!(error.find_root(), DataFusionError::SchemaError(..))
}

/// The planner has seen no data, so its words can be shown.
pub(crate) fn of_planning(error: &DataFusionError, statement: &Statement, tables: &[Table]) -> Error {
    if let Some(error) = own(error) {
        return error;
    }
    let columns = || tables.iter().flat_map(|table| table.dataset.columns().iter().zip(&table.typings));
    if let DataFusionError::SchemaError(fault, _) = error.find_root()
        && let SchemaError::FieldNotFound { field, .. } = &**fault
    {
        let names = || columns().map(|(column, _)| &*column.name);
        let help = closest(&field.name, names()).unwrap_or_else(|| {
            format!("text goes in 'single quotes'; the columns are {}", listed(names(), 12))
        });
        return Error::usage(format!("there is no column `{}`", field.flat_name())).help(help);
    }
    let message = error.find_root().message();
    let refusal = Error::usage(format!(
        "the SQL cannot be run: {}",
        shorten(message.lines().next().unwrap_or_default(), 400)
    ));
    let is_about_text = message.contains("Utf8") || message.contains("String");
    let mut mentioned =
        columns().filter(|(column, _)| is_about_text && statement.mentions(&statement.folded(&column.name)));
    let doubtful = mentioned.find_map(|(column, typing)| {
        Some((column, typing.as_ref().filter(|typing| typing.doubt.is_some())?))
    });
    match doubtful {
        Some((column, typing)) => stays_text(&column.name, Some(typing)),
        None => refusal,
    }
}

pub(crate) fn of_running(error: &DataFusionError) -> Error {
    own(error).unwrap_or_else(|| match error.find_root() {
        DataFusionError::ResourcesExhausted(_) => Error::usage("the query needs more memory than it may use")
            .help("raise --memory-limit, or select fewer columns"),
        DataFusionError::IoError(error) => cannot_spill(error),
        DataFusionError::ArrowError(fault, _) if let ArrowError::IoError(_, error) = &**fault => {
            cannot_spill(error)
        }
        DataFusionError::ArrowError(fault, _) if matches!(**fault, ArrowError::DivideByZero) => {
            Error::input("the SQL divides by zero").help("divide by nullif(x, 0) to get NULL there")
        }
        root => Error::input("the SQL failed on a value in the data")
            .found(&root.message())
            .help("check its casts and arithmetic; try_cast gives NULL for a value that does not fit"),
    })
}

fn cannot_spill(error: &std::io::Error) -> Error {
    Error::io("use the temporary folder", error)
        .help("free some space there, or choose another with --temp-dir")
}

/// For a column of text that the SQL uses as numbers or dates.
pub(crate) fn stays_text(name: &str, typing: Option<&Typing>) -> Error {
    let quoted = if name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        name.to_owned()
    } else {
        format!("\"{name}\"")
    };
    let tolerate = |target| {
        format!(
            "if that means NULL, add --null-value; or write try_cast({quoted} as {target}) or cast({quoted} as text)"
        )
    };
    let (why, help) = match typing.and_then(|typing| typing.doubt) {
        Some(Doubt::NotAllNumbers) => ("not all of its values are numbers", tolerate("decimal(38, 10)")),
        Some(Doubt::NotAllDates) => ("not all of its values are dates", tolerate("date")),
        Some(Doubt::DayOrMonth) => (
            "its dates could be read day first or month first",
            "add --date-format DD/MM/YYYY or --date-format MM/DD/YYYY".to_owned(),
        ),
        Some(Doubt::DecimalMark) => (
            "its numbers could be read with a decimal comma or in thousands",
            "add --decimal-comma if the comma is decimal, or --decimal-comma=false if it sets off thousands"
                .to_owned(),
        ),
        None => (
            "it holds text or codes",
            format!("compare it with 'quoted text', or write cast({quoted} as decimal(38, 10))"),
        ),
    };
    let error = Error::input(format!("the SQL cannot compute with `{name}`: {why}")).help(help);
    match typing.and_then(|typing| typing.example.as_deref()) {
        Some(example) => error.found(example),
        None => error,
    }
}
