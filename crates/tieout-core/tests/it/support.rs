//! A dataset in memory, and ways to run a diff on two of them.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, BooleanArray, StringViewArray, UInt32Array};
use tieout_core::data::{
    Batch, Cells, Coded, Column, Dataset, Dictionary, Emit, Kind, Part, Parts, RecordLayout, Records,
    Selection,
};
use tieout_core::spill::Scratch;
use tieout_core::{
    Checks, Comparison, Control, Input, Key, Locale, Report, Resources, Result, RunFacts, Spec,
};

#[derive(Clone, Default)]
pub(crate) struct Table {
    columns: Vec<Column>,
    arrays: Vec<ArrayRef>,
    pub locale: Locale,
    batch_rows: usize,
    is_coded: bool,
    /// Shared among clones.
    pub reads: Arc<Reads>,
}

/// How many parts were read in each way.
#[derive(Default)]
pub(crate) struct Reads {
    pub selected: AtomicUsize,
    pub as_records: AtomicUsize,
}

impl Table {
    pub(crate) fn shuffled(&self, rng: &mut fastrand::Rng) -> Self {
        let mut order: Vec<_> = (0..self.arrays[0].len() as u32).collect();
        rng.shuffle(&mut order);
        let order = UInt32Array::from(order);
        let arrays = self.arrays.iter().map(|array| arrow_select::take::take(array, &order, None).unwrap());
        Self { arrays: arrays.collect(), ..self.clone() }
    }

    /// Adds a column as CSV would hold it.
    pub(crate) fn untyped(mut self, name: &str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.columns.push(Column::untyped(name, Kind::Text));
        self.arrays.push(Arc::new(StringViewArray::from_iter_values(values)));
        self
    }

    pub(crate) fn typed(mut self, name: &str, array: ArrayRef) -> Self {
        self.columns.push(Column::from_arrow(name, array.data_type()));
        self.arrays.push(array);
        self
    }

    /// Untyped columns from rows of text.
    pub(crate) fn of_rows(names: &[&str], rows: &[Vec<String>]) -> Self {
        names
            .iter()
            .enumerate()
            .fold(Self::default(), |table, (at, name)| table.untyped(name, rows.iter().map(|row| &row[at])))
    }
}

impl Dataset for Table {
    fn name(&self) -> &str {
        "table"
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn record_layout(&self) -> Option<RecordLayout> {
        let is_text = self.columns.iter().all(|column| !column.declared);
        is_text.then_some(RecordLayout { delimiter: b',', fields: self.columns.len() })
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let (rows, part_rows, columns) = (self.arrays[0].len(), self.batch_rows * 3, columns.to_vec());
        let part = move |start| {
            Ok(Box::new(Slice {
                table: self,
                start,
                rows: part_rows.min(rows - start),
                columns: columns.clone(),
            }) as _)
        };
        Ok(Box::new((0..rows).step_by(part_rows).map(part)))
    }
}

struct Slice<'a> {
    table: &'a Table,
    start: usize,
    rows: usize,
    columns: Vec<usize>,
}

