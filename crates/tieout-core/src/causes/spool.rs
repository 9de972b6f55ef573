//! The differences, set aside while they are counted so that they can be gone through again.
//!
//! ```text
//! changed   = (rank:u32 key_cell… (column:u31 is_last:u1 a_cell b_cell)…)…      in any order
//! one_sided = (cell… copies)…                                                   in key order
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
                    let mut cells = a.zip(b).enumerate();
                    let changed_cells = difference.changed_columns.iter().map(|&wanted| {
                        let found = cells.find(|(column, _)| *column == wanted);
                        (wanted, found.map_or([Cell::Null; 2], |(_, (a, b))| [a, b].map(Cell::decode)))
                    });
                    let key = plan.key.iter().map(|&column| a.cell(column));
                    write_changed_row(difference.rank, key, changed_cells, &mut changed);
                }
                (Status::OnlyA, _) => write_row(difference.row(), difference.copies, &mut one_sided[0]),
                (Status::OnlyB, _) => write_row(difference.row(), difference.copies, &mut one_sided[1]),
                _ => {}
            }
        }
        let keep = |bytes: &[u8]| scratch.keep_any(bytes);
        Ok(Self { changed: keep(&changed)?, one_sided: [keep(&one_sided[0])?, keep(&one_sided[1])?] })
    }
}

impl Spool {
    pub(crate) fn add(&mut self, piece: Piece) {
        self.changed.extend(piece.changed);
        self.one_sided.iter_mut().zip(piece.one_sided).for_each(|(blocks, block)| blocks.extend(block));
    }

    pub(crate) fn add_changed(&mut self, blocks: impl IntoIterator<Item = Block>) {
        self.changed.extend(blocks);
    }

    pub(crate) fn into_changed(self) -> Vec<Block> {
        self.changed
    }
}

const IS_LAST: u32 = 1 << 31;

/// `cells` are at least one, in the columns' order.
#[inline]
pub(crate) fn write_changed_row<'a>(
    rank: u32,
    key: impl Iterator<Item = Cell<'a>>,
    cells: impl ExactSizeIterator<Item = ChangedCell<'a>>,
    out: &mut Vec<u8>,
) {
    out.extend(rank.to_le_bytes());
    key.for_each(|cell| cell.encode(out));
    let count = cells.len();
    for (nth, (column, [a, b])) in cells.enumerate() {
        out.extend((column as u32 | if nth + 1 == count { IS_LAST } else { 0 }).to_le_bytes());
        a.encode(out);
        b.encode(out);
    }
}

/// One changed row. Its cells are decoded only when they are asked for.
pub(super) struct ChangedRow<'a> {
    pub rank: u32,
    pub key: EncodedRow<'a>,
    pub cells: Vec<(usize, [&'a [u8]; 2])>,
}

impl<'a> ChangedRow<'a> {
    fn new() -> Self {
        Self { rank: 0, key: EncodedRow(&[]), cells: Vec::new() }
    }

    /// Takes the next row off the front.
    #[inline]
    fn read(&mut self, rest: &mut EncodedRow<'a>, plan: &Plan) -> Option<()> {
        let word = |rest: &mut EncodedRow<'a>| {
            let (word, after) = rest.0.split_first_chunk()?;
            rest.0 = after;
            Some(u32::from_le_bytes(*word))
        };
        self.rank = word(rest)?;
        self.key = take(rest, plan.key.len());
        self.cells.clear();
        loop {
            let column = word(rest)?;
            self.cells.push(((column & !IS_LAST) as usize, [rest.next()?, rest.next()?]));
            if column & IS_LAST != 0 {
                return Some(());
            }
        }
    }

    #[inline]
    pub(super) fn cell(&self, nth: usize) -> ChangedCell<'a> {
        let (column, [a, b]) = self.cells[nth];
        (column, [Cell::decode(a), Cell::decode(b)])
    }
}

/// The changed rows of `block` for which `keeps` says so.
pub(crate) fn retain_changed_rows(block: &[u8], plan: &Plan, keeps: impl Iterator<Item = bool>) -> Vec<u8> {
    let (mut rest, mut row, mut kept) = (EncodedRow(block), ChangedRow::new(), Vec::new());
    for keeps in keeps {
        let before = rest.0;
        if row.read(&mut rest, plan).is_some() && keeps {
            kept.extend_from_slice(&before[..before.len() - rest.0.len()]);
        }
    }
    kept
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
#[inline]
fn take<'a>(cells: &mut EncodedRow<'a>, count: usize) -> EncodedRow<'a> {
    let whole = cells.0;
    cells.take(count).for_each(drop);
    EncodedRow(&whole[..whole.len() - cells.0.len()])
}

/// A changed cell: its column, and what a and b hold.
pub(crate) type ChangedCell<'a> = (usize, [Cell<'a>; 2]);

/// Visits each changed row on all threads, and returns their states.
pub(super) fn for_changed_rows<S: Send>(
    blocks: &[Block],
    plan: &Plan,
    scratch: &Scratch,
    new_state: impl Fn() -> S + Sync,
    visit: impl Fn(&mut S, &ChangedRow<'_>) + Sync,
) -> Result<Vec<S>> {
    for_blocks(blocks, scratch, new_state, |state, _, mut rest| {
        let mut row = ChangedRow::new();
        while row.read(&mut rest, plan).is_some() {
            visit(state, &row);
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
