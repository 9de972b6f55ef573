//! How the templates print text and numbers.

use minijinja::{Environment, Value};
use tieout_core::words::{counted, shorten, thousands};

use crate::figures::{number, size};
use crate::legible::{one_line, visible};

pub(super) fn install(environment: &mut Environment<'_>) {
    // Done here, no template can forget it.
    environment.set_formatter(|out, state, value| match value.as_str().filter(|_| !value.is_safe()) {
        Some(text) => minijinja::escape_formatter(out, state, &Value::from(visible(text))),
        None => minijinja::escape_formatter(out, state, value),
    });
    environment.add_filter("counted", counted);
    environment.add_filter("number", number);
    environment.add_filter("one_line", one_line);
    environment.add_filter("rate", tieout_core::words::percent);
    environment.add_filter("shorten", shorten);
    environment.add_filter("size", size);
    environment.add_filter("thousands", thousands);
    environment.add_filter("length_of", length_of);
}

/// A bar's length out of `full`. Anything above zero stays long enough to see.
fn length_of(share: f64, full: f64) -> String {
    format!("{:.1}", if share > 0.0 { (share * full).max(1.0).min(full) } else { 0.0 })
}
