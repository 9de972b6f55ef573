//! The rules of equality, one pair of cells at a time.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Float32Array, Float64Array, Int64Array, StringArray,
    Time32SecondArray,
};
use tieout_core::{Forgiven, Spec};

use crate::support::{IN_MEMORY, STRATEGIES, Table, diff, diff_every_way, keyed, try_diff};

#[derive(Debug, PartialEq)]
enum Is {
    Same,
    Changed,
    Only(Forgiven),
}

/// A column of one cell.
enum One {
    Csv(&'static str),
    Typed(ArrayRef),
}

fn string(text: Option<&str>) -> One {
    One::Typed(Arc::new(StringArray::from(vec![text])))
}

fn integer(value: i64) -> One {
    One::Typed(Arc::new(Int64Array::from(vec![value])))
}

fn double(value: f64) -> One {
    One::Typed(Arc::new(Float64Array::from(vec![value])))
}

fn table(cell: One) -> Table {
    let table = Table::default().untyped("id", ["1"]);
    match cell {
        One::Csv(text) => table.untyped("v", [text]),
        One::Typed(array) => table.typed("v", array),
    }
}

fn compare_under(a: One, b: One, adjust: impl FnOnce(&mut Spec)) -> Is {
    let mut spec = keyed(&["id"]);
    adjust(&mut spec);
    let column = diff_every_way(&table(a), &table(b), &spec, &STRATEGIES[..2]).columns.remove(1);
    if column.changed > 0 {
        Is::Changed
    } else {
        column.forgiven.into_keys().next().map_or(Is::Same, Is::Only)
    }
}

fn compare(a: One, b: One) -> Is {
    compare_under(a, b, |_| ())
}

use One::Csv;

#[test]
fn untyped_numbers_are_equal_by_value_and_codes_are_not() {
    let long = "123456789012345678901234567890123456789012345.50";
    for (a, b) in [
        ("1.0", "1"),
        (".5", "0.50"),
        ("5.", "5"),
        ("-0", "0"),
        ("1e+3", "1000"),
        ("1.5E3", "1500"),
        (long, &long[..long.len() - 1]),
    ] {
        assert_eq!(compare(Csv(a), Csv(b)), Is::Only(Forgiven::Spelling), "{a} and {b}");
    }
    for (a, b) in [
        ("007", "7"),
        ("+4412", "4412"),
        ("12E3", "12000"),
        ("1e3", "1000"),
        ("NaN", "nan"),
        ("1.0e+99999", "10.0e+99998"),
        ("TRUE", "true"),
    ] {
        assert_eq!(compare(Csv(a), Csv(b)), Is::Changed, "{a} and {b}");
    }
}

#[test]
fn text_facing_a_typed_column_is_read_as_that_type() {
    assert_eq!(compare(Csv("7.00"), integer(7)), Is::Same);
    assert_eq!(compare(Csv(" 7"), integer(7)), Is::Only(Forgiven::Trimming));
    assert_eq!(compare(Csv("007"), integer(7)), Is::Changed);
    assert_eq!(compare(Csv("7.0.0"), integer(7)), Is::Changed);
    assert_eq!(compare(Csv("-"), integer(0)), Is::Changed);
    assert_eq!(compare(Csv("1e16"), double(1e16)), Is::Same);
    assert_eq!(compare(Csv("-Infinity"), double(f64::NEG_INFINITY)), Is::Same);
    assert_eq!(compare(Csv("0.1000000000000000055"), double(0.1)), Is::Changed);
    assert_eq!(compare(Csv("Y"), One::Typed(Arc::new(BooleanArray::from(vec![true])))), Is::Same);
    assert_eq!(compare(integer(0), One::Typed(Arc::new(BooleanArray::from(vec![false])))), Is::Same);
    assert_eq!(
        compare(Csv("1:00 PM"), One::Typed(Arc::new(Time32SecondArray::from(vec![46_800])))),
        Is::Same
    );
    assert_eq!(compare(Csv("1970-02-30"), One::Typed(Arc::new(Date32Array::from(vec![60])))), Is::Changed);
}

#[test]
fn a_float_stands_for_its_shortest_form_at_its_own_width() {
    let single = || One::Typed(Arc::new(Float32Array::from(vec![0.1])));
    assert_eq!(compare(single(), double(0.1)), Is::Same);
    assert_eq!(compare(single(), double(0.1f32.into())), Is::Changed);
}

#[test]
fn a_declared_string_facing_text_stays_text() {
    assert_eq!(compare(string(Some("1.0")), Csv("1")), Is::Changed);
    assert_eq!(compare(string(Some("1.0")), integer(1)), Is::Same);
}

#[test]
fn whatever_a_rule_made_equal_is_counted_under_that_rule() {
    assert_eq!(compare(string(Some("")), Csv("")), Is::Only(Forgiven::Null));
    assert_eq!(compare(string(Some("")), string(None)), Is::Changed);
    assert_eq!(
        compare_under(Csv("NA"), Csv(""), |spec| spec.null_values.push("NA".into())),
        Is::Only(Forgiven::Null)
    );
    assert_eq!(
        compare_under(Csv("-999"), integer(-999), |spec| spec.null_values.push("-999".into())),
        Is::Only(Forgiven::Null)
    );
    assert_eq!(
        compare_under(Csv("Straße"), Csv("STRASSE"), |spec| spec.ignore_case = true),
        Is::Only(Forgiven::Case)
    );
    assert_eq!(
        compare_under(Csv("007"), Csv("7"), |spec| spec.number_columns.push("V".into())),
        Is::Only(Forgiven::Spelling)
    );
    assert_eq!(compare_under(Csv("1.0"), Csv("1"), |spec| spec.text_columns.push("v".into())), Is::Changed);
}

#[test]
fn rounding_goes_half_to_even() {
    let round = |spec: &mut Spec| spec.decimal_places.push(("v".into(), 2));
    assert_eq!(compare_under(Csv("0.125"), Csv("0.12"), round), Is::Only(Forgiven::Rounding));
    assert_eq!(compare_under(Csv("-0.135"), Csv("-0.14"), round), Is::Only(Forgiven::Rounding));
    assert_eq!(compare_under(Csv("0.125"), Csv("0.13"), round), Is::Changed);
}

#[test]
fn tolerances_are_inclusive_and_relative_to_a() {
    let within = |a, b, gap: &str| {
        compare_under(Csv(a), Csv(b), |spec| spec.tolerances.push(("v".into(), gap.parse().unwrap())))
    };
    assert_eq!(within("100", "99", "1%"), Is::Only(Forgiven::Tolerance));
    assert_eq!(within("99", "100", "1%"), Is::Changed);
    assert_eq!(within("2024-01-01 00:00:00.005", "2024-01-01", "5ms"), Is::Only(Forgiven::Tolerance));
    assert_eq!(within("2024-01-01 00:00:00.005000001", "2024-01-01", "5ms"), Is::Changed);
    assert_eq!(within("1.0e+300", "1.0e-300", "1e+299"), Is::Changed);
}

#[test]
fn a_time_zone_moves_clocks_and_leaves_plain_dates() {
    let side = |at| Table::default().untyped("id", ["1"]).untyped("at", [at]).untyped("day", ["2024-07-01"]);
    let mut local = side("2024-07-01 14:00:00");
    local.locale.time_zone = Some("Europe/Paris".into());
    let changed = |a: &Table| {
        diff(a, &local, &keyed(&["id"])).columns.iter().map(|column| column.changed).collect::<Vec<_>>()
    };
    assert_eq!(changed(&side("2024-07-01 12:00:00")), [0, 0, 0]);
    assert_eq!(changed(&side("2024-07-01 14:00:00")), [0, 1, 0], "equal text, and another instant");
}

#[test]
fn equal_text_in_opposite_date_orders_is_a_change() {
    let side = |telling| Table::default().untyped("id", ["1", "2"]).untyped("day", ["03/04/2024", telling]);
    let rows = diff(&side("25/12/2024"), &side("12/25/2024"), &keyed(&["id"])).rows;
    assert_eq!((rows.same, rows.changed), (1, 1));
}

#[test]
fn an_untyped_key_is_text_except_for_a_zero_fraction() {
    let rows = diff(
        &Table::default().untyped("id", ["7.0", "1.1", "08"]),
        &Table::default().untyped("id", ["7", "1.10", "8"]),
        &keyed(&["id"]),
    )
    .rows;
    assert_eq!((rows.same, rows.only_a, rows.only_b), (1, 2, 2));
}

fn column(values: &[&str]) -> Table {
    Table::default().untyped("id", (0..values.len()).map(|id| id.to_string())).untyped("v", values)
}

#[test]
fn a_stray_comma_does_not_turn_decimals_into_thousands() {
    let with_last = |last| column(&[&["1.234"; 20][..], &[last]].concat());
    let rows = diff(&with_last("1.99"), &with_last("1,99"), &keyed(&["id"])).rows;
    assert_eq!((rows.same, rows.changed), (20, 1));
    let error =
        try_diff(&column(&["1234", "2000"]), &column(&["1.234", "2000,0"]), &keyed(&["id"]), IN_MEMORY)
            .unwrap_err();
    assert!(error.to_string().contains("--decimal-comma-b"), "{error}");
}

#[test]
fn under_a_decimal_comma_a_key_with_a_point_is_in_thousands() {
    let side = |key| Table::default().untyped("id", [key, "2.500"]).untyped("v", ["1,5", "2,5"]);
    assert_eq!(diff(&side("1.000"), &side("1"), &keyed(&["id"])).rows.same, 1);
}

#[test]
fn untyped_timestamp_keys_pair_across_spellings() {
    let [a, b] =
        ["2024-01-01 10:00:00", "2024-01-01T10:00:00.000"].map(|at| Table::default().untyped("at", [at]));
    assert_eq!(diff(&a, &b, &keyed(&["at"])).rows.same, 1);
}

#[test]
fn a_time_after_many_plain_dates_is_still_in_its_own_sides_zone() {
    let with_last = |last| column(&[&["2024-01-01"; 10_001][..], &[last]].concat());
    let mut tokyo = with_last("2024-01-02 10:00:00");
    tokyo.locale.time_zone = Some("Asia/Tokyo".into());
    assert_eq!(diff(&tokyo, &with_last("2024-01-02 10:00:00"), &keyed(&["id"])).rows.changed, 1);
    assert_eq!(diff(&tokyo, &with_last("2024-01-02 01:00:00"), &keyed(&["id"])).rows.changed, 0);
}

#[test]
fn a_time_that_the_clocks_skip_equals_no_other() {
    let [mut a, mut b] = ["2024-03-31 02:30:00", "2024-03-31 03:30:00"].map(|at| column(&[at]));
    (a.locale.time_zone, b.locale.time_zone) = (Some("Europe/Paris".into()), Some("Europe/Paris".into()));
    assert_eq!(diff(&a, &b, &keyed(&["id"])).rows.changed, 1);
    assert_eq!(diff(&a, &a, &keyed(&["id"])).rows.changed, 0);
}

#[test]
fn excluding_a_column_leaves_its_namesake_in_another_case() {
    let mut spec = keyed(&["id"]);
    spec.exclude.push("v".into());
    let b = Table::default().untyped("id", ["0"]).untyped("V", ["4"]);
    assert_eq!(diff(&column(&["2"]).untyped("V", ["3"]), &b, &spec).rows.changed, 1);
}
