//! The rules of equality, one pair of cells at a time.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Float32Array, Float64Array, Int64Array, StringArray,
    Time32SecondArray,
};
use tieout_core::{Forgiven, Spec};

use crate::support::{STRATEGIES, Table, diff, diff_every_way, keyed};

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
