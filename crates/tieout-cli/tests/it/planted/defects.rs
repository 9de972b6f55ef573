//! The ways in which a copy goes wrong, each as slight as its kind allows.

use std::fmt;

use fastrand::Rng;

use super::sorted;
use super::table::{COLUMNS, Row, position};

pub(super) struct Defect(&'static str, Place, Fault);

enum Place {
    First,
    Last,
    Any,
}

enum Fault {
    None,
    /// Rewrites the value in a column.
    Edit(&'static str, fn(&str) -> String),
    Nulled,
    Filled,
    /// Two rows trade their amounts, which leaves every total as it was.
    Traded,
    /// A letter moves to the next column, which leaves the row's joined text as it was.
    Shifted,
    Lost,
    Extra,
    Repeated,
    /// A row is overwritten by its neighbour, which leaves the row count as it was.
    Overwritten,
    NewKey,
    NullKey,
}

pub(super) const DEFECTS: [Defect; 28] = {
    use Fault::*;
    use Place::*;
    [
        Defect("nothing", Any, None),
        Defect("the last digit of an integer", Any, Edit("account", last_digit)),
        Defect("the last digit of a decimal", Any, Edit("amount", last_digit)),
        Defect("the last bit of a float", Any, Edit("weight", next_float)),
        Defect("a sign", Any, Edit("amount", |amount| format!("-{amount}"))),
        Defect("a day", Any, Edit("due", last_digit)),
        Defect("a microsecond", Any, Edit("seen", last_digit)),
        Defect("a boolean", Any, Edit("paid", last_digit)),
        Defect("a letter's case", Any, Edit("name", |name| name.replacen('c', "C", 1))),
        Defect("an accent", Any, Edit("name", |name| name.replace('é', "e"))),
        Defect("an inner space", Any, Edit("note", |note| note.replacen(' ', "  ", 1))),
        Defect("the last letter", Any, Edit("note", |note| note[..note.len() - 1].to_owned())),
        Defect("a leading zero", Any, Edit("code", |code| code[1..].to_owned())),
        Defect("the first row's first value", First, Edit("account", last_digit)),
        Defect("the last row's last value", Last, Edit("paid", last_digit)),
        Defect("a value that became NULL", Any, Nulled),
        Defect("a NULL that became a value", Any, Filled),
        Defect("two traded values", Any, Traded),
        Defect("a letter in the next column", Any, Shifted),
        Defect("a lost row", Any, Lost),
        Defect("the first row lost", First, Lost),
        Defect("the last row lost", Last, Lost),
        Defect("an extra row", Any, Extra),
        Defect("an extra last row", Last, Extra),
        Defect("a repeated row", Any, Repeated),
        Defect("an overwritten row", Any, Overwritten),
        Defect("a changed key", Any, NewKey),
        Defect("a NULL key", Any, NullKey),
    ]
};

fn last_digit(text: &str) -> String {
    let (rest, last) = text.split_at(text.len() - 1);
    format!("{rest}{}", last.parse::<u8>().unwrap() ^ 1)
}

fn next_float(text: &str) -> String {
    text.parse::<f64>().unwrap().next_up().to_string()
}

/// What a comparison must report. Rows are named by their keys.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Planted {
    /// Each of these rows differs in each of `columns`.
    pub changed: Vec<String>,
    pub columns: Vec<&'static str>,
    pub lost: Vec<String>,
    pub extra: Vec<String>,
    /// Once in a, and twice in b.
    pub repeated: Vec<String>,
    pub null_keys: usize,
}

pub(super) struct Case {
    name: &'static str,
    pub a: Vec<Row>,
    pub b: Vec<Row>,
    pub planted: Planted,
    /// For choices that are left to a test, such as the order of the rows.
    pub seed: u64,
}

impl Case {
    pub(super) fn new(Defect(name, place, fault): &Defect, a: &[Row], random: &mut Rng) -> Self {
        let any_column = random.usize(1..COLUMNS.len());
        let fits = |row: &Row| match fault {
            Fault::Filled => row[any_column].is_empty(),
            _ => row.iter().all(|cell| !cell.is_empty()),
        };
        let fitting: Vec<_> = (0..a.len()).filter(|&at| fits(&a[at])).collect();
        let at = match place {
            Place::First => 0,
            Place::Last => a.len() - 1,
            Place::Any => random.choice(fitting).unwrap(),
        };
        let (mut b, mut planted, neighbour) = (a.to_vec(), Planted::default(), (at + 1) % a.len());
        let (key, new_key) = (a[at][0].clone(), last_digit(&a[at][0]));
        let mut set = |row: usize, column: usize, value: String| {
            b[row][column] = value;
            planted.changed.push(a[row][0].clone());
            planted.columns.push(COLUMNS[column].name);
        };
        match *fault {
            Fault::None => {}
            Fault::Edit(column, edit) => set(at, position(column), edit(&a[at][position(column)])),
            Fault::Nulled => set(at, any_column, String::new()),
            Fault::Filled => set(at, any_column, a[0][any_column].clone()),
            Fault::Traded => {
                let amount = position("amount");
                set(at, amount, a[neighbour][amount].clone());
                set(neighbour, amount, a[at][amount].clone());
            }
            Fault::Shifted => {
                let [name, note] = ["name", "note"].map(position);
                let (kept, moved) = a[at][name].split_at(a[at][name].len() - 1);
                set(at, name, kept.to_owned());
                set(at, note, format!("{moved}{}", a[at][note]));
            }
            Fault::Lost => planted.lost.push(b.remove(at).remove(0)),
            Fault::Extra => {
                b.insert(at + 1, a[at].clone());
                (b[at + 1][0], planted.extra) = (new_key.clone(), vec![new_key]);
            }
            Fault::Repeated => {
                b.insert(at, a[at].clone());
                planted.repeated.push(key);
            }
            Fault::Overwritten => {
                b[at] = a[neighbour].clone();
                (planted.lost, planted.repeated) = (vec![key], vec![a[neighbour][0].clone()]);
            }
            Fault::NewKey => {
                (b[at][0], planted.lost, planted.extra) = (new_key.clone(), vec![key], vec![new_key])
            }
            Fault::NullKey => (b[at][0], planted.lost, planted.null_keys) = (String::new(), vec![key], 1),
        }
        planted.changed = sorted(planted.changed.into_iter());
        planted.changed.dedup();
        planted.columns.dedup();
        Self { name, a: a.to_vec(), b, planted, seed: random.u64(..) }
    }

    pub(super) fn is_faithful(&self) -> bool {
        self.planted == Planted::default()
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "planted {} in {} rows: {:?}", self.name, self.a.len(), self.planted)
    }
}
