//! Each way of doing the work, through the Rust API.

use serde_json::json;
use tieout::{Diff, Key, Source, Strategy};

use super::cases;
use super::defects::Case;
use super::stores::{LAYOUTS, database};
use crate::support::Folder;
use crate::support::databases::Engine;

fn keyed(a: Source, b: Source) -> Diff {
    let mut diff = Diff::new(a, b);
    diff.spec.key = Key::columns(["id"]);
    diff
}

#[test]
fn files_of_several_batches_in_every_layout() {
    for case in cases(1050..1150) {
        for layout in LAYOUTS {
            let files = case.files(layout);
            let folder = Folder::with(files.clone());
            let [a, b] = files.map(|(name, _)| Source::path(folder.path(&name)));
            case.check(&json!(keyed(a, b).run().unwrap()));
        }
    }
}

#[test]
fn whole_rows_without_a_key() {
    for case in cases(40..80) {
        let files = case.any_files();
        let folder = Folder::with(files.clone());
        let [a, b] = files.map(|(name, _)| Source::path(folder.path(&name)));
        let report = Diff::new(a, b).run().unwrap();
        let gone = case.planted.changed.len() + case.planted.lost.len();
        let expected = [case.a.len() - gone, gone, case.b.len() + gone - case.a.len()];
        let found = [report.rows.same, report.rows.only_a, report.rows.only_b];
        assert_eq!(found, expected.map(|rows| rows as u64), "{case}");
        assert_eq!(json!(report.verdict), case.either("same", "different"), "{case}");
    }
}

/// Compares the table `a` at one URL with each copy at another.
fn check(cases: &[Case], urls: [&str; 2], strategies: &[Strategy]) {
    let [mut a, mut b] = urls.map(|url| Source::parse(url).unwrap());
    a.table = Some("a".to_owned());
    for &strategy in strategies {
        println!("{strategy:?} from {:?} to {:?}", urls[0].split(':').next(), urls[1].split(':').next());
        for (number, case) in cases.iter().enumerate() {
            b.table = Some(format!("b{number}"));
            let mut diff = keyed(a.clone(), b.clone());
            diff.strategy = strategy;
            let report = diff.run().unwrap();
            assert_eq!(
                report.strategy,
                format!("{strategy:?}").to_lowercase(),
                "{case}: {:?}",
                report.findings
            );
            case.check(&json!(report));
        }
    }
}

/// Within `engine`, and from it to `other`. The table fills more than one bucket of `checksum`.
fn check_engine(engine: Engine, within: &[Strategy], other: Engine, across: Strategy) {
    let cases = cases(300..350);
    let [own, other] = [engine, other].map(|engine| database(engine, &cases));
    check(&cases, [&own.url, &own.url], within);
    check(&cases, [&own.url, &other.url], &[across]);
}

const ALL: [Strategy; 3] = [Strategy::Stream, Strategy::Join, Strategy::Checksum];

#[test]
fn postgres() {
    check_engine(Engine::Postgres, &ALL, Engine::MariaDb, Strategy::Checksum);
}

#[test]
fn mariadb() {
    check_engine(Engine::MariaDb, &ALL, Engine::DuckDb, Strategy::Checksum);
}

#[test]
fn duckdb() {
    check_engine(Engine::DuckDb, &ALL, Engine::Postgres, Strategy::Checksum);
}

#[test]
fn sqlite() {
    check_engine(Engine::Sqlite, &[Strategy::Stream], Engine::Postgres, Strategy::Stream);
}
