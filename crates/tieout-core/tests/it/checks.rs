//! Each check of `compare`, on both sides of its threshold. The checks on files are tested with files.

use std::sync::Arc;

use arrow_array::{Float64Array, Int64Array, StringArray};
use tieout_core::Severity::{self, Critical, Info, Suggestion, Warning};
use tieout_core::{Anomaly, Checks, Comparison, Layer, Spec};

use crate::support::{IN_MEMORY, Table, compare, keyed, time};

type Values = Vec<String>;

fn values<T: ToString>(rows: usize, value: impl Fn(usize) -> T) -> Values {
    (0..rows).map(|row| value(row).to_string()).collect()
}

/// 100 values, of which the first `count` are `these`.
fn some(count: usize, these: &str, others: &str) -> Values {
    values(100, |row| if row < count { these } else { others })
}

fn ids(rows: usize) -> Table {
    Table::default().untyped("id", values(rows, |row| row))
}

fn table(column: &[impl AsRef<str>]) -> Table {
    ids(column.len()).untyped("v", column)
}

fn strings(column: &[impl AsRef<str>]) -> Table {
    ids(column.len()).typed("v", Arc::new(StringArray::from_iter_values(column)))
}

fn run(a: &Table, b: &Table) -> Comparison {
    compare(a, b, &keyed(&["id"]), &Checks::default(), IN_MEMORY)
}

fn findings(check: &str, comparison: &Comparison) -> Vec<Anomaly> {
    comparison.anomalies.iter().filter(|found| found.check == check).cloned().collect()
}

/// The severity of the check's one finding, if it has one.
#[track_caller]
fn grade(check: &str, a: &Table, b: &Table) -> Option<Severity> {
    let found = findings(check, &run(a, b));
    assert!(found.len() <= 1 && found.iter().all(|found| !found.reference().is_empty()), "{found:#?}");
    found.first().map(|found| found.severity)
}

/// The grades of `check` between `a` and each of `others`.
#[track_caller]
fn grades<const N: usize>(check: &str, a: &[impl AsRef<str>], others: [Values; N]) -> [Option<Severity>; N] {
    others.map(|b| grade(check, &table(a), &table(&b)))
}

fn list(items: &[&str]) -> Values {
    values(items.len(), |row| items[row])
}

fn checks_found(comparison: &Comparison) -> Vec<&str> {
    comparison.anomalies.iter().map(|found| found.check.as_str()).collect()
}

fn day(days: usize) -> String {
    time((19_723 + days as i64) * 86_400_000_000, "%Y-%m-%d")
}

#[test]
fn a_respelling_is_one_format_finding_and_no_changed_row() {
    let respellings = [
        ("decimal-separator", ["1234.50", "2.25"], ["1234,50", "2,25"]),
        ("currency-symbol", ["12.50", "3.00"], ["$12.50", "$3.00"]),
        ("boolean-spelling", ["true", "false"], ["Y", "n"]),
        ("date-format", ["2024-01-25", "2024-02-03"], ["25/01/2024", "03/02/2024"]),
    ];
    for (check, a, b) in respellings {
        assert_eq!(checks_found(&run(&table(&a), &table(&b))), [check]);
        assert_eq!(grade(check, &table(&b), &table(&b)), None);
        let declared = run(&strings(&a), &table(&b));
        assert_eq!(
            (findings(check, &declared).len(), declared.worst),
            (1, Some(Info)),
            "{:#?}",
            declared.anomalies
        );
    }
}

#[test]
fn another_currency_is_a_format_finding_and_a_change() {
    assert_eq!(
        checks_found(&run(&table(&["$5", "$6"]), &table(&["€5", "€6"]))),
        ["currency-symbol", "value-differences"]
    );
}

#[test]
fn a_date_format_that_changes_late_is_seen() {
    let late = values(12_000, |row| if row < 11_990 { "2024-01-25" } else { "25/01/2024" });
    assert_eq!(grade("date-format", &table(&["2024-01-25"; 12_000]), &table(&late)), Some(Info));
}

fn with_columns(names: &[&str]) -> Table {
    names.iter().fold(ids(1), |table, name| table.untyped(name, [name]))
}

