//! `tieout delta`. Each flag sets the config key of the same name, so the library judges all values.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use tieout::{Delta, DeltaReport, Error, ErrorKind, Result};

use crate::{exit, print, show_error, watch};

/// `ENODATA`, as `gristle_differ` exits.
const BOTH_EMPTY: u8 = 61;

pub(crate) struct Flags(ArgMatches);

#[derive(Clone, Copy)]
enum Takes {
    Nothing,
    One(&'static str),
    Many(&'static str),
}

/// A flag's name, letter, values and help.
type Flag = (&'static str, Option<char>, Takes, &'static str);

/// The flags of `gristle_differ` 0.2.3, which may be cut to any prefix that is unambiguous among them.
#[rustfmt::skip]
const ORIGINAL: [(&str, &[Flag]); 4] = [
    ("Inputs", &[
        ("infiles", Some('i'), Takes::Many("FILE"), "The old dataset, then the new one"),
        ("key-cols", Some('k'), Takes::Many("COL"), "The columns that identify a row: names, or offsets from 0"),
        ("compare-cols", Some('c'), Takes::Many("COL"), "Compare only these [default: all but the key]"),
        ("ignore-cols", None, Takes::Many("COL"), "Compare all but these"),
        ("col-names", None, Takes::Many("NAME"), "Names for the columns [default: the header's, lower-cased, _ for a space]"),
        ("already-sorted", None, Takes::Nothing, "Both are in the key's text order: check that, and do not sort"),
        ("already-uniq", None, Takes::Nothing, "Keep the rows of a repeated key, and pair them in file order"),
    ]),
    ("Dialect of inputs and outputs (guessed where it is not set)", &[
        ("delimiter", Some('d'), Takes::One("CHAR"), "The character between fields, or `tab`"),
        ("quoting", Some('q'), Takes::One("MODE"), "quote_none, quote_minimal, quote_all or quote_nonnumeric"),
        ("quotechar", None, Takes::One("CHAR"), "The character around a quoted field"),
        ("escapechar", None, Takes::One("CHAR"), "Makes the next character literal, and turns --doublequote off"),
        ("doublequote", None, Takes::Nothing, "Inside quotes, two quotes stand for one"),
        ("no-doublequote", None, Takes::Nothing, "They do not"),
        ("has-header", None, Takes::Nothing, "The first row of each file holds names"),
        ("has-no-header", None, Takes::Nothing, "It does not"),
        ("skipinitialspace", None, Takes::Nothing, "Drop spaces at the start of a field"),
        ("no-skipinitialspace", None, Takes::Nothing, "Keep them"),
    ]),
    ("Output", &[
        ("out-dir", None, Takes::One("DIR"), "Where the files go [default: beside the new dataset]"),
        ("variables", None, Takes::Many("NAME:VALUE"), "Values for the config's assignments; run_timestamp is built in"),
        ("verbosity", None, Takes::One("LEVEL"), "quiet, normal, high (counts) or debug (the dialect too)"),
        ("gen-config-fn", None, Takes::One("FILE"), "Save the settings as YAML or JSON, then run"),
    ]),
    ("Resources", &[
        ("temp-dir", None, Takes::One("DIR"), "Where to spill [default: the system's temporary folder]"),
    ]),
];

/// Flags of its older releases, and our own.
#[rustfmt::skip]
const FURTHER: [(&str, &[Flag]); 2] = [
    ("Inputs", &[
        ("format", None, Takes::One("FORMAT"), "csv, tsv, parquet, excel, json, jsonl or arrow [default: detected]"),
        ("encoding", None, Takes::One("NAME"), "Convert from this encoding to UTF-8 [default: keep the bytes]"),
        ("sheet", None, Takes::One("NAME"), "A sheet's name or number [default: the first with a table]"),
    ]),
    ("Output", &[
        ("out-format", None, Takes::One("FORMAT"), "csv (the inputs' dialect), jsonl or parquet [default: csv]"),
        ("out-header", None, Takes::Nothing, "Start each delimited file with the column names"),
        ("recdelimiter", None, Takes::One("END"), r"End each written row with \n, \r\n or \r [default: \n]"),
        ("no-same", None, Takes::Nothing, "Write no .same file, and remove an earlier one"),
        ("dry-run", None, Takes::Nothing, "Print the counts, and write no rows"),
        ("stats", None, Takes::Nothing, "Print the counts"),
        ("nostats", None, Takes::Nothing, "Do not print them"),
    ]),
];

const OPPOSITES: [(&str, &str); 4] = [
    ("doublequote", "no-doublequote"),
    ("has-header", "has-no-header"),
    ("skipinitialspace", "no-skipinitialspace"),
    ("stats", "nostats"),
];

const AFTER_HELP: &str = "\
Writes NEW.insert, NEW.delete, NEW.same, NEW.chgold and NEW.chgnew: all of them, or none.
The flags, config files and gristle_differ_* environment variables are those of gristle_differ.
Only a config file can hold `assignments`, which fill in ids, flags and timestamps:

  assignments:
    - {dest_file: insert, dest_field: id, src_type: sequence, src_file: old, src_field: id}
    - {dest_file: chgnew, dest_field: id, src_type: copy, src_file: old, src_field: id}
    - {dest_file: delete, dest_field: gone, src_type: literal, src_val: y}
    - {dest_file: delete, dest_field: until, src_type: special, src_val: run_timestamp}

Exit code: 0 if it finished, whether or not anything changed; 61 if both inputs are empty; 2 on any error.";

fn settings(groups: &'static [(&str, &[Flag])]) -> impl Iterator<Item = (&'static str, Flag)> {
    groups.iter().flat_map(|(heading, flags)| flags.iter().map(|flag| (*heading, *flag)))
}

fn argument((heading, (name, letter, takes, help)): (&'static str, Flag)) -> Arg {
    let flag = Arg::new(name).long(name).short(letter).help(help).help_heading(heading);
    let valued = |flag: Arg, value| {
        flag.value_name(value).value_parser(value_parser!(OsString)).allow_negative_numbers(true)
    };
    match takes {
        Takes::Nothing => flag.action(ArgAction::SetTrue),
        Takes::One(value) => valued(flag, value),
        Takes::Many(value) => valued(flag, value).num_args(0..).action(ArgAction::Append),
    }
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let flag = |name: &'static str, heading: &'static str, help: &'static str| {
            Arg::new(name).long(name).help(help).help_heading(heading)
        };
        let mut command = command
            .after_help(AFTER_HELP)
            .args_override_self(true)
            .version(env!("CARGO_PKG_VERSION"))
            .arg(Arg::new("inputs").value_names(["OLD", "NEW"]).num_args(1..=2).value_parser(value_parser!(OsString)).help(
                "Instead of --infiles; -i is then short for --ignore-cols",
            ))
            .arg(flag("config-fn", "Inputs", "Read settings from a YAML or JSON file").value_name("FILE").value_parser(value_parser!(PathBuf)))
            .arg(flag("config-name", "Inputs", "Read NAME.yml in the user's gristle_differ config folder").value_name("NAME").conflicts_with("config-fn"))
            .args(settings(&ORIGINAL).chain(settings(&FURTHER)).map(argument))
            .args([
                flag("json", "Output", "Print the counts as JSON, and nothing else").action(ArgAction::SetTrue),
                flag("long-help", "Output", "Print help").action(ArgAction::Help).hide(true),
                flag("memory-limit", "Resources", "Spill to disk past this, such as 512MiB [default: 2GiB or a quarter of what is available]")
                    .value_name("SIZE")
                    .value_parser(crate::flags::size),
                flag("threads", "Resources", "Worker threads [default: one per core]").value_name("N").value_parser(value_parser!(NonZeroUsize)),
            ])
            .mut_arg("ignore-cols", |flag| flag.alias("ignore_cols"))
            .mut_arg("out-dir", |flag| flag.visible_alias("output-dir"))
            .mut_arg("col-names", |flag| flag.alias("col_names"));
        for (on, off) in OPPOSITES {
            command = command.mut_arg(on, |flag| flag.overrides_with(off));
        }
        // Not clap's own inference, under which each flag that we add would break some abbreviation.
        let names: Vec<_> =
            settings(&ORIGINAL).map(|(_, flag)| flag.0).chain(["config-fn", "long-help"]).collect();
        for &name in &names {
            let is_unique = |prefix: &&str| {
                names.iter().chain(&["help", "version"]).filter(|other| other.starts_with(prefix)).count()
                    == 1
            };
            command = command.mut_arg(name, |flag| {
                flag.aliases((1..name.len()).map(|end| &name[..end]).filter(is_unique))
            });
        }
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

pub(crate) fn run(flags: Flags) -> Result<u8> {
    let delta = flags.to_delta()?;
    let verbosity = delta.text("verbosity").unwrap_or("normal");
    let quiet = verbosity == "quiet";
    let report = match watch::run(&delta.control, quiet, || delta.run()) {
        Err(error) if error.kind() == ErrorKind::Empty => {
            show_error(&error);
            return Ok(BOTH_EMPTY);
        }
        outcome => outcome?,
    };
    report.warnings.iter().filter(|_| !quiet).for_each(|warning| crate::warn(warning));
    if flags.0.get_flag("json") {
        print(&tieout_render::json::document(&report)?)?;
    } else {
        if verbosity == "debug" {
            print(&report.dialect)?;
        }
        let by_default =
            matches!(verbosity, "high" | "debug") || (!quiet && delta.switch("dry_run") == Some(true));
        if delta.switch("stats").unwrap_or(by_default) {
            print(&counts(&report))?;
        }
    }
    Ok(exit::AGREED)
}

impl Flags {
    /// The config file, then the environment, then the flags.
    fn to_delta(&self) -> Result<Delta> {
        let (matches, mut delta) = (&self.0, Delta::default());
        let named = matches.get_one::<String>("config-name").map(|name| named_config(name)).transpose()?;
        if let Some(config) = matches.get_one("config-fn").or(named.as_ref()) {
            delta.load(config)?;
        }
        delta.load_environment()?;
        let values =
            |name| matches.get_many::<OsString>(name).map(|values| values.cloned().collect::<Vec<_>>());
        for (_, (name, _, takes, _)) in settings(&ORIGINAL).chain(settings(&FURTHER)) {
            let given = match takes {
                Takes::Nothing => matches.get_flag(name).then(|| vec!["true".into()]),
                _ => values(name),
            };
            if let Some(given) = given {
                delta.set(&name.replace('-', "_"), given)?;
            }
        }
        if let Some(inputs) = values("inputs") {
            delta.set("infiles", inputs)?;
            if let Some(ignored) = values("infiles") {
                delta.set(
                    "ignore_cols",
                    ignored.into_iter().chain(values("ignore-cols").unwrap_or_default()),
                )?;
            }
        }
        delta.resources.memory_limit = matches.get_one("memory-limit").copied();
        delta.resources.threads = matches.get_one::<NonZeroUsize>("threads").map(|threads| threads.get());
        Ok(delta)
    }
}

fn named_config(name: &str) -> Result<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CONFIG_HOME" };
    let in_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let given = std::env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let folder = given.or_else(|| Some(std::env::home_dir()?.join(in_home)));
    let folder = folder
        .ok_or_else(|| Error::usage("there is no home folder").help("name the file with --config-fn"))?;
    Ok(folder.join("gristle_differ").join(format!("{name}.yml")))
}

/// With the labels of `gristle_differ`, which scripts may look for.
fn counts(DeltaReport { old, new, rows, .. }: &DeltaReport) -> String {
    let line = |(label, count): (&str, u64)| format!("   {label:<24}{count}\n");
    let read = [
        ("File0/oldfile records:", old.rows),
        ("File1/newfile records:", new.rows),
        ("old duplicates dropped:", old.duplicates),
        ("new duplicates dropped:", new.duplicates),
    ];
    let written = [
        ("*.delete records:", rows.delete),
        ("*.insert records:", rows.insert),
        ("*.same records:", rows.same),
        ("*.chgold records:", rows.chgold),
        ("*.chgnew records:", rows.chgnew),
    ];
    format!("\nRead Stats:\n{}\nWrite Stats:\n{}", read.map(line).concat(), written.map(line).concat())
}
