//! From names and offsets to positions: which columns pair, which are the key, and which are compared.

use std::collections::HashMap;

use tieout_core::names::closest;
use tieout_core::words::{counted, listed, make_unique};
use tieout_core::{Error, Result};

use super::input::Input;
use super::settings::Settings;
use super::{NEW, OLD, SIDES};

pub(super) struct Columns {
    pub key: Vec<usize>,
    /// For each position, how it is compared.
    pub rules: Vec<Rule>,
    names: Names,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Rule {
    Skip,
    Compare { null_is_empty: bool },
}

struct Names {
    /// As the user refers to them.
    known: Vec<String>,
    /// As an output's header shows them.
    written: Vec<Vec<u8>>,
    widths: [Option<usize>; 2],
}

impl Columns {
    /// Also tells the new input to put its fields in the old one's order, where their names allow.
    pub(super) fn resolve(
        settings: &Settings,
        inputs: &mut [Input; 2],
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        inputs[NEW].order = pair_by_name(inputs, warnings)?;
        let given = settings.list("col_names");
        let header = &inputs[if inputs[OLD].header.is_empty() { NEW } else { OLD }].header;
        let (known, written) = match given {
            [] => (header.iter().map(|name| normalised(name)).collect(), header.clone()),
            _ => (given.to_vec(), given.iter().map(|name| name.clone().into_bytes()).collect()),
        };
        let names = Names { known, written, widths: inputs.each_ref().map(|input| input.width) };
        let positions = |key: &str| {
            settings.list(key).iter().map(|column| names.find(column, key)).collect::<Result<Vec<_>>>()
        };
        let (key, compared, ignored) =
            (positions("key_cols")?, positions("compare_cols")?, positions("ignore_cols")?);
        for column in key.iter().filter(|column| compared.contains(column) || ignored.contains(column)) {
            warnings.push(format!(
                "{} is part of the key, so it is neither compared nor ignored",
                names.label(*column)
            ));
        }
        let has_others = |columns: &[usize]| columns.iter().any(|column| !key.contains(column));
        if has_others(&compared) && has_others(&ignored) {
            return Err(Error::usage("there are both columns to compare and columns to ignore")
                .help("give only one of --compare-cols and --ignore-cols"));
        }
        let rule = |position: usize| {
            let is_wanted = if compared.is_empty() || has_others(&ignored) {
                !ignored.contains(&position)
            } else {
                compared.contains(&position)
            };
            if !is_wanted || key.contains(&position) {
                return Ok(Rule::Skip);
            }
            (OLD..=NEW).try_for_each(|side| names.require(position, side)).map_err(|error| {
                error.help("check that both files have one dialect and the same columns, or list the extra ones in --ignore-cols")
            })?;
            Ok(Rule::Compare { null_is_empty: inputs.iter().any(|input| input.null_is_empty(position)) })
        };
        let widest = names.widths.into_iter().flatten().max().unwrap_or(0);
        for &position in key.iter().chain(&compared) {
            (OLD..=NEW).try_for_each(|side| names.require(position, side))?;
        }
        let rules = (0..widest).map(rule).collect::<Result<_>>()?;
        Ok(Self { key, rules, names })
    }

    /// The position of a column that the rows of `side` must have. `setting` is for errors.
    pub(super) fn find(&self, column: &str, side: usize, setting: &str) -> Result<usize> {
        let position = self.names.find(column, setting)?;
        self.names.require(position, side).map(|()| position)
    }

    /// A name for each field in the rows of `side`.
    pub(super) fn header(&self, side: usize) -> Vec<Vec<u8>> {
        let Names { written, widths, .. } = &self.names;
        let name = |position: usize| {
            written.get(position).cloned().unwrap_or_else(|| format!("column_{}", position + 1).into())
        };
        (0..widths[side].or(widths[1 - side]).unwrap_or(written.len())).map(name).collect()
    }