#[test]
fn column_count_missing_new_and_order() {
    let five = with_columns(&["p", "q", "r", "s"]);
    let counts = [&["p", "q", "r", "s"][..], &["p", "q", "r"], &["p", "q"]]
        .map(|names| grade("column-count", &five, &with_columns(names)));
    assert_eq!(counts, [None, Some(Warning), Some(Critical)]);
    assert_eq!(
        checks_found(&run(&five, &with_columns(&["p", "q", "r", "z"]))),
        ["column-missing", "column-new"]
    );
    assert_eq!(checks_found(&run(&five, &with_columns(&["q", "p", "r", "s"]))), ["column-order"]);
}

#[test]
fn type_change() {
    let whole = ids(2).typed("v", Arc::new(Int64Array::from(vec![1, 2])));
    assert_eq!(grade("type-change", &whole, &table(&["1", "2"])), None);
    assert_eq!(
        grade("type-change", &whole, &ids(2).typed("v", Arc::new(Float64Array::from(vec![1.0, 2.0])))),
        Some(Info)
    );
    assert_eq!(grade("type-change", &whole, &strings(&["1", "2"])), Some(Critical));
    assert_eq!(
        grades("type-change", &["1", "2"], [list(&["one", "two"]), list(&["1.5", "2"]), list(&["", ""])]),
        [Some(Critical), Some(Info), None]
    );
    assert_eq!(
        grades(
            "type-change",
            &["2024-01-01"],
            [list(&["2024-01-01 00:00:00"]), list(&["2024-01-01 09:00:00"])]
        ),
        [None, Some(Critical)]
    );
    // Postcodes, of which a few more happen to start with a zero.
    assert_eq!(grades("type-change", &some(8, "01234", "90210"), [some(12, "01234", "90210")]), [None]);
}

#[test]
fn misfit_values() {
    assert_eq!(
        grades("misfit-values", &some(0, "", "5"), [some(1, "", "5"), some(1, "n/a", "5")]),
        [None, Some(Warning)]
    );
}

#[test]
fn null_rate_is_reported_once() {
    assert_eq!(
        grades("null-rate", &some(10, "", "1"), [15, 16, 30, 31].map(|nulls| some(nulls, "", "1"))),
        [None, Some(Warning), Some(Warning), Some(Critical)]
    );
    let mut checks = Checks::default();
    checks.layers = vec![Layer::Statistical];
    let comparison =
        compare(&table(&some(0, "", "1")), &table(&some(9, "", "1")), &Spec::default(), &checks, IN_MEMORY);
    assert_eq!(
        (checks_found(&comparison), comparison.anomalies[0].layer),
        (vec!["null-rate"], Layer::Statistical)
    );
}

fn renaming(names: [&str; 2], columns: [Values; 2], threshold: f64) -> Comparison {
    let ([a, b], mut checks) =
        ([0, 1].map(|side| ids(columns[side].len()).untyped(names[side], &columns[side])), Checks::default());
    checks.fuzzy_threshold = threshold;
    compare(&a, &b, &keyed(&["id"]), &checks, IN_MEMORY)
}

#[test]
fn name_similarity_is_the_originals() {
    let scores = [
        ("CustomerID", "customer_id", 1.0),
        ("revenue_2023", "revenue_2024", 0.9455),
        ("address1", "address2", 0.925),
        ("cust_email", "customer_email", 0.8909),
        ("customer_id", "cust_id", 0.85),
        ("zipcode", "zip_code", 0.8),
        ("amt", "amount", 0.8),
        ("first_name", "name_first", 0.7333),
        ("revenue", "revenue_usd", 0.6941),
        ("weight_kg", "weight_lb", 0.5833),
        ("qty", "quantity", 0.3273),
        ("größe_alt", "Größe alt", 1.0),
    ];
    for (a, b, score) in scores {
        let renamed = |threshold: f64| {
            findings("column-renamed", &renaming([a, b], [list(&["x"]), list(&["x"])], threshold))
        };
        assert_eq!(renamed(score)[0].evidence["similarity_score"], score, "{a} and {b}");
        assert!(score == 1.0 || renamed(score + 0.0001).is_empty(), "{a} and {b}");
    }
}

#[test]
fn a_rename_needs_its_values_is_reported_once_and_is_compared() {
    let emails =
        |last: usize| values(20, |row| format!("user{}@example.com", if row == 19 { last } else { row }));
    let comparison = renaming(["cust_email", "customer_email"], [emails(19), emails(77)], 0.8);
    assert_eq!(checks_found(&comparison), ["column-renamed", "value-differences"]);
    assert_eq!(comparison.anomalies[1].column, "cust_email~customer_email");
    let other_values =
        [values(20, |row| format!("{row} Mill Lane")), values(20, |row| format!("Flat {row} north"))];
    assert_eq!(
        checks_found(&renaming(["address1", "address2"], other_values, 0.8)),
        ["column-missing", "column-new"]
    );
    assert_eq!(checks_found(&renaming(["Price", "price"], [emails(1), emails(1)], 0.8)), ["column-renamed"]);
}

