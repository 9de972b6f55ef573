//! A cause injected with random parameters is named and counted; noise is not named.

use fastrand::Rng;
use tieout_core::{CauseKind, ColumnReport, Report};
use unicode_normalization::UnicodeNormalization;

use crate::support::{
    IN_MEMORY, SPILLING, Strategy, Table, apply_flag, decimal, diff, diff_every_way, keyed, pick, time,
};

const SECOND: i64 = 1_000_000;
const HOUR: i64 = 3600 * SECOND;
const DAY: i64 = 24 * HOUR;
const TIMESTAMP: &str = "%Y-%m-%d %H:%M:%S%.6f";

/// Draws a cell: what a holds, and what b holds if the cell is hit.
type Draw = Box<dyn Fn(&mut Rng) -> [String; 2]>;

fn amount(rng: &mut Rng) -> i128 {
    rng.i128(10_000..90_000_000)
}

fn instant(rng: &mut Rng) -> i64 {
    19_723 * DAY + rng.i64(0..366 * DAY)
}

fn phrase(rng: &mut Rng) -> String {
    let words = ["Müller", "heron", "Zoë", "amber", "Núñez", "delta", "café", "inlet", "Åsa", "fjord"];
    format!("José {}", (0..rng.usize(1..8)).map(|_| pick(rng, &words)).collect::<Vec<_>>().join(" "))
}

fn numbers(change: impl Fn(i128) -> String + 'static) -> Draw {
    Box::new(move |rng| {
        let digits = amount(rng);
        [decimal(digits, 4), change(digits)]
    })
}

fn times(change: impl Fn(i64) -> i64 + 'static) -> Draw {
    Box::new(move |rng| {
        let at = instant(rng);
        [at, change(at)].map(|micros| time(micros, TIMESTAMP))
    })
}

fn texts(change: impl Fn(&str) -> String + 'static) -> Draw {
    Box::new(move |rng| {
        let text = phrase(rng);
        let changed = change(&text);
        [text, changed]
    })
}

/// A cause of this kind with random parameters, and words that its sentence must hold.
fn inject(kind: CauseKind, rng: &mut Rng) -> (Draw, String) {
    let (places, variant) = (rng.u32(1..=3), rng.usize(..3));
    let unit = 10i128.pow(4 - places);
    let plain = |draw| (draw, String::new());
    match kind {
        CauseKind::Rounded => (
            numbers(move |digits| decimal((digits + unit / 2) / unit, places)),
            format!("rounded to {places} place"),
        ),
        CauseKind::Truncated => {
            (numbers(move |digits| decimal(digits / unit, places)), format!("cut to {places} place"))
        }
        CauseKind::Scaled => {
            let (times, more_places, words) =
                pick(rng, &[(100, 0, "×100"), (1, 3, "÷1000"), (12, 1, "×1.2"), (60, 0, "×60")]);
            (numbers(move |digits| decimal(digits * times, 4 + more_places)), words.to_owned())
        }
        CauseKind::SignFlipped => plain(numbers(|digits| decimal(-digits, 4))),
        CauseKind::Offset => {
            let offset = pick(rng, &[1, -1]) * (rng.i128(0..99_999) * 10 + 3);
            (numbers(move |digits| decimal(digits + offset, 4)), decimal(offset, 4))
        }
        CauseKind::FloatNoise if variant == 0 => {
            (numbers(|digits| (digits as f64 * 0.0001).to_string()), "64-bit".to_owned())
        }
        CauseKind::FloatNoise => (
            numbers(|digits| f64::from(decimal(digits, 4).parse::<f32>().unwrap()).to_string()),
            "32-bit".to_owned(),
        ),
        CauseKind::TimeShifted if variant == 0 => {
            let zone = jiff::tz::TimeZone::get(pick(
                rng,
                &["Europe/Berlin", "America/Toronto", "Australia/Melbourne"],
            ))
            .unwrap();
            (
                times(move |at| {
                    at + i64::from(zone.to_offset(jiff::Timestamp::from_microsecond(at).unwrap()).seconds())
                        * SECOND
                }),
                "summer time".to_owned(),
            )
        }
        CauseKind::TimeShifted => {
            let shift = pick(rng, &[1, -1]) * rng.i64(1..49) * HOUR / 2;
            plain(times(move |at| at + shift))
        }
        CauseKind::TimeTruncated => {
            let (unit, name) = pick(
                rng,
                &[(1000, "millisecond"), (SECOND, "second"), (60 * SECOND, "minute"), (DAY, "day")],
            );
            let (half, verb) = if variant == 0 { (unit / 2, "rounded") } else { (0, "cut") };
            (times(move |at| (at + half) / unit * unit), format!("{verb} to the {name}"))
        }
        CauseKind::DayMonthSwapped => plain(Box::new(|rng| {
            let (month, day) = (rng.u8(1..=12), rng.u8(1..=12));
            [format!("2024-{month:02}-{day:02}"), format!("2024-{day:02}-{month:02}")]
        })),
        CauseKind::CaseChanged => {
            plain(texts(if variant == 0 { str::to_lowercase } else { str::to_uppercase }))
        }
        CauseKind::Whitespace => (
            texts(move |text| text.replace(' ', ["  ", "\u{A0}", " \u{200B}"][variant])),
            ["spaces", "non-breaking", "invisible"][variant].to_owned(),
        ),
        CauseKind::UnicodeForm => plain(texts(|text| text.nfd().collect())),
        CauseKind::TextTruncated => {
            let length = rng.usize(12..25);
            if variant == 0 {
                return (
                    texts(move |text| text[..text.floor_char_boundary(length)].to_owned()),
                    format!("{length} bytes"),
                );
            }
            (texts(move |text| text.chars().take(length).collect()), format!("{length} characters"))
        }
        CauseKind::Mojibake if variant == 0 => {
            plain(texts(|text| encoding_rs::WINDOWS_1252.decode(text.as_bytes()).0.into_owned()))
        }
        CauseKind::Mojibake => {
            plain(texts(move |text| text.replace(|c: char| !c.is_ascii(), ["", "?", "\u{FFFD}"][variant])))
        }
        CauseKind::LeadingZerosLost => plain(Box::new(|rng| {
            let code = rng.u32(1..200_000);
            [format!("{code:06}"), code.to_string()]
        })),
        CauseKind::BecameNull => plain(numbers(|_| String::new())),
        CauseKind::NullFilled => {
            let default = ["0", "-1", "N/A"][variant];
            (
                Box::new(move |rng| {
                    if rng.bool() {
                        [String::new(), default.to_owned()]
                    } else {
                        [(); 2].map(|()| "5".to_owned())
                    }
                }),
                default.to_owned(),
            )
        }
        _ => {
            let values = rng.u32(1..12);
            plain(Box::new(move |rng| {
                let value = rng.u32(..values);
                [format!("region {value}"), format!("R{}", value * 7 + 1)]
            }))
        }
    }
}

