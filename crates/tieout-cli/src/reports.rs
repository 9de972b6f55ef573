//! `--report`: the report as files, which appear all together and never in place of an input.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::Serialize;
use tieout::{Comparison, Control, Error, Result};
use tieout_files::{Staged, is_among};
use tieout_render::{csv, dbt, html, json, markdown, terminal, yaml};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum Format {
    Html,
    Json,
    #[value(alias = "yml")]
    Yaml,
    #[value(alias = "md")]
    Markdown,
    Csv,
    Dbt,
}

impl Format {
    fn file_name(self) -> &'static str {
        ["report.html", "report.json", "report.yaml", "report.md", "report.csv", "schema.yml"][self as usize]
    }
}

/// The formats' names, one to a line.
pub(crate) fn names() -> String {
    let names = Format::value_variants().iter().filter_map(Format::to_possible_value);
    names.map(|name| name.get_name().to_owned() + "\n").collect()
}

pub(crate) struct Reports {
    formats: Vec<Format>,
    folder: PathBuf,
}

impl Reports {
    /// Refuses before the run what could not be written after it. `rows` is the `--output` file.
    pub(crate) fn new(
        mut formats: Vec<Format>,
        folder: Option<PathBuf>,
        inputs: [&tieout::Source; 2],
        rows: Option<&Path>,
    ) -> Result<Self> {
        formats.sort();
        formats.dedup();
        let reports = Self { formats, folder: folder.unwrap_or_else(|| ".".into()) };
        let refuse = |cause: &str, path: &Path| {
            Err(Error::usage(cause).at(path.display()).help("give --output-dir another folder"))
        };
        for path in reports.paths() {
            if reports.folder.exists() && !reports.folder.is_dir() || path.exists() && !path.is_file() {
                return refuse("a report cannot be written here", &path);
            }
            if rows.is_some_and(|rows| std::path::absolute(rows).ok() == std::path::absolute(&path).ok()) {
                return refuse("a report would overwrite the --output file", &path);
            }
            for input in inputs.into_iter().filter(|_| path.exists()) {
                if is_among(&path, &input.paths()?) {
                    return refuse("a report would overwrite an input", &path);
                }
            }
        }
        Ok(reports)
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.formats.iter().map(|format| self.folder.join(format.file_name()))
    }

    /// Whether any format shows more than the diff's own report.
    pub(crate) fn need_profiles(&self) -> bool {
        self.formats.iter().any(|format| !matches!(format, Format::Json | Format::Yaml))
    }

    /// JSON and YAML hold `document`; the other formats need `comparison`.
    pub(crate) fn write(
        &self,
        document: &impl Serialize,
        comparison: Option<&Comparison>,
        control: &Control,
    ) -> Result<()> {
        let mut staged = Vec::new();
        for (format, path) in self.formats.iter().zip(self.paths()) {
            let comparison = || comparison.ok_or_else(|| Error::internal("the profiles are missing"));
            let text = match format {
                Format::Json => json::document(document),
                Format::Yaml => yaml::document(document),
                Format::Html => html::comparison(comparison()?),
                Format::Markdown => markdown::comparison(comparison()?),
                Format::Csv => csv::comparison(comparison()?),
                Format::Dbt => dbt::comparison(comparison()?),
            }?;
            let failed = |error| {
                Error::io("create the folder for reports", &error)
                    .at(self.folder.display())
                    .help("give --output-dir another")
            };
            std::fs::create_dir_all(&self.folder).map_err(failed)?;
            staged.push(Staged::holding(&path, text.as_bytes())?);
        }
        Staged::commit(staged, None, control)
    }

    /// A closing line for the terminal.
    pub(crate) fn written(&self) -> String {
        let paths: Vec<_> = self.paths().map(|path| path.display().to_string()).collect();
        if paths.is_empty() {
            String::new()
        } else {
            format!("\n  {}", terminal::remark("wrote:", &paths.join(", ")))
        }
    }
}
