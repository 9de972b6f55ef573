//! The published JSON's fields as YAML. Text stays text for readers of YAML 1.1 too.

use serde::Serialize;
use tieout_core::{Error, Result};

pub fn document(document: &impl Serialize) -> Result<String> {
    // A block scalar cannot escape anything, and a folded one rewraps data.
    let options = serde_saphyr::ser_options! { prefer_block_scalars: false };
    serde_saphyr::to_string_with_options(document, options)
        .map_err(|error| Error::internal(error.to_string()))
}
