//! JSON Lines and JSON arrays. A field may first appear, or change type, in the last record, so
//! opening reads the whole file once to learn its columns.

mod records;

use std::collections::HashMap;
use std::ops::ControlFlow;

use tieout_core::data::{
    Column, Dataset, Emit, Facts, Kind, Part, Parts, Selection, Storage, changed_underfoot,
};
use tieout_core::parallel::for_each;
use tieout_core::spill::Scratch;
use tieout_core::{Error, Result, limits};

use crate::chunks::{Chunk, Chunks, Lines};
use crate::rows::{Projection, Rows};
use crate::text::Text;
use records::{Framing, Records};

pub(crate) struct Json {
    text: Text,
    framing: Framing,
    offset: usize,
    lines: Lines,
    columns: Vec<Column>,
    names: Names,
}

/// Field names and their positions.
#[derive(Default)]
struct Names {
    in_order: Vec<String>,
    positions: HashMap<String, usize>,
}

impl Names {
    /// Records mostly list their fields in one order, so `expected` is tried first.
    fn find(&self, name: &str, expected: usize) -> Option<usize> {
        if self.in_order.get(expected).is_some_and(|known| known == name) {
            Some(expected)
        } else {
            self.positions.get(name).copied()
        }
    }

    fn find_or_add(&mut self, name: &str, expected: usize) -> Result<usize> {
        if let Some(position) = self.find(name, expected) {
            return Ok(position);
        }
        limits::COLUMNS.check(self.in_order.len() + 1)?;
        self.positions.insert(name.to_owned(), self.in_order.len());
        self.in_order.push(name.to_owned());
        Ok(self.in_order.len() - 1)
    }
}

/// What one thread has seen of the fields.
#[derive(Default)]
struct Survey {
    names: Names,
    /// For each name: the chunk, record and place where it was first seen, and the last record.
    seen: Vec<((usize, u64, usize), u64)>,
    kinds: Vec<Kind>,
    records: u64,
}

impl Survey {
    fn record(&mut self, chunk: usize, records: &mut Records<'_>) -> Result<()> {
        self.records += 1;
        let mut expected = 0;
        let locate = |name: &str| {
            let position = self.names.find_or_add(name, expected)?;
            if position == self.seen.len() {
                self.seen.push(((chunk, self.records, position), 0));
            }
            if std::mem::replace(&mut self.seen[position].1, self.records) == self.records {
                return Err(Error::input(format!("a record has the field `{name}` twice"))
                    .help("keep one of the two; programs disagree on which counts"));
            }
            expected = position + 1;
            Ok(position)
        };
        records.fields(locate, |position, cell| {
            self.kinds.resize(self.kinds.len().max(position + 1), Kind::Null);
            self.kinds[position] = self.kinds[position].union(Kind::of(&cell));
        })
    }
}

impl Json {
    pub(crate) fn open(text: Text, scratch: &Scratch) -> Result<Self> {
        let head = text.head(64 << 10)?;
        let (framing, offset) = Framing::of(&head);
        let lines = Lines::of_file(&head).after(&head[..offset]);
        let mut json = Self { text, framing, offset, lines, columns: Vec::new(), names: Names::default() };
        let surveys =
            for_each(scratch.threads(), vec![json.chunks()?], Survey::default, |survey, id, chunk| {
                scratch.control().check()?;
                scratch.control().advance(chunk.bytes.len() as u64);
                json.for_each_record(chunk, |records| {
                    survey.record(id.index, records).map(ControlFlow::Continue)
                })
            })?;

        let mut fields: Vec<_> = surveys
            .iter()
            .flat_map(|survey| survey.seen.iter().zip(&survey.names.in_order).zip(&survey.kinds))
            .collect();
        fields.sort_by_key(|(((first_seen, _), _), _)| *first_seen);
        for ((_, name), &kind) in fields {
            let position = json.names.find_or_add(name, 0)?;
            match json.columns.get_mut(position) {
                Some(column) => column.kind = column.kind.union(kind),
                None => json.columns.push(Column::typed(name, kind)),
            }
        }
        if json.columns.is_empty()
            && (framing != Framing::Array || surveys.iter().any(|survey| survey.records > 0))
        {
            return Err(Error::input("the file has no record with a field")
                .help("a table without rows is written []; check the step that wrote it"));
        }
        Ok(json)
    }

    fn chunks(&self) -> Result<impl Iterator<Item = Result<Chunk>> + Send> {
        Ok(Chunks::new(&self.text, self.text.stream(self.offset)?, self.lines, |bytes| {
            self.framing.last_record_end(bytes)
        }))
    }

    fn for_each_record(
        &self,
        chunk: Chunk,
        mut visit: impl FnMut(&mut Records<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let place = |bytes: &[u8], at| chunk.lines.place(self.name(), bytes, at);
        let text = self.text.to_utf8(chunk.bytes, place)?;
        let mut records = Records {
            text: &text,
            framing: self.framing,
            at_first: chunk.is_first,
            ends_file: chunk.is_last,
            position: 0,
        };
        let mut read = || {
            while records.advance()? && visit(&mut records)?.is_continue() {}
            Ok(())
        };
        read().map_err(|error: Error| error.at(place(&text, records.position)))
    }
}

impl Dataset for Json {
    fn name(&self) -> &str {
        &self.text.origin.name
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn scan(&self, columns: &[usize]) -> Result<Parts<'_>> {
        let projection = Projection::new(columns, self.columns.len());
        Ok(Box::new(self.chunks()?.map(move |chunk| {
            Ok(Box::new(Objects { json: self, chunk: chunk?, projection: projection.clone() }) as _)
        })))
    }

    fn weight(&self) -> u64 {
        self.text.origin.stream_size()
    }

    fn storage(&self) -> Storage {
        self.text.storage("json")
    }

    fn facts(&self) -> Facts {
        Facts { findings: self.text.finding().into_iter().collect(), ..Facts::default() }
    }

    fn absent_is_null(&self) -> bool {
        true
    }

    fn check_unchanged(&self) -> Result<()> {
        self.text.origin.check_unchanged()
    }
}

struct Objects<'a> {
    json: &'a Json,
    chunk: Chunk,
    projection: Projection,
}

impl Part for Objects<'_> {
    fn weight(&self) -> u64 {
        self.chunk.bytes.len() as u64
    }

    fn read(self: Box<Self>, selection: Option<&Selection>, emit: &mut Emit<'_>) -> Result<()> {
        let mut rows = Rows::new(&self.projection, selection);
        self.json.for_each_record(self.chunk, |records| {
            if !rows.wants_next() {
                return records.fields(|_| Ok(0), |_, _| ()).map(ControlFlow::Continue);
            }
            let mut expected = 0;
            let locate = |name: &str| {
                expected = self.json.names.find(name, expected).ok_or_else(changed_underfoot)? + 1;
                Ok(expected - 1)
            };
            records.fields(locate, |position, cell| rows.set(position, cell))?;
            rows.end_row(emit)
        })?;
        rows.finish(emit)
    }
}
