//! Which sheet to read when the user names none. Data on the others goes uncompared, so it is warned of.

use std::ops::ControlFlow;

use tieout_core::value::Cell;
use tieout_core::words::listed;
use tieout_core::{Error, Finding, Result, Severity};

use super::cells::Workbook;

const MAX_NOTE_LINES: usize = 20;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Table,
    /// A few phrases in one column, as on a cover sheet.
    Notes,
    Nothing,
}

/// The first visible sheet with a table, or else with anything; and what to say about the others.
pub(super) fn choose(workbook: &mut Workbook) -> Result<(String, Option<Finding>)> {
    let names = workbook.sheets();
    if let [only] = &names[..] {
        return Ok((only.clone(), None));
    }
    let mut sheets: Vec<_> = names.into_iter().map(|name| (glance(workbook, &name), name)).collect();
    sheets.retain(|(content, _)| *content != Content::Nothing);
    sheets.sort_by_key(|(content, name)| (!workbook.is_visible(name), *content));
    let Some(((_, chosen), others)) = sheets.split_first() else {
        return Err(Error::input("every sheet is empty")
            .help("a table without rows still has a header; check the step that wrote it"));
    };
    let leaves_data =
        others.iter().any(|(content, name)| *content == Content::Table && workbook.is_visible(name));
    let finding = (!others.is_empty()).then(|| {
        let others = listed(others.iter().map(|(_, name)| format!("`{name}`")), 5);
        let message = format!("read the sheet `{chosen}` and not {others}; choose with --sheet");
        Finding::new("sheet", if leaves_data { Severity::Warning } else { Severity::Info }, message)
    });
    Ok((chosen.clone(), finding))
}

fn glance(workbook: &mut Workbook, sheet: &str) -> Content {
    let (mut content, mut first_column, mut lines) = (Content::Nothing, None, 0);
    let read = workbook.read(sheet, |(_, column), cell| {
        let words = if let Cell::Text(text) = cell { text.split_whitespace().take(3).count() } else { 1 };
        if words > 0 {
            lines += 1;
            // A header may be two words long, but its values are seldom all longer.
            let is_phrase = words > 2 || (lines == 1 && words == 2);
            let is_note =
                is_phrase && lines <= MAX_NOTE_LINES && *first_column.get_or_insert(column) == column;
            content = if is_note { Content::Notes } else { Content::Table };
        }
        Ok(if content == Content::Table { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    // A sheet's fault matters only if it is chosen, and then reading it fails again.
    read.map_or(Content::Table, |()| content)
}
