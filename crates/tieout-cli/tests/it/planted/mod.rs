//! One defect is planted in a random table. Every front end and strategy must find it and nothing
//! else, and must find nothing in a faithful copy. `TIEOUT_TEST_SEED=N` gives other data.

mod defects;
mod front_ends;
mod stores;
mod strategies;
mod table;

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

use self::defects::{Case, DEFECTS};
use crate::support::{items, text};

/// A table of about this many rows, and a copy of it with each defect in turn. The first has none.
fn cases(rows: Range<usize>) -> Vec<Case> {
    let seed = std::env::var("TIEOUT_TEST_SEED").map_or(1, |seed| seed.parse().unwrap());
    // A test's output is shown if it fails.
    println!("TIEOUT_TEST_SEED={seed}");
    let mut random = Rng::with_seed(seed);
    let count = random.usize(rows);
    let table = table::random(count, &mut random);
    DEFECTS.iter().map(|defect| Case::new(defect, &table, &mut random)).collect()
}

impl Case {
    /// Holds the JSON of a keyed diff to the defect: the verdict, every count, and where it lies.
    #[track_caller]
    fn check(&self, report: &Value) {
        let planted = &self.planted;
        let [changed, only_a, only_b, repeated] =
            [&planted.changed, &planted.lost, &planted.extra, &planted.repeated].map(Vec::len);
        let rows = json!({
            "same": self.a.len() - changed - only_a - repeated, "changed": changed,
            "only_a": only_a, "only_b": only_b, "duplicate_a": repeated, "duplicate_b": 2 * repeated,
            "null_key_a": 0, "null_key_b": planted.null_keys,
        });
        assert_eq!(report["rows"], rows, "{self}");
        assert_eq!(report["verdict"], self.either("same", "different"), "{self}");

        let key = |sample: &Value| text(&sample["key"][0]).to_owned();
        let cells = items(&report["samples"]["changed"]);
        let found = sorted(cells.map(|cell| (text(&cell["column"]), key(cell))));
        assert_eq!(found, self.cells(), "{self}");
        for (status, keys) in
            [("only_a", &planted.lost), ("only_b", &planted.extra), ("duplicate_b", &planted.repeated)]
        {
            let rows = items(&report["samples"]["rows"]).filter(|row| row["status"] == status);
            assert_eq!(&sorted(rows.map(key)), keys, "{status} of {self}");
        }
    }

    /// The column and the key of each changed cell.
    fn cells(&self) -> Vec<(&'static str, String)> {
        let of_column = |&column| self.planted.changed.iter().map(move |key| (column, key.clone()));
        sorted(self.planted.columns.iter().flat_map(of_column))
    }

    fn either<T>(&self, if_faithful: T, if_planted: T) -> T {
        if self.is_faithful() { if_faithful } else { if_planted }
    }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.collect();
    items.sort();
    items
}