#[test]
fn a_renamed_key_still_pairs_the_rows() {
    let [a, b] = ["customer_id", "cust_id"].map(|name| Table::default().untyped(name, values(20, |row| row)));
    assert_eq!(
        compare(&a, &b, &keyed(&["customer_id"]), &Checks::default(), IN_MEMORY).diff.unwrap().rows.same,
        20
    );
}

#[test]
fn same_values_under_an_unlike_name() {
    let found = |changed| {
        findings(
            "same-values",
            &renaming(["qty", "quantity"], [values(100, |row| row), values(100, |row| row + changed)], 0.8),
        )
        .len()
    };
    assert_eq!([10, 11].map(found), [1, 0]);
}

#[test]
fn type_coercion() {
    let candidate = |column: &[&str]| {
        findings("type-coercion", &run(&strings(column), &strings(column)))
            .pop()
            .map(|found| found.evidence["candidate_type"].to_string())
    };
    let columns = [["1", "2"], ["1", "2.5"], ["2024-01-01", "2024-01-02"], ["1", "two"], ["007", "8"]];
    assert_eq!(
        columns.map(|column| candidate(&column).unwrap_or_default()),
        ["\"int\"", "\"float\"", "\"date\"", "", ""]
    );
}

#[test]
fn unit_mismatch() {
    let times = |factor: f64| values(50, |row| format!("{:.2}", (row + 10) as f64 * factor));
    assert_eq!(
        grades("unit-mismatch", &times(1.0), [100.0, 2.20462, 0.001 * 100.0, 1.5, 1.0].map(times)),
        [Some(Suggestion), Some(Suggestion), Some(Suggestion), None, None]
    );
    let found =
        findings("unit-mismatch", &renaming(["weight_kg", "weight_lb"], [times(1.0), times(2.20462)], 0.8));
    assert!(found[0].message.contains("kg to lb"), "{found:?}");
}

#[test]
fn column_split() {
    let split = |names| grade("column-split", &with_columns(&["full_name"]), &with_columns(names));
    assert_eq!(
        [split(&["first_name", "last_name"]), split(&["first_name", "city"])],
        [Some(Suggestion), None]
    );
}

#[test]
fn row_count_and_missing_and_new_rows() {
    let graded = |check, rows| grade(check, &ids(100), &ids(rows));
    assert_eq!(
        [99, 98, 110, 111].map(|rows| graded("row-count", rows)),
        [None, Some(Warning), Some(Warning), Some(Critical)]
    );
    assert_eq!([100, 95, 94].map(|rows| graded("missing-rows", rows)), [None, Some(Warning), Some(Critical)]);
    assert_eq!([100, 101].map(|rows| graded("new-rows", rows)), [None, Some(Warning)]);
}

#[test]
fn range_mean_and_spread() {
    // A mean of 10, and a standard deviation of 1.
    let a = ["9", "10", "11"];
    assert_eq!(
        grades("range", &a, [list(&["11", "9.5", "9"]), list(&["9", "10", "11.01"])]),
        [None, Some(Info)]
    );
    assert_eq!(
        grades("mean-shift", &a, [list(&["11", "12", "13"]), list(&["11", "12", "13.1"])]),
        [None, Some(Warning)]
    );
    assert_eq!(
        grades("mean-shift", &["5", "5"], [list(&["5", "5.0"]), list(&["6", "6"])]),
        [None, Some(Warning)]
    );
    assert_eq!(
        grades("spread-change", &a, [list(&["8.5", "10", "11.5"]), list(&["8.4", "10", "11.6"])]),
        [None, Some(Warning)]
    );
}

#[test]
fn ids_get_no_mean_or_spread_findings() {
    let [a, b] = [1, 900].map(|factor| ids(50).untyped("account_id", values(50, |row| row * factor + 1000)));
    assert_eq!(checks_found(&run(&a, &b)), ["range", "value-differences"]);
}

