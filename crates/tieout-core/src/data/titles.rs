//! Lines that a reader passed over as titles, unasked. They are never compared as rows, so where the
//! two sides passed over different ones, a difference could hide there.

use std::collections::BTreeSet;

use crate::{Error, Finding, Result, Severity};

const CHECK: &str = "skipped-lines-differ";

#[derive(Debug, Clone, Default)]
pub struct Titles {
    /// The header was found below the first line.
    pub are_guessed: bool,
    /// The file reads as well from its first line, with the lines below that as rows.
    pub are_in_doubt: bool,
    /// A hash of each line that could be a row.
    possible_rows: BTreeSet<u128>,
}

impl Titles {
    pub fn add_possible_row(&mut self, position: usize, cells: &[&str]) {
        let line = format!("{position}{cells:?}");
        self.possible_rows.insert(xxhash_rust::xxh3::xxh3_128(line.as_bytes()));
    }

    pub fn absorb(&mut self, other: Self) {
        self.are_guessed |= other.are_guessed;
        self.are_in_doubt |= other.are_in_doubt;
        self.possible_rows.extend(other.possible_rows);
    }

    /// A side that needed no guess vouches for the other's header, by having the same columns.
    pub fn warning(&self, other: &Self) -> Option<Finding> {
        let message = "the two sides differ in lines that were skipped as titles and could be rows; \
            confirm with --header-line";
        (self.are_guessed && other.are_guessed && self.possible_rows != other.possible_rows)
            .then(|| Finding::new(CHECK, Severity::Warning, message))
    }

    /// The [`warning`](Self::warning), or a refusal where the lines are as likely rows as titles.
    pub(crate) fn weigh(&self, other: &Self) -> Result<Option<Finding>> {
        match self.warning(other) {
            Some(_) if self.are_in_doubt || other.are_in_doubt => {
                Err(Error::input("the two sides differ in their first lines, which could be titles or rows")
                    .help("name the header's line with --header-line; 1 reads the lines below it as rows"))
            }
            warning => Ok(warning),
        }
    }
}
