//! A `join` that counts as well as pairs, for engines that hold more than could ever be fetched.
//!
//! SQL decides only what its probe has shown it to decide as the kernel does. One statement gives every
//! figure. If anything differs or is in doubt, a second fetches a sample of the one and all of the other.

mod column;
mod groups;
mod probe;
mod profile;
mod reading;
mod retyped;
mod sample;

use std::collections::BTreeMap;
use std::sync::Mutex;

use tieout_core::data::{Dataset, Rows, Spooled, changed_underfoot};
use tieout_core::engine::{Count, Counted, Engine, Profiling, Rules};
use tieout_core::parallel::lock;
use tieout_core::spill::Scratch;
use tieout_core::value::Cell;
use tieout_core::{Cleared, Differences, Error, Input, Paired, Report, Result, Side, Spec};

use super::unfit;
use crate::dialect::Counting;
use crate::{Relation, Session};
use column::ColumnSql;
use groups::{Figure, Groups};
pub(crate) use retyped::retyped;
use sample::Sample;

type Figures = BTreeMap<Figure, u64>;

/// Two sides that one engine can count.
pub struct Pushdown {
    sql: &'static dyn Counting,
    /// Sees both sides.
    pub(crate) session: Session,
    relations: [Relation; 2],
    heads: [Spooled; 2],
    whole: [Spooled; 2],
    scratch: Scratch,
    unfetched: Mutex<Option<String>>,
}

