//! Pairs columns by name and type, and writes the specs that compare exactly those.

use tieout_core::data::Kind;
use tieout_core::names;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Finding, Input, Key, Report, Result, Severity, Side, Spec, Verdict};
use tieout_db::Opened;

use super::typed::Typed;
use super::{Census, Fault};

/// The columns that are wanted, the key's included.
#[derive(Debug, Default)]
pub struct ColumnCounts {
    pub counts: [usize; 2],
    pub one_sided: [Vec<String>; 2],
    /// On both sides, with different types.
    pub retyped: Vec<String>,
    /// The fewest that must move to give both sides one order.
    pub moved: usize,
}

/// A column's position in a and in b.
type Pair = [usize; 2];

#[derive(Default)]
pub(super) struct Columns {
    sides: [Vec<Typed>; 2],
    one_engine: bool,
    /// In a's order.
    pairs: Vec<Pair>,
    /// The rest is known once they are settled.
    pub whole: Spec,
    pub key_alone: Spec,
    pub key_and_time: Spec,
    counts: ColumnCounts,
    findings: Vec<Finding>,
}

impl Columns {
    pub(super) fn pair(census: &Census, opened: &[Opened; 2]) -> Result<Self, Fault> {
        let sides = opened.each_ref().map(Typed::all_of);
        let [a, b] = census.sides.each_ref().map(|side| side.database.backend().name);
        let mut columns = Self { sides, one_engine: a == b, ..Self::default() };
        for (in_a, in_b) in &census.map {
            let find =
                |side, name: &String| columns.position(side, name).ok_or_else(|| columns.missing(name, side));
            let pair = [find(0, in_a)?, find(1, in_b)?];
            if (0..2).any(|side| columns.partner(side, pair[side]).is_some()) {
                return Err(Error::usage(format!("`{in_a}` or `{in_b}` is mapped twice")).into());
            }
            columns.pairs.push(pair);
        }
        columns.pair_by(str::to_owned);
        if !columns.one_engine {
            columns.pair_by(names::loose);
        }
        columns.pairs.sort_unstable();
        Ok(columns)
    }

    /// The column that `name` means, which both sides must have.
    pub(super) fn shared(&self, name: &str) -> Result<Pair, Fault> {
        let (side, at) = self.named(name).next().ok_or_else(|| self.missing(name, 0))?;
        self.partner(side, at).ok_or_else(|| self.missing(name, 1 - side))
    }