#[test]
fn outlier_zero_and_true_rates() {
    assert_eq!(
        grades("outlier-rate", &some(0, "", "5"), [2, 3].map(|count| some(count, "900", "5"))),
        [None, Some(Info)]
    );
    assert_eq!(
        grades("zero-rate", &some(1, "0", "5"), [3, 4].map(|count| some(count, "0", "5"))),
        [None, Some(Info)]
    );
    assert_eq!(
        grades(
            "true-rate",
            &some(50, "true", "false"),
            [55, 56, 70, 71].map(|count| some(count, "TRUE", "false"))
        ),
        [None, Some(Info), Some(Info), Some(Warning)]
    );
}

#[test]
fn distribution_drift() {
    let shifted = |by: usize| values(2000, |row| format!("{}.5", (row % 100 + by)));
    assert_eq!(grades("distribution-drift", &shifted(0), [10, 11].map(shifted)), [None, Some(Warning)]);
    assert_eq!(
        grades("distribution-drift", &shifted(0)[..20], [shifted(5)[..20].to_vec()]),
        [None],
        "too few rows to tell"
    );
    let mix = |percent: usize| values(1000, |row| if row % 100 < percent { "web" } else { "shop" });
    assert_eq!(grades("distribution-drift", &mix(50), [73, 74].map(mix)), [None, Some(Warning)]);
}

#[test]
fn distinct_count_length_and_empty_strings() {
    let among = |count: usize| values(100, |row| format!("w{}", row % count + 10));
    assert_eq!(grades("distinct-count", &among(20), [22, 23].map(among)), [None, Some(Info)]);
    let long = |length| list(&[&"é".repeat(length)]);
    assert_eq!(grades("mean-length", &long(20), [22, 23].map(long)), [None, Some(Info)]);
    assert_eq!(grades("mean-length", &long(3), [4, 5].map(long)), [None, Some(Info)]);
    assert_eq!(
        [30, 31, 32].map(|empty| grade(
            "empty-strings",
            &strings(&some(30, "", "x")),
            &strings(&some(empty, "", "x"))
        )),
        [None, None, Some(Info)]
    );
}

#[test]
fn top_values() {
    let from = |first: usize| values(200, |row| format!("w{}", row % 10 + first));
    assert_eq!(grades("top-values", &from(0), [3, 4].map(from)), [None, Some(Warning)]);
    let unique = |first: usize| values(200, |row| format!("w{}", row + first));
    assert_eq!(grades("top-values", &unique(0), [unique(500)]), [None]);
}

#[test]
fn new_and_vanished_categories() {
    let a = some(5, "rare", "common");
    assert_eq!(
        grades("new-categories", &a, [some(9, "rare", "common"), some(1, "novel", "common")]),
        [None, Some(Warning)]
    );
    assert_eq!(
        grades(
            "vanished-categories",
            &a,
            [some(1, "rare", "common"), some(0, "", "common"), list(&["common"; 99])]
        ),
        [None, Some(Warning), Some(Info)]
    );
}

#[test]
fn date_gaps_that_both_sides_have_are_no_news() {
    let weekdays = |skipped: &[usize]| {
        (0..60).filter(|days| days % 7 < 5 && !skipped.contains(days)).map(day).collect::<Values>()
    };
    assert_eq!(grades("date-gap", &weekdays(&[]), [weekdays(&[]), weekdays(&[9])]), [None, Some(Warning)]);
    let gaps =
        findings("date-gap", &run(&table(&weekdays(&[])), &table(&weekdays(&[2, 9, 16, 23, 30, 37, 44]))));
    assert_eq!(
        (gaps.len(), &gaps[0].evidence["file"], &gaps[0].evidence["start"]),
        (5, &"b".into(), &"2024-01-02".into())
    );
}

#[test]
fn duplicate_and_null_keys_and_key_format() {
    let keys = |keys: &[&str]| Table::default().untyped("id", keys);
    let clean = keys(&["1", "2", "3"]);
    assert_eq!(
        [&["1", "2", "3"], &["1", "2", "2"]].map(|b| grade("duplicate-keys", &clean, &keys(b))),
        [None, Some(Critical)]
    );
    assert_eq!(
        [&["1", "2", "3"], &["1", "2", ""]].map(|b| grade("null-keys", &clean, &keys(b))),
        [None, Some(Warning)]
    );
    assert_eq!(
        [&["C1", "C2", "9"], &["C1", "C2", "C3"]].map(|b| grade("key-format", &clean, &keys(b))),
        [None, Some(Warning)]
    );

    let comparison = run(&keys(&["1", "1", "1", "2", "2", "3"]), &keys(&["2", "3", "4", "4"]));
    let count = |check, name: &str| {
        findings(check, &comparison)
            .iter()
            .map(|found| found.evidence[name].as_u64().unwrap())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        [
            count("missing-rows", "missing_count"),
            count("new-rows", "new_count"),
            count("duplicate-keys", "duplicate_count")
        ],
        [vec![3], vec![2], vec![3, 1]]
    );
    assert!(comparison.unique_key_a.is_empty());
}