/// A table, and a copy in which a cell is hit with chance `share`.
fn tables(draw: impl Fn(&mut Rng) -> [String; 2], rng: &mut Rng, rows: usize, share: f64) -> [Table; 2] {
    let cells: Vec<_> = (0..rows).map(|_| (draw(rng), rng.f64() < share)).collect();
    let ids = || Table::default().untyped("id", (0..rows).map(|id| id.to_string()));
    [0, 1].map(|side| ids().untyped("v", cells.iter().map(|(cell, hit)| &cell[side * usize::from(*hit)])))
}

fn column(report: Report) -> ColumnReport {
    report.columns.into_iter().nth(1).unwrap()
}

fn causes(column: &ColumnReport) -> Vec<(CauseKind, u64)> {
    column.causes.iter().map(|cause| (cause.kind, cause.cells)).collect()
}

const INJECTED: [CauseKind; 18] = {
    use CauseKind::*;
    [
        Rounded,
        Truncated,
        Scaled,
        SignFlipped,
        Offset,
        FloatNoise,
        TimeShifted,
        TimeTruncated,
        DayMonthSwapped,
        CaseChanged,
        Whitespace,
        UnicodeForm,
        TextTruncated,
        Mojibake,
        LeadingZerosLost,
        BecameNull,
        NullFilled,
        Recoded,
    ]
};

#[test]
fn an_injected_cause_is_named_and_its_flag_accepts_it() {
    let mut accepted = 0;
    for seed in 0..360 {
        let (rng, kind) = (&mut Rng::with_seed(seed), INJECTED[seed as usize % INJECTED.len()]);
        let (draw, words) = inject(kind, rng);
        let (rows, share) = (rng.usize(300..600), pick(rng, &[0.4, 1.0]));
        let ([mut a, mut b], mut spec) = (tables(draw, rng, rows, share), keyed(&["id"]));
        let found = column(diff(&a, &b, &spec));
        assert_eq!(causes(&found), [(kind, found.changed)], "seed {seed}: {found:#?}");
        assert!(found.causes[0].detail.contains(&words), "seed {seed}: {found:#?} lacks {words}");
        if let Some(flag) = &found.causes[0].accept {
            apply_flag(flag, &mut spec, [&mut a, &mut b]);
            assert_eq!(diff(&a, &b, &spec).rows.changed, 0, "seed {seed}: {flag}");
            accepted += 1;
        }
    }
    assert!(accepted >= 160, "only {accepted} causes came with a flag");
}

