//! A table with a plain header is read back as it was written, with nothing said about its dialect.

use ::csv::{QuoteStyle, Terminator, WriterBuilder};

use super::read::{Rows, rows, with_file};
use crate::FileOptions;

/// Three digits that choose the delimiter, the layout and the encoding; then cells, each ended by `~`.
pub fn dialect(bytes: &[u8]) {
    let [delimiter, layout, encoding, rest @ ..] = bytes else { return };
    let [delimiter, layout, encoding] = [delimiter, layout, encoding].map(|choice| usize::from(choice & 0xF));
    if delimiter >= 5 {
        return any_text(rest);
    }
    // A file with other control characters is taken for binary.
    let text =
        String::from_utf8_lossy(rest).replace(|c: char| c.is_control() && !c.is_ascii_whitespace(), "");
    let cells: Vec<_> = text.split('~').map(str::to_owned).collect();
    let header = &["id", "name", "note", "amount"][..2 + layout % 3];
    let numbered = (1..).zip(cells.chunks_exact(header.len() - 1));
    let table: Rows = numbered.map(|(id, cells)| [&[format!("{id}")], cells].concat()).collect();

    let mut writer = WriterBuilder::new()
        .delimiter(b",;\t|\x01"[delimiter])
        .quote_style(if layout & 4 == 0 { QuoteStyle::Necessary } else { QuoteStyle::Always })
        .terminator([Terminator::Any(b'\n'), Terminator::CRLF, Terminator::Any(b'\r')][encoding % 3])
        .from_writer(Vec::new());
    writer.write_record(header).unwrap();
    table.iter().for_each(|row| writer.write_record(row).unwrap());
    let written = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    let marked = format!("\u{FEFF}{written}");
    let encoded = match encoding / 4 {
        0 => written.clone().into_bytes(),
        1 => marked.into_bytes(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    };

    with_file(".csv", &encoded, |files, scratch| {
        let failed = |error| format!("{written:?}: {error}");
        let dataset = files.open(&FileOptions::default(), scratch).map_err(failed).unwrap();
        let names: Vec<_> = dataset.columns().iter().map(|column| &column.name).collect();
        assert_eq!(names, header, "{written:?}");
        assert_eq!(rows(&*dataset).map_err(failed).unwrap(), table, "{written:?}");
    });
}

/// Anything may be refused, but a line above the header is never passed over in silence.
fn any_text(bytes: &[u8]) {
    with_file(".csv", bytes, |files, scratch| {
        let Ok(dataset) = files.open(&FileOptions::default(), scratch) else { return };
        let Ok(rows) = rows(&*dataset) else { return };
        let (storage, facts) = (dataset.storage(), dataset.facts());
        let says_so = facts.findings.iter().any(|finding| finding.check.starts_with("skipped"));
        let is_plain = bytes.iter().all(|&byte| byte == b'\n' || (byte.is_ascii_graphic() && byte != b'"'));
        if storage.format == "csv" && is_plain && !says_so {
            assert_eq!(1 + rows.len(), bytes.split_inclusive(|&byte| byte == b'\n').count());
        }
    });
}
