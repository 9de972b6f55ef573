//! The kernel against the oracle, on seeded random tables, under every strategy.

use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;
use tieout_core::{Checks, Key, Report, Severity, Spec, Verdict};

use crate::generate::{self, ColumnPlan};
use crate::oracle::{self, Answer, Rules};
use crate::support::{
    IN_MEMORY, SPILLING, STRATEGIES, Strategy, Table, compare, diff, diff_every_way, keyed, pick,
};

struct Trial {
    tables: [Table; 2],
    spec: Spec,
    expected: Answer,
    columns: Vec<ColumnPlan>,
}

fn trial(seed: u64, most_rows: usize) -> Trial {
    let rng = &mut Rng::with_seed(seed);
    let (key_columns, trim) = (rng.usize(..4), rng.u8(..4) > 0);
    let is_text = rng.u8(..5) == 0;
    let most_values = pick(rng, &[3, 3, 3, 9]);
    let columns: Vec<_> = (0..key_columns + rng.usize(1..=most_values))
        .map(|column| match is_text {
            true => ColumnPlan::random_untyped(rng),
            false => ColumnPlan::random(rng, column < key_columns, trim),
        })
        .collect();
    let names: Vec<_> = (0..columns.len()).map(|column| format!("c{column}")).collect();
    let null_equals_empty = rng.u8(..4) == 0;
    let rules = Rules {
        key_columns,
        trim,
        ignore_case: rng.u8(..4) == 0,
        empty_is_null: columns.iter().map(|column| null_equals_empty || column.is_untyped()).collect(),
        tolerance: (rng.u8(..4) == 0).then_some(25),
        round: rng.u8(..5) == 0,
    };
    let mut spec = Spec::default();
    spec.key = if key_columns == 0 { Key::None } else { Key::columns(&names[..key_columns]) };
    (spec.trim, spec.ignore_case, spec.null_equals_empty) = (trim, rules.ignore_case, null_equals_empty);
    spec.tolerances.extend(rules.tolerance.map(|_| ("*".to_owned(), "0.025".parse().unwrap())));
    spec.decimal_places.extend(rules.round.then(|| ("*".to_owned(), 1)));

    let count = rng.usize(..=most_rows);
    let rows = generate::rows(rng, &columns, count);
    let tables = [0, 1].map(|side| {
        let mut order: Vec<_> = (0..columns.len()).collect();
        if side == 1 && !is_text {
            rng.shuffle(&mut order);
        }
        order.into_iter().fold(Table::default(), |table, column| {
            let values: Vec<_> = rows[side].iter().map(|row| &row[column]).collect();
            columns[column].store(table, &names[column], side, &values, rng, trim)
        })
    });
    Trial { tables, spec, expected: oracle::diff([&rows[0], &rows[1]], &rules), columns }
}

fn answer(report: &Report) -> Answer {
    let rows = report.rows;
    Answer {
        same: rows.same,
        changed: rows.changed,
        only: [rows.only_a, rows.only_b],
        duplicate: [rows.duplicate_a, rows.duplicate_b],
        null_key: [rows.null_key_a, rows.null_key_b],
        changed_cells: report.columns.iter().map(|column| column.changed).collect(),
        agree: report.verdict == Verdict::Same,
    }
}

fn check(seeds: std::ops::Range<u64>, most_rows: usize, strategies: &[Strategy]) {
    let (mut verdicts, mut record_reads) = (Vec::new(), 0);
    for seed in seeds {
        let Trial { tables: [a, b], spec, expected, columns } = trial(seed, most_rows);
        let report = diff_every_way(&a, &b, &spec, strategies);
        assert_eq!(answer(&report), expected, "seed {seed}: {columns:?} {spec:?}");
        for column in &report.columns {
            assert_eq!(
                column.causes.iter().map(|cause| cause.cells).sum::<u64>(),
                column.changed,
                "seed {seed}"
            );
        }
        verdicts.push(report.verdict);
        record_reads += a.reads.as_records.load(Relaxed);
    }
    assert!(verdicts.contains(&Verdict::Same) && verdicts.contains(&Verdict::Different));
    assert!(record_reads > 0);
}

