//! One Parquet file, filled a row at a time. Memory holds one row group.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

/// A row group ends at so many rows, or at so many bytes of text.
const GROUP_ROWS: usize = 1 << 16;
const GROUP_BYTES: usize = 8 << 20;

/// What a column holds. Every column may have nulls.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Integer,
    Text,
}

/// One value of a row.
#[derive(Clone, Copy)]
pub(crate) enum Cell<'a> {
    Null,
    Integer(u64),
    /// UTF-8.
    Text(&'a [u8]),
}

impl From<u64> for Cell<'_> {
    fn from(integer: u64) -> Self {
        Self::Integer(integer)
    }
}

impl From<u32> for Cell<'_> {
    fn from(integer: u32) -> Self {
        Self::Integer(integer.into())
    }
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.as_bytes())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[derive(Default)]
struct Column {
    /// For each row, 1 if it has a value.
    present: Vec<i16>,
    /// The integers, or the lengths of the texts.
    integers: Vec<i64>,
    text: Vec<u8>,
}

pub(crate) struct Table {
    writer: SerializedFileWriter<File>,
    columns: Vec<(Kind, Column)>,
    group_rows: usize,
    group_bytes: usize,
    rows: u64,
}

impl Table {
    pub fn create(path: &Path, columns: &[(&str, Kind)]) -> io::Result<Self> {
        let fields = String::from_iter(columns.iter().map(|(name, kind)| match kind {
            Kind::Integer => format!("optional int64 {name};"),
            Kind::Text => format!("optional binary {name} (STRING);"),
        }));
        let schema = parse_message_type(&format!("message row {{ {fields} }}"))?;
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer =
            SerializedFileWriter::new(File::create_new(path)?, Arc::new(schema), Arc::new(properties))?;
        let columns = columns.iter().map(|&(_, kind)| (kind, Column::default())).collect();
        Ok(Self { writer, columns, group_rows: 0, group_bytes: 0, rows: 0 })
    }

    /// Adds a row, which has a cell of the right kind for each column.
    pub fn add<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> io::Result<()> {
        for ((_, column), cell) in self.columns.iter_mut().zip(cells) {
            column.present.push((!matches!(cell, Cell::Null)).into());
            match cell {
                Cell::Null => {}
                Cell::Integer(integer) => column.integers.push(integer.try_into().unwrap_or(i64::MAX)),
                Cell::Text(text) => {
                    column.integers.push(text.len() as i64);
                    column.text.extend_from_slice(text);
                    self.group_bytes += text.len();
                }
            }
        }
        self.rows += 1;
        self.group_rows += 1;
        if self.group_rows == GROUP_ROWS || self.group_bytes >= GROUP_BYTES {
            self.write_group()?;
        }
        Ok(())
    }

    /// Returns the number of rows.
    pub fn finish(mut self) -> io::Result<u64> {
        if self.group_rows > 0 {
            self.write_group()?;
        }
        self.writer.close()?;
        Ok(self.rows)
    }

    fn write_group(&mut self) -> Result<()> {
        let mut group = self.writer.next_row_group()?;
        for (kind, column) in &mut self.columns {
            let Some(mut writer) = group.next_column()? else { break };
            let Column { present, integers, text } = std::mem::take(column);
            match kind {
                Kind::Integer => writer.typed::<Int64Type>().write_batch(&integers, Some(&present), None)?,
                Kind::Text => {
                    let (all, mut end) = (ByteArray::from(text), 0);
                    let texts = Vec::from_iter(integers.into_iter().map(|len| {
                        end += len as usize;
                        all.slice(end - len as usize, len as usize)
                    }));
                    writer.typed::<ByteArrayType>().write_batch(&texts, Some(&present), None)?
                }
            };
            writer.close()?;
        }
        (self.group_rows, self.group_bytes) = (0, 0);
        group.close().map(drop)
    }
}
