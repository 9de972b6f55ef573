//! The published JSON.

use std::fmt::Write;

use serde::Serialize;
use tieout_core::{Error, Result};

pub fn document(document: &impl Serialize) -> Result<String> {
    let json = serde_json::to_string_pretty(document).map_err(|error| Error::internal(error.to_string()))?;
    // JSON allows these controls bare, but a terminal would obey them.
    let mut safe = String::with_capacity(json.len() + 1);
    for c in json.chars() {
        let _ = if c.is_control() && c != '\n' {
            write!(safe, "\\u{:04x}", u32::from(c))
        } else {
            safe.write_char(c)
        };
    }
    Ok(safe + "\n")
}
