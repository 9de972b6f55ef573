//! Sides in one order are read once, and say exactly what they say when shuffled.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::{Date32Array, Int64Array, StringArray};
use tieout_core::{Report, RowCounts, Verdict};

use crate::support::{IN_MEMORY, SPILLING, Strategy, Table, diff_every_way, keyed};

const ROWS: i64 = 30_000;
const THREADS: [Strategy; 2] =
    [IN_MEMORY, Strategy { threads: 3, batch_rows: 700, is_coded: true, ..IN_MEMORY }];

/// Rows of a key and an amount, and a note of `note_bytes`.
fn table(rows: impl Iterator<Item = (i64, i64)>, note_bytes: usize) -> Table {
    let (ids, amounts): (Vec<_>, Vec<_>) = rows.unzip();
    let notes: StringArray = ids.iter().map(|id| Some(format!("{:x>note_bytes$}", id % 7))).collect();
    Table::default()
        .typed("id", Arc::new(Int64Array::from(ids)))
        .typed("amount", Arc::new(Int64Array::from(amounts)))
        .typed("note", Arc::new(notes))
}

fn all(rows: i64) -> impl Iterator<Item = (i64, i64)> {
    (0..rows).map(|id| (id, id * 3))
}

/// Also says whether any part was read a second time while the sides were in order.
fn check(a: &Table, b: &Table) -> (Report, bool) {
    let report = diff_every_way(a, b, &keyed(&["id"]), &THREADS);
    let was_read_again = a.reads.selected.load(Relaxed) + b.reads.selected.load(Relaxed) > 0;
    let shuffled = b.shuffled(&mut fastrand::Rng::with_seed(1));
    let tight = Strategy { batch_rows: 300, memory_limit: 1 << 18, ..SPILLING };
    assert_eq!(diff_every_way(a, &shuffled, &keyed(&["id"]), &[IN_MEMORY]), report);
    assert_eq!(diff_every_way(a, b, &keyed(&["id"]), &[tight]), report);
    (report, was_read_again)
}

fn counts(rows: RowCounts) -> [u64; 6] {
    [rows.same, rows.changed, rows.only_a, rows.only_b, rows.duplicate_a, rows.duplicate_b]
}

#[test]
fn scattered_differences_need_no_second_read() {
    let kept =
        all(ROWS).filter(|(id, _)| id % 500 != 7).map(|(id, amount)| (id, amount + i64::from(id % 100 == 3)));
    let with_added = kept.flat_map(|row| [Some(row), (row.0 % 1000 == 9).then_some((-row.0, 0))]).flatten();
    let (report, was_read_again) = check(&table(all(ROWS), 20), &table(with_added, 20));
    assert_eq!((counts(report.rows), was_read_again), ([29_640, 300, 60, 30, 0, 0], false));
    assert_eq!(report.samples.changed[0].key, [Some("3".to_owned())]);
}

#[test]
fn nor_does_a_change_in_every_row() {
    let raised = all(ROWS).map(|(id, amount)| (id, amount + 5));
    let (report, was_read_again) = check(&table(all(ROWS), 1), &table(raised, 1));
    assert_eq!((counts(report.rows), was_read_again), ([0, 30_000, 0, 0, 0, 0], false));
    assert_eq!(report.columns[1].causes[0].detail, "offset by +5");
}

#[test]
fn a_pair_is_taken_back_when_its_key_turns_up_far_away() {
    let changed = || all(ROWS).map(|(id, amount)| (id, amount + i64::from(id == 11 || id == 12)));
    for (extra_in_a, extra_in_b, expected) in [
        (None, Some((10, 30)), [29_997, 2, 0, 0, 1, 2]),
        (None, Some((11, 33)), [29_998, 1, 0, 0, 1, 2]),
        (Some((11, 0)), Some((11, 0)), [29_998, 1, 0, 0, 2, 2]),
    ] {
        let (report, _) =
            check(&table(all(ROWS).chain(extra_in_a), 1), &table(changed().chain(extra_in_b), 1));
        assert_eq!((counts(report.rows), report.columns[1].changed), (expected, expected[1]));
    }
}

#[test]
fn repeated_keys_among_rows_too_large_to_sample_whole() {
    let a = all(1500).chain((0..1500).step_by(50).map(|id| (id, 0)));
    let (report, _) = check(&table(a, 5000), &table(all(1400), 5000));
    assert_eq!(counts(report.rows), [1372, 0, 98, 0, 60, 28]);
}

#[test]
fn many_repeated_keys_are_cleared_only_by_as_many_exact_copies() {
    let twice = |rows| all(rows).flat_map(|row| [row, row]);
    let (report, _) = check(&table(twice(5000), 1), &table(twice(5000), 1));
    assert_eq!((report.verdict, counts(report.rows)), (Verdict::Same, [0, 0, 0, 0, 10_000, 10_000]));
    let (report, _) = check(&table(twice(5000), 1), &table(twice(4999).chain([(4999, 14_997), (7, 21)]), 1));
    assert_eq!((report.verdict, counts(report.rows)), (Verdict::Different, [0, 0, 0, 0, 10_000, 10_000]));
}

#[test]
fn values_that_do_not_fit_64_bits_are_not_taken_for_zero() {
    let days = [None, Some(0), Some(106_751), Some(106_752), Some(-106_752), Some(2_932_896)];
    let one = |day: Option<i32>| Table::default().typed("day", Arc::new(Date32Array::from(vec![day])));
    for (x, y) in days.iter().flat_map(|x| days.iter().map(move |y| (x, y))) {
        let report = diff_every_way(&one(*x), &one(*y), &Default::default(), &[IN_MEMORY]);
        assert_eq!(report.verdict == Verdict::Same, x == y, "{x:?} {y:?}");
    }
}

#[test]
fn a_key_that_pairs_more_often_than_a_sample_holds_takes_nothing_from_it() {
    // Their hashes are among the lowest, which samples take.
    for hot in [1_070_711, 1_000_007] {
        let rows = || all(24_000).flat_map(|row| [Some(row), (row.0 >= 6000).then_some((hot, 0))]).flatten();
        let extra = (0..500).map(|nth| (50_000 + nth * 7 % 1000, -5));
        let (report, _) = check(&table(rows().chain(extra), 1), &table(rows(), 1));
        assert_eq!((counts(report.rows), report.row_causes.len()), ([24_000, 0, 500, 0, 18_000, 18_000], 1));
    }
}
