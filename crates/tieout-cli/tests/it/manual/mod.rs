//! The manual says what the code says. `TIEOUT_UPDATE_DOCS=1` rewrites what is generated instead of failing.

mod commands;
mod config;
mod examples;
mod links;
mod references;

use std::fs;
use std::path::PathBuf;

use pulldown_cmark::{Options, Parser};

use crate::support::tests_folder;

fn top() -> PathBuf {
    tests_folder().join("../../..").canonicalize().unwrap()
}

fn read(name: &str) -> String {
    fs::read_to_string(top().join(name)).unwrap()
}

/// Every file under a folder, by its path from the top of the checkout.
fn files(folder: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(top().join(folder)).unwrap().map(Result::unwrap) {
        let name = format!("{folder}/{}", entry.file_name().to_str().unwrap());
        if !entry.path().is_dir() {
            found.push(name);
        } else if entry.file_name() != "tieout-reports" {
            found.extend(files(&name));
        }
    }
    found
}

/// Each page's name and text.
fn pages() -> impl Iterator<Item = (String, String)> {
    let at_top = ["README.md", "CONTRIBUTING.md", "ARCHITECTURE.md"].map(String::from);
    let names = at_top.into_iter().chain(files("docs")).chain(files("examples"));
    names.filter(|name| name.ends_with(".md")).map(|name| (name.clone(), read(&name)))
}

fn events(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES)
}

const GENERATED: &str = "<!-- Generated from the code: see CONTRIBUTING.md. -->";

#[track_caller]
fn check_current(name: &str, wanted: &str) {
    if std::env::var_os("TIEOUT_UPDATE_DOCS").is_some() {
        return fs::write(top().join(name), wanted).unwrap();
    }
    let stored = read(name);
    let first_change = stored.lines().zip(wanted.lines()).find(|(stored, wanted)| stored != wanted);
    assert!(
        stored == wanted,
        "{name} is out of date; run the test with TIEOUT_UPDATE_DOCS=1\n{first_change:#?}"
    );
}

/// A table's row. Outside backticks, text that Markdown would take for markup is escaped.
fn row<const N: usize>(cells: [&str; N]) -> String {
    let cell = |text: &str| {
        let parts = text.split('`').enumerate().map(|(position, part)| match position % 2 {
            0 => part.replace('\\', r"\\").replace('*', r"\*").replace('<', r"\<").replace('$', r"\$"),
            _ => part.to_owned(),
        });
        parts.collect::<Vec<_>>().join("`").replace('|', r"\|").replace('\n', " ")
    };
    format!("| {} |\n", cells.map(cell).join(" | "))
}
