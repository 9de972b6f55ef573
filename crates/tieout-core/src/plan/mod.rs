//! A [`Spec`] resolved against both datasets: which columns pair, and the rule for each pair.

mod paired;
mod pairing;
mod rules;
mod settle;

use std::cmp::Ordering;
use std::ops::ControlFlow;

use crate::data::{Column, Dataset, read_in_order};
use crate::equality::{Rule, TextAs};
use crate::spill::Scratch;
use crate::value::{Cell, EncodedRow};
use crate::{Control, Finding, Locale, Result, RowSample, Severity, Side, Spec, Status};
pub use paired::{Paired, with_enforced_key};
use pairing::Pairing;
pub(crate) use pairing::map_flag;

/// One side of a comparison.
#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub dataset: &'a dyn Dataset,
    pub locale: &'a Locale,
}

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    /// In a's order.
    pub columns: Vec<PlannedColumn>,
    /// Positions in `columns`; empty to compare whole rows.
    pub key: Vec<usize>,
    pub unpaired: Unpaired,
    pub findings: Vec<Finding>,
    /// Only the rows of these keys are compared.
    pub sample: Option<crate::KeySample>,
}

/// For each side, the positions of wanted columns that the other side lacks.
type Unpaired = [Vec<usize>; 2];

/// Where `compare` asks less of the two sides than `diff` does.
#[derive(Default)]
pub(crate) struct Leniency<'a> {
    pub may_share_nothing: bool,
    /// Text columns, by their positions, to read as more than text.
    pub read_as: &'a [([usize; 2], TextAs)],
}

#[derive(Debug, Clone)]
pub(crate) struct PlannedColumn {
    pub names: [String; 2],
    /// Where each dataset has it.
    pub positions: [usize; 2],
    pub rule: Rule,
    /// `rule` as it would be if the column were not part of the key.
    pub value_rule: Rule,
    /// The rule that it takes if it is part of the key.
    pub key_rule: Rule,
    /// Both sides hold text, so equal cells usually have equal bytes.
    pub textual: bool,
    /// Both sides hold typed numbers.
    pub both_typed: bool,
    /// A side may hold binary floats.
    pub has_floats: bool,
    /// The decimal places that most of its numbers fit in.
    pub scale: u8,
    /// Its values are spelled differently on the two sides.
    pub respelled: bool,
}

