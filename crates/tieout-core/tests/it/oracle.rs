//! A naive diff of model values, written from the rules alone. It uses nothing of the kernel.

use std::collections::BTreeMap;

/// What a cell means, before any format has spelled it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Model {
    Null,
    /// In thousandths.
    Number(i128),
    NaN,
    /// In microseconds.
    Instant(i64),
    Text(String),
}

pub(crate) type Row = Vec<Model>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Rules {
    pub key_columns: usize,
    pub trim: bool,
    pub ignore_case: bool,
    /// For each column.
    pub empty_is_null: Vec<bool>,
    /// In thousandths, for numbers outside the key.
    pub tolerance: Option<i128>,
    /// Round numbers outside the key to one place.
    pub round: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Answer {
    pub same: u64,
    pub changed: u64,
    pub only: [u64; 2],
    pub duplicate: [u64; 2],
    pub null_key: [u64; 2],
    pub changed_cells: Vec<u64>,
    pub agree: bool,
}

impl Rules {
    fn normal(&self, column: usize, value: &Model, rounded: bool) -> Model {
        match value {
            Model::Text(text) => {
                let text = if self.trim { text.trim_matches([' ', '\t', '\n', '\r']) } else { text };
                match text {
                    "" if self.empty_is_null[column] => Model::Null,
                    _ if self.ignore_case => Model::Text(text.to_lowercase().replace('ß', "ss")),
                    _ => Model::Text(text.to_owned()),
                }
            }
            Model::Number(number) if rounded && self.round && column >= self.key_columns => {
                let (tenths, rest) = (number.div_euclid(100), number.rem_euclid(100));
                Model::Number((tenths + i128::from(rest > 50 || (rest == 50 && tenths % 2 != 0))) * 100)
            }
            other => other.clone(),
        }
    }

    fn whole(&self, row: &Row) -> Row {
        row.iter().enumerate().map(|(column, value)| self.normal(column, value, true)).collect()
    }

    fn equal(&self, column: usize, a: &Model, b: &Model) -> bool {
        let close = matches!((a, b, self.tolerance), (Model::Number(a), Model::Number(b), Some(limit)) if a.saturating_sub(*b).saturating_abs() <= limit);
        close || self.normal(column, a, true) == self.normal(column, b, true)
    }
}

pub(crate) fn diff(tables: [&[Row]; 2], rules: &Rules) -> Answer {
    let mut answer =
        Answer { changed_cells: vec![0; rules.empty_is_null.len()], agree: true, ..Answer::default() };
    let mut groups: BTreeMap<Row, [Vec<&Row>; 2]> = BTreeMap::new();
    for (side, rows) in tables.into_iter().enumerate() {
        for row in rows {
            let whole = rules.whole(row);
            let key = if rules.key_columns == 0 { whole } else { whole[..rules.key_columns].to_vec() };
            groups.entry(key).or_default()[side].push(row);
        }
    }
    for (key, [in_a, in_b]) in groups {
        let counts = [in_a.len() as u64, in_b.len() as u64];
        let paired = counts[0].min(counts[1]);
        let add = |totals: &mut [u64; 2], less: u64| {
            *totals = [0, 1].map(|side| totals[side] + counts[side] - less)
        };
        if rules.key_columns > 0 && (key.contains(&Model::Null) || counts.iter().any(|&count| count > 1)) {
            add(if key.contains(&Model::Null) { &mut answer.null_key } else { &mut answer.duplicate }, 0);
            let [mut a, mut b] =
                [in_a, in_b].map(|rows| rows.into_iter().map(|row| rules.whole(row)).collect::<Vec<_>>());
            a.sort();
            b.sort();
            answer.agree &= a == b;
        } else if rules.key_columns == 0 || paired == 0 {
            answer.same += paired;
            add(&mut answer.only, paired);
        } else {
            let changed: Vec<_> = (rules.key_columns..in_a[0].len())
                .filter(|&column| !rules.equal(column, &in_a[0][column], &in_b[0][column]))
                .collect();
            changed.iter().for_each(|&column| answer.changed_cells[column] += 1);
            *(if changed.is_empty() { &mut answer.same } else { &mut answer.changed }) += 1;
        }
    }
    answer.agree &= answer.changed == 0 && answer.only == [0, 0];
    answer
}
