//! `compare`: one scan, then five layers of checks that are pure functions of what it measured.

mod check;
mod format;
mod names;
mod preview;
mod referential;
mod scan;
mod schema;
mod semantic;
mod statistical;
mod units;

use crate::causes::Repeats;
use crate::data::Storage;
use crate::engine::Engine;
use crate::kernel::Differences;
use crate::parallel::catch_panic;
use crate::plan::{Input, Plan};
use crate::profile::{Measured, histogram, summarise};
use crate::spill::Scratch;
use crate::{
    Anomaly, ColumnComparison, Comparison, Error, ErrorKind, Finding, Layer, Report, Result, Severity, Spec,
    Summary,
};
use check::Check;
use preview::Preview;
use scan::Scan;

/// Which checks `compare` runs, and which findings it keeps.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Checks {
    /// In the order of the report. The default is all five.
    pub layers: Vec<Layer>,
    /// How alike two names must be, from 0 to 1, to be taken for a rename. The default is 0.8.
    pub fuzzy_threshold: f64,
    /// Findings below this are left out of the report and its counts. The default keeps all.
    pub minimum_severity: Severity,
}

impl Default for Checks {
    fn default() -> Self {
        Self { layers: Layer::ALL.to_vec(), fuzzy_threshold: 0.8, minimum_severity: Severity::Suggestion }
    }
}

const LAYER_FAILED: Check = Check {
    name: "layer-failed",
    reference: "A layer could not finish, so whatever it would have found is unknown. The run never passes a gate.",
};

fn all_checks() -> impl Iterator<Item = &'static Check> {
    [&[LAYER_FAILED][..], format::CHECKS, schema::CHECKS, semantic::CHECKS, referential::CHECKS]
        .into_iter()
        .chain(statistical::CHECKS)
        .flatten()
}

pub(crate) fn reference(name: &str) -> &'static str {
    all_checks().find(|check| check.name == name).map_or("", |check| check.reference)
}

/// Every check's name and reference text.
pub fn check_references() -> impl Iterator<Item = (&'static str, &'static str)> {
    all_checks().map(|check| (check.name, check.reference))
}

/// Everything that was measured.
struct Measurements<'a> {
    checks: &'a Checks,
    storage: [Storage; 2],
    rows: [u64; 2],
    /// In a's order.
    pairs: Vec<Pair>,
    unpaired: [Vec<Measured>; 2],
    /// Positions in `pairs`.
    key: Vec<usize>,
    preview: &'a Preview,
    diff: Option<(Report, Repeats)>,
}

/// A column that both sides have.
struct Pair {
    /// `a_name`, or `a_name~b_name`.
    label: String,
    positions: [usize; 2],
    a: Measured,
    b: Measured,
    is_key: bool,
}

impl Pair {
    fn sides(&self) -> [&Measured; 2] {
        [&self.a, &self.b]
    }
}