#[test]
fn small_tables_agree_with_the_oracle_under_every_strategy() {
    check(0..500, 60, &STRATEGIES);
}

#[test]
fn large_tables_agree_with_the_oracle_when_sorts_and_partitions_overflow() {
    check(1000..1016, 20_000, &[IN_MEMORY, Strategy { batch_rows: 500, ..SPILLING }]);
}

#[test]
fn the_order_of_rows_changes_nothing_in_the_report() {
    for (seed, most_rows) in (0..300).map(|seed| (seed, 200)).chain((300..306).map(|seed| (seed, 9000))) {
        let Trial { tables: [a, b], spec, .. } = trial(seed, most_rows);
        let shuffled = b.shuffled(&mut Rng::with_seed(seed));
        let [ordered, shuffled] = [b, shuffled].map(|b| diff_every_way(&a, &b, &spec, &[IN_MEMORY]));
        assert_eq!(ordered, shuffled, "seed {seed}");
    }
}

#[test]
fn a_table_equals_itself() {
    for seed in 0..200 {
        let Trial { tables: [a, _], spec, .. } = trial(seed, 60);
        let report = diff(&a, &a, &spec);
        assert_eq!(report.verdict, Verdict::Same, "seed {seed}");
        assert!(report.columns.iter().all(|column| column.forgiven.is_empty()), "seed {seed}");
    }
}

#[test]
fn a_table_compared_with_itself_has_no_warning_but_for_its_key() {
    for seed in 0..200 {
        let Trial { tables: [a, _], spec, .. } = trial(seed, 200);
        let mut anomalies = compare(&a, &a, &spec, &Checks::default(), IN_MEMORY).anomalies;
        anomalies.retain(|found| {
            found.severity > Severity::Suggestion
                && !["duplicate-keys", "null-keys"].contains(&found.check.as_str())
        });
        assert_eq!(anomalies, [], "seed {seed}");
    }
}

#[test]
fn the_referential_layer_agrees_with_the_oracle() {
    for seed in 0..200 {
        let Trial { tables: [a, b], spec, expected, .. } = trial(seed, 60);
        assert_eq!(
            answer(&compare(&a, &b, &spec, &Checks::default(), SPILLING).diff.unwrap()),
            expected,
            "seed {seed}"
        );
    }
}

#[test]
fn swapping_the_sides_swaps_the_counts() {
    for seed in 0..200 {
        let Trial { tables: [a, b], spec, .. } = trial(seed, 60);
        let (forth, back) = (diff(&a, &b, &spec).rows, diff(&b, &a, &spec).rows);
        assert_eq!(
            [forth.same, forth.changed, forth.only_a, forth.only_b, forth.duplicate_a, forth.null_key_a],
            [back.same, back.changed, back.only_b, back.only_a, back.duplicate_b, back.null_key_b],
            "seed {seed}"
        );
    }
}

#[test]
fn one_key_repeated_across_many_chunks_is_counted_whole() {
    let table = |last: &str| {
        Table::default()
            .untyped("id", vec!["7"; 40_001])
            .untyped("note", std::iter::repeat_n("the same", 40_000).chain([last]))
    };
    let strategies =
        [IN_MEMORY, Strategy { memory_limit: 1 << 16, threads: 2, batch_rows: 1000, is_coded: true }];
    let report = diff_every_way(&table("x"), &table("x"), &keyed(&["id"]), &strategies);
    assert_eq!(
        (report.verdict, report.rows.duplicate_a, report.rows.duplicate_b),
        (Verdict::Same, 40_001, 40_001)
    );
    assert_eq!(
        diff_every_way(&table("x"), &table("y"), &keyed(&["id"]), &strategies).verdict,
        Verdict::Different
    );
}
