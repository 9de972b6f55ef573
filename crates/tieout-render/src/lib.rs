//! A report as text, one module to a format. Renderers see the report and never the data.
//!
//! It is internal to tieout: depend on the `tieout` crate, whose API is kept stable.

pub mod dbt;
pub mod json;
pub mod terminal;