/// Grades what drifted between a and b.
pub fn compare(
    inputs: [Input<'_>; 2],
    spec: &Spec,
    checks: &Checks,
    scratch: &Scratch,
) -> Result<Comparison> {
    compare_in(None, inputs, spec, checks, scratch)
}

/// Likewise, with the heavy work done by `engine` if there is one.
pub fn compare_in(
    engine: Option<&dyn Engine>,
    inputs: [Input<'_>; 2],
    spec: &Spec,
    checks: &Checks,
    scratch: &Scratch,
) -> Result<Comparison> {
    let mut layers = Vec::new();
    checks.layers.iter().for_each(|layer| layers.extend((!layers.contains(layer)).then_some(*layer)));
    if layers.is_empty() || !(0.0..=1.0).contains(&checks.fuzzy_threshold) {
        return Err(Error::usage("there must be a layer to run, and a fuzzy threshold from 0 to 1")
            .help("check --layers and --fuzzy-threshold"));
    }
    let preview = Preview::new(
        inputs,
        spec,
        layers.contains(&Layer::Semantic).then_some(checks.fuzzy_threshold),
        scratch,
    )?;
    let spec = &preview.applied_to(spec);
    let run_diff = layers.contains(&Layer::Referential);
    let scan = Scan { engine, inputs, spec, preview: &preview, checks, scratch };
    let attempt = Plan::resolve_with(spec, inputs, &preview.leniency(), scratch)
        .and_then(|plan| scan.measure(plan, run_diff.then_some(Differences::Nowhere)));
    let (mut failures, mut anomalies) = (Vec::new(), Vec::new());
    let (measured, notes) = match attempt {
        // If the data itself is unreadable, this second scan ends the run with the same error.
        Err(error)
            if !matches!(error.kind(), ErrorKind::Usage | ErrorKind::Cancelled | ErrorKind::Connection) =>
        {
            failures.extend(run_diff.then_some((Layer::Referential, error)));
            scan.measure(Plan::apart(spec, inputs, &preview.alone)?, None)?
        }
        attempt => attempt?,
    };
    for &layer in &layers {
        match catch_panic(Error::internal, || Ok(run_layer(layer, &measured))) {
            Ok(found) => anomalies.extend(found),
            Err(error) => failures.push((layer, error)),
        }
    }
    anomalies
        .extend(failures.iter().map(|(layer, error)| Anomaly { layer: *layer, ..failed(*layer, error) }));
    let mut comparison = assemble(scan, measured, anomalies, notes);
    (comparison.layers_run, comparison.layers_failed) =
        (layers, failures.into_iter().map(|(layer, _)| layer).collect());
    Ok(comparison)
}

/// A plain diff, with the profiles and findings that the report formats need.
pub fn diff_with_profiles(
    engine: Option<&dyn Engine>,
    inputs: [Input<'_>; 2],
    spec: &Spec,
    scratch: &Scratch,
    differences: Differences<'_>,
) -> Result<Comparison> {
    let (checks, preview) = (Checks::default(), Preview::without_guesses(inputs, spec, scratch)?);
    let scan = Scan { engine, inputs, spec, preview: &preview, checks: &checks, scratch };
    let (measured, notes) = scan.measure(Plan::resolve(spec, inputs, scratch)?, Some(differences))?;
    let anomalies = schema::one_sided_columns(&measured)
        .map(|found| Anomaly { layer: Layer::Schema, ..found })
        .chain(run_layer(Layer::Referential, &measured))
        .collect();
    Ok(assemble(scan, measured, anomalies, notes))
}

fn run_layer(layer: Layer, measured: &Measurements<'_>) -> impl Iterator<Item = Anomaly> + use<> {
    let found = match layer {
        Layer::Format => format::run(measured),
        Layer::Schema => schema::run(measured),
        Layer::Semantic => semantic::run(measured),
        Layer::Statistical => statistical::run(measured),
        Layer::Referential => referential::run(measured),
    };
    found.into_iter().map(move |anomaly| Anomaly { layer, ..anomaly })
}

fn failed(layer: Layer, error: &Error) -> Anomaly {
    let (cause, details) = error.lines();
    let help = details
        .filter(|(label, _)| *label == "help")
        .map(|(_, help)| format!("; {help}"))
        .collect::<String>();
    LAYER_FAILED
        .found(
            Severity::Critical,
            Anomaly::WHOLE_FILE,
            format!("the {layer} layer could not finish: {cause}{help}"),
        )
        .fact("error", cause)
        .fact("error_type", format!("{:?}", error.kind()).to_lowercase())
}

fn assemble(
    scan: Scan<'_>,
    measured: Measurements<'_>,
    mut anomalies: Vec<Anomaly>,
    notes: Vec<Finding>,
) -> Comparison {
    let Scan { engine, inputs, spec, scratch, .. } = scan;
    let worst = anomalies.iter().map(|anomaly| anomaly.severity).max();
    anomalies.retain(|anomaly| anomaly.severity >= measured.checks.minimum_severity);
    anomalies
        .iter_mut()
        .filter(|_| !spec.show_values)
        .for_each(|anomaly| *anomaly = anomaly.without_values());
    let count = |severity| anomalies.iter().filter(|anomaly| anomaly.severity == severity).count();
    let summary = Summary {
        critical: count(Severity::Critical),
        warning: count(Severity::Warning),
        info: count(Severity::Info),
        suggestion: count(Severity::Suggestion),
    };

    let column = |name: &str, sides: [Option<&Measured>; 2]| {
        let [a, b] = sides.map(|side| Some(side?.shown(spec.show_values)));
        ColumnComparison {
            name: name.to_owned(),
            a,
            b,
            histogram: if spec.show_values { histogram(sides) } else { Vec::new() },
        }
    };
    let [only_a, only_b] = &measured.unpaired;
    let mut columns: Vec<_> =
        measured.pairs.iter().map(|pair| column(&pair.label, pair.sides().map(Some))).collect();
    columns.extend(only_a.iter().map(|side| column(&side.profile.name, [Some(side), None])));
    columns.sort_by_cached_key(|column| {
        inputs[0]
            .dataset
            .columns()
            .iter()
            .position(|known| column.a.as_ref().is_some_and(|a| a.name == known.name))
    });
    columns.extend(only_b.iter().map(|side| column(&side.profile.name, [None, Some(side)])));

    let is_unique_in_a = |(report, repeats): &&(Report, Repeats)| {
        report.rows.null_key_a == 0 && report.rows.duplicate_a == repeats.keys[0]
    };
    let [file_a, file_b] = [0, 1].map(|side| summarise(inputs[side].dataset, measured.rows[side]));
    Comparison {
        comparison_id: uuid::Uuid::new_v4().to_string(),
        file_a,
        file_b,
        engine: engine
            .map_or(if scratch.spilled_bytes() > 0 { "spilled" } else { "in-memory" }, Engine::name)
            .to_owned(),
        layers_run: Vec::new(),
        anomalies,
        summary,
        runtime_seconds: 0.0,
        format_version: 1,
        worst,
        layers_failed: Vec::new(),
        unique_key_a: measured
            .diff
            .as_ref()
            .filter(is_unique_in_a)
            .map_or_else(Vec::new, |(report, _)| report.key.clone()),
        columns,
        diff: measured.diff.map(|(report, _)| report),
        notes,
    }
}