    /// As [`Columns::header`], for formats whose names are Unicode and differ.
    pub(super) fn unique_header(&self, side: usize) -> Vec<String> {
        let mut names: Vec<_> = self.header(side).iter().map(|name| tieout_files::label(name)).collect();
        make_unique(&mut names);
        names
    }
}

impl Names {
    fn find(&self, column: &str, setting: &str) -> Result<usize> {
        if is_offset(column) {
            let widest = self
                .widths
                .into_iter()
                .chain([Some(self.known.len()).filter(|&count| count > 0)])
                .flatten()
                .max();
            let offset = column.parse().ok().filter(|&offset| widest.is_none_or(|widest| offset < widest));
            return offset.ok_or_else(|| {
                let range = widest.map_or(String::new(), |widest| format!(" to {}", widest - 1));
                Error::usage(format!("there is no column at offset {column}")).at(setting).help(format!(
                    "offsets run from 0{range}; if the columns were misjudged, set --delimiter"
                ))
            });
        }
        self.known.iter().rposition(|name| name == column).ok_or_else(|| {
            let help = match closest(column, self.known.iter().map(String::as_str)) {
                _ if column.contains(',') => "put spaces between columns, not commas".to_owned(),
                _ if self.known.is_empty() => {
                    "use offsets, or supply names with --has-header or --col-names".to_owned()
                }
                Some(advice) => {
                    format!("{advice}; a header's names are lower-cased, with _ for a space")
                }
                None => format!("the names are {}", listed(&self.known, 20)),
            };
            Error::usage(format!("there is no column named `{column}`")).at(setting).help(help)
        })
    }

    fn require(&self, position: usize, side: usize) -> Result<()> {
        let Some(width) = self.widths[side].filter(|&width| position >= width) else { return Ok(()) };
        let (label, fields) = (self.label(position), counted(width as u64, "field"));
        Err(Error::input(format!(
            "{label} is missing from the {} file, whose rows have {fields}",
            SIDES[side]
        ))
        .help("check that both files have one dialect and no title; assignments cannot add a column"))
    }

    fn label(&self, position: usize) -> String {
        self.known
            .get(position)
            .map_or(format!("the column at offset {position}"), |name| format!("column `{name}`"))
    }
}

/// Where each of old's columns is in new, if they have the same names in another order.
fn pair_by_name(inputs: &[Input; 2], warnings: &mut Vec<String>) -> Result<Vec<usize>> {
    let [old, new] =
        inputs.each_ref().map(|input| input.header.iter().map(|name| normalised(name)).collect::<Vec<_>>());
    let Some(width) = inputs[NEW].width.filter(|_| old != new) else { return Ok(Vec::new()) };
    let mut places = HashMap::<_, Vec<_>>::new();
    new.iter().enumerate().rev().for_each(|(position, name)| places.entry(name).or_default().push(position));
    let found: Vec<_> = old.iter().map(|name| places.get_mut(name)?.pop()).collect();
    match found.iter().copied().collect::<Option<Vec<_>>>().filter(|order| order.len() == new.len()) {
        Some(_) if width < new.len() => {
            Err(Error::input("the columns are in another order, and the header is wider than the rows")
                .at(inputs[NEW].name())
                .help("give each row a field for every name"))
        }
        Some(order) => Ok(order),
        None if !old.is_empty() && !new.is_empty() && found.iter().all(Option::is_none) => {
            warnings
                .push("the headers share no name, so columns pair by position; is one a title?".to_owned());
            Ok(Vec::new())
        }
        None => {
            let moved = found
                .iter()
                .enumerate()
                .find(|(position, place)| place.is_some_and(|place| place != *position));
            if let Some((position, _)) = moved.filter(|_| width == new.len()) {
                let name = &old[position];
                warnings.push(format!(
                    "the headers have different names, so columns pair by position, though `{name}` has moved"
                ));
            }
            Ok(Vec::new())
        }
    }
}

pub(super) fn is_offset(column: &str) -> bool {
    let digits = column.strip_prefix(['-', '+']).unwrap_or(column);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// A header's name as the user refers to it.
pub(super) fn normalised(name: &[u8]) -> String {
    tieout_files::label(name).to_lowercase().replace(' ', "_")
}
