//! `latest.html` and `index.html`. They are renewed whichever formats were chosen: a stale one would mislead.

use std::fs;
use std::path::Path;

use tieout_core::{Error, Result, RunRecord, SuiteReport};
use tieout_files::Staged;
use tieout_render::html;

use super::{ReportFormat, list_runs};

const OUR_MARK: &str = r#"<meta name="generator" content="tieout "#;

/// `page` is that of `report`. Returns what went wrong.
pub(super) fn renew(folder: &Path, report: &SuiteReport, page: &str) -> Vec<Error> {
    let runs = match list_runs(folder) {
        Ok(runs) => runs,
        Err(error) => return vec![error],
    };
    let paths = ["latest.html", "index.html"].map(|name| folder.join(name));
    let foreign = paths.each_ref().map(|path| foreign_page(path));
    let left_by_reconflow = foreign
        .iter()
        .all(|page| page.as_ref().is_some_and(|page| page.to_ascii_lowercase().contains("reconflow")));
    let pages = [is_latest(report, &runs).then(|| Ok(page.to_owned())), Some(index(folder, &runs))];
    let outcomes = paths.iter().zip(foreign).zip(pages).filter_map(|((path, foreign), page)| {
        if foreign.is_some() && !left_by_reconflow {
            let refusal = Error::usage("a page that is not a report was left as it is").at(path.display());
            return Some(refusal.help("move it, or choose another folder for the reports"));
        }
        page?.and_then(|page| replace(path, &page)).err()
    });
    outcomes.collect()
}

fn foreign_page(path: &Path) -> Option<String> {
    let page = String::from_utf8_lossy(&fs::read(path).ok()?).into_owned();
    (!page.is_empty() && !page.contains(OUR_MARK)).then_some(page)
}

fn is_latest(report: &SuiteReport, runs: &[RunRecord]) -> bool {
    // A run from the future comes from a wrong clock, and must not hold the place for good.
    let now = format!("{:.3}", jiff::Timestamp::now());
    let newest = runs.iter().find(|run| run.finished_at <= now);
    newest.is_none_or(|run| (&run.finished_at, &run.run_id) <= (&report.finished_at, &report.run_id))
}

fn index(folder: &Path, runs: &[RunRecord]) -> Result<String> {
    let listed = runs.iter().map(|run| {
        let mut names = ReportFormat::ALL.into_iter().map(ReportFormat::file_name);
        (run, names.find(|name| folder.join(&run.run_id).join(name).is_file()))
    });
    html::history(&listed.collect::<Vec<_>>())
}

fn replace(path: &Path, page: &str) -> Result<()> {
    // Writing through a link would replace the report of the run that it leads to.
    if path.is_symlink() {
        fs::remove_file(path).map_err(|error| Error::io("replace a link", &error).at(path.display()))?;
    }
    Staged::write(path, page.as_bytes())
}
