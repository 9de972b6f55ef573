//! Delimited text is split as the `csv` crate splits it, wherever a chunk ends.

use super::read::{Rows, rows, with_file};
use crate::chunks::CHUNK_BYTES;
use crate::{Dialect, Escape, FileOptions, Opened};

const ROW: &str = "filler,filler,filler\n";

/// A digit that chooses the reader, and then rows of three fields.
pub fn csv(bytes: &[u8]) {
    let Some((choice, body)) = bytes.split_first() else { return };
    // Old Windows programs end a file with Ctrl-Z, which is dropped.
    let body = String::from_utf8_lossy(body).replace('\x1A', "");
    match choice {
        b'0' => as_table(&body, 0),
        // The first chunk ends within the body. This is slow, so it is chosen rarely.
        b'1' if body.len().is_multiple_of(16) => as_table(&body, CHUNK_BYTES - ROW.len() - body.len() / 2),
        b'2' => verbatim(&body, Some(b'"')),
        b'3' => verbatim(&body, None),
        _ => {}
    }
}

fn oracle(text: &str, quote: Option<u8>) -> Rows {
    let mut builder = ::csv::ReaderBuilder::new();
    let reader =
        builder.has_headers(false).flexible(true).quoting(quote.is_some()).from_reader(text.as_bytes());
    reader.into_records().map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect()
}

fn options() -> FileOptions {
    FileOptions { delimiter: Some(','), header_line: Some(1), ..FileOptions::default() }
}

/// As `delta` reads it.
fn verbatim(body: &str, quote: Option<u8>) {
    let text = format!("first,second,third\n{body}");
    let dialect = Dialect { delimiter: b',', quote, doubled: true, escape: Escape::None, skip_spaces: false };
    let options = FileOptions { encoding: Some("utf-8".to_owned()), ..options() };
    with_file(".csv", text.as_bytes(), |files, scratch| {
        let Opened::Delimited(file) = files.open_verbatim(&options, scratch).unwrap() else { return };
        let mut found = Rows::new();
        let outcome = file.scan(dialect, 0).unwrap().try_for_each(|records| {
            records?.read(|record| {
                let field = |at| {
                    let mut content = Vec::new();
                    record.field(at, &mut content);
                    String::from_utf8(content).unwrap()
                };
                found.push((0..record.width()).map(field).collect());
                Ok(())
            })
        });
        match outcome {
            Ok(()) => assert_eq!(found, oracle(&text, quote), "{body:?}"),
            // Only inside a quote does the oracle take a further line for part of the last field.
            Err(_) => assert_ne!(oracle(&format!("{text}\nend"), quote).pop().unwrap(), ["end"], "{body:?}"),
        }
    });
}

/// As `diff` reads it, below a row that is `filler` bytes longer than [`ROW`].
fn as_table(body: &str, filler: usize) {
    let read = |text: &str, filler: usize| {
        let options = FileOptions { encoding: Some("utf-8".to_owned()), ..options() };
        with_file(
            ".csv",
            format!("first,second,third\n{}{ROW}{text}", "x".repeat(filler)).as_bytes(),
            |files, scratch| {
                let rows = files.open(&options, scratch).and_then(|dataset| rows(&*dataset));
                rows.ok().map(|mut rows| rows.split_off(1))
            },
        )
    };
    let found = read(body, 0);
    // A backslash before a quote is taken for an escape only if the first lines show it.
    if filler > 0 && !body.contains("\\\"") {
        assert_eq!(read(body, filler), found, "{body:?}");
    }

    // A line of nothing but delimiters and spaces is no row. Other ragged rows are refused.
    let mut table = oracle(&format!("{ROW}{body}"), Some(b'"')).split_off(1);
    table.retain(|row| row.iter().any(|cell| !cell.trim_ascii().is_empty()));
    let is_whole = table.iter().all(|row| row.len() == 3);
    if !body.contains('"') {
        assert_eq!(found, is_whole.then(|| table.clone()), "{body:?}");
    }
    // Where quotes are astray the two readers may differ, but not once the oracle has written the rows again.
    table.iter_mut().for_each(|row| row.resize(3, "x".to_owned()));
    let mut writer = ::csv::Writer::from_writer(Vec::new());
    table.iter().for_each(|row| writer.write_record(row).unwrap());
    let written = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    table.retain(|row| row.iter().any(|cell| !cell.trim_ascii().is_empty()));
    assert_eq!(read(&written, filler), Some(table), "{written:?}");
}