    pub(super) fn settle(
        &mut self,
        census: &Census,
        time: Option<Pair>,
        inputs: [Input<'_>; 2],
        scratch: &Scratch,
    ) -> Result<(), Fault> {
        let mut rules = Spec::default();
        (rules.trim, rules.ignore_case, rules.null_equals_empty) =
            (false, census.ignore_case, census.null_equals_empty);
        rules.samples = 10;
        let key = if census.key.is_empty() {
            self.find_key(census, &rules, inputs, scratch)?
        } else {
            census.key.clone()
        };
        let key = key.iter().map(|name| self.shared(name)).collect::<Result<Vec<_>, _>>()?;
        rules.key = Key::Columns(self.names(&key));

        if let Some(name) = census.include.iter().find(|name| self.named(name).next().is_none()) {
            return Err(self.missing(name, 0));
        }
        let listed = if census.include.is_empty() { &census.exclude } else { &census.include };
        // After a mapping, the two sides may use one name for two columns. Side 1's is meant,
        // unless it is of the key, which is always compared.
        let is_optional = |&(side, at): &(usize, usize)| key.iter().all(|pair| pair[side] != at);
        let listed: Vec<_> = listed.iter().filter_map(|name| self.named(name).find(is_optional)).collect();
        let is_wanted = |places: &[(usize, usize)]| {
            places.iter().any(|place| listed.contains(place)) != census.include.is_empty()
        };
        let wanted: Vec<_> = self
            .pairs
            .iter()
            .copied()
            .filter(|pair @ &[a, b]| key.contains(pair) || is_wanted(&[(0, a), (1, b)]))
            .collect();
        let one_sided = [0, 1].map(|side| {
            let alone = self.unpaired(side).filter(|&at| is_wanted(&[(side, at)]));
            alone.map(|at| self.name(side, at).to_owned()).collect::<Vec<_>>()
        });
        let (alike, retyped): (Vec<Pair>, Vec<Pair>) =
            wanted.iter().partition(|&&pair| self.have_one_type(pair));
        let compared: Vec<_> = alike.into_iter().filter(|pair| !key.contains(pair)).collect();

        let only = |columns: &[Pair], time: Option<Pair>| {
            let carried = time.filter(|time| !key.contains(time) && !columns.contains(time));
            let mut spec = self.comparing([&key, columns, carried.as_slice()].concat(), &rules);
            spec.carried = self.names(carried.as_slice()).pop();
            spec
        };
        (self.whole, self.key_alone, self.key_and_time) =
            (only(&compared, time), only(&[], None), only(&[], time));
        self.whole.tolerances = compared.iter().flat_map(|&pair| self.tolerances(census, pair)).collect();
        self.findings = self.describe(census, &one_sided, &retyped);
        self.counts = ColumnCounts {
            counts: one_sided.each_ref().map(|names| names.len() + wanted.len()),
            one_sided,
            retyped: self.names(&retyped),
            moved: wanted.len() - longest_rise(wanted.iter().map(|pair| pair[1])),
        };
        Ok(())
    }

    /// Puts the columns' differences into the report, and takes the carried column out.
    pub(super) fn finish(self, report: &mut Report) -> ColumnCounts {
        if let Some(at) =
            report.columns.iter().position(|column| Some(&column.name) == self.whole.carried.as_ref())
        {
            report.columns.remove(at);
            report.samples.rows.iter_mut().for_each(|row| drop(row.values.remove(at)));
        }
        if self.findings.iter().any(|finding| finding.severity == Severity::Critical) {
            report.verdict = Verdict::Different;
        }
        self.findings.into_iter().for_each(|finding| report.add_finding(finding));
        self.counts
    }

    fn describe(&self, census: &Census, one_sided: &[Vec<String>; 2], retyped: &[Pair]) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (names, [side, other]) in one_sided.iter().zip([[Side::A, Side::B], [Side::B, Side::A]]) {
            let missing = Finding::new(
                "column-one-sided",
                Severity::Critical,
                format!("the column is missing from {other}"),
            );
            findings.extend(names.iter().map(|name| missing.clone().on(side).about(name)));
        }
        for &pair in retyped {
            let [a, b] = self.typed(pair).map(Typed::type_name);
            let is_key = self.key_alone.include.iter().any(|name| name == self.name(0, pair[0]));
            let outcome = if is_key { "" } else { ", so its values were not compared" };
            let message = format!("its type is {a} in a and {b} in b{outcome}");
            findings.push(
                Finding::new("column-retyped", Severity::Critical, message).about(self.name(0, pair[0])),
            );
        }
        // Ignoring these can only make the comparison stricter.
        let loosening = census.exclude.iter().chain(census.tolerances.iter().map(|(name, _)| name));
        let unknown = Finding::new(
            "column-unknown",
            Severity::Warning,
            "the request names it, but neither side has it",
        );
        findings.extend(
            loosening
                .filter(|name| self.named(name).next().is_none())
                .map(|name| unknown.clone().about(name)),
        );
        findings
    }

    fn tolerances(&self, census: &Census, pair: Pair) -> Vec<(String, tieout_core::Tolerance)> {
        let typed = self.typed(pair);
        let hold = |is: fn(Kind) -> bool| {
            typed.iter().all(|side| side.column.family().is_none() || is(side.column.kind))
        };
        let is_untyped = typed.iter().all(|side| !side.column.declared);
        let own =
            census.tolerances.iter().rfind(|(name, _)| self.shared(name).is_ok_and(|named| named == pair));
        let for_floats = census
            .float_tolerance
            .as_ref()
            .filter(|_| is_untyped || typed.iter().any(|side| side.is_float()));
        let for_numbers =
            own.map(|(_, own)| own).or(for_floats).filter(|_| hold(|kind| kind == Kind::Number));
        let for_times = census
            .timestamp_tolerance
            .as_ref()
            .filter(|_| hold(|kind| matches!(kind, Kind::Timestamp { .. })));
        // To a spec, this name would mean every column.
        let name = Some(self.name(0, pair[0])).filter(|name| *name != "*");
        [for_numbers, for_times]
            .into_iter()
            .filter_map(|gap| Some((name?.to_owned(), gap?.clone())))
            .collect()
    }

