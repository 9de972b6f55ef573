//! Judges the sorted rows, and feeds everything that is made from them.

use super::export::{Export, Table};
use super::gather::{Class, Gathered, MultisetWriter};
use super::groups::{self, Chunk};
use super::judge::Tally;
use super::samples::Sampler;
use super::scan::Job;
use crate::causes::{Piece, Repeats, Spool, Witnesses};
use crate::parallel::in_order;
use crate::spill::{Merge, Sorter};
use crate::{Result, Spec};

pub(super) struct Sinks<'a, 'e> {
    pub job: Job<'a>,
    pub tally: Tally,
    pub sampler: Sampler<'a>,
    pub spool: Spool,
    pub witnesses: Witnesses,
    pub repeats: Repeats,
    pub export: Option<(Table<'a>, &'e mut dyn Export)>,
}

impl<'a, 'e> Sinks<'a, 'e> {
    pub(super) fn new(
        job: Job<'a>,
        spec: &Spec,
        witnesses: Witnesses,
        export: Option<&'e mut dyn Export>,
    ) -> Result<Self> {
        let mut export = export.map(|export| (Table::new(job.plan), export));
        if let Some((table, export)) = &mut export {
            export.begin(&table.schema)?;
        }
        let sampler = Sampler::new(job.plan, spec.shown_samples());
        Ok(Self {
            job,
            tally: Tally::new(job.plan),
            sampler,
            spool: Spool::default(),
            witnesses,
            repeats: Repeats::default(),
            export,
        })
    }

    pub(super) fn judge_all(&mut self, gathered: Gathered) -> Result<()> {
        self.judge(gathered.by_key.merge()?, groups::by_key, &gathered.by_row)?;
        self.judge(gathered.by_row.merge()?, groups::by_row, &Sorter::new(self.job.scratch))
    }

    /// Judges chunks on all threads and feeds them on in order. Repeating keys go to `repeated`.
    fn judge<C: Iterator<Item = Result<Chunk>> + Send>(
        &mut self,
        sorted: Merge,
        cut: fn(Merge) -> C,
        repeated: &Sorter,
    ) -> Result<()> {
        if sorted.size() == 0 {
            return Ok(());
        }
        let (plan, scratch, control) = (self.job.plan, self.job.scratch, self.job.scratch.control());
        control.begin("comparing", sorted.size());
        let (table, mut export) = self.export.as_mut().map(|(table, export)| (&*table, export)).unzip();
        let workers = in_order(
            scratch.threads(),
            cut(sorted),
            || (Tally::new(plan), MultisetWriter::new(plan, repeated)),
            |(tally, repeated), chunk| {
                control.check()?;
                chunk.repeated().try_for_each(|body| repeated.push(Class::Duplicate, body))?;
                let judged = tally.judge(plan, chunk);
                let piece = Piece::new(plan, judged.differences(), scratch)?;
                Ok((table.map(|table| table.rows(&judged)).transpose()?, piece, judged))
            },
            |(rows, piece, judged)| {
                self.spool.add(piece);
                self.repeats.add(&judged.chunk.repeats);
                judged.pairs().for_each(|(rank, rows)| self.witnesses.offer(rank, rows));
                control.advance(judged.chunk.weight);
                judged.differences().for_each(|difference| self.sampler.offer(&difference));
                rows.zip(export.as_mut()).map_or(Ok(()), |(rows, export)| rows.write(**export))
            },
        )?;
        workers.iter().for_each(|(tally, _)| self.tally.add(tally));
        repeated.flush_all(workers.into_iter().map(|(_, multiset)| multiset.writer))
    }
}
