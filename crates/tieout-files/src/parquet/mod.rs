//! Parquet, one row group to a part.

mod ahead;
mod leaves;
mod vet;

use std::io::{BufRead, BufReader, Read};
use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder, RowSelection,
};
use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetStatisticsPolicy, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::SchemaDescriptor;
use tieout_core::data::{
    Batch, Cells, Column, Dataset, Emit, Facts, Instants, Kind, Part, Parts, Selection, Storage,
};
use tieout_core::{Error, Finding, Result};

use crate::header;
use crate::origin::{COPY_AGAIN, Origin, Reader};
use ahead::Window;
use leaves::Special;

/// The reader has a cost per batch and column, so its batches are larger than the others'.
const BATCH_ROWS: u64 = 4096;
const BATCH_BYTES: u64 = 4 << 20;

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

struct RowGroup<'a> {
    file: &'a Parquet,
    source: Source,
    index: usize,
    window: Option<Arc<Window>>,
    columns: Arc<[usize]>,
}

impl Part for RowGroup<'_> {
    fn weight(&self) -> u64 {
        self.file.row_groups()[self.index].compressed_size() as u64
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        self.window.iter().try_for_each(|window| window.fetch(&self.file.origin))?;
        let (metadata, group) = (&self.file.metadata, &self.file.row_groups()[self.index]);
        let place = format!("{}, row group {}", self.file.name(), self.index + 1);
        let row_bytes =
            group.total_byte_size() as u64 / group.num_rows().max(1) as u64 + 16 * self.columns.len() as u64;
        let mut roots = self.columns.to_vec();
        roots.sort_unstable();
        let mut builder =
            ParquetRecordBatchReaderBuilder::new_with_metadata(self.source.clone(), metadata.clone())
                .with_row_groups(vec![self.index])
                .with_projection(ProjectionMask::roots(metadata.parquet_schema(), roots.iter().copied()))
                .with_batch_size((BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS) as usize);
        if let Some(selection) = selection {
            builder = builder.with_row_selection(RowSelection::from_filters(&[BooleanArray::new(
                selection.clone(),
                None,
            )]));
        }
        let mut rows = 0;
        for batch in builder.build().map_err(|error| broken(error).at(&place))? {
            let batch = batch.map_err(|error| broken(error).at(&place))?;
            rows += batch.num_rows();
            if emit(self.convert(&batch, &roots)?)?.is_break() {
                return Ok(());
            }
        }
        // Unread rows must never pass for missing ones.
        let expected = selection.map_or(group.num_rows() as usize, Selection::count_set_bits);
        if rows == expected {
            Ok(())
        } else {
            Err(broken(format!("it holds {rows} rows where it promises {expected}")).at(place))
        }
    }
}

impl RowGroup<'_> {
    /// The reader gives columns in the file's order, which is that of `roots`.
    fn convert(&self, batch: &RecordBatch, roots: &[usize]) -> Result<Batch> {
        let column = |&column: &usize| {
            let mut leaves = self.file.leaves[column].iter();
            let array = batch.column(roots.partition_point(|&root| root < column));
            Cells::from_arrow_with(array, &mut |leaf| leaves.next()?.as_ref()?.read(leaf))
        };
        Ok(Batch { rows: batch.num_rows(), columns: self.columns.iter().map(column).collect::<Result<_>>()? })
    }
}

/// The file, read by offset so that threads can share it.
#[derive(Clone)]
struct Source {
    file: Reader,
    size: u64,
}

impl Source {
    fn new(origin: &Origin) -> Result<Self> {
        Ok(Self { file: origin.file()?, size: origin.size })
    }
}

impl Length for Source {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for Source {
    type T = BufReader<Reader>;

    fn get_read(&self, offset: u64) -> Result<Self::T, ParquetError> {
        let mut reader = BufReader::with_capacity(1024, self.file.at(offset));
        vet::page_header(reader.fill_buf()?)?;
        Ok(reader)
    }

    fn get_bytes(&self, offset: u64, length: usize) -> Result<bytes::Bytes, ParquetError> {
        if offset.saturating_add(length as u64) > self.size {
            return Err(ParquetError::EOF("it refers to bytes past its end".to_owned()));
        }
        let mut bytes = vec![0; length];
        self.file.at(offset).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
