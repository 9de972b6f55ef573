//! `recoded`: values replaced by others, consistently.

use std::collections::{HashMap, HashSet};

use super::hypothesis::{
    Change, Context, Counts, Family, Hypotheses, Hypothesis, Proof, commonest, one, quoted,
};
use crate::CauseKind;
use crate::value::Value;
use crate::words::{counted, listed, thousands};

pub(super) const FAMILY: Family = Family {
    kind: CauseKind::Recoded,
    reference: "Each of up to 256 values in a became one other value in b, every time that it changed and more \
                than once. Usually a lookup table, renamed categories, or codes in place of labels.",
    proof: Proof::InProposal,
    propose,
};

const MOST_VALUES: usize = 256;
/// How unlikely, in bits, the repeats must be among random edits.
const EVIDENCE_NEEDED: f64 = 14.0;
/// What one repeat counts for if its new value is not among the column's old ones.
const NEW_VALUE_BITS: f64 = 7.0;

struct Recoded {
    entries: Vec<[String; 2]>,
    by_old_value: HashMap<String, usize>,
}

fn written(values: &[Value<'_>; 2]) -> Option<[String; 2]> {
    let can_be_code = |value: &Value<'_>| !matches!(value, Value::Null | Value::Nested(_));
    values.iter().all(can_be_code).then(|| values.each_ref().map(Value::to_string))
}

fn propose(changes: &[&Change<'_>], context: &Context<'_>) -> Hypotheses {
    let pairs = commonest(
        changes.iter().map(|change| &change.values).filter(|values| !values.contains(&Value::Null)),
    );
    let cells_from: HashMap<_, _> = commonest(
        changes.iter().filter(|change| change.values[1] != Value::Null).map(|change| &change.values[0]),
    )
    .into_iter()
    .collect();
    let is_entry =
        |([old, _], count): &&(&[Value<'_>; 2], usize)| *count >= 2 && count * 5 >= cells_from[old] * 4;
    let entries: Vec<_> = pairs.iter().filter(is_entry).collect();
    let consistent: usize = entries.iter().map(|(_, count)| count).sum();
    let repeated: usize = cells_from
        .iter()
        .filter(|(old, count)| **count >= 2 && ***old != Value::Null)
        .map(|(_, count)| count)
        .sum();
    // Among many edits of free text, a few always repeat.
    let is_a_sliver = context.mapped.is_empty() && consistent * 10 < changes.len();
    if entries.is_empty()
        || is_a_sliver
        || entries.len() + context.mapped.len() > MOST_VALUES
        || consistent * 3 < repeated * 2
    {
        return Vec::new();
    }

    let paired: Vec<_> = context
        .paired()
        .map(|[a, b]| context.column().rule.read_pair(a, b).map(|reading| reading.value))
        .collect();
    let old_values: HashSet<_> = paired
        .iter()
        .map(|[a, _]| a)
        .chain(cells_from.keys().copied())
        .filter(|value| **value != Value::Null)
        .collect();
    let unchanged: HashSet<_> = paired.iter().filter(|[a, b]| a == b).map(|[a, _]| a).collect();
    // A random edit of a flag has one place to go, so its repeating proves nothing.
    let known_value_bits = (old_values.len().max(2) as f64 - 1.0).log2().min(NEW_VALUE_BITS);
    let evidence = |([old, new], count): &&(&[Value<'_>; 2], usize)| {
        let is_thorough = !unchanged.contains(old) && !paired.is_empty();
        (count - 1) as f64 * if old_values.contains(new) { known_value_bits } else { NEW_VALUE_BITS }
            + if is_thorough { 4.0 * *count as f64 } else { 0.0 }
    };
    // Each repeat that disagrees, and each value tried, counts against.
    let doubt = (repeated - consistent) as f64 + (cells_from.len() as f64).log2();
    if entries.iter().map(evidence).sum::<f64>() < EVIDENCE_NEEDED + doubt {
        return Vec::new();
    }
    let is_known = |[old, _]: &[String; 2]| context.mapped.iter().any(|[known, _]| known == old);
    let fresh = entries.iter().filter_map(|(values, _)| written(values)).filter(|entry| !is_known(entry));
    let entries: Vec<_> = context.mapped.iter().cloned().chain(fresh).collect();
    one(Recoded {
        by_old_value: entries
            .iter()
            .enumerate()
            .map(|(position, [old, _])| (old.clone(), position))
            .collect(),
        entries,
    })
}

impl Hypothesis for Recoded {
    fn explains(&self, change: &Change<'_>) -> Option<usize> {
        let [old, new] = written(&change.values)?;
        self.by_old_value.get(&old).copied().filter(|&position| self.entries[position][1] == new)
    }

    fn describe(&self, cells: Counts<'_>, context: &Context<'_>) -> String {
        let entries = cells.recodings(&self.entries);
        if !context.case.show_values {
            return format!("recoded by a mapping of {}", counted(entries.len() as u64, "value"));
        }
        format!(
            "recoded: {}",
            listed(
                entries.iter().map(|entry| format!(
                    "{} → {} ({})",
                    quoted(&entry.a),
                    quoted(&entry.b),
                    thousands(entry.cells)
                )),
                5
            )
        )
    }

    fn mapping(&self) -> &[[String; 2]] {
        &self.entries
    }
}
