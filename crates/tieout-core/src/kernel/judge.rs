//! Judges paired rows on their real values, and counts.

use std::ops::Range;

use super::gather::{Body, Class};
use super::groups::Chunk;
use crate::equality::Outcome;
use crate::plan::Plan;
use crate::value::{Cell, EncodedRow};
use crate::{Forgiven, RowCounts, Status};

/// Counts that add up across chunks in any order.
pub(super) struct Tally {
    pub rows: RowCounts,
    /// Differing rows, by [`Status`].
    pub differing: [u64; Status::COUNT],
    pub columns: Vec<ColumnTally>,
}

#[derive(Clone, Default)]
pub(super) struct ColumnTally {
    pub changed: u64,
    pub forgiven: [u64; Forgiven::ALL.len()],
}

/// A chunk, and which of its groups differ.
pub(super) struct Judged {
    pub chunk: Chunk,
    /// A position in the chunk's groups, the status, and a range of `changed_columns`.
    differing: Vec<(usize, Status, Range<usize>)>,
    changed_columns: Vec<usize>,
}

/// A row that differs, `copies` times over.
pub(crate) struct Difference<'a> {
    pub status: Status,
    pub rows: [Option<EncodedRow<'a>>; 2],
    pub changed_columns: &'a [usize],
    /// Its key's place in samples.
    pub rank: u32,
    pub copies: u64,
}

impl<'a> Difference<'a> {
    /// a's row if there is one, else b's.
    pub(crate) fn row(&self) -> EncodedRow<'a> {
        self.rows[0].or(self.rows[1]).unwrap_or(EncodedRow(&[]))
    }
}

impl Judged {
    /// The rows that count as paired, changed or not, each with its rank for sampling.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (u32, [EncodedRow<'_>; 2])> {
        let counted =
            self.chunk.groups.iter().filter(|group| matches!(group.class, Class::Keyed | Class::Keyless));
        counted.filter_map(|group| {
            let [a, b] = self.chunk.bodies(group);
            Some((a?.rank(), [a?.row(), b?.row()]))
        })
    }

    pub(super) fn differences(&self) -> impl Iterator<Item = Difference<'_>> {
        self.differing.iter().map(|(group, status, changed)| {
            let group = &self.chunk.groups[*group];
            let rows = self.chunk.bodies(group).map(|body| {
                body.filter(|body| status.side().is_none_or(|side| side == body.side())).map(Body::row)
            });
            Difference {
                status: *status,
                rows,
                rank: self.chunk.bodies(group).into_iter().flatten().next().map_or(0, Body::rank),
                changed_columns: &self.changed_columns[changed.clone()],
                copies: group.copies,
            }
        })
    }
}

impl Tally {
    pub(super) fn new(plan: &Plan) -> Self {
        Self {
            rows: RowCounts::default(),
            differing: [0; Status::COUNT],
            columns: vec![ColumnTally::default(); plan.columns.len()],
        }
    }

    pub(super) fn judge(&mut self, plan: &Plan, chunk: Chunk) -> Judged {
        let (mut differing, mut changed_columns) = (Vec::new(), Vec::new());
        let alike: Vec<_> = plan.columns.iter().map(|column| column.rule.reads_sides_alike()).collect();
        let loose: Vec<_> =
            (0..plan.columns.len()).filter(|&column| plan.columns[column].rule.pairs_loosely()).collect();
        for (position, group) in chunk.groups.iter().enumerate() {
            let (bodies, first_change) = (chunk.bodies(group), changed_columns.len());
            if let [Some(a), Some(b)] = bodies.map(|body| Some(body?.row())) {
                let was_paired_on =
                    |column: &&usize| group.class != Class::Keyed || plan.key.contains(column);
                let differs =
                    |&column: &usize| !plan.columns[column].rule.accepts([a.cell(column), b.cell(column)]);
                if loose.iter().filter(was_paired_on).any(differs) {
                    for present in [[true, false], [false, true]] {
                        differing.extend(
                            self.count(group.class, present, false, group.copies)
                                .map(|status| (position, status, 0..0)),
                        );
                    }
                    continue;
                }
                for (column, (a, b)) in
                    a.zip(b).enumerate().filter(|&(column, (a, b))| a != b || !alike[column])
                {
                    let tally = &mut self.columns[column];
                    match plan.columns[column].rule.compare(Cell::decode(a), Cell::decode(b)) {
                        Outcome::Same => {}
                        Outcome::Forgiven(rule) => tally.forgiven[rule as usize] += group.copies,
                        Outcome::Changed => {
                            tally.changed += 1;
                            changed_columns.push(column);
                        }
                    }
                }
            }
            let changed = first_change..changed_columns.len();
            let status =
                self.count(group.class, bodies.map(|body| body.is_some()), !changed.is_empty(), group.copies);
            differing.extend(status.map(|status| (position, status, changed)));
        }
        Judged { chunk, differing, changed_columns }
    }

    /// Counts a group, and says how it differs if it does.
    fn count(&mut self, class: Class, present: [bool; 2], changed: bool, copies: u64) -> Option<Status> {
        let status = self.count_rows(class, present, changed, copies)?;
        self.differing[status as usize] += copies;
        Some(status)
    }

    fn count_rows(&mut self, class: Class, present: [bool; 2], changed: bool, copies: u64) -> Option<Status> {
        let rows = &mut self.rows;
        let (counts, statuses) = match (class, present) {
            (Class::Keyed | Class::Keyless, [true, true]) => {
                *(if changed { &mut rows.changed } else { &mut rows.same }) += copies;
                return changed.then_some(Status::Changed);
            }
            (Class::Keyed | Class::Keyless, _) => {
                ([&mut rows.only_a, &mut rows.only_b], [Status::OnlyA, Status::OnlyB])
            }
            (Class::Duplicate, _) => {
                ([&mut rows.duplicate_a, &mut rows.duplicate_b], [Status::DuplicateA, Status::DuplicateB])
            }
            (Class::NullKey, _) => {
                ([&mut rows.null_key_a, &mut rows.null_key_b], [Status::NullKeyA, Status::NullKeyB])
            }
        };
        for (count, present) in counts.into_iter().zip(present) {
            *count += copies * u64::from(present);
        }
        (present[0] != present[1]).then(|| statuses[usize::from(present[1])])
    }

    pub(super) fn add(&mut self, other: &Self) {
        let (ours, theirs) = (self.rows, other.rows);
        self.rows = RowCounts {
            same: ours.same + theirs.same,
            changed: ours.changed + theirs.changed,
            only_a: ours.only_a + theirs.only_a,
            only_b: ours.only_b + theirs.only_b,
            duplicate_a: ours.duplicate_a + theirs.duplicate_a,
            duplicate_b: ours.duplicate_b + theirs.duplicate_b,
            null_key_a: ours.null_key_a + theirs.null_key_a,
            null_key_b: ours.null_key_b + theirs.null_key_b,
        };
        add_each(&mut self.differing, &other.differing);
        for (ours, theirs) in self.columns.iter_mut().zip(&other.columns) {
            ours.changed += theirs.changed;
            add_each(&mut ours.forgiven, &theirs.forgiven);
        }
    }
}

fn add_each(totals: &mut [u64], more: &[u64]) {
    totals.iter_mut().zip(more).for_each(|(total, more)| *total += more);
}
