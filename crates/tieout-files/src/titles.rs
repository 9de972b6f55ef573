//! Finds the header of delimited text or of a sheet, below any title lines.
//!
//! Skipping a row as a title would hide its differences. So lines are skipped only when the header
//! below them is convincing and they do not look like a table themselves. In doubt the first line
//! is the header: at worst that is a ragged row or an unpaired column, which the user gets to see.

use std::collections::HashMap;

use tieout_core::data::Titles;
use tieout_core::value::looks_like_data;
use tieout_core::{Finding, Severity};

/// How many lines from the top are looked at.
pub(crate) const SAMPLE_LINES: usize = 200;
const MAX_TITLE_LINES: usize = 30;

/// A record that is not blank.
#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub number: u64,
    pub after_blank: bool,
    /// A space follows each delimiter, as it follows the commas of a sentence.
    pub spaced: bool,
    /// Trimmed.
    pub cells: Vec<String>,
}

impl Line {
    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn weight(&self) -> usize {
        self.filled().count()
    }

    /// Cells up to the last that is filled.
    pub(crate) fn span(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn is_labels(&self) -> bool {
        !self.filled().any(looks_like_data)
    }

    fn starts_with_data(&self) -> bool {
        self.filled().next().is_some_and(looks_like_data)
    }

    fn is_comment(&self) -> bool {
        self.filled().next().is_some_and(|first| first.starts_with("# ") || first.starts_with("// "))
    }

    fn is_phrase(&self) -> bool {
        self.filled().any(|cell| cell.contains(' '))
    }

    /// `Exported:,2024-03-01`.
    fn is_caption(&self) -> bool {
        self.filled().next().is_some_and(|first| first.ends_with(':'))
    }

    /// Whether this is one piece of text that merely holds delimiters, if `header` is the header.
    fn is_prose(&self, header: &Self) -> bool {
        let is_sentence = self.spaced && !header.spaced;
        if self.cells.len() == header.cells.len() {
            // `# id,name` and `id, name` may well be headers.
            (self.is_comment() && is_sentence) || ((self.is_comment() || is_sentence) && header.after_blank)
        } else {
            self.is_comment() || is_sentence
        }
    }

    /// Whether this has fields, as a row does, and nothing to mark it as a title.
    fn is_like_row(&self, header: &Self) -> bool {
        self.weight() > 1 && !self.is_prose(header) && !self.is_caption()
    }

    fn heads_typed_columns(&self, below: &[Self]) -> bool {
        self.is_labels() && (0..self.cells.len()).any(|column| heads_data(self, column, below))
    }
}

/// The commonest number of cells in a line, the larger on a tie, and how many lines have it.
pub(crate) fn usual_width(lines: &[Line]) -> (usize, usize) {
    let mut counts = HashMap::new();
    lines.iter().for_each(|line| *counts.entry(line.cells.len()).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(width, count)| (count, width)).unwrap_or((0, 0))
}

/// The header's position among `lines`.
pub(crate) fn find_header(lines: &[Line]) -> usize {
    let is_header = |&position: &usize| {
        let (above, line, below) = (&lines[..position], &lines[position], &lines[position + 1..]);
        !may_be_a_table(above, line, below) && is_convincing(above, line, below)
    };
    (1..lines.len().min(MAX_TITLE_LINES + 1)).rev().find(is_header).unwrap_or(0)
}

/// Whether the lines above `line` could be a header, or a header and its first rows.
fn may_be_a_table(above: &[Line], line: &Line, below: &[Line]) -> bool {
    let Some((first, rest)) = above.split_first() else { return false };
    // A title may have the dates of its period below it, set apart from the table.
    let dates_allowed = 1 + usize::from(line.after_blank);
    let data = || rest.iter().filter(|row| row.starts_with_data() && !row.is_prose(line));
    if data().count() > dates_allowed
        || data().any(|row| row.weight() > 1 && (first.weight() > 1 || !line.after_blank))
    {
        return true;
    }
    if rest.first().unwrap_or(line).after_blank || first.is_prose(line) || first.is_caption() {
        return false;
    }
    // `,name,amount`: a column of row labels often has no name.
    let lacks_corner = first.span() == line.span() && first.weight() + 1 >= line.span();
    let names_several = first.is_labels() && first.weight() > 1;
    // Rows with one field too many are ragged.
    let lacks_one = names_several && first.cells.len() + 1 == line.cells.len() && !line.after_blank;
    // `id,name,`: most columns are named.
    let names_most = first.cells.len() == line.cells.len() && first.weight() * 2 > line.weight();
    let has_rows = names_several && rest.iter().any(|row| row.is_like_row(line));
    lacks_corner
        || lacks_one
        || (names_most && first.weight() == first.span())
        || (has_rows && !line.after_blank && below.len() < above.len() * 3)
}

fn is_convincing(above: &[Line], line: &Line, below: &[Line]) -> bool {
    let weight = |title: &Line| if title.is_prose(line) { 1 } else { title.weight() };
    let widest_above = above.iter().map(weight).max().unwrap_or(0);
    let fullest_below = below.iter().map(Line::weight).max().unwrap_or(0);
    let width_below = if below.is_empty() { line.cells.len() } else { usual_width(below).0 };
    if line.weight() < widest_above.max(2)
        || line.weight() * 2 <= fullest_below
        || line.cells.len().abs_diff(width_below) > 1
        || (line.is_comment() && line.spaced)
    {
        return false;
    }
    let heads_typed_columns = line.heads_typed_columns(below);
    let narrower = above.iter().all(|title| title.span() < line.span() || title.is_prose(line));
    if line.weight() == widest_above {
        return line.after_blank && heads_typed_columns && !above.iter().any(|title| title.is_like_row(line));
    }
    if widest_above == 1 {
        return heads_typed_columns || (narrower && heads_text(above, line, below));
    }
    let ends_a_table = above.len() > 1
        && !line.after_blank
        && above.iter().all(|title| title.cells.len() == above[0].cells.len() && title.is_like_row(line));
    let far_wider = widest_above * 2 <= line.weight();
    let set_apart = line.is_labels()
        && narrower
        && line.after_blank
        && (far_wider || above.iter().all(|title| title.cells.len() < line.cells.len()));
    set_apart || (heads_typed_columns && (!ends_a_table || (narrower && far_wider)))
}

/// Whether `line` has a label over a column of numbers or dates.
fn heads_data(line: &Line, column: usize, below: &[Line]) -> bool {
    let values: Vec<_> = below
        .iter()
        .take(20)
        .filter_map(|row| row.cells.get(column))
        .filter(|cell| !cell.is_empty())
        .collect();
    !line.cells[column].is_empty()
        && values.iter().filter(|value| looks_like_data(value)).count() * 2 > values.len()
}

/// Whether `line` heads a table though no column's type shows it, below titles of one cell each.
/// Those could as well be a table of one column, in which `line` is the first to hold a delimiter.
fn heads_text(above: &[Line], line: &Line, below: &[Line]) -> bool {
    if line.starts_with_data() {
        return false;
    }
    if line.after_blank {
        return true;
    }
    let is_year =
        |cell: &str| cell.len() == 4 && cell.parse().is_ok_and(|year: u32| (1900..2200).contains(&year));
    let labels_or_years = line.filled().all(|cell| is_year(cell) || !looks_like_data(cell));
    let plainly_titles =
        above.len() == 1 || (above.iter().all(Line::is_phrase) && below.len() >= above.len());
    labels_or_years && (above.iter().all(Line::is_comment) || (plainly_titles && !line.spaced))
}

/// Says which lines were passed over on the way to `header`. Those in `guessed` were not named by
/// the user, and get a warning if they could be a table of their own.
pub(crate) fn skipped(guessed: &[Line], header: &Line, unit: &str) -> Option<Finding> {
    let number = header.number;
    let message = match number {
        0..=1 => return None,
        2 => format!("{unit} 1 was skipped; the header is on {unit} 2"),
        _ => format!("{unit}s 1 to {} were skipped; the header is on {unit} {number}", number - 1),
    };
    let is_sparse_row = |line: &Line| {
        !header.after_blank
            && line.cells.len() == header.cells.len()
            && !line.is_phrase()
            && !line.is_caption()
    };
    // The first line is a title or a header, and so no row either way.
    Some(if guessed.iter().skip(1).any(|line| line.is_like_row(header) || is_sparse_row(line)) {
        let message = format!("{message}; the skipped {unit}s look like data, so confirm with --header-line");
        Finding::new("skipped-title", Severity::Warning, message)
    } else {
        Finding::info("skipped-title", message)
    })
}

/// What must be held against the other side, if the header was found at `position` of `lines`.
pub(crate) fn passed_over(lines: &[Line], position: usize) -> Titles {
    let mut titles = Titles::default();
    let (above @ [_, rest @ ..], [header, below @ ..]) = lines.split_at(position) else { return titles };
    let is_typed = header.heads_typed_columns(below);
    // Nothing but its place tells this header from a row, and the first line would do as well.
    let may_be_a_row =
        !is_typed && !header.after_blank && above.iter().all(|line| line.cells.len() == header.cells.len());
    let is_marked = |line: &Line| line.is_caption() || line.is_comment();
    let is_surely_a_title = |line: &Line| {
        let is_set_apart = header.after_blank && (line.is_phrase() || line.cells.len() < header.cells.len());
        is_typed && (is_marked(line) || is_set_apart) && !line.is_like_row(header)
    };
    let possible_rows =
        rest.iter().filter(|line| !is_surely_a_title(line)).chain(may_be_a_row.then_some(header));
    for (position, line) in possible_rows.enumerate() {
        let mut cells: Vec<_> = line.cells[..line.span()].iter().map(String::as_str).collect();
        // Columns may come in any order.
        if line.number == header.number {
            cells.sort_unstable();
        }
        titles.add_possible_row(position, &cells);
    }
    titles.are_guessed = true;
    titles.are_in_doubt = may_be_a_row && !rest.iter().all(is_marked);
    titles
}