impl Pushdown {
    /// `None` unless both sides are in one engine that can count.
    pub fn new(
        inputs: [Input<'_>; 2],
        relations: [Option<&Relation>; 2],
        spec: &Spec,
        scratch: &Scratch,
    ) -> Option<Self> {
        let relations @ [a, b] = [relations[0]?, relations[1]?];
        let sql = a.session.dialect()?.counting()?;
        let session = if a.can_see(b) { &a.session } else { b.can_see(a).then_some(&b.session)? }.clone();
        // Whether such a column may be missing on the other side is told by reading all of it.
        let datasets = inputs.map(|input| input.dataset);
        let is_unnamed = |(side, positions): (usize, &Vec<usize>)| {
            positions.iter().any(|&at| datasets[side].columns()[at].unnamed)
        };
        if Paired::new(spec, datasets).is_ok_and(|paired| paired.unpaired.iter().enumerate().any(is_unnamed))
        {
            return None;
        }
        let heads = relations.map(|relation| relation.head(scratch));
        let whole = relations.map(|relation| relation.dataset(None, scratch));
        let (relations, scratch) = (relations.map(Relation::clone), scratch.clone());
        Some(Self { sql, session, relations, heads, whole, scratch, unfetched: Mutex::default() })
    }

    /// The inputs that go with this engine.
    pub fn heads<'a>(&'a self, inputs: [Input<'a>; 2]) -> [Input<'a>; 2] {
        [0, 1].map(|side| Input { dataset: &self.heads[side], ..inputs[side] })
    }

    pub fn diff(&self, inputs: [Input<'_>; 2], spec: &Spec, differences: Differences<'_>) -> Result<Report> {
        let mut report =
            tieout_core::diff_counted(self.heads(inputs), self, spec, &self.scratch, differences)?;
        super::annotate(&mut report, self.relations.each_ref().map(Some));
        Ok(report)
    }

    /// After a diff: the `SELECT` of the differing rows that it did not fetch, if there are any.
    pub(crate) fn unfetched(&self) -> Option<String> {
        lock(&self.unfetched).clone()
    }

    fn figures(&self, groups: &Groups<'_>) -> Result<Figures> {
        let (figures, mut totals) = (groups.figures(), Figures::new());
        let sums: Vec<_> = (0..)
            .zip(&figures)
            .map(|(at, (_, amount))| format!("COALESCE(SUM({amount}), 0) AS f{at}"))
            .collect();
        let select = format!("SELECT {} FROM ({}) f", sums.join(", "), groups.select());
        self.session.for_each_row(&select, figures.len(), |cells| add(&figures, cells, &mut totals))?;
        if totals.is_empty() { Err(unfit("the engine gave no figures")) } else { Ok(totals) }
    }

    /// The rows of the open and the sampled groups, and the figures of those groups.
    fn fetch(&self, groups: &Groups<'_>, sample: Option<&Sample>) -> Result<([Spooled; 2], Figures)> {
        let (figures, width, mut totals) = (groups.figures(), groups.columns.len(), Figures::new());
        let mut list: Vec<_> =
            (0..).zip(&figures).map(|(at, (_, amount))| format!("{amount} AS f{at}")).collect();
        for side in 0..2 {
            list.push(format!("n{side}"));
            list.extend(groups.columns.iter().map(|column| column.cells[side].value.clone()));
        }
        type Push<'a> = &'a mut dyn FnMut(Cell<'_>) -> Result<()>;
        let mut read = |mut sides: [Push<'_>; 2]| {
            let Some(sample) = sample else { return Ok(()) };
            self.session.for_each_row(&sample.select(&list.join(", ")), list.len(), |cells| {
                add(&figures, cells, &mut totals)?;
                for (push, row) in sides.iter_mut().zip(cells[figures.len()..].chunks(width + 1)) {
                    (0..whole(row[0])?).try_for_each(|_| row[1..].iter().try_for_each(|&cell| push(cell)))?;
                }
                Ok(())
            })
        };
        let fill = |side: usize, write: &mut dyn FnMut(&mut Rows<'_>) -> Result<()>| {
            let columns = groups.positions.iter().map(|positions| positions[side]).collect();
            Spooled::filled(self.relations[side].description(), columns, &self.scratch, write)
        };
        let mut b = None;
        let a = fill(0, &mut |a| {
            fill(1, &mut |b| read([&mut |cell| a.push(cell), &mut |cell| b.push(cell)]))
                .map(|filled| b = Some(filled))
        })?;
        Ok(([a, b.ok_or_else(|| Error::internal("a side is missing"))?], totals))
    }

    /// The rows of about one key in `one_in`, the same keys on both sides.
    fn witnesses(&self, groups: &Groups<'_>, side: usize, one_in: u64) -> Spooled {
        let positions: Vec<_> = groups.positions.iter().map(|positions| positions[side]).collect();
        let mut from = format!("({}) w WHERE side = {side}", groups.stacked());
        if one_in > 1 {
            from += &format!(
                " AND {} < {} LIMIT {}",
                groups.rank(),
                (1 << 32) / one_in,
                Cleared::SAMPLE_ROWS * 8
            );
        }
        let (known, relation) = (positions.clone(), self.relations[side].in_session(&self.session));
        let dataset = relation.dataset_from(&self.scratch, move |_, columns| {
            let at = |column| known.iter().position(|known| known == column);
            let list: Vec<_> =
                columns.iter().filter_map(at).map(|at| format!("{}{at}", ["a", "b"][side])).collect();
            format!("SELECT {} FROM {from}", list.join(", "))
        });
        dataset.expect(&positions);
        dataset
    }
}

impl Engine for Pushdown {
    fn name(&self) -> &'static str {
        self.session.database().backend().name
    }

    fn count(&self, rules: Rules<'_>, every_difference: bool) -> Result<Counted> {
        let (planned, control): (Vec<_>, _) = (rules.columns().collect(), self.scratch.control());
        let positions: Vec<_> = planned.iter().map(|(_, positions, _)| *positions).collect();
        (0..2).for_each(|side| {
            self.whole[side].expect(&positions.iter().map(|pair| pair[side]).collect::<Vec<_>>())
        });
        let columns = planned.iter().enumerate().map(|(at, (_, positions, terms))| {
            ColumnSql::new(
                self.sql,
                at,
                [0, 1].map(|side| &self.relations[side].fields[positions[side]]),
                terms,
            )
        });
        let (columns, key): (Vec<_>, _) = (columns.collect(), rules.key());
        if let Some(&at) = key.iter().find(|&&at| columns[at].grouping().is_blind) {
            return Err(unfit(format!(
                "SQL cannot tell when two values of the key `{}` are equal",
                planned[at].0
            )));
        }
        control.begin("joining in the cluster", 0);
        probe::check(&self.session, &columns, rules)?;
        let as_stored = columns.iter().any(|column| column.grouping().is_blind);
        let mut groups =
            Groups { sql: self.sql, relations: &self.relations, positions, columns, key, as_stored };
        let mut figures = self.figures(&groups)?;
        if figures[&Figure::KeyInDoubt] > 0 {
            return Err(unfit("SQL cannot tell when some values of the key are equal, as they are spelled"));
        }
        if figures[&Figure::RowInDoubt] > 0 {
            groups.as_stored = true;
            figures = self.figures(&groups)?;
        }

        let (decided, open) = (counts(&figures), [0, 1].map(|side| figures[&Figure::Open(side)]));
        let sample = Sample::new(&groups, &decided, every_difference);
        control.begin("fetching rows that differ", 0);
        let (fetched, of_fetched) =
            self.fetch(&groups, Some(&sample).filter(|sample| !sample.is_empty || open != [0, 0]))?;
        if open != [0, 1].map(|side| of_fetched.get(&Figure::Open(side)).copied().unwrap_or(0)) {
            return Err(changed_underfoot());
        }
        let rows = |side| {
            let counts = [
                Count::Same,
                Count::Changed,
                Count::Only(side),
                Count::Duplicate(side),
                Count::NullKey(side),
            ];
            counts.iter().map(|count| decided[count]).sum::<u64>() + open[side]
        };
        let one_in = rows(0).max(rows(1)).div_ceil(Cleared::SAMPLE_ROWS);
        let counted = Counted {
            sampled: counts(&of_fetched),
            fetched: fetched.map(|side| Box::new(side) as _),
            undecided: open,
            witnesses: [0, 1].map(|side| Box::new(self.witnesses(&groups, side, one_in)) as _),
            witnesses_are_whole: one_in <= 1,
            unmeasured: groups.spelled_columns().filter(|_| figures[&Figure::Varied] > 0).collect(),
            decided,
        };
        let names: Vec<_> = planned.iter().map(|(name, ..)| *name).collect();
        *lock(&self.unfetched) = (counted.unfetched_rows() > 0).then(|| sample.others(&groups, &names));
        Ok(counted)
    }

    fn whole(&self) -> [&dyn Dataset; 2] {
        self.whole.each_ref().map(|side| side as _)
    }

    fn profile(&self, side: Side, columns: &mut [Profiling]) -> Result<()> {
        self.scratch.control().begin("profiling in the cluster", 0);
        profile::fill(self.sql, &self.relations[side as usize], columns)
    }
}

fn add(figures: &[(Figure, String)], cells: &[Cell<'_>], totals: &mut Figures) -> Result<()> {
    figures.iter().zip(cells).try_for_each(|((figure, _), &cell)| {
        whole(cell).map(|amount| *totals.entry(*figure).or_default() += amount)
    })
}

fn counts(figures: &Figures) -> BTreeMap<Count, u64> {
    let decided = |(figure, total): (&Figure, &u64)| {
        if let Figure::Decided(count) = figure { Some((*count, *total)) } else { None }
    };
    figures.iter().filter_map(decided).collect()
}

fn whole(cell: Cell<'_>) -> Result<u64> {
    let whole = match cell {
        Cell::Decimal { digits, scale: 0 } => digits.try_into().ok(),
        _ => cell.to_string().parse().ok(),
    };
    whole.ok_or_else(|| Error::input("the engine gave a count that is not a whole number"))
}
