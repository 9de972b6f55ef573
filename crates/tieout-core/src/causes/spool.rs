//! The differences, set aside while they are counted so that they can be gone through again.
//!
//! ```text
//! changed   = (key_cell… count (column a_cell b_cell)…)…       numbers are written as cells too
//! one_sided = (cell… copies)…
//! ```

use crate::kernel::Difference;
use crate::parallel::for_each;
use crate::plan::Plan;
use crate::spill::{Block, Scratch};
use crate::value::{Cell, EncodedRow};
use crate::{Result, Status};

use crate::sample::Place;

#[derive(Default)]
pub(crate) struct Spool {
    pub(super) changed: Vec<Block>,
    pub(super) one_sided: [Vec<Block>; 2],
}

/// What one chunk adds to the spool.
pub(crate) struct Piece {
    changed: Option<Block>,
    one_sided: [Option<Block>; 2],
}

impl Piece {
    pub(crate) fn new<'a>(
        plan: &Plan,
        differences: impl Iterator<Item = Difference<'a>>,
        scratch: &Scratch,
    ) -> Result<Self> {
        let (mut changed, mut one_sided) = (Vec::new(), [Vec::new(), Vec::new()]);
        for difference in differences {
            match (difference.status, difference.rows) {
                (Status::Changed, [Some(a), Some(b)]) => {
                    plan.key.iter().for_each(|&column| {
                        changed.extend_from_slice(a.clone().nth(column).unwrap_or_default())
                    });
                    write_count(difference.changed_columns.len() as u64, &mut changed);
                    let mut cells = a.zip(b).enumerate();
                    for (column, (a, b)) in difference
                        .changed_columns
                        .iter()
                        .filter_map(|&wanted| cells.find(|(column, _)| *column == wanted))
                    {
                        write_count(column as u64, &mut changed);
                        changed.extend_from_slice(a);
                        changed.extend_from_slice(b);
                    }
                }
                (Status::OnlyA, _) => write_row(difference.row(), difference.copies, &mut one_sided[0]),
                (Status::OnlyB, _) => write_row(difference.row(), difference.copies, &mut one_sided[1]),
                _ => {}
            }
        }
        let keep = |bytes: &[u8]| (!bytes.is_empty()).then(|| scratch.keep(bytes)).transpose();
        Ok(Self { changed: keep(&changed)?, one_sided: [keep(&one_sided[0])?, keep(&one_sided[1])?] })
    }
}

impl Spool {
    pub(crate) fn add(&mut self, piece: Piece) {
        self.changed.extend(piece.changed);
        self.one_sided.iter_mut().zip(piece.one_sided).for_each(|(blocks, block)| blocks.extend(block));
    }
}

pub(super) fn write_count(count: u64, out: &mut Vec<u8>) {
    Cell::Decimal { digits: count.into(), scale: 0 }.encode(out);
}

pub(super) fn read_count(cells: &mut EncodedRow<'_>) -> Option<u64> {
    let Cell::Decimal { digits, .. } = Cell::decode(cells.next()?) else { return None };
    Some(digits as u64)
}

pub(super) fn write_row(row: EncodedRow<'_>, copies: u64, out: &mut Vec<u8>) {
    out.extend_from_slice(row.0);
    write_count(copies, out);
}

/// Takes the next `count` cells off the front.
fn take<'a>(cells: &mut EncodedRow<'a>, count: usize) -> EncodedRow<'a> {
    let whole = cells.0;
    cells.take(count).for_each(drop);
    EncodedRow(&whole[..whole.len() - cells.0.len()])
}

/// A changed cell: its column, and what a and b hold.
pub(super) type ChangedCell<'a> = (usize, [Cell<'a>; 2]);

/// Visits each changed row's key and changed cells on all threads, and returns their states.
pub(super) fn for_changed_rows<S: Send>(
    blocks: &[Block],
    plan: &Plan,
    scratch: &Scratch,
    new_state: impl Fn() -> S + Sync,
    visit: impl Fn(&mut S, Place, EncodedRow<'_>, &[ChangedCell<'_>]) + Sync,
) -> Result<Vec<S>> {
    for_blocks(blocks, scratch, new_state, |state, block, mut cells| {
        let mut changed = Vec::new();
        for row in 0.. {
            let key = take(&mut cells, plan.key.len());
            let Some(count) = read_count(&mut cells) else { break };
            changed.clear();
            let mut next = || {
                Some((
                    read_count(&mut cells)? as usize,
                    [Cell::decode(cells.next()?), Cell::decode(cells.next()?)],
                ))
            };
            changed.extend((0..count).map_while(|_| next()));
            visit(state, (block, row), key, &changed);
        }
        Ok(())
    })
}

/// Likewise each one-sided row, with its number of copies.
pub(super) fn for_rows<S: Send>(
    blocks: &[Block],
    plan: &Plan,
    scratch: &Scratch,
    new_state: impl Fn() -> S + Sync,
    visit: impl Fn(&mut S, Place, EncodedRow<'_>, u64) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    for_blocks(blocks, scratch, new_state, |state, block, mut cells| {
        let rows =
            std::iter::from_fn(|| Some((take(&mut cells, plan.columns.len()), read_count(&mut cells)?)));
        rows.enumerate()
            .try_for_each(|(position, (row, copies))| visit(state, (block, position), row, copies))
    })
}

fn for_blocks<S: Send>(
    blocks: &[Block],
    scratch: &Scratch,
    new_state: impl Fn() -> S + Sync,
    visit: impl Fn(&mut S, usize, EncodedRow<'_>) -> Result<()> + Sync,
) -> Result<Vec<S>> {
    for_each(
        scratch.threads().min(blocks.len()),
        vec![blocks.iter().map(Ok)],
        new_state,
        |state, id, block| {
            scratch.control().check()?;
            scratch.control().advance(block.size() as u64);
            visit(state, id.index, EncodedRow(&block.bytes()?))
        },
    )
}
