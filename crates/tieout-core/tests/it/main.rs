//! The kernel and its rules, tested on tables held in memory.

#![allow(clippy::unwrap_used)]

mod causes;
mod equality;
mod generate;
mod oracle;
mod properties;
mod row_causes;
mod support;
