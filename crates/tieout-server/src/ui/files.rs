//! The diff of two uploaded files. Its settings are `tieout diff`'s flags, so that the advice in errors fits.

use axum::extract::State;
use axum::response::Response;
use serde::Serialize;
use serde_json::{Value, json};
use tieout::{Comparison, Diff, Error, Result, Source};
use tieout_render::{html, json, markdown};

use super::run::{self, Progress, download};
use crate::app::App;
use crate::failure::Reply;
use crate::upload::{Queued, Upload};

/// Examples of each kind of difference.
const SAMPLES: usize = 50;

/// The command line's own reading of `diff`'s flags, each given as `--name` or `--name=value`.
pub type ReadFlags = fn(&[String], [Source; 2]) -> Result<Diff>;

#[derive(Serialize)]
pub(super) struct Setting {
    flag: &'static str,
    label: &'static str,
    /// Empty if the flag takes no value.
    example: &'static str,
    scope: Scope,
}

#[derive(Serialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Once,
    Repeats,
    /// It has `-a` and `-b` forms.
    Side,
}

const fn setting(flag: &'static str, label: &'static str, example: &'static str, scope: Scope) -> Setting {
    Setting { flag, label, example, scope }
}

/// With `--key`, the only flags that are taken. None of them names a file or holds SQL.
pub(super) const SETTINGS: &[Setting] = &[
    setting("exclude", "Leave out columns", "loaded_at,batch", Scope::Repeats),
    setting("include", "Compare only some columns", "amount,region", Scope::Repeats),
    setting("map", "Pair a renamed column", "name_in_a=name_in_b", Scope::Repeats),
    setting("tolerance", "Allow a gap", "amount=0.01", Scope::Repeats),
    setting("decimal-places", "Round numbers", "amount=2", Scope::Repeats),
    setting("ignore-case", "Ignore case", "", Scope::Once),
    setting("null-equals-empty", "NULL equals empty", "", Scope::Once),
    setting("null-value", "Read a word as NULL", "NA", Scope::Repeats),
    setting("number", "Read a column as numbers", "zip", Scope::Repeats),
    setting("text", "Read a column as text", "code", Scope::Repeats),
    setting("no-trim", "Count outer spaces", "", Scope::Once),
    setting("date-format", "Date format", "DD/MM/YYYY", Scope::Side),
    setting("decimal-comma", "Decimal comma", "", Scope::Side),
    setting("time-zone", "Time zone", "Europe/Paris", Scope::Side),
    setting("format", "File format", "csv", Scope::Side),
    setting("delimiter", "Delimiter", "; or tab", Scope::Side),
    setting("encoding", "Encoding", "windows-1252", Scope::Side),
    setting("no-quotes", "Quotes are ordinary", "", Scope::Side),
    setting("header-line", "Header line", "3", Scope::Side),
    setting("no-header", "No header", "", Scope::Side),
    setting("skip-footer", "Footer lines to skip", "1", Scope::Side),
    setting("sheet", "Sheet", "name or number", Scope::Side),
];

pub(super) async fn diff(State(app): State<App>, Queued(place, upload): Queued) -> Reply<Response> {
    let flags: Vec<String> = serde_json::from_str(upload.text("flags").unwrap_or("[]"))
        .map_err(|_| Error::usage("`flags` is not a JSON list of strings"))?;
    if let Some(flag) = flags.iter().find(|flag| !is_offered(flag)) {
        return Err(Error::usage(format!("the page has no setting `{flag}`")).into());
    }
    let mut diff = (app.read_flags)(&flags, [upload.source("a")?, upload.source("b")?])?;
    (diff.spec.samples, diff.spec.show_values) = (SAMPLES, app.show_values);
    let control = diff.control.clone();
    let watched = control.clone();
    let progress = move || Progress {
        total: 1,
        running: vec![run::running("", watched.progress())],
        ..Progress::default()
    };
    Ok(run::respond(place, control, progress, move |resources| {
        diff.resources = resources.clone();
        match diff.run_with_profiles() {
            Ok(comparison) => result(comparison, &upload),
            Err(error) => Ok(problem(error, &diff, &upload)),
        }
    }))
}

fn is_offered(flag: &str) -> bool {
    let Some(name) = flag.split('=').next().and_then(|name| name.strip_prefix("--")) else { return false };
    let takes = |setting: &Setting| match name.strip_prefix(setting.flag) {
        Some("") => true,
        Some("-a" | "-b") => setting.scope == Scope::Side,
        _ => false,
    };
    name == "key" || SETTINGS.iter().any(takes)
}

fn result(mut comparison: Comparison, upload: &Upload) -> Result<Value> {
    let mut report = comparison.diff.take().ok_or_else(|| Error::internal("the diff is missing"))?;
    for name in
        [&mut comparison.file_a.path, &mut comparison.file_b.path, &mut report.a.name, &mut report.b.name]
    {
        *name = upload.without_folder(name);
    }
    comparison.diff = Some(report.clone());
    let downloads = [
        download("HTML", "report.html", &html::comparison(&comparison)?),
        download("JSON", "report.json", &json::document(&report)?),
        download("Markdown", "report.md", &markdown::comparison(&comparison)?),
    ];
    let (rows, seconds) = ([report.a.rows, report.b.rows], comparison.runtime_seconds);
    Ok(
        json!({"result": {"view": html::view::diff(&report), "rows": rows, "seconds": seconds, "downloads": downloads}}),
    )
}

/// Says which side it is about, since the two files may have one name.
fn problem(error: Error, diff: &Diff, upload: &Upload) -> Value {
    let text = error.to_string();
    let is_named = |source: &Source| {
        source.paths().is_ok_and(|paths| paths.iter().any(|path| text.contains(&*path.to_string_lossy())))
    };
    let mut line = run::problem(&error.edited(|text| upload.without_folder(text)));
    match [&diff.a, &diff.b].map(is_named) {
        [true, false] => line["problem"]["side"] = "a".into(),
        [false, true] => line["problem"]["side"] = "b".into(),
        _ => {}
    }
    line
}
