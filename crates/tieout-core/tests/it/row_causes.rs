//! Why rows are on one side only.

use fastrand::Rng;
use tieout_core::{Report, RowCauseKind, Side, Spec};

use crate::support::{
    IN_MEMORY, SPILLING, Strategy, Table, apply_flag, decimal, diff, diff_every_way, keyed, pick, time,
};

const NAMES: [&str; 4] = ["id", "day", "region", "amount"];
const REGIONS: [&str; 5] = ["north", "south", "east", "west", ""];

type Row = Vec<String>;

fn orders(rng: &mut Rng, count: usize) -> Vec<Row> {
    let order = |id: usize| {
        let day = time((19_723 + rng.i64(0..120)) * 86_400_000_000, "%Y-%m-%d");
        vec![format!("A-{id:05}"), day, pick(rng, &REGIONS).to_owned(), decimal(rng.i128(100..99_999), 2)]
    };
    (1..=count).map(order).collect()
}

fn tables(a: &[Row], b: &[Row]) -> [Table; 2] {
    [a, b].map(|rows| Table::of_rows(&NAMES, rows))
}

fn after_losing(rows: &[Row], mut is_lost: impl FnMut(&Row) -> bool) -> Report {
    let [a, b] = tables(rows, &rows.iter().filter(|row| !is_lost(row)).cloned().collect::<Vec<_>>());
    diff(&a, &b, &keyed(&["id"]))
}

fn causes(report: &Report) -> Vec<(Side, RowCauseKind, Option<&str>, u64)> {
    report
        .row_causes
        .iter()
        .map(|cause| (cause.side, cause.kind, cause.column.as_deref(), cause.rows))
        .collect()
}

#[test]
fn a_lost_segment_or_range_is_named_with_its_column() {
    for seed in 0..100 {
        let rng = &mut Rng::with_seed(seed);
        let (count, region, low) = (rng.usize(100..800), pick(rng, &REGIONS), rng.f64() * 500.0 + 100.0);
        let rows = orders(rng, count);
        let (kind, column, report) = match seed % 4 {
            0 => (RowCauseKind::Segment, "region", after_losing(&rows, |row| row[2] == region)),
            1 => (RowCauseKind::Range, "day", after_losing(&rows, |row| row[1].as_str() >= "2024-04-01")),
            2 => (
                RowCauseKind::Range,
                "id",
                after_losing(&rows, |row| ("A-00020".."A-00050").contains(&row[0].as_str())),
            ),
            _ => (
                RowCauseKind::Range,
                "amount",
                after_losing(&rows, |row| (low..low + 200.0).contains(&row[3].parse().unwrap())),
            ),
        };
        assert_eq!(causes(&report), [(Side::A, kind, Some(column), report.rows.only_a)], "seed {seed}");
    }
}

#[test]
fn rows_lost_at_random_have_no_cause() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (count, share) = (rng.usize(10..800), pick(rng, &[0.01, 0.1, 0.5, 0.95]));
        assert_eq!(causes(&after_losing(&orders(rng, count), |_| rng.f64() < share)), [], "seed {seed}");
    }
}

#[test]
fn the_sentence_gives_the_bound_and_two_segments_are_two_causes() {
    let rows = orders(&mut Rng::with_seed(1), 1500);
    let report = after_losing(&rows, |row| row[1].as_str() >= "2024-03-01");
    assert_eq!(report.row_causes[0].detail, "every row with day from 2024-03-01 on: the load stopped early?");
    let report = after_losing(&rows, |row| ["east", ""].contains(&row[2].as_str()));
    let mut details: Vec<_> = report.row_causes.iter().map(|cause| cause.detail.as_str()).collect();
    details.sort_unstable();
    assert_eq!(details, ["every row where region is \"east\"", "every row where region is NULL"]);
}

#[test]
fn on_large_tables_the_count_is_exact_and_the_sentence_owns_up_to_sampling() {
    let rows = orders(&mut Rng::with_seed(2), 25_000);
    let [a, b] = tables(&rows.iter().filter(|row| row[2] != "west").cloned().collect::<Vec<_>>(), &rows);
    let report =
        diff_every_way(&a, &b, &keyed(&["id"]), &[IN_MEMORY, Strategy { batch_rows: 500, ..SPILLING }]);
    assert_eq!(causes(&report), [(Side::B, RowCauseKind::Segment, Some("region"), report.rows.only_b)]);
    assert!(report.row_causes[0].detail.contains("sampled rows that paired"));
}

#[test]
fn keys_written_differently_are_named_and_the_flag_pairs_them() {
    type Respell = fn(&str) -> [String; 2];
    let respellings: [(Respell, _); 4] = [
        (|id| [id.to_owned(), id.to_lowercase()], Some("--ignore-case")),
        (|id| [id[2..].to_owned(), id[2..].trim_start_matches('0').to_owned()], Some("--number id")),
        (|id| [id.to_owned(), id.replace("-0", "-")], None),
        (|id| [id.to_owned(), id.replace('-', " - ")], None),
    ];
    for (respell, flag) in respellings {
        let rows = orders(&mut Rng::with_seed(3), 200);
        let [a, b] = [0, 1].map(|side| {
            rows.iter().map(|row| [&[respell(&row[0])[side].clone()], &row[1..]].concat()).collect::<Vec<_>>()
        });
        let ([mut a, mut b], mut spec) = (tables(&a, &b), keyed(&["id"]));
        let report = diff(&a, &b, &spec);
        assert_eq!(
            causes(&report),
            [Side::A, Side::B].map(|side| (side, RowCauseKind::KeyMismatch, Some("id"), 200))
        );
        assert_eq!(report.row_causes[0].accept.as_deref(), flag);
        if let Some(flag) = flag {
            apply_flag(flag, &mut spec, [&mut a, &mut b]);
            assert_eq!(diff(&a, &b, &spec).rows.same, 200);
        }
    }
}

#[test]
fn exact_copies_are_a_double_load_and_other_duplicates_are_not() {
    let rows = orders(&mut Rng::with_seed(4), 100);
    let mut loaded_twice = [&rows[..], &rows[..30]].concat();
    let [a, b] = tables(&rows, &loaded_twice);
    for spec in [keyed(&["id"]), Spec::default()] {
        assert_eq!(causes(&diff(&a, &b, &spec)), [(Side::B, RowCauseKind::DoubleLoad, None, 30)]);
    }
    loaded_twice[129][3] = "0".to_owned();
    assert_eq!(causes(&diff(&a, &tables(&rows, &loaded_twice)[1], &keyed(&["id"]))), []);
}
