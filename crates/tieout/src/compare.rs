//! Graded findings between two datasets.

use tieout_core::spill::Scratch;
use tieout_core::{Checks, Comparison, Control, Resources, Result, Spec};

use crate::source::{Sides, Source, timed};

/// Five layers of checks on what drifted from a to b. Set the fields you need, then [`run`](Self::run).
///
/// ```
/// use tieout::{Compare, Key, Severity, Source};
///
/// # let folder = tempfile::tempdir()?;
/// # let (january, february) = (folder.path().join("jan.csv"), folder.path().join("feb.csv"));
/// std::fs::write(&january, "id,plan\n1,free\n2,team\n")?;
/// std::fs::write(&february, "id,plan\n1,free\n")?;
///
/// let mut compare = Compare::new(Source::path(january), Source::path(february));
/// compare.spec.key = Key::columns(["id"]);
/// let comparison = compare.run()?;
/// assert_eq!(comparison.worst, Some(Severity::Critical));
/// assert!(comparison.anomalies.iter().any(|anomaly| anomaly.check == "missing-rows"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Compare {
    /// The reference.
    pub a: Source,
    /// The dataset that was received.
    pub b: Source,
    /// The key and the rules of equality.
    pub spec: Spec,
    /// The layers to run, and the findings to keep.
    pub checks: Checks,
    /// Memory, threads and scratch space.
    pub resources: Resources,
    /// Clone this before running, to watch or cancel from another thread.
    pub control: Control,
}

impl Compare {
    /// All five layers, without a key.
    pub fn new(a: Source, b: Source) -> Self {
        Self {
            a,
            b,
            spec: Spec::default(),
            checks: Checks::default(),
            resources: Resources::default(),
            control: Control::default(),
        }
    }

    /// Reads both datasets whole and grades what differs.
    ///
    /// A layer that cannot finish is no error: it is listed in [`Comparison::layers_failed`], and
    /// has a critical finding.
    ///
    /// # Errors
    ///
    /// If a dataset cannot be read or is broken, if the spec names a column that is not there, or
    /// if the run is cancelled.
    pub fn run(&self) -> Result<Comparison> {
        let (mut comparison, seconds) = timed(self.spec.show_values, || {
            let scratch = Scratch::new(&self.resources, &self.control)?;
            let sides = Sides::open([&self.a, &self.b], &self.spec, &scratch)?;
            let (spec, pushdown) = (sides.keyed(&self.spec), sides.pushdown(&self.spec, &scratch));
            let (engine, inputs) = sides.with_engine(pushdown.as_ref());
            let comparison = tieout_core::compare_in(engine, inputs, &spec, &self.checks, &scratch);
            let mut comparison = sides.check_unchanged().and(comparison)?;
            comparison.diff.iter_mut().for_each(|report| tieout_db::annotate(report, sides.relations()));
            Ok(comparison)
        })?;
        set_runtime(&mut comparison, seconds);
        Ok(comparison)
    }
}

pub(crate) fn set_runtime(comparison: &mut Comparison, seconds: f64) {
    comparison.runtime_seconds = seconds;
    comparison.diff.iter_mut().for_each(|report| report.run.seconds = seconds);
}