impl Part for Slice<'_> {
    fn weight(&self) -> u64 {
        0
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        self.table.reads.selected.fetch_add(selection.is_some().into(), Relaxed);
        // In two parts of three, and not in the same ones for each column, cells are codes.
        let dictionary = |column: usize| {
            let is_coded = self.table.is_coded && self.table.columns[column].declared;
            let (rows, part) = (self.rows, self.start / self.table.batch_rows / 3);
            let cells = || Cells::from_arrow(&self.table.arrays[column].slice(self.start, rows)).unwrap();
            (is_coded && !(part + column).is_multiple_of(3))
                .then(|| Arc::new(Dictionary { cells: cells(), count: rows, rows }))
        };
        let dictionaries: Vec<_> = (0..self.table.columns.len()).map(dictionary).collect();
        for start in (0..self.rows).step_by(self.table.batch_rows) {
            let length = self.table.batch_rows.min(self.rows - start);
            let wanted = selection
                .map_or_else(|| Selection::new_set(length), |selection| selection.slice(start, length));
            let (rows, wanted) = (wanted.count_set_bits(), BooleanArray::new(wanted, None));
            let cells = |&column: &usize| {
                if let Some(dictionary) = dictionaries[column].clone() {
                    let codes = wanted.values().set_indices().map(|row| (start + row) as u16).collect();
                    return Ok(Cells::Coded(Coded { codes, dictionary }));
                }
                let array = arrow_select::filter::filter(
                    &self.table.arrays[column].slice(self.start + start, length),
                    &wanted,
                )
                .unwrap();
                if self.table.columns[column].declared {
                    Cells::from_arrow(&array)
                } else {
                    Ok(Cells::Fields(array.as_string_view().clone()))
                }
            };
            if emit(Batch { rows, columns: self.columns.iter().map(cells).collect::<Result<_>>()? })?
                .is_break()
            {
                break;
            }
        }
        Ok(())
    }

    fn read_records(
        self: Box<Self>,
        selection: Option<&Selection>,
        key: &[usize],
    ) -> Result<Box<dyn Records>> {
        self.table.reads.as_records.fetch_add(1, Relaxed);
        let (mut lines, width) = (Lines::default(), self.columns.len());
        self.read(selection, &mut |batch| {
            let fields =
                |row| batch.columns.iter().map(move |cells| cells.get(row).shown().unwrap_or_default());
            lines.rows.extend((0..batch.rows).map(|row| fields(row).collect::<Vec<_>>().join(SEPARATOR)));
            Ok(ControlFlow::Continue(()))
        })?;
        lines.width = width;
        let all = lines.split(&(0..lines.rows.len() as u32).collect::<Vec<_>>());
        lines.key = key.iter().map(|&column| all.columns[column].clone()).collect();
        Ok(Box::new(lines))
    }
}

const SEPARATOR: &str = "\u{1F}\u{1E}";

#[derive(Default)]
struct Lines {
    rows: Vec<String>,
    width: usize,
    key: Vec<Cells>,
}

impl Records for Lines {
    fn rows(&self) -> usize {
        self.rows.len()
    }

    fn record(&self, row: usize) -> &[u8] {
        self.rows[row].as_bytes()
    }

    fn key(&self) -> &[Cells] {
        &self.key
    }

    fn split(&self, rows: &[u32]) -> Batch {
        let column = |column| {
            let fields =
                rows.iter().map(|&row| self.rows[row as usize].split(SEPARATOR).nth(column).unwrap());
            Cells::Fields(StringViewArray::from_iter_values(fields))
        };
        Batch { rows: rows.len(), columns: (0..self.width).map(column).collect() }
    }

    fn size(&self) -> usize {
        self.rows.iter().map(String::len).sum()
    }
}

/// One way to run a diff. None may change its answer.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Strategy {
    pub memory_limit: u64,
    pub threads: usize,
    pub batch_rows: usize,
    pub is_coded: bool,
}

pub(crate) const IN_MEMORY: Strategy =
    Strategy { memory_limit: 1 << 30, threads: 1, batch_rows: 1000, is_coded: false };
pub(crate) const SPILLING: Strategy = Strategy { memory_limit: 0, threads: 3, batch_rows: 7, is_coded: true };
pub(crate) const STRATEGIES: [Strategy; 5] = [
    IN_MEMORY,
    SPILLING,
    Strategy { batch_rows: 1, ..IN_MEMORY },
    Strategy { threads: 4, batch_rows: 5, is_coded: true, ..IN_MEMORY },
    Strategy { memory_limit: 4096, ..IN_MEMORY },
];

pub(crate) fn keyed(columns: &[&str]) -> Spec {
    let mut spec = Spec::default();
    spec.key = Key::columns(columns.iter().copied());
    spec
}