fn noise(rng: &mut Rng, which: u64) -> [String; 2] {
    let (digits, at, small) = (amount(rng), instant(rng), rng.i128(1..6));
    let categories = ["north", "south", "east", "west", "centre"];
    match which % 10 {
        0 => [digits, amount(rng)].map(|digits| decimal(digits, 4)),
        1 => [digits, digits + rng.i128(-9..=9)].map(|digits| decimal(digits, 2)),
        2 => [digits, digits + rng.i128(1..1000) * 100].map(|digits| decimal(digits, 2)),
        3 => [small, rng.i128(1..6)].map(|whole| whole.to_string()),
        4 => [at, instant(rng)].map(|micros| time(micros, TIMESTAMP)),
        5 => [at, at + rng.i64(-30..30) * DAY].map(|micros| time(micros, "%Y-%m-%d")),
        6 => [phrase(rng), phrase(rng)],
        7 => [pick(rng, &categories), pick(rng, &categories)].map(str::to_owned),
        8 => [rng.bool(), rng.bool()].map(|flag| flag.to_string()),
        _ => [rng.i128(-200..200), rng.i128(-200..200)].map(|digits| decimal(digits, 1)),
    }
}

#[test]
fn random_edits_are_unexplained() {
    for seed in 0..600 {
        let rng = &mut Rng::with_seed(seed);
        let (rows, share) = (rng.usize(200..500), pick(rng, &[0.05, 0.3, 1.0]));
        let [a, b] = tables(|rng| noise(rng, seed), rng, rows, share);
        let found = column(diff(&a, &b, &keyed(&["id"])));
        assert!(
            found.causes.iter().all(|cause| cause.kind == CauseKind::Unexplained),
            "seed {seed}: {found:#?}"
        );
    }
}

#[test]
fn causes_that_share_a_column_are_counted_over_all_cells_however_rare() {
    let cell = |id: i128| {
        let digits = id * 7919 % 100_000 * 1000 + 1_000_000 + id % 97 * 10 + 1;
        let b = match id % 2000 {
            0 => decimal(-digits, 4),
            1..=200 => String::new(),
            _ => decimal((digits + 50) / 100, 2),
        };
        [decimal(digits, 4), b]
    };
    let [a, b] = [0, 1].map(|side| {
        Table::of_rows(
            &["id", "v"],
            &(0..20_000).map(|id| vec![id.to_string(), cell(id)[side].clone()]).collect::<Vec<_>>(),
        )
    });
    let found = column(diff_every_way(
        &a,
        &b,
        &keyed(&["id"]),
        &[IN_MEMORY, Strategy { batch_rows: 500, ..SPILLING }],
    ));
    assert_eq!(
        causes(&found),
        [(CauseKind::Rounded, 17_990), (CauseKind::BecameNull, 2000), (CauseKind::SignFlipped, 10)]
    );
}

fn explain(cells: &[[&str; 2]]) -> ColumnReport {
    let [a, b] = [0, 1].map(|side| {
        Table::default()
            .untyped("id", (0..cells.len()).map(|id| id.to_string()))
            .untyped("v", cells.iter().map(|cell| cell[side]))
    });
    column(diff(&a, &b, &keyed(&["id"])))
}

#[test]
fn one_cell_proves_no_offset_shift_or_mapping() {
    for cell in [["1200.50", "1205.50"], ["EMEA", "EU"], ["2024-03-01 10:15:07", "2024-03-01 12:15:07"]] {
        assert_eq!(causes(&explain(&[cell])), [(CauseKind::Unexplained, 1)], "{cell:?}");
    }
    assert_eq!(explain(&[["1200.004", "1200.00"]]).causes[0].detail, "rounded to 2 places");
}

#[test]
fn halves_tell_the_rounding_mode() {
    let detail =
        |half| explain(&[["10.125", half], ["3.1416", "3.14"], ["2.7183", "2.72"]]).causes.remove(0).detail;
    assert_eq!(detail("10.13"), "rounded to 2 places, half up");
    assert_eq!(detail("10.12"), "rounded to 2 places, half to even");
}

