//! Parquet, one row group to a part.

mod ahead;
mod codes;
mod group;
mod hybrid;
mod leaves;
mod pages;
mod pick;
mod source;
mod sparse;
#[cfg(test)]
mod tests;
mod vet;

use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Type as Physical;
use parquet::file::metadata::{ParquetStatisticsPolicy, RowGroupMetaData};
use parquet::schema::types::SchemaDescriptor;
use tieout_core::data::{Column, Dataset, Facts, Instants, Kind, Parts, Storage};
use tieout_core::{Error, Finding, Result};

use crate::header;
use crate::origin::{COPY_AGAIN, Origin};
use ahead::Window;
use group::RowGroup;
use leaves::Special;
use source::Source;

pub(crate) struct Parquet {
    origin: Origin,
    metadata: ArrowReaderMetadata,
    columns: Vec<Column>,
    /// For each column, what each of its leaves needs.
    leaves: Vec<Vec<Option<Special>>>,
    findings: Vec<Finding>,
}

impl Parquet {
    pub(crate) fn open(origin: Origin) -> Result<Self> {
        ahead::fetch_footer(&origin)?;
        vet::footer(&origin)?;
        let source = Source::new(&origin)?;
        let options = || {
            let skip = || ParquetStatisticsPolicy::SkipAll;
            ArrowReaderOptions::new()
                .with_column_stats_policy(skip())
                .with_encoding_stats_policy(skip())
                .with_size_stats_policy(skip())
        };
        // The Arrow schema that some writers add is only a hint, and not always a valid one.
        let load = |options: ArrowReaderOptions| {
            ArrowReaderMetadata::load(&source, options.clone())
                .or_else(|_| ArrowReaderMetadata::load(&source, options.with_skip_arrow_metadata(true)))
                .map_err(broken)
        };
        let mut metadata = load(options())?;
        let schema = metadata.parquet_schema();
        let mut leaves = vec![Vec::new(); schema.root_schema().get_fields().len()];
        for (position, leaf) in schema.columns().iter().enumerate() {
            leaves[schema.get_column_root_idx(position)].push(Special::of(leaf.self_type()));
        }
        if leaves.iter().flatten().flatten().any(|special| special.is_misread()) {
            let raw = SchemaDescriptor::new(leaves::as_raw_bytes(&schema.root_schema_ptr()).map_err(broken)?);
            metadata = load(options().with_parquet_schema(Arc::new(raw)))?;
        }
        if metadata.schema().fields().len() != leaves.len() || leaves.is_empty() {
            return Err(Error::input("the Parquet file has no columns, or a group without any")
                .help("export it again with at least one field in each"));
        }

        let describe = |(field, leaves): (&Arc<Field>, &Vec<Option<Special>>)| {
            let mut column = Column::from_arrow(field.name(), field.data_type());
            if column.kind == Kind::Nested {
                let mut leaves = leaves.iter();
                column.instants = Instants::of_arrow(field.data_type(), &mut || {
                    leaves.next() == Some(&Some(Special::Int96))
                });
            }
            if let ([Some(special)], false) = (&leaves[..], column.kind == Kind::Nested) {
                column.kind = special.kind();
            }
            column
        };
        let (mut columns, mut findings): (Vec<_>, _) =
            (metadata.schema().fields().iter().zip(&leaves).map(describe).collect(), Vec::new());
        header::rename_repeats(&mut columns, &mut findings)?;
        Ok(Self { origin, metadata: with_cheaper_types(metadata), columns, leaves, findings })
    }

    fn row_groups(&self) -> &[RowGroupMetaData] {
        self.metadata.metadata().row_groups()
    }
}

/// Asks for the layouts that the kernel works in, which also spares the reader some copying.
fn with_cheaper_types(metadata: ArrowReaderMetadata) -> ArrowReaderMetadata {
    let roots = metadata.parquet_schema().root_schema().get_fields();
    let fields = metadata.schema().fields().iter().zip(roots).map(|(field, root)| {
        let stored = root.is_primitive().then(|| root.get_physical_type());
        let plain =
            if let DataType::Dictionary(_, values) = field.data_type() { values } else { field.data_type() };
        let cheaper = match (plain, stored) {
            (DataType::Utf8 | DataType::LargeUtf8, _) => DataType::Utf8View,
            (DataType::Binary | DataType::LargeBinary, Some(Physical::BYTE_ARRAY)) => DataType::BinaryView,
            (&DataType::Decimal128(precision @ ..=18, scale), Some(Physical::INT64)) => {
                DataType::Decimal64(precision, scale)
            }
            (plain, _) => plain.clone(),
        };
        Field::clone(field).with_data_type(cheaper)
    });
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields.collect::<Vec<_>>())));
    ArrowReaderMetadata::try_new(Arc::clone(metadata.metadata()), options).unwrap_or(metadata)
}

fn broken(error: impl std::fmt::Display) -> Error {
    Error::input(format!("the Parquet file is cut off or corrupt: {error}")).help(COPY_AGAIN)
}

impl Dataset for Parquet {
    fn name(&self) -> &str {
        &self.origin.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let (source, columns) = (Source::new(&self.origin)?, Arc::<[usize]>::from(columns));
        let windows = match self.origin.is_remote() {
            true => Window::of_each(self.metadata.metadata(), &columns),
            false => Vec::new(),
        };
        let part = move |index: usize| {
            Ok(Box::new(RowGroup {
                file: self,
                source: source.clone(),
                index,
                window: windows.get(index).cloned(),
                columns: Arc::clone(&columns),
            }) as _)
        };
        Ok(Box::new((0..self.row_groups().len()).map(part)))
    }

    fn weight(&self) -> u64 {
        self.row_groups().iter().map(|group| group.compressed_size() as u64).sum()
    }

    fn storage(&self) -> Storage {
        Storage::new("parquet", self.origin.size)
    }

    fn facts(&self) -> Facts {
        Facts { findings: self.findings.clone(), ..Facts::default() }
    }

    fn check_unchanged(&self) -> Result<()> {
        self.origin.check_unchanged()
    }
}
