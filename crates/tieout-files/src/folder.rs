//! Many files as one table. Columns are united by name, and `name=value` folders become columns.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::data::{
    Batch, Cells, Column, Dataset, Emit, Facts, Kind, Part, Parts, Selection, Storage, Titles, guarded,
    guarded_parts,
};
use tieout_core::parallel;
use tieout_core::spill::Scratch;
use tieout_core::words::{counted, listed};
use tieout_core::{Error, Finding, Result, Severity, limits};

use crate::locate::open_file;
use crate::{FileOptions, Tree};

/// Findings about single files that are shown before the rest are only counted.
const LISTED_FINDINGS: usize = 10;

pub(crate) struct Folder {
    name: String,
    members: Vec<Member>,
    columns: Vec<Column>,
    findings: Vec<Finding>,
}

struct Member {
    file: Box<dyn Dataset>,
    /// For each of the folder's columns, as far as this file has them.
    sources: Vec<Option<Source>>,
}

#[derive(Clone)]
enum Source {
    /// A position in the file, or in its batches once a scan is planned.
    Column(usize),
    /// A partition folder's value.
    Constant(Cells),
}

impl Folder {
    pub(crate) fn open(
        tree: &Tree,
        name: String,
        base: &Path,
        paths: &[PathBuf],
        skipped: &[PathBuf],
        options: &FileOptions,
        scratch: &Scratch,
    ) -> Result<Self> {
        let (empty, paths): (Vec<_>, Vec<_>) = paths.iter().partition(|path| tree.is_empty_file(path));
        if paths.is_empty() {
            return Err(Error::input("every file is empty").at(name).help("check the step that wrote them"));
        }
        let files = parallel::map(tree.openers(scratch), paths.clone(), |path| {
            scratch.control().check()?;
            open_file(tree, path, options, scratch)
        })?;

        let mut folder = Self { name, members: Vec::new(), columns: Vec::new(), findings: Vec::new() };
        for (file, path) in files.into_iter().zip(&paths) {
            folder.add(file, path.strip_prefix(base).unwrap_or(path))?;
        }
        let shown = |paths: &mut dyn Iterator<Item = &PathBuf>| {
            listed(paths.map(|path| path.strip_prefix(base).unwrap_or(path).display()), 5)
        };
        folder.findings.push(Finding::info("files", format!("read {}", counted(paths.len() as u64, "file"))));
        if !empty.is_empty() {
            folder.findings.push(Finding::info(
                "skipped-files",
                format!("skipped empty files: {}", shown(&mut empty.into_iter())),
            ));
        }
        if !skipped.is_empty() {
            let message = format!(
                "skipped files of no known format: {}; a glob reads whatever it matches",
                shown(&mut skipped.iter())
            );
            folder.findings.push(Finding::new("skipped-files", Severity::Warning, message));
        }
        folder.report_gaps();
        Ok(folder)
    }

    fn add(&mut self, file: Box<dyn Dataset>, relative: &Path) -> Result<()> {
        let own = file
            .columns()
            .iter()
            .cloned()
            .enumerate()
            .map(|(position, column)| (column, Source::Column(position)));
        let partitions = partitions(relative).filter(|(column, _)| {
            !file.columns().iter().any(|own| own.name.eq_ignore_ascii_case(&column.name))
        });
        let (mut sources, known) = (vec![None; self.columns.len()], self.columns.len());
        for (expected, (column, source)) in own.chain(partitions).enumerate() {
            let exact = |&position: &usize| self.columns[position].name == column.name;
            // Another case is the same column, unless this file has both.
            let loose = |&position: &usize| {
                let name = &self.columns[position].name;
                sources[position].is_none()
                    && name.eq_ignore_ascii_case(&column.name)
                    && !file.columns().iter().any(|own| own.name == *name)
            };
            match (expected..known).chain(0..known).find(exact).or_else(|| (0..known).find(loose)) {
                Some(position) => {
                    self.columns[position].absorb(&column);
                    sources[position] = Some(source);
                }
                None => {
                    self.columns.push(column);
                    sources.push(Some(source));
                }
            }
        }
        self.members.push(Member { file, sources });
        limits::COLUMNS.check(self.columns.len()).map_err(|error| error.at(&self.name))
    }

