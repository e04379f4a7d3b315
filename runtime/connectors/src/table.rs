//! What the compiler and a connector tell each other about a table.

use flinkc_core::connector::Predicate;
use flinkc_core::{Batch, DataType, Error, Field, RowType};

/// A table as its connector sees it. Computed columns, watermarks and NOT NULL checks on writing are the compiler's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    /// Its name. Messages show it, and it is part of Kafka's transactional id and of the variables for its secrets.
    pub name: String,
    /// Its physical and metadata columns, in their declared order. A sink's table has no virtual ones.
    pub columns: Vec<Column>,
    /// The columns of `PARTITIONED BY`, by position.
    pub partition_keys: Vec<usize>,
    /// The columns of the primary key, by position.
    pub primary_key: Vec<usize>,
    /// The column whose time the job follows, in which NULL makes a bad row.
    pub event_time: Option<usize>,
    /// The `WITH` options. `${NAME}` in a value is read from the environment when the job starts.
    pub options: Vec<(String, String)>,
}

impl Table {
    /// Whether a column has one value for a whole file. A [`Filter`] on such columns alone skips files and folders.
    pub fn is_constant_per_file(&self, column: usize) -> bool {
        self.partition_keys.contains(&column)
            || self.columns[column].metadata.as_ref().is_some_and(|key| key.starts_with("file."))
    }

    /// Whether its columns come from a sample of its files.
    pub fn is_inferred(&self) -> bool {
        self.option(INFERRED_OPTION).is_some()
    }

    /// Whether writing it depends on the watermark.
    pub fn commits_by_watermark(&self) -> bool {
        let (key, wanted) = crate::filesystem::partition_commit::TRIGGER;
        self.option(key).is_some_and(|value| value.trim().eq_ignore_ascii_case(wanted) || value.contains("${"))
    }

    /// Whether each worker writes its own rows, in any order. Otherwise the leader writes all, and each key in order.
    pub fn is_written_anywhere(&self) -> bool {
        self.option("connector") == Some(crate::blackhole::CONNECTOR.name) && self.primary_key.is_empty()
    }

    /// After how many milliseconds without rows it holds no watermark back, if it says.
    pub fn idle_timeout(&self) -> Option<u64> {
        self.option(crate::IDLE_TIMEOUT).and_then(crate::quantity::duration).map(|timeout| timeout.as_millis() as u64)
    }

    /// Some columns as the fields of a row.
    pub fn row_of(&self, columns: &[usize]) -> RowType {
        let field = |&column: &usize| Field::new(&self.columns[column].name, self.columns[column].ty.clone());
        RowType::new(columns.iter().map(field).collect())
    }

    /// The value of an option, as it is written.
    pub fn option(&self, key: &str) -> Option<&str> {
        self.options.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

/// What the option that gives an inferred column its type has before that column's name.
pub const TYPE_OPTION: &str = "type.";
/// The option that marks a table as [inferred](Table::is_inferred).
pub const INFERRED_OPTION: &str = "inferred-schema";

/// The definition that a sample of some files suggests.
#[derive(Clone, Debug, Default)]
pub struct Inferred {
    /// A name for the table.
    pub name: String,
    /// Its columns.
    pub columns: Vec<Field>,
    /// The names of those that come from folders.
    pub partition_keys: Vec<String>,
    /// The options that read the files, besides or in place of the given ones.
    pub options: Vec<(String, String)>,
    /// What the user should know of the guesses, a line each.
    pub notes: Vec<String>,
}

/// A column that a connector reads or writes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// Its type. A metadata column has the type that [`crate::metadata`] gives its key; the compiler casts it.
    pub ty: DataType,
    /// Its key, if it is a metadata column.
    pub metadata: Option<String>,
}

/// Why a table's definition is wrong.
#[derive(Clone, Debug)]
pub struct TableError {
    /// What the compiler should point at.
    pub place: Place,
    /// The message and the advice.
    pub error: Error,
}

impl TableError {
    /// An error about the table as a whole.
    pub fn of_table(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { place: Place::Table, error: Error::new(message).with_help(help) }
    }

    /// An error about one column.
    pub fn of_column(name: &str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { place: Place::Column(name.into()), ..Self::of_table(message, help) }
    }
}

/// A part of a table's definition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The table as a whole.
    Table,
    /// The key of an option.
    OptionKey(String),
    /// The value of the option with this key.
    OptionValue(String),
    /// The column with this name.
    Column(String),
}

/// What the planner needs to know about reading a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SourceTraits {
    /// Whether the input ends.
    pub bounded: bool,
    /// Whether it holds updates and deletes.
    pub updating: bool,
    /// Whether those go by the primary key: there is no `-U`, a `+U` may add a key, and of a `-D` only the key counts.
    pub upserts: bool,
    /// Whether the reader saves work by applying a [`Filter`].
    pub takes_filter: bool,
    /// Whether it finds the fields of a `ROW` by name. A column's type may then leave out the unused ones, at any
    /// depth, and they are not decoded.
    pub prunes_fields: bool,
    /// Whether it skips what the [`Bound`]s of a filter rule out, without reading it.
    pub takes_bounds: bool,
    /// Whether a lookup join can ask it for keys.
    pub finds_keys: bool,
}

/// What a look at a table's data tells of it.
#[derive(Clone, Debug)]
pub struct Statistics {
    /// The size of its files.
    pub bytes: u64,
    /// An estimate of its number of rows, or of changes.
    pub rows: u64,
    /// Rows with every column, in their order: up to 64 short runs of neighbours, spread evenly over the input.
    pub sample: Batch,
    /// Whether the sample is the whole table.
    pub is_complete: bool,
}

/// Which changes a sink needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Accepts {
    /// Only `+I`.
    Inserts,
    /// Any change, and it does without `-U`.
    Upserts,
    /// Any change, with a `-U` before each `+U`.
    Retractions,
}

/// What a job reads of a table.
pub struct Scan {
    /// The columns of the rows to produce, by position in the table. There may be none.
    pub columns: Vec<usize>,
    /// Given only to a source that takes one, which must then apply it.
    pub filter: Option<Filter>,
}

/// A condition that a reader tests before it decodes the rest of a record.
pub struct Filter {
    /// The columns of the row that the predicate takes, by position in the table.
    pub columns: Vec<usize>,
    /// The condition.
    pub predicate: Box<dyn Predicate>,
    /// What follows from it, for a source that takes bounds. Rows within them must still be tested.
    pub bounds: Vec<Bound>,
}

/// The values that a column can have in a row that passes a filter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bound {
    /// Its position in the table.
    pub column: usize,
    /// A value is in one of these.
    pub ranges: Vec<Range>,
    /// Whether it may be NULL instead.
    pub admits_null: bool,
}

/// Encoded values in a column's type, from one to another. Both ends belong to it, and either may be open.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Range {
    /// The lower end.
    pub least: Option<Vec<u8>>,
    /// The upper end.
    pub most: Option<Vec<u8>>,
}

/// What a lookup join asks of a table.
#[derive(Clone, Debug)]
pub struct LookupTable {
    /// The table.
    pub table: Table,
    /// The columns of the rows to produce, by position in it.
    pub columns: Vec<usize>,
    /// The type of each field of a key, with the column that must equal it, if any. That may be of a narrower type.
    pub keys: Vec<(DataType, Option<usize>)>,
}

/// How a job writes to a table. The rows hold every column of the table, static partition values included.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Insert {
    /// `INSERT OVERWRITE`.
    pub overwrite: bool,
    /// The columns of `PARTITION (column = value)`, by position in the table, with their values as text.
    pub static_partition: Vec<(usize, String)>,
}
