//! The list of tools. A tool's arguments are a type, whose comments describe them to the assistant.

use std::sync::Arc;

use rmcp::handler::server::common::{schema_for_empty_input, schema_for_input};
use rmcp::model::{self, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tieout::{Error, Result};

use super::call::Call;
use super::{diff, reference, runs, suites};

pub(super) struct Tool {
    pub listing: model::Tool,
    pub effect: Effect,
    pub run: Arc<Run>,
}

type Run = dyn Fn(&Call<'_>, Value) -> Result<Value> + Send + Sync;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// It reads no data, and so does not wait in the queue.
    Looks,
    ReadsData,
    /// It reads data, writes reports and removes old ones.
    WritesReports,
}

pub(super) fn all() -> Vec<Tool> {
    use Effect::{Looks, ReadsData, WritesReports};
    vec![
        tool(
            "diff",
            ReadsData,
            diff::diff,
            "Compares every row of two datasets: files (CSV, Parquet, Excel, JSON, Arrow), folders, database tables or \
             queries. Gives the verdict, exact counts, the causes of the differences, and samples. A cause's \
             `accept` holds the arguments to add so that its differences count as equal.",
        ),
        tool(
            "list_drivers",
            Looks,
            reference::list_drivers,
            "Lists the database drivers, whether each is usable here, and what it lacks if not.",
        ),
        tool(
            "describe_checks",
            Looks,
            reference::describe_checks,
            "Says what each check of a suite measures, and when it passes, fails, warns or is skipped.",
        ),
        tool(
            "validate_config",
            Looks,
            suites::validate_config,
            "Checks a suite's config file without connecting to anything, and lists its pairs and connections.",
        ),
        tool(
            "test_connections",
            ReadsData,
            suites::test_connections,
            "Tries to open the connections of a config file.",
        ),
        tool(
            "run_reconciliation",
            WritesReports,
            suites::run_reconciliation,
            "Runs a suite and stores its reports. Gives the run's id, its summary and the checks that failed. \
             Nobody is notified unless `notify` is true.",
        ),
        tool(
            "compare_tables",
            ReadsData,
            suites::compare_tables,
            "Runs a suite's checks on one pair of tables: row count, columns, types, NULL counts and repeated keys; with \
             `rows`, also every row. Nothing is stored.",
        ),
        tool("list_runs", Looks, runs::list_runs, "Lists a suite's stored runs, the newest first."),
        tool(
            "get_report",
            Looks,
            runs::get_report,
            "Gives a stored run's report. For a large suite, set `failures_only` or call explain_pair.",
        ),
        tool(
            "explain_pair",
            Looks,
            runs::explain_pair,
            "Gives one pair of a stored run: each check with what it means, and the causes and samples of differing rows.",
        ),
    ]
}

fn tool<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    effect: Effect,
    run: fn(&Call<'_>, A) -> Result<Value>,
    description: &'static str,
) -> Tool {
    let schema = schema_for_input::<A>().unwrap_or_else(|_| schema_for_empty_input());
    let hints =
        ToolAnnotations::new().read_only(effect != Effect::WritesReports).open_world(effect != Effect::Looks);
    let run = move |call: &Call<'_>, mut arguments: Value| {
        // Assistants often write null for an argument that they mean to leave out.
        arguments.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
        let arguments = serde_path_to_error::deserialize(arguments)
            .map_err(|error| Error::usage(format!("wrong arguments: {error}")))?;
        run(call, arguments)
    };
    Tool {
        listing: model::Tool::new(name, description, schema).with_annotations(hints),
        effect,
        run: Arc::new(run),
    }
}
