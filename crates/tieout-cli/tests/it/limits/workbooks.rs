//! Small workbooks that stand for vast ones.

use flate2::{Compress, Compression, Crc, FlushCompress};
use tieout_core::limits::{ODS_COLUMNS, ODS_ROWS, WORKBOOK};

use super::{assert_over, diff};
use crate::support::write::xlsx;
use crate::support::{File, Run, file};

/// A part of an archive: its name, and some bytes that it holds so many times.
type Part<'a> = (&'a str, &'a [u8], usize);

/// A zip archive. What repeats is packed only once, so that a large part is quick to make.
fn zip(parts: &[Part<'_>]) -> Vec<u8> {
    let (mut archive, mut directory) = (Vec::new(), Vec::new());
    let short = |number: usize| (number as u16).to_le_bytes();
    let long = |number: usize| (number as u32).to_le_bytes();
    for &(name, bytes, times) in parts {
        let (mut piece, mut once, mut checksum) =
            (Vec::with_capacity(bytes.len() + 64), Crc::new(), Crc::new());
        Compress::new(Compression::best(), false)
            .compress_vec(bytes, &mut piece, FlushCompress::Full)
            .unwrap();
        once.update(bytes);
        (0..times).for_each(|_| checksum.combine(&once));
        let packed = [&piece.repeat(times)[..], &[3, 0]].concat();
        let figures = [checksum.sum() as usize, packed.len(), bytes.len() * times].map(long).concat();
        let header = [&[20, 0, 0, 0, 8, 0, 0, 0, 33, 0][..], &figures, &short(name.len()), &[0; 2]].concat();
        directory.extend(
            [&b"PK\x01\x02\x14\0"[..], &header, &[0; 10], &long(archive.len()), name.as_bytes()].concat(),
        );
        archive.extend([&b"PK\x03\x04"[..], &header, name.as_bytes(), &packed].concat());
    }
    let (count, place) =
        ([parts.len(); 2].map(short).concat(), [directory.len(), archive.len()].map(long).concat());
    [&archive[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &place, &[0; 2]].concat()
}

/// `cells` are written `value×times`, with nothing for the value of an empty one.
fn row(times: usize, cells: &str) -> String {
    let cell = |cell: &str| {
        let (value, times) = cell.split_once('×').unwrap();
        let value =
            if value.is_empty() { String::new() } else { format!(r#"office:string-value="{value}""#) };
        format!(r#"<table:table-cell {value} table:number-columns-repeated="{times}"/>"#)
    };
    let cells: String = cells.split(' ').map(cell).collect();
    format!(r#"<table:table-row table:number-rows-repeated="{times}">{cells}</table:table-row>"#)
}

/// A sheet with the column `id` over these rows, beside so many MiB of something else.
fn ods(rows: &str, padding: usize) -> File {
    let sheet = format!(r#"<x><table:table table:name="s">{}{rows}</table:table></x>"#, row(1, "id×1"));
    let parts: [Part<'_>; 4] = [
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet", 1),
        ("META-INF/manifest.xml", b"<manifest:manifest/>", 1),
        ("content.xml", sheet.as_bytes(), 1),
        ("padding", &vec![0; 1 << 20], padding),
    ];
    file("a.ods", zip(&parts))
}

fn against_one_row(workbook: File) -> Run {
    diff(workbook, file("b.csv", "id\nx\n"), "--include id --header-line 1")
}

#[test]
fn parts_that_unpack_to_too_much() {
    let with_padding = |mebibytes| against_one_row(ods(&row(1, "x×1"), mebibytes));
    assert_eq!(with_padding((WORKBOOK.most >> 20) - 1).outcome(), "same: 1 same");
    assert_over(&with_padding(WORKBOOK.most >> 20), WORKBOOK, "a.ods");
    assert!(with_padding(4000).error().contains(WORKBOOK.what));
}

#[test]
fn cells_that_repeat_too_often() {
    for rows in [
        row(1_000_000, "x×90"),
        row(1, "x×16000").repeat(20_000),
        row(1_000_000, &format!("{}×1", "x".repeat(30_000))),
        row(1_000_000, "×1") + &row(1, "×16000 x×1"),
    ] {
        assert_over(&against_one_row(ods(&rows, 0)), WORKBOOK, "a.ods");
    }
    let empty_to_the_end = row(1, "x×1 ×16383") + &row(ODS_ROWS.most, "×16384");
    assert_eq!(against_one_row(ods(&empty_to_the_end, 0)).outcome(), "same: 1 same");
}

#[test]
fn a_shared_string_that_is_used_too_often() {
    let strings = format!("<sst><si><t>{}</t></si></sst>", "x".repeat(32_000));
    let rows = r#"<row><c t="s"><v>0</v></c></row>"#.repeat(9000);
    let sheet = format!("<worksheet><sheetData>{rows}</sheetData></worksheet>");
    let mut usual = ::zip::ZipArchive::new(std::io::Cursor::new(xlsx(&[("Sheet", "id")]))).unwrap();
    let mut part = |index| {
        let mut part = usual.by_index(index).ok()?;
        let name = part.name().unwrap().into_owned();
        let text = match &*name {
            "xl/sharedStrings.xml" => strings.clone(),
            "xl/worksheets/sheet1.xml" => sheet.clone(),
            _ => std::io::read_to_string(&mut part).unwrap(),
        };
        Some((name, text))
    };
    let parts: Vec<_> = (0..).map_while(&mut part).collect();
    let parts: Vec<_> = parts.iter().map(|(name, text)| (&**name, text.as_bytes(), 1)).collect();
    assert_over(&against_one_row(file("a.xlsx", zip(&parts))), WORKBOOK, "a.xlsx");
}

#[test]
fn no_cell_of_an_ods_sheet_is_dropped() {
    let in_row = |number: usize| against_one_row(ods(&(row(number - 2, "×1") + &row(1, "x×1")), 0));
    assert_eq!(in_row(ODS_ROWS.most).outcome(), "same: 1 same");
    assert_over(&in_row(ODS_ROWS.most + 1), ODS_ROWS, "a.ods");
    let in_column = |number: usize| against_one_row(ods(&row(1, &format!("x×1 ×{} y×1", number - 2)), 0));
    assert_eq!(in_column(ODS_COLUMNS.most).outcome(), "same: 1 same");
    assert_over(&in_column(ODS_COLUMNS.most + 1), ODS_COLUMNS, "a.ods");
}
