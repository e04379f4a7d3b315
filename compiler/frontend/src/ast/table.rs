//! The parts of `CREATE TABLE` and `ALTER`.

use std::collections::BTreeMap;

use flinkc_core::{Batch, DataType, Given};
use flinkc_plan::Span;

use super::{Expr, Name, Path, View};

/// All that a statement can say about a table.
#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub watermark: Option<Watermark>,
    pub primary_key: Option<PrimaryKey>,
    pub comment: Option<String>,
    pub distribution: Option<Distribution>,
    pub partition_keys: Vec<Name>,
    pub options: Properties,
    /// Its rows, if a program has handed them over whole.
    pub rows: Option<Given<[Batch]>>,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub name: Name,
    pub kind: ColumnKind,
    pub comment: Option<String>,
    /// Where `ALTER TABLE` puts it.
    pub position: Option<Position>,
}

#[derive(Clone, Debug)]
pub enum ColumnKind {
    Physical(DataType),
    Metadata { ty: DataType, key: Option<Name>, is_virtual: bool },
    Computed(Formula),
}

/// An expression that `DESCRIBE` shows.
#[derive(Clone, Debug)]
pub struct Formula {
    pub expr: Expr,
    pub text: String,
}

#[derive(Clone, Debug)]
pub enum Position {
    First,
    After(Name),
}

#[derive(Clone, Debug)]
pub struct Watermark {
    pub column: Name,
    pub formula: Formula,
}

#[derive(Clone, Debug)]
pub struct PrimaryKey {
    /// That of the constraint.
    pub name: String,
    pub columns: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Distribution {
    /// `HASH` or `RANGE`.
    pub method: Option<&'static str>,
    pub columns: Vec<Name>,
    pub buckets: Option<u64>,
    pub span: Span,
}

/// `'key' = 'value'`.
#[derive(Clone, Debug)]
pub struct Property {
    pub key: Name,
    pub value: String,
    pub value_span: Span,
}

/// Properties by their keys.
pub type Properties = BTreeMap<String, Property>;

#[derive(Clone, Debug)]
pub struct Like {
    pub source: Path,
    pub strategies: Vec<(Feature, Strategy)>,
}

/// A part of a table that `LIKE` can copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    All,
    Constraints,
    Distribution,
    Partitions,
    Generated,
    Metadata,
    Options,
    Watermarks,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strategy {
    Including,
    Excluding,
    Overwriting,
}

#[derive(Clone, Debug)]
pub enum Alteration {
    RenameTo(Path),
    Redefine(View),
    Add(Table),
    Modify(Table),
    RenameColumn(Name, Name),
    DropColumns(Vec<Name>),
    /// By the name of its constraint, or whichever it is.
    DropPrimaryKey(Option<Name>),
    DropWatermark,
    DropDistribution,
    Set(Properties),
    Reset(Vec<Name>),
}

impl Table {
    pub fn position(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name.text == name)
    }
}

impl Column {
    /// The key that it reads, if it is a metadata column.
    pub fn metadata_key(&self) -> Option<&Name> {
        if let ColumnKind::Metadata { key, .. } = &self.kind { key.as_ref().or(Some(&self.name)) } else { None }
    }

    /// Its type, if the connector supplies its values.
    pub fn stored_type(&self) -> Option<&DataType> {
        match &self.kind {
            ColumnKind::Physical(ty) | ColumnKind::Metadata { ty, .. } => Some(ty),
            ColumnKind::Computed(_) => None,
        }
    }

    /// Whether `INSERT` gives it a value.
    pub fn is_writable(&self) -> bool {
        matches!(self.kind, ColumnKind::Physical(_) | ColumnKind::Metadata { is_virtual: false, .. })
    }
}

impl Feature {
    pub const KEYWORDS: [(&str, Self); 8] = [
        ("ALL", Self::All),
        ("CONSTRAINTS", Self::Constraints),
        ("DISTRIBUTION", Self::Distribution),
        ("PARTITIONS", Self::Partitions),
        ("GENERATED", Self::Generated),
        ("METADATA", Self::Metadata),
        ("OPTIONS", Self::Options),
        ("WATERMARKS", Self::Watermarks),
    ];

    pub fn keyword(self) -> &'static str {
        Self::KEYWORDS[self as usize].0
    }

    pub fn can_be_overwritten(self) -> bool {
        matches!(self, Self::Generated | Self::Metadata | Self::Options | Self::Watermarks)
    }
}

impl Property {
    pub const MASK: &str = "******";

    /// The value as it may be printed.
    pub fn shown_value(&self) -> &str {
        if self.is_secret() { Self::MASK } else { &self.value }
    }

    /// To mask too much does no harm, so this errs on that side.
    pub fn is_secret(&self) -> bool {
        const SECRETS: [&str; 6] = ["password", "secret", "token", "jaas", "credential", "user-info"];
        let (key, value) = (self.key.text.to_lowercase(), self.value.to_lowercase());
        // `key.format` is about a record's key, and `fields.token.length` about a column.
        let names_one =
            !key.starts_with("fields.") && (key.ends_with("key") || SECRETS.iter().any(|word| key.contains(word)));
        names_one
            || flinkc_connectors::secrets::is_secret(&key, &value)
            || SECRETS.iter().any(|word| value.contains(&format!("{word}=")))
    }
}