impl Plan {
    /// Reads the head of each dataset, to settle spellings. `Key::Auto` is left without a key.
    pub(crate) fn resolve(spec: &Spec, inputs: [Input<'_>; 2], scratch: &Scratch) -> Result<Self> {
        Self::resolve_with(spec, inputs, &Leniency::default(), scratch)
    }

    pub(crate) fn resolve_with(
        spec: &Spec,
        inputs: [Input<'_>; 2],
        leniency: &Leniency<'_>,
        scratch: &Scratch,
    ) -> Result<Self> {
        let control = scratch.control();
        control.begin("settling spellings", 0);
        let pairing = Pairing::new(spec, inputs.map(|input| input.dataset))?;
        if !leniency.may_share_nothing {
            pairing.check_shared()?;
        }
        let [a, b] = inputs.map(|input| input.dataset);
        let titles = a.facts().titles.weigh(&b.facts().titles);
        let mut findings =
            Vec::from_iter(titles.map_err(|error| error.at(format!("{} and {}", a.name(), b.name())))?);
        for side in Side::BOTH {
            for &position in &pairing.unpaired[side.index()] {
                findings.push(report_unpaired(inputs, side, position, &pairing, control)?);
            }
        }
        let mut columns = rules::plan_columns(spec, &pairing, leniency.read_as)?;
        findings.extend(settle::settle(&mut columns, &pairing, inputs, scratch.threads(), control)?);
        columns.iter_mut().for_each(|column| column.value_rule = column.rule.clone());
        Ok(Self { columns, key: Vec::new(), unpaired: pairing.unpaired, findings, sample: None }
            .with_key(pairing.key))
    }

    /// The rules as the two schemas suggest them, with no row read and no spelling settled.
    pub(crate) fn unsettled(spec: &Spec, inputs: [Input<'_>; 2]) -> Result<Self> {
        let pairing = Pairing::new(spec, inputs.map(|input| input.dataset))?;
        let columns = rules::plan_columns(spec, &pairing, &[])?;
        Ok(Self { columns, key: pairing.key, unpaired: pairing.unpaired, findings: Vec::new(), sample: None })
    }

    /// Every column of one dataset, in order, as it reads when it faces itself.
    pub(crate) fn alone(spec: &Spec, input: Input<'_>, scratch: &Scratch) -> Result<Self> {
        let Spec { trim, null_equals_empty, .. } = *spec;
        Self::resolve(
            &Spec { trim, null_equals_empty, null_values: spec.null_values.clone(), ..Spec::default() },
            [input; 2],
            scratch,
        )
    }

    /// The columns paired, each side with the spellings of its plan `alone`. For profiles only.
    pub(crate) fn apart(spec: &Spec, inputs: [Input<'_>; 2], alone: &[Self; 2]) -> Result<Self> {
        let pairing = Pairing::new(spec, inputs.map(|input| input.dataset))?;
        let mut columns = rules::plan_columns(spec, &pairing, &[])?;
        for column in &mut columns {
            for (side, alone) in alone.iter().enumerate() {
                let own =
                    alone.columns.get(column.positions[side]).map(|own| own.rule.spellings[side].clone());
                column.value_rule.spellings[side] = own.unwrap_or_default();
            }
        }
        Ok(Self { columns, key: pairing.key, unpaired: pairing.unpaired, findings: Vec::new(), sample: None })
    }

    /// The positions of the columns that pair, and of each side's that do not.
    pub(crate) fn pairing(spec: &Spec, inputs: [Input<'_>; 2]) -> Result<(Vec<[usize; 2]>, Unpaired)> {
        Pairing::new(spec, inputs.map(|input| input.dataset)).map(|pairing| (pairing.pairs, pairing.unpaired))
    }

    pub(crate) fn with_key(mut self, key: Vec<usize>) -> Self {
        for &column in &key {
            self.columns[column].rule = self.columns[column].key_rule.clone();
        }
        Self { key, ..self }
    }

    /// The same comparison of the key's columns alone.
    pub(crate) fn only_key(&self, key: &[usize]) -> Self {
        let columns = key.iter().map(|&column| self.columns[column].clone()).collect();
        Self { columns, key: Vec::new(), unpaired: Default::default(), findings: Vec::new(), sample: None }
            .with_key((0..key.len()).collect())
    }

    pub(crate) fn positions(&self, side: Side) -> Vec<usize> {
        self.columns.iter().map(|column| column.positions[side.index()]).collect()
    }

    pub(crate) fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.columns[column].name().to_owned()).collect()
    }

    /// A row's key, as a report shows it.
    pub(crate) fn shown_key(&self, row: EncodedRow<'_>) -> Vec<Option<String>> {
        self.key.iter().map(|&column| row.cell(column).shown()).collect()
    }

    /// Orders two of a's keys, given as their cells, as the kernel's sort does.
    pub(crate) fn key_order(&self, x: EncodedRow<'_>, y: EncodedRow<'_>) -> Ordering {
        for (&column, (x, y)) in self.key.iter().zip(x.zip(y)).filter(|(_, (x, y))| x != y) {
            let rule = &self.columns[column].rule;
            let order = match (Cell::decode_decimal(x), Cell::decode_decimal(y), rule.text_as) {
                (Some((x, scale)), Some((y, other)), TextAs::Number(_)) if scale == other => x.cmp(&y),
                _ => {
                    rule.canonical(Side::A, Cell::decode(x)).order(&rule.canonical(Side::A, Cell::decode(y)))
                }
            };
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }

    pub(crate) fn row_sample(&self, status: Status, row: EncodedRow<'_>) -> RowSample {
        RowSample { status, key: self.shown_key(row), values: row.cells().map(Cell::shown).collect() }
    }

    /// Whether equal fingerprints would prove rows equal, and most equal rows would have them.
    pub(crate) fn suits_fingerprints(&self) -> bool {
        self.columns
            .iter()
            .all(|column| !column.respelled && (!column.textual || column.rule.reads_sides_alike()))
    }
}

impl PlannedColumn {
    pub(crate) fn name(&self) -> &str {
        &self.names[0]
    }
}

fn report_unpaired(
    inputs: [Input<'_>; 2],
    side: Side,
    position: usize,
    pairing: &Pairing<'_>,
    control: &Control,
) -> Result<Finding> {
    let (dataset, other) = (inputs[side.index()].dataset, side.other());
    let Column { name, .. } = &dataset.columns()[position];
    if may_be_left_out(dataset, position, inputs[other.index()].dataset, control)? {
        let message = format!("the column is empty throughout, and {other} leaves it out");
        return Ok(Finding::info("column-all-null", message).on(side).about(name));
    }
    let mut message = format!("the column is missing from {other}");
    if side == Side::A
        && let Some(likely) = pairing.nearest_unpaired(other, name)
    {
        message += &format!("; if it was renamed, add {}", map_flag(name, likely));
    }
    Ok(Finding::new("column-one-sided", Severity::Critical, message).on(side).about(name))
}

/// Whether the column holds nothing, and `other` says so by not having it.
fn may_be_left_out(
    dataset: &dyn Dataset,
    position: usize,
    other: &dyn Dataset,
    control: &Control,
) -> Result<bool> {
    if !dataset.columns()[position].unnamed && !other.absent_is_null() {
        return Ok(false);
    }
    let mut all_null = true;
    read_in_order(dataset, &[position], &mut |batch| {
        control.check()?;
        all_null = (0..batch.rows).all(|row| batch.columns[0].get(row) == Cell::Null);
        Ok(if all_null { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
    })?;
    Ok(all_null)
}