#[test]
fn value_differences_and_no_key() {
    assert_eq!(
        grades("value-differences", &["0.3"], ["0.30", "0.30000000000000004", "0.31"].map(|b| list(&[b]))),
        [None, Some(Info), Some(Warning)]
    );
    let without_key =
        |b| compare(&table(&["x"]), &table(&[b]), &Spec::default(), &Checks::default(), IN_MEMORY);
    assert_eq!(["x", "y"].map(|b| findings("no-key", &without_key(b))[0].severity), [Suggestion, Warning]);
}

#[test]
fn a_layer_that_fails_is_critical_and_the_others_still_run() {
    let comparison = run(&table(&["2024-04-03"]), &table(&["03/04/2024", "05/06/2024"]));
    assert_eq!(
        (&comparison.layers_failed[..], comparison.worst),
        (&[Layer::Referential][..], Some(Critical))
    );
    assert!(checks_found(&comparison).contains(&"row-count"));
    assert!(findings("layer-failed", &comparison)[0].message.contains("--date-format-b"));
}

#[test]
fn hidden_values_stay_out_of_the_whole_comparison() {
    let side = |word: &str, base: usize| {
        table(&some(100, word, ""))
            .untyped("amount", values(100, |row| base + row % 2))
            .untyped("day", values(100, |row| day(row + usize::from(base > 80_000 && row > 50))))
    };
    let mut spec = keyed(&["id"]);
    let leaks = |spec: &Spec| {
        let mut comparison = compare(
            &side("secret", 77_770),
            &side("classified", 88_880),
            spec,
            &Checks::default(),
            IN_MEMORY,
        );
        comparison.comparison_id.clear();
        let json = serde_json::to_string(&comparison).unwrap();
        ["secret", "classified", "7777", "8888", "2024-"]
            .into_iter()
            .filter(|value| json.contains(value))
            .count()
    };
    assert_eq!(leaks(&spec), 5);
    spec.show_values = false;
    assert_eq!(leaks(&spec), 0);
}

#[test]
fn a_string_facing_untyped_text_has_the_type_that_it_looks_like() {
    assert_eq!(grade("type-change", &table(&["1", "2"]), &strings(&["1", "2"])), None);
    assert_eq!(grade("type-change", &table(&["1", "2"]), &strings(&["x1", "x2"])), Some(Critical));
    let whole = ids(1).typed("v", Arc::new(Int64Array::from(vec![1])));
    assert_eq!(findings("type-change", &run(&whole, &table(&["2024-01-01"])))[0].evidence["type_b"], "date");
}

#[test]
fn dates_in_doubt_are_a_format_finding_and_no_type_change() {
    let comparison = run(&table(&["2024-04-03"]), &table(&["03/04/2024"]));
    assert_eq!(checks_found(&comparison), ["date-format", "layer-failed"]);
    assert_eq!(grade("date-format", &table(&["03/04/2024"]), &table(&["25/04/2024"])), None);
    let found = findings("date-format", &run(&table(&["Jan 25 2024"]), &table(&["January 25, 2024"])));
    assert_eq!([&found[0].evidence["format_a"], &found[0].evidence["format_b"]], ["%b %d %Y", "%B %d, %Y"]);
}

#[test]
fn a_rename_survives_a_new_unit_or_spelling() {
    let amounts = |factor: usize| values(20, |row| row % 7 * factor);
    let found = renaming(["unit_price", "unit_prices"], [amounts(1), amounts(100)], 0.8);
    assert!(["column-renamed", "unit-mismatch"].iter().all(|check| checks_found(&found).contains(check)));
    let found = renaming(["is_active", "is_activ"], [list(&["true", "false"]), list(&["yes", "no"])], 0.8);
    assert_eq!(checks_found(&found), ["boolean-spelling", "column-renamed"]);
}

#[test]
fn a_gap_that_is_most_of_what_was_lost_is_reported() {
    assert_eq!(grades("date-gap", &values(10, day), [[0, 1, 2, 7, 8, 9].map(day).to_vec()]), [Some(Warning)]);
}