/// Hands both tables to an engine, set up as `strategy` says.
fn run<T>(
    tables: [&Table; 2],
    strategy: Strategy,
    engine: impl FnOnce([Input<'_>; 2], &Scratch) -> Result<T>,
) -> Result<T> {
    let mut resources = Resources::default();
    (resources.memory_limit, resources.threads) = (Some(strategy.memory_limit), Some(strategy.threads));
    let tables = tables.map(|table| Table {
        batch_rows: strategy.batch_rows,
        is_coded: strategy.is_coded,
        ..table.clone()
    });
    let inputs = tables.each_ref().map(|table| Input { dataset: table, locale: &table.locale });
    engine(inputs, &Scratch::new(&resources, &Control::default())?)
}

pub(crate) fn try_diff(a: &Table, b: &Table, spec: &Spec, strategy: Strategy) -> Result<Report> {
    run([a, b], strategy, |inputs, scratch| tieout_core::diff(inputs, spec, scratch, None))
}

pub(crate) fn compare(a: &Table, b: &Table, spec: &Spec, checks: &Checks, strategy: Strategy) -> Comparison {
    run([a, b], strategy, |inputs, scratch| tieout_core::compare(inputs, spec, checks, scratch)).unwrap()
}

pub(crate) fn diff(a: &Table, b: &Table, spec: &Spec) -> Report {
    try_diff(a, b, spec, IN_MEMORY).unwrap()
}

/// The report that all of `strategies` agree on.
pub(crate) fn diff_every_way(a: &Table, b: &Table, spec: &Spec, strategies: &[Strategy]) -> Report {
    let mut reports = strategies.iter().map(|&strategy| {
        let mut report = try_diff(a, b, spec, strategy).unwrap();
        let rows = report.a.rows + report.b.rows;
        assert!(
            strategy.memory_limit > 0 || rows == 0 || report.run.spilled_bytes > 0,
            "{strategy:?} did not spill"
        );
        report.run = RunFacts::default();
        (strategy, report)
    });
    let (_, first) = reports.next().unwrap();
    reports.for_each(|(strategy, report)| assert_eq!(report, first, "{strategy:?}"));
    first
}

/// Does what the command would do with a cause's `accept` flag.
pub(crate) fn apply_flag(flag: &str, spec: &mut Spec, tables: [&mut Table; 2]) {
    let (name, value) =
        flag.split_once([' ', '=']).map_or((flag, ""), |(name, value)| (name, value.trim_matches('\'')));
    match name {
        "--tolerance" => spec
            .tolerances
            .extend(value.split_once('=').map(|(column, gap)| (column.to_owned(), gap.parse().unwrap()))),
        "--ignore-case" => spec.ignore_case = true,
        "--null-equals-empty" => spec.null_equals_empty = true,
        "--null-value" => spec.null_values.push(value.to_owned()),
        "--number" => spec.number_columns.push(value.to_owned()),
        "--time-zone-a" => tables[0].locale.time_zone = Some(value.to_owned()),
        "--time-zone-b" => tables[1].locale.time_zone = Some(value.to_owned()),
        _ => panic!("unknown flag {flag}"),
    }
}

pub(crate) fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// `digits / 10^places`, with all its places.
pub(crate) fn decimal(digits: i128, places: u32) -> String {
    let (sign, unit, width) = (if digits < 0 { "-" } else { "" }, 10i128.pow(places), places as usize);
    if places == 0 {
        digits.to_string()
    } else {
        format!("{sign}{}.{:0width$}", digits.abs() / unit, digits.abs() % unit)
    }
}

/// Microseconds since 1970 in a strftime `format`, in UTC.
pub(crate) fn time(micros: i64, format: &str) -> String {
    jiff::Timestamp::from_microsecond(micros).unwrap().strftime(format).to_string()
}
