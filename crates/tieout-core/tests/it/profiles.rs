//! Profiles: exact where they say so, close where they do not, and the same in every run.

use std::sync::Arc;

use arrow_array::{Date32Array, Decimal64Array};
use tieout_core::{Category, Checks, ColumnProfile, Spec};

use crate::support::{IN_MEMORY, SPILLING, Strategy, Table, compare, decimal, time};

fn profile(values: impl IntoIterator<Item = impl AsRef<str>>, strategy: Strategy) -> ColumnProfile {
    let (table, mut checks) = (Table::default().untyped("v", values), Checks::default());
    checks.layers.truncate(1);
    compare(&table, &table, &Spec::default(), &checks, strategy).columns.remove(0).a.unwrap()
}

#[test]
fn a_small_column_is_exact() {
    let found = profile(["2", "4.0", "4", "", "0", "10.5"], IN_MEMORY);
    assert_eq!(
        (found.category, found.rows, found.nulls, found.zeros, found.distinct),
        (Category::Float, 6, 1, 1, 4)
    );
    assert_eq!(
        (found.min.as_deref(), found.max.as_deref(), found.mean),
        (Some("0"), Some("10.5"), Some(4.1))
    );
    assert!((found.stddev.unwrap() - 15.55f64.sqrt()).abs() < 1e-9);
    assert_eq!((&found.quantiles[..], found.top_values[0].count), (&[0.0, 2.0, 4.0, 4.0, 10.5][..], 2));
    assert!(found.approximate.is_empty());
}

#[test]
fn the_spread_of_large_close_numbers_is_not_lost() {
    let found = profile((0..3000).map(|row| (1_000_000_000_000i64 + row % 3).to_string()), IN_MEMORY);
    assert!((found.stddev.unwrap() - (2000.0f64 / 2999.0).sqrt()).abs() < 1e-3, "{found:?}");
}

#[test]
fn estimates_say_so_and_are_the_same_on_any_number_of_threads() {
    let values =
        || (0..60_000).map(|row| if row % 4 == 0 { "7".to_owned() } else { decimal(row * 7919 % 60_000, 2) });
    let found = profile(values(), IN_MEMORY);
    assert_eq!(found, profile(values(), Strategy { batch_rows: IN_MEMORY.batch_rows, ..SPILLING }));
    assert_eq!(found.approximate, ["distinct", "top_values", "quantiles"]);
    assert!(
        found.distinct.abs_diff(45_001) < 1500 && found.top_values[0].count.abs_diff(15_000) < 900,
        "{found:?}"
    );
    assert!((found.quantiles[3] - 400.0).abs() < 15.0 && found.top_values.len() == 1, "{found:?}");
    assert_eq!((found.min.as_deref(), found.max.as_deref()), (Some("0.01"), Some("599.99")));
}

#[test]
fn typed_columns_have_the_profile_of_their_text() {
    let cents = || (0..3000i64).map(|row| (row % 7 != 0).then_some(row * row % 1009 - 300));
    let typed = Table::default()
        .typed("v", Arc::new(cents().collect::<Decimal64Array>().with_precision_and_scale(9, 2).unwrap()))
        .typed("day", Arc::new(cents().map(|days| Some(days? as i32)).collect::<Date32Array>()));
    let written = |write: fn(i64) -> String| cents().map(move |value| value.map(write).unwrap_or_default());
    let text = Table::default()
        .untyped("v", written(|cents| decimal(cents.into(), 2)))
        .untyped("day", written(|days| time(days * 86_400_000_000, "%F")));
    for column in compare(&typed, &text, &Spec::default(), &Checks::default(), IN_MEMORY).columns {
        assert_eq!(column.a, column.b);
    }
}