#[test]
fn a_mapping_is_listed_up_to_256_values() {
    let recode = |values: usize| {
        let cells: Vec<_> = (0..values * 3)
            .map(|row| [format!("old {}", row % values), format!("new {}", row % values)])
            .collect();
        explain(&cells.iter().map(|[a, b]| [a.as_str(), b.as_str()]).collect::<Vec<_>>()).causes.remove(0)
    };
    let cause = recode(256);
    assert_eq!(
        (cause.kind, cause.mapping.len(), cause.mapping[0].b.as_str(), cause.mapping[0].cells),
        (CauseKind::Recoded, 256, "new 0", 3)
    );
    assert_eq!(recode(257).kind, CauseKind::Unexplained);
}

#[test]
fn the_largest_and_the_net_difference_are_exact() {
    let difference = explain(&[["0.1", "0.3"], ["5", "1.25"], ["7", "7"]]).difference.unwrap();
    assert_eq!(
        (difference.largest.as_str(), difference.net.as_str(), difference.unit),
        ("-3.75", "-3.55", None)
    );
    let difference =
        explain(&[["2024-01-01", "2024-01-02"], ["2024-01-01 00:00:00.5", "2024-01-01"]]).difference.unwrap();
    assert_eq!(
        (difference.largest.as_str(), difference.net.as_str(), difference.unit.as_deref()),
        ("86400", "86399.5", Some("seconds"))
    );
}

#[test]
fn swapped_columns_name_each_other() {
    let rng = &mut Rng::with_seed(1);
    let rows: Vec<_> = (0..50).map(|id| vec![id.to_string(), phrase(rng), decimal(amount(rng), 2)]).collect();
    let report = diff(
        &Table::of_rows(&["id", "x", "y"], &rows),
        &Table::of_rows(&["id", "y", "x"], &rows),
        &keyed(&["id"]),
    );
    assert_eq!(
        report.columns[1..].iter().map(causes).collect::<Vec<_>>(),
        [[(CauseKind::ColumnsSwapped, 50)]; 2]
    );
    assert_eq!(report.columns[1].causes[0].detail, "swapped with the column y");
}

#[test]
fn hidden_values_stay_out_of_every_cause() {
    let rows = |side: usize| {
        let row = |id: i128| {
            [
                vec![id.to_string(), "secret".into(), String::new(), decimal(id * 131 + 10_000, 2)],
                vec![id.to_string(), "classified".into(), "hushed".into(), decimal(id * 131 + 14_242, 2)],
            ]
        };
        (0..40)
            .map(|id| row(id)[side].clone())
            .chain(
                (side..10)
                    .map(|id| vec![format!("90{id}"), "covert".into(), "x".into(), "1".into()])
                    .filter(|_| side == 0),
            )
            .collect::<Vec<_>>()
    };
    let [a, b] = [0, 1].map(|side| Table::of_rows(&["id", "recoded", "filled", "offset"], &rows(side)));
    let mut spec = keyed(&["id"]);
    let leaks = |spec: &_| {
        let json = serde_json::to_string(&diff(&a, &b, spec)).unwrap();
        assert!(
            ["recoded\",\"cells", "null_filled", "offset\",\"cells", "segment"]
                .iter()
                .all(|kind| json.contains(kind)),
            "{json}"
        );
        ["secret", "classified", "hushed", "42.42", "covert"]
            .into_iter()
            .filter(|value| json.contains(value))
            .count()
    };
    assert_eq!(leaks(&spec), 5);
    spec.show_values = false;
    assert_eq!(leaks(&spec), 0);
}

#[test]
fn one_round_number_among_untouched_rows_is_an_edit() {
    for edit in [["149", "100"], ["19.99", "20.00"], ["2", "20"]] {
        assert_eq!(causes(&explain(&[edit, ["3.25", "3.25"]])), [(CauseKind::Unexplained, 1)], "{edit:?}");
    }
}

#[test]
fn rounding_to_significant_digits_is_one_cause() {
    let cause = explain(&[
        ["1234.567", "1235"],
        ["0.0123456", "0.01235"],
        ["98765.4", "98770"],
        ["7.77712", "7.777"],
    ])
    .causes
    .remove(0);
    assert_eq!((cause.cells, cause.detail.as_str()), (4, "rounded to 4 significant digits"));
    assert_eq!(cause.accept.as_deref(), Some("--tolerance v=0.05%"));
}

#[test]
fn a_zone_is_not_offered_where_it_would_upset_another_column() {
    let side = |hour: u32| {
        let times = |hour| (1..9).map(move |day| format!("2024-01-0{day} {hour:02}:00:00"));
        Table::default().untyped("id", times(0)).untyped("v", times(hour))
    };
    assert_eq!(
        column(diff(&side(9), &side(10), &keyed(&["id"]))).causes[0].accept.as_deref(),
        Some("--tolerance v=1h")
    );
}