    /// A primary key that a side enforces, or else columns that identify the rows of a side.
    fn find_key(
        &self,
        census: &Census,
        rules: &Spec,
        inputs: [Input<'_>; 2],
        scratch: &Scratch,
    ) -> Result<Vec<String>> {
        let avoided: Vec<_> = census.never_key.iter().filter_map(|name| self.shared(name).ok()).collect();
        let allowed = |name: &String| self.shared(name).is_ok_and(|pair| !avoided.contains(&pair));
        let mut enforced = inputs.iter().map(|input| input.dataset.enforced_key());
        if let Some(key) = enforced.find(|key| !key.is_empty() && key.iter().all(allowed)) {
            return Ok(key.to_vec());
        }
        let suits = |pair: &&Pair| {
            !avoided.contains(pair) && self.typed(**pair).iter().all(|side| side.suits_a_key())
        };
        let spec = self.comparing(self.pairs.iter().filter(suits).copied().collect(), rules);
        let found =
            if spec.include.is_empty() { None } else { tieout_core::find_key(inputs, &spec, scratch)? };
        found.ok_or_else(|| {
            Error::usage("no set of up to three columns identifies the rows").help("name the key")
        })
    }

    /// The spec's `include` has their names, in a's order.
    fn comparing(&self, mut pairs: Vec<Pair>, rules: &Spec) -> Spec {
        pairs.sort_unstable();
        pairs.dedup();
        let mut spec = rules.clone();
        (spec.include, spec.positions) = (self.names(&pairs), Some(pairs));
        spec
    }

    fn have_one_type(&self, pair: Pair) -> bool {
        match self.typed(pair) {
            [a, b] if self.one_engine && a.is_named_exactly && b.is_named_exactly => {
                a.type_name() == b.type_name()
            }
            [a, b] => [(a, b), (b, a)].into_iter().any(|(own, other)| {
                match (own.column.family(), other.column.family()) {
                    (_, Some("boolean")) if own.column.may_be_boolean => true,
                    // In a query, MariaDB calls its JSON text.
                    (Some("string"), Some("json")) => self.one_engine && !own.is_named_exactly,
                    (own, other) => own.zip(other).is_none_or(|(own, other)| own == other),
                }
            }),
        }
    }

    fn pair_by(&mut self, form: fn(&str) -> String) {
        let mut alone = [0, 1].map(|side| self.unpaired(side).collect());
        let pairs = names::take_pairs(&mut alone, |side, &at| form(self.name(side, at)));
        self.pairs.extend(pairs);
    }

    /// The side and position of each column of exactly this name; failing any, and across engines, in any case.
    fn named(&self, name: &str) -> impl Iterator<Item = (usize, usize)> + use<> {
        let found = [0, 1].map(|side| Some((side, self.position(side, name)?)));
        let is_exact = found.map(|place| place.is_some_and(|(side, at)| self.name(side, at) == name));
        found
            .into_iter()
            .zip(is_exact)
            .filter_map(move |(place, exact)| place.filter(|_| exact || is_exact == [false; 2]))
    }

    fn position(&self, side: usize, name: &str) -> Option<usize> {
        let found = names::position(name, self.names_on(side));
        found.filter(|&at| !self.one_engine || self.name(side, at) == name)
    }

    fn missing(&self, name: &str, side: usize) -> Fault {
        let help = names::hint(name, "columns", self.names_on(side));
        Fault::NoColumn(
            name.to_owned(),
            Error::usage(format!("side {} has no column `{name}`", side + 1)).help(help),
        )
    }

    fn partner(&self, side: usize, at: usize) -> Option<Pair> {
        self.pairs.iter().copied().find(|pair| pair[side] == at)
    }

    fn unpaired(&self, side: usize) -> impl Iterator<Item = usize> {
        (0..self.sides[side].len()).filter(move |&at| self.partner(side, at).is_none())
    }

    fn typed(&self, pair: Pair) -> [&Typed; 2] {
        [0, 1].map(|side| &self.sides[side][pair[side]])
    }

    fn name(&self, side: usize, at: usize) -> &str {
        &self.sides[side][at].column.name
    }

    fn names_on(&self, side: usize) -> impl Iterator<Item = &str> {
        self.sides[side].iter().map(|typed| typed.column.name.as_str())
    }

    fn names(&self, pairs: &[Pair]) -> Vec<String> {
        pairs.iter().map(|pair| self.name(0, pair[0]).to_owned()).collect()
    }
}

/// The length of the longest rising subsequence.
fn longest_rise(numbers: impl Iterator<Item = usize>) -> usize {
    // The lowest number that ends a rise of each length.
    let mut ends = Vec::new();
    for number in numbers {
        let length = ends.partition_point(|&end| end < number);
        if length == ends.len() { ends.push(number) } else { ends[length] = number }
    }
    ends.len()
}
