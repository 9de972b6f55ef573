//! Applying the files to old gives new, in every dialect and however the sort is run.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::{KINDS, pair, run_pair};

/// Two key columns, and two others.
type Table = BTreeMap<[String; 2], [String; 2]>;

/// Flags, and how a field is written under them. Each value has one spelling, so rows compare as text.
type Dialect = (&'static str, fn(&str) -> String);

const DIALECTS: [Dialect; 4] = [
    (
        "-q quote_minimal",
        |text| if text.contains([',', '"', '\r', '\n']) { quoted(text) } else { text.to_owned() },
    ),
    ("-q quote_all", quoted),
    (r"-q quote_all --escapechar \", |text| format!("\"{}\"", escaped(text, "\\\""))),
    (r"-q quote_none --escapechar \", |text| escaped(text, "\\\",\r\n")),
];

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

fn escaped(text: &str, special: &str) -> String {
    text.chars().flat_map(|c| special.contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn text(random: &mut Rng) -> String {
    let pieces = ["a", "B", "0", "é", " ", ",", "\"", "\\", "\n", "\r\n", "\0", "a long stretch of text"];
    (0..random.usize(..4)).map(|_| pieces[random.usize(..pieces.len())]).collect()
}

fn tables(random: &mut Rng, keys: usize) -> [Table; 2] {
    let [mut old, mut new] = [Table::new(), Table::new()];
    for _ in 0..keys {
        let [key, was, now] = [(); 3].map(|()| [text(random), text(random)]);
        match random.u8(..4) {
            0 => old.insert(key, was),
            1 => new.insert(key, now),
            change => {
                new.insert(key.clone(), if change == 2 { now } else { was.clone() });
                old.insert(key, was)
            }
        };
    }
    [old, new]
}

fn lines(table: &Table, field: fn(&str) -> String) -> Vec<String> {
    table
        .iter()
        .map(|(key, rest)| {
            key.iter().chain(rest).map(|text| field(text)).collect::<Vec<_>>().join(",") + "\n"
        })
        .collect()
}

/// Takes `row` off the front of `file`, if it is there.
fn take(file: &mut &str, row: &str) -> bool {
    file.strip_prefix(row).map(|rest| *file = rest).is_some()
}

fn check(seed: u64, keys: usize, flags: &str) {
    let mut random = Rng::with_seed(seed);
    let (dialect, field) = DIALECTS[seed as usize % DIALECTS.len()];
    let [old, new] = tables(&mut random, keys).map(|table| lines(&table, field));
    let mut stored = |rows: &[String]| {
        let mut rows = rows.to_vec();
        if !flags.contains("--already-sorted") {
            random.shuffle(&mut rows);
        }
        rows.concat()
    };
    let folder = pair(stored(&old), stored(&new));
    let run = run_pair(
        &folder,
        &format!("-k 0 1 -d , --quotechar \" --has-no-header --no-skipinitialspace {dialect} {flags}"),
    );
    assert_eq!(run.code, Some(0), "seed {seed}: {}", run.stderr);

    // Every file is in key order, as the tables are, so each is used up from its front.
    let files = KINDS.map(|kind| folder.read(&format!("new.csv.{kind}")));
    let [mut insert, mut delete, mut same, mut chgold, mut chgnew] = files.each_ref().map(String::as_str);
    let kept: Vec<_> = old.iter().filter(|row| !take(&mut delete, row) && !take(&mut chgold, row)).collect();
    let carried: Vec<_> =
        new.iter().filter(|row| !take(&mut insert, row) && !take(&mut chgnew, row)).collect();
    assert!(kept == carried, "seed {seed}: applying the files to old does not give new");
    assert!(kept.iter().all(|row| take(&mut same, row)), "seed {seed}: .same lacks a row");
    assert_eq!([insert, delete, same, chgold, chgnew], [""; 5], "seed {seed}: rows from nowhere");
    let unchanged = old.iter().filter(|row| new.contains(row));
    assert!(keys > 100 || unchanged.count() == kept.len(), "seed {seed}: an equal row counts as changed");
}

#[test]
fn applying_the_files_to_old_gives_new() {
    (0..60).for_each(|seed| check(seed, 1 + seed as usize, ""));
}

#[test]
fn also_when_the_sort_spills() {
    (100..104).for_each(|seed| check(seed, 20_000, "--memory-limit 64KiB --threads 3"));
}

#[test]
fn also_when_sorted_inputs_stream() {
    (200..204).for_each(|seed| check(seed, 20_000, "--already-sorted"));
}

#[test]
fn the_first_duplicate_wins_across_chunks_and_runs() {
    let old: String = (0..60_000).map(|row| format!("{},row {row}\n", row % 1000)).collect();
    let new: String = old.split_inclusive('\n').take(1000).collect();
    let run = run_pair(&pair(old, new), "-k 0 --has-no-header --memory-limit 64KiB --threads 4 --json");
    assert_eq!([&run.json()["rows"]["same"], &run.json()["old"]["duplicates"]], [1000, 59_000]);
}