    fn report_gaps(&mut self) {
        for (position, column) in self.columns.iter().enumerate().filter(|(_, column)| !column.unnamed) {
            let lacks = |member: &&Member| {
                !member.file.absent_is_null() && member.sources.get(position).is_none_or(Option::is_none)
            };
            let lacking: Vec<_> =
                self.members.iter().filter(lacks).map(|member| member.file.name()).collect();
            if !lacking.is_empty() {
                let message =
                    format!("read as NULL in the files that lack the column: {}", listed(lacking, 2));
                self.findings.push(
                    Finding::new("column-in-some-files", Severity::Warning, message).about(&column.name),
                );
            }
        }
    }
}

fn partitions(relative: &Path) -> impl Iterator<Item = (Column, Source)> {
    relative.parent().into_iter().flatten().filter_map(|folder| {
        let folder = folder.to_string_lossy();
        let (name, value) = folder.split_once('=').filter(|(name, _)| !name.is_empty())?;
        let decode = |text: &str| {
            percent_encoding::percent_decode_str(text)
                .decode_utf8()
                .map_or_else(|_| text.to_owned(), String::from)
        };
        let cells = if value.is_empty() || value == "__HIVE_DEFAULT_PARTITION__" {
            Cells::Null
        } else {
            Cells::Constant(decode(value).into())
        };
        Some((Column::untyped(decode(name), Kind::Text), Source::Constant(cells)))
    })
}

impl Dataset for Folder {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let columns = columns.to_vec();
        Ok(Box::new(self.members.iter().flat_map(move |member| {
            member.scan(&columns).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))))
        })))
    }

    fn weight(&self) -> u64 {
        self.members.iter().map(|member| member.file.weight()).sum()
    }

    fn facts(&self) -> Facts {
        let (mut blank_rows, mut found) = (0, Vec::<(Finding, Vec<&str>)>::new());
        let (mut unlisted, mut worst_unlisted, mut titles) = (0, Severity::Info, Titles::default());
        for member in &self.members {
            let facts = member.file.facts();
            blank_rows += facts.blank_rows;
            titles.absorb(facts.titles);
            for finding in facts.findings {
                match found.iter().position(|(known, _)| *known == finding) {
                    Some(position) => found[position].1.push(member.file.name()),
                    None if found.len() < LISTED_FINDINGS => found.push((finding, vec![member.file.name()])),
                    None => (unlisted, worst_unlisted) = (unlisted + 1, worst_unlisted.max(finding.severity)),
                }
            }
        }
        let mut findings = self.findings.clone();
        for (mut finding, files) in found {
            finding.message = format!("{} (in {})", finding.message, listed(files, 1));
            findings.push(finding);
        }
        findings.extend((unlisted > 0).then(|| {
            Finding::new(
                "files",
                worst_unlisted,
                format!("{} about single files not shown", counted(unlisted, "more note")),
            )
        }));
        Facts { findings, blank_rows, titles }
    }

    /// As its first file is stored.
    fn storage(&self) -> Storage {
        let first = self.members.first().map(|member| member.file.storage()).unwrap_or_default();
        Storage { bytes: self.members.iter().map(|member| member.file.storage().bytes).sum(), ..first }
    }

    fn absent_is_null(&self) -> bool {
        self.members.iter().all(|member| member.file.absent_is_null())
    }

    fn check_unchanged(&self) -> Result<()> {
        self.members.iter().try_for_each(|member| member.file.check_unchanged())
    }
}

impl Member {
    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let mut own = Vec::new();
        let source = |&column: &usize| match self.sources.get(column).cloned().flatten() {
            Some(Source::Column(position)) => {
                own.push(position);
                Source::Column(own.len() - 1)
            }
            other => other.unwrap_or(Source::Constant(Cells::Null)),
        };
        let (sources, name): (Arc<[Source]>, _) = (columns.iter().map(source).collect(), self.file.name());
        let parts = guarded_parts(&*self.file, &own)?;
        Ok(Box::new(parts.map(move |part| {
            Ok(Box::new(Widened { name, part: part?, sources: Arc::clone(&sources) }) as _)
        })))
    }
}

/// A file's part, with the folder's columns.
struct Widened<'a> {
    name: &'a str,
    part: Box<dyn Part + 'a>,
    sources: Arc<[Source]>,
}

impl Part for Widened<'_> {
    fn weight(&self) -> u64 {
        self.part.weight()
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        guarded(self.name, || {
            self.part.read(selection, &mut |mut batch| {
                let column = |source: &Source| match source {
                    Source::Column(position) => std::mem::replace(&mut batch.columns[*position], Cells::Null),
                    Source::Constant(cells) => cells.clone(),
                };
                emit(Batch { rows: batch.rows, columns: self.sources.iter().map(column).collect() })
            })
        })
    }
}
