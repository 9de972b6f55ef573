//! Reads one sheet's cells out of a workbook, in order, as the values that its user sees.

use std::io::{BufReader, Read, Seek};
use std::ops::ControlFlow;

use calamine::{Data, DataRef, ExcelDateTime, ExcelDateTimeType, Reader, SheetType, SheetVisible, Sheets};
use tieout_core::names;
use tieout_core::value::time::{DAY, HOUR, MINUTE, SECOND};
use tieout_core::value::{Cell, parse_iso};
use tieout_core::words::listed;
use tieout_core::{Control, Error, Result};

use crate::origin::{COPY_AGAIN, Origin};

trait Source: Read + Seek {}
impl<T: Read + Seek> Source for T {}

pub(super) struct Workbook(Sheets<Box<dyn Source>>);

/// A row and a column, counted from 0.
pub(super) type Position = (u32, u32);

impl Workbook {
    pub(super) fn open(origin: &Origin, control: &Control) -> Result<Self> {
        let source = || origin.file().map(|file| Box::new(BufReader::new(file)) as Box<dyn Source>);
        let is_zip = origin.head(2)? == b"PK";
        if is_zip {
            super::archive::check(origin, control)?;
        }
        let as_xlsx = calamine::Xlsx::new(source()?).map(Sheets::Xlsx);
        if matches!(as_xlsx, Err(calamine::XlsxError::Password)) {
            return Err(
                Error::input("the workbook is protected by a password").help("save a copy without one")
            );
        }
        let sheets = if !is_zip {
            calamine::Xls::new(source()?).map(Sheets::Xls).map_err(broken)?
        } else if as_xlsx.as_ref().is_ok_and(|sheets| !sheets.sheets_metadata().is_empty()) {
            as_xlsx.map_err(broken)?
        } else if let Ok(ods) = calamine::Ods::new(source()?) {
            Sheets::Ods(ods)
        } else {
            calamine::Xlsb::new(source()?).map(Sheets::Xlsb).or(as_xlsx).map_err(broken)?
        };
        Ok(Self(sheets))
    }

    /// The worksheets' names, the visible ones first.
    pub(super) fn sheets(&self) -> Vec<String> {
        let mut sheets: Vec<_> =
            self.0.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).collect();
        sheets.sort_by_key(|sheet| sheet.visible != SheetVisible::Visible);
        sheets.into_iter().map(|sheet| sheet.name.clone()).collect()
    }

    pub(super) fn is_visible(&self, name: &str) -> bool {
        self.0
            .sheets_metadata()
            .iter()
            .any(|sheet| sheet.name == name && sheet.visible == SheetVisible::Visible)
    }

    pub(super) fn sheet_named(&self, wanted: &str) -> Result<String> {
        let sheets = self.sheets();
        let by_number = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let by_name = names::position(wanted, sheets.iter().map(String::as_str)).map(|at| &sheets[at]);
        by_name.or_else(by_number).cloned().ok_or_else(|| {
            let likely = names::closest(wanted, sheets.iter().map(String::as_str))
                .map_or(String::new(), |advice| advice + "; ");
            Error::usage(format!("the workbook has no sheet `{wanted}`"))
                .help(format!("{likely}--sheet takes one of {}", listed(&sheets, 20)))
        })
    }

    /// Visits the cells that hold something, until `visit` has seen enough.
    pub(super) fn read(
        &mut self,
        sheet: &str,
        mut visit: impl FnMut(Position, Cell<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut visit = |position, data: &Data| {
            let error_text;
            let cell = match data {
                Data::Empty => return Ok(ControlFlow::Continue(())),
                Data::String(text) if text.is_empty() => return Ok(ControlFlow::Continue(())),
                Data::String(text) => Cell::Text(text),
                Data::Int(whole) => Cell::Decimal { digits: (*whole).into(), scale: 0 },
                Data::Float(number) => Cell::Double(*number),
                Data::Bool(value) => Cell::Boolean(*value),
                Data::DateTime(serial) => from_serial(serial),
                Data::DateTimeIso(text) => {
                    parse_iso(text).map_or(Cell::Text(text), |moment| match moment.offset {
                        Some(offset) => {
                            Cell::Timestamp { nanos: moment.wall - i128::from(offset) * SECOND, zoned: true }
                        }
                        None => on_wall_clock(moment.wall),
                    })
                }
                Data::DurationIso(text) => from_iso_duration(text).map_or(Cell::Text(text), Cell::Duration),
                Data::Error(error) => {
                    error_text = error.to_string();
                    Cell::Text(&error_text)
                }
            };
            visit(position, cell)
        };
        // Only .xlsx can be read without holding the whole sheet.
        let Sheets::Xlsx(workbook) = &mut self.0 else {
            let range = self.0.worksheet_range(sheet).map_err(broken)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                if visit((top + row as u32, left + column as u32), data)?.is_break() {
                    break;
                }
            }
            return Ok(());
        };
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(broken)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(broken)? {
            if cell.formula.is_some() && cell.value == DataRef::Empty {
                let error = Error::input(format!(
                    "the formula in cell {} of sheet `{sheet}` has no saved result",
                    cell_name(cell.pos)
                ));
                return Err(error.help("open the workbook in a spreadsheet program and save it, so that its formulas are calculated"));
            }
            if visit(cell.pos, &cell.value.into())?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn broken(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the workbook is cut off or corrupt: {error}")).help(COPY_AGAIN)
}

fn cell_name((row, column): Position) -> String {
    let letters: Vec<_> = std::iter::successors(Some(column), |rest| (rest / 26).checked_sub(1))
        .map(|rest| char::from(b'A' + (rest % 26) as u8))
        .collect();
    format!("{}{}", letters.iter().rev().collect::<String>(), row + 1)
}

const MILLISECOND: i128 = 1_000_000;

/// Days and their fractions, which are inexact, rounded to the millisecond.
fn from_serial(serial: &ExcelDateTime) -> Cell<'static> {
    let days = serial.as_f64();
    // Past the year 9999, a spreadsheet shows no date either.
    if !(-700_000.0..2_958_466.0).contains(&days) {
        return Cell::Double(days);
    }
    let nanos = (days * 86_400_000.0).round() as i128 * MILLISECOND;
    let counts_from_1904 = *serial == ExcelDateTime::new(days, ExcelDateTimeType::DateTime, true);
    let days_to_1970 = match days {
        _ if serial.is_duration() => return Cell::Duration(nanos),
        0.0..1.0 => return Cell::Time(nanos),
        _ if counts_from_1904 => 24_107,
        // Excel counts a 29 February 1900 that never was.
        1.0..60.0 => 25_568,
        _ => 25_569,
    };
    on_wall_clock(nanos - days_to_1970 * DAY)
}

fn on_wall_clock(nanos: i128) -> Cell<'static> {
    let nanos = (nanos + MILLISECOND / 2).div_euclid(MILLISECOND) * MILLISECOND;
    if nanos % DAY == 0 { Cell::Date((nanos / DAY) as i32) } else { Cell::Timestamp { nanos, zoned: false } }
}

/// `PT17H30M00.5S`, as OpenDocument writes times.
fn from_iso_duration(text: &str) -> Option<i128> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (hours, rest) = text.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    let milliseconds = i128::from((seconds.parse::<f64>().ok()? * 1000.0).round() as i32);
    Some(
        sign * (i128::from(hours.parse::<u32>().ok()?) * HOUR
            + i128::from(minutes.parse::<u32>().ok()?) * MINUTE
            + milliseconds * MILLISECOND),
    )
}
