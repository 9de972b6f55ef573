//! The kernel and its rules, tested on tables held in memory.

#![allow(clippy::unwrap_used)]

mod causes;
mod checks;
mod equality;
mod generate;
mod oracle;
mod profiles;
mod properties;
mod row_causes;
mod support;
mod walk;
