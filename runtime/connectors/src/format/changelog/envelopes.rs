//! The events of each tool.

use flinkc_core::Kind;

use super::Operation::{Delete, Insert, Nothing, Update};
use super::{Envelope, Images, Metadata};

pub const DEBEZIUM: Envelope = Envelope {
    format: "debezium-json",
    operation_key: "op",
    operations: &[("c", Insert), ("r", Insert), ("u", Update), ("d", Delete)],
    images: Images::BeforeAndAfter,
    may_include_schema: true,
    selectors: &[],
    old_row_help: "have the database log old rows (in PostgreSQL, ALTER TABLE ... REPLICA IDENTITY FULL)",
    metadata: || {
        vec![
            Metadata { path: None, ..text("schema", &[]) },
            epoch("ingestion-timestamp", &["ts_ms"], 1),
            epoch("source.timestamp", &["source", "ts_ms"], 1),
            text("source.database", &["source", "db"]),
            text("source.schema", &["source", "schema"]),
            text("source.table", &["source", "table"]),
            value("source.properties", &["source"], map_to(Kind::STRING)),
        ]
    },
};

pub const CANAL: Envelope = Envelope {
    format: "canal-json",
    operation_key: "type",
    operations: &[("INSERT", Insert), ("UPDATE", Update), ("DELETE", Delete), ("CREATE", Nothing)],
    images: Images::DataAndOldLists,
    may_include_schema: false,
    selectors: &["database", "table"],
    old_row_help: MYSQL_HELP,
    metadata: || {
        vec![
            text("database", &["database"]),
            text("table", &["table"]),
            value("sql-type", &["sqlType"], map_to(Kind::Int)),
            names("pk-names", &["pkNames"]),
            epoch("ingestion-timestamp", &["ts"], 1),
            epoch("event-timestamp", &["es"], 1),
        ]
    },
};

pub const MAXWELL: Envelope = Envelope {
    format: "maxwell-json",
    operation_key: "type",
    operations: &[
        ("insert", Insert),
        ("update", Update),
        ("delete", Delete),
        ("bootstrap-start", Nothing),
        ("bootstrap-insert", Insert),
        ("bootstrap-complete", Nothing),
    ],
    images: Images::DataAndOld,
    may_include_schema: false,
    selectors: &[],
    old_row_help: MYSQL_HELP,
    metadata: || {
        vec![
            text("database", &["database"]),
            text("table", &["table"]),
            names("primary-key-columns", &["primary_key_columns"]),
            epoch("ingestion-timestamp", &["ts"], 1000),
        ]
    },
};

pub const OGG: Envelope = Envelope {
    format: "ogg-json",
    operation_key: "op_type",
    operations: &[("I", Insert), ("U", Update), ("D", Delete)],
    images: Images::BeforeAndAfter,
    may_include_schema: false,
    selectors: &[],
    old_row_help: "have GoldenGate capture before images",
    metadata: || {
        vec![
            text("table", &["table"]),
            names("primary-keys", &["primary_keys"]),
            value("ingestion-timestamp", &["current_ts"], Kind::TimestampLtz(6)),
            value("event-timestamp", &["op_ts"], Kind::TimestampLtz(6)),
        ]
    },
};

const MYSQL_HELP: &str = "have the database log old rows (in MySQL, binlog_row_image = FULL)";

type Path = &'static [&'static str];

fn value(key: &'static str, path: Path, kind: Kind) -> Metadata {
    Metadata { key, ty: kind.nullable(), path: Some(path), unit_millis: None }
}

fn text(key: &'static str, path: Path) -> Metadata {
    value(key, path, Kind::STRING)
}

fn names(key: &'static str, path: Path) -> Metadata {
    value(key, path, Kind::array(Kind::STRING.nullable()))
}

fn epoch(key: &'static str, path: Path, unit_millis: i64) -> Metadata {
    Metadata { unit_millis: Some(unit_millis), ..value(key, path, Kind::TimestampLtz(3)) }
}

fn map_to(value: Kind) -> Kind {
    Kind::map(Kind::STRING.nullable(), value.nullable())
}
