//! The bytes of files in each format.

use std::io::Write;
use std::sync::Arc;

use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

/// One table, here as CSV, and below in the other formats. The workbook fixtures hold it too.
pub(crate) const ORDERS_CSV: &str = "id,name,amount,day,at,paid
1,Zoë,1234.50,2024-01-31,2024-01-31 09:30:15,true
2,007,-0.10,1999-12-01,,false
";

pub(crate) const ORDERS_JSONL: &str = r#"{"id":1,"name":"Zoë","amount":1234.5,"day":"2024-01-31","at":"2024-01-31T09:30:15","paid":true}
{"id":2,"name":"007","amount":-0.1,"day":"1999-12-01","at":null,"paid":false}
"#;

pub(crate) fn orders() -> RecordBatch {
    let columns: [(_, ArrayRef); 6] = [
        ("id", Arc::new(Int32Array::from(vec![1, 2]))),
        ("name", Arc::new(StringArray::from(vec!["Zoë", "007"]))),
        (
            "amount",
            Arc::new(Decimal128Array::from(vec![123_450, -10]).with_precision_and_scale(9, 2).unwrap()),
        ),
        ("day", Arc::new(Date32Array::from(vec![19_753, 10_926]))),
        ("at", Arc::new(TimestampMillisecondArray::from(vec![Some(1_706_693_415_000), None]))),
        ("paid", Arc::new(BooleanArray::from(vec![true, false]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

/// A row group for each row.
pub(crate) fn parquet(batch: &RecordBatch, compression: Compression) -> Vec<u8> {
    let properties = WriterProperties::builder().set_compression(compression).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    for row in 0..batch.num_rows() {
        writer.write(&batch.slice(row, 1)).unwrap();
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}

pub(crate) fn orders_parquet() -> Vec<u8> {
    parquet(&orders(), Compression::SNAPPY)
}

pub(crate) fn arrow_file(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

/// A batch for each row.
pub(crate) fn arrow_stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    (0..batch.num_rows()).for_each(|row| writer.write(&batch.slice(row, 1)).unwrap());
    writer.into_inner().unwrap()
}

/// Sheets by name, each as lines of cells between commas.
pub(crate) fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, lines) in sheets {
        fill(workbook.add_worksheet().set_name(*name).unwrap(), lines);
    }
    workbook.save_to_buffer().unwrap()
}

pub(crate) fn orders_xlsx() -> Vec<u8> {
    xlsx(&[("Orders", &ORDERS_CSV.replace("007", "'007"))])
}

/// Cells get their type as if they were typed in: an apostrophe in front keeps one text.
pub(crate) fn fill(sheet: &mut Worksheet, lines: &str) {
    let date = Format::new().set_num_format("yyyy-mm-dd hh:mm");
    for (row, line) in (0..).zip(lines.lines()) {
        for (column, cell) in (0..).zip(line.split(',')).filter(|(_, cell)| !cell.is_empty()) {
            let written = if let Ok(number) = cell.parse::<f64>() {
                sheet.write_number(row, column, number)
            } else if let Ok(boolean) = cell.parse() {
                sheet.write_boolean(row, column, boolean)
            } else if cell.starts_with(|c: char| c.is_ascii_digit()) {
                sheet.write_datetime_with_format(
                    row,
                    column,
                    ExcelDateTime::parse_from_str(cell).unwrap(),
                    &date,
                )
            } else {
                sheet.write_string(row, column, cell.trim_start_matches('\''))
            };
            written.unwrap();
        }
    }
}

pub(crate) fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub(crate) fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

pub(crate) fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

pub(crate) fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|c| u8::try_from(c).unwrap()).collect()
}
