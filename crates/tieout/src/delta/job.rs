//! One run, from settings to files: open, plan, sort, merge, commit.

use std::path::Path;

use tieout_core::spill::Scratch;
use tieout_core::words::counted;
use tieout_core::{Control, Error, ErrorKind, Resources, Result, parallel};
use tieout_files::{Address, FileOptions, Files, Opened, Tree, is_among};

use super::assign::Edits;
use super::columns::Columns;
use super::input::Input;
use super::merge::merge;
use super::outputs::{Destination, Outputs};
use super::report::{DeltaCounts, DeltaInput, DeltaReport};
use super::settings::Settings;
use super::sorted::Sorted;
use super::style::Style;
use super::{NEW, OLD, config, guess};

pub(super) fn run(settings: &Settings, resources: &Resources, control: &Control) -> Result<DeltaReport> {
    let mut warnings = Vec::new();
    let files = locate(settings, control)?;
    let destination = Destination::new(settings, &files)?;
    if let Some(path) = settings.path("gen_config_fn") {
        if is_among(path, files.iter().flat_map(Files::paths)) {
            return Err(Error::usage("the generated config would overwrite an input")
                .at(path.display())
                .help("give --gen-config-fn another name"));
        }
        config::save(settings, path)?;
    }
    let scratch = scratch(settings, resources, control, &mut warnings)?;
    let (mut inputs, style) = open(settings, &files, &scratch, &mut warnings)?;
    let columns = Columns::resolve(settings, &mut inputs, &mut warnings)?;
    let mut edits = Edits::plan(settings, &columns)?;
    edits.start_sequences(&inputs[OLD], &scratch)?;

    control.begin("reading", inputs.iter().map(Input::weight).sum());
    let mut outputs = Outputs::create(destination, &style, &columns)?;
    let (is_sorted, drops_duplicates) = (settings.is_on("already_sorted"), !settings.is_on("already_uniq"));
    let merged = std::thread::scope(|scope| {
        let sorted = |side: usize| match is_sorted {
            true => Sorted::stream(scope, &inputs[side], &columns.key, control, drops_duplicates),
            false => Sorted::sort(&inputs[side], &columns.key, &scratch, drops_duplicates),
        };
        let mut sides = [sorted(OLD)?, sorted(NEW)?];
        if !is_sorted {
            control.begin("merging", sides.iter().map(Sorted::size).sum());
        }
        let counts = merge(&mut sides, &columns.rules, &mut edits, &mut outputs, control)?;
        let read = |side: usize| DeltaInput {
            name: inputs[side].name().to_owned(),
            rows: sides[side].rows,
            duplicates: sides[side].duplicates,
        };
        Ok((counts, [OLD, NEW].map(read)))
    });
    // A file that changed underfoot explains any error that it caused.
    let (counts, [old, new]) = inputs.iter().try_for_each(Input::check_unchanged).and(merged)?;
    let files = outputs.commit(control)?;

    warnings.extend(afterthoughts(&inputs, [&old, &new]));
    let [insert, delete, same, chgold, chgnew] = counts;
    let rows = DeltaCounts { insert, delete, same, chgold, chgnew };
    Ok(DeltaReport { format_version: 1, old, new, rows, files, warnings, dialect: style.to_string() })
}

fn locate(settings: &Settings, control: &Control) -> Result<[Files; 2]> {
    let given = settings.paths("infiles");
    let [old, new] = given else {
        return Err(Error::usage(format!("delta needs two inputs, and has {}", given.len()))
            .help("give them as -i OLD NEW, or before any flag that takes a list"));
    };
    if settings.list("key_cols").is_empty() {
        return Err(Error::usage("delta needs a key")
            .help("name its columns, or their offsets from 0, with --key-cols"));
    }
    if [old, new].iter().all(|path| *path == Path::new("-")) {
        return Err(Error::usage("standard input can be only one of the two inputs")
            .help("pass the other as a file, or as <(command)"));
    }
    let locate = |location: &Path| match Address::parse(location)? {
        Some(address) => Files::locate_in(&Tree::at(&address, control)?, address.as_path()),
        None => Files::locate(location),
    };
    Ok([locate(old)?, locate(new)?])
}

/// `gristle_differ` never uses `temp_dir`, so a config that works there may name a folder that is gone.
fn scratch(
    settings: &Settings,
    resources: &Resources,
    control: &Control,
    warnings: &mut Vec<String>,
) -> Result<Scratch> {
    let mut resources = resources.clone();
    match settings.path("temp_dir").filter(|_| resources.temp_dir.is_none()) {
        Some(folder) if folder.is_dir() => resources.temp_dir = Some(folder.clone()),
        Some(folder) => warnings
            .push(format!("{} is not a folder, so the system's temporary folder was used", folder.display())),
        None => {}
    }
    Scratch::new(&resources, control)
}

fn open(
    settings: &Settings,
    files: &[Files; 2],
    scratch: &Scratch,
    warnings: &mut Vec<String>,
) -> Result<([Input; 2], Style)> {
    let mut options = FileOptions::default();
    options.format = settings.text("format").map(str::parse).transpose()?;
    options.encoding = settings.text("encoding").map(str::to_owned);
    options.sheet = settings.text("sheet").map(str::to_owned);
    options.delimiter = settings.character("delimiter").map(char::from);
    options.no_header = settings.switch("has_header") == Some(false);
    options.no_quotes = settings.text("quoting") == Some("quote_none");

    scratch.control().begin("opening", 0);
    // Both at once, whatever the thread count: one program may be feeding both pipes.
    let opened = parallel::map(2, files.iter().collect(), |files| files.open_verbatim(&options, scratch))?;
    let (mut delimited, mut empty) = (Vec::new(), Vec::new());
    for input in &opened {
        if let Opened::Delimited(file) = input {
            if file.is_empty()? { &mut empty } else { &mut delimited }.push(file);
        }
    }
    if let [old, new] = empty[..] {
        return Err(Error::new(ErrorKind::Empty, "both inputs are empty")
            .at(format!("{} and {}", old.name(), new.name()))
            .help("check the step that wrote them"));
    }
    let style = guess::style(settings, &delimited, warnings)?;
    let inputs = opened.into_iter().map(|opened| Input::new(opened, &style)).collect::<Result<Vec<_>>>()?;
    Ok((inputs.try_into().map_err(|_| Error::internal("an input was not opened"))?, style))
}

/// Warnings that only reading every row can bring up.
fn afterthoughts(inputs: &[Input; 2], read: [&DeltaInput; 2]) -> Vec<String> {
    let mut warnings: Vec<_> = inputs.iter().flat_map(Input::notes).collect();
    for DeltaInput { name, duplicates, .. } in read.into_iter().filter(|input| input.duplicates > 0) {
        warnings.push(format!(
            "dropped {} of {name}, keeping the first row of each key",
            counted(*duplicates, "duplicate row")
        ));
    }
    if inputs[OLD].is_utf8().zip(inputs[NEW].is_utf8()).is_some_and(|(old, new)| old != new) {
        warnings.push(
            "only one input is UTF-8, so equal accented text counts as changed; save both in one encoding"
                .to_owned(),
        );
    }
    warnings
}
