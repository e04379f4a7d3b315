//! Avro schemas: parsed from their JSON, and derived from a table as Flink derives them.
//!
//! Registries hold schemas that strict parsers refuse, such as those whose defaults have another type than their
//! fields. Their data can still be read, so nothing is checked here that reading does not need.

use std::collections::HashMap;

use flinkc_core::error::quoted;
use flinkc_core::{DataType, Error, Kind, Result, RowType};
use serde_json::{Value as Json, json};

use crate::format::datum::{NANOS_PER_MILLI, entry_types, unit_of};

/// A type's position in its schema.
pub type Id = usize;

#[derive(Default)]
pub struct Schema {
    types: Vec<Type>,
    /// The full name of each named type.
    names: HashMap<String, Id>,
    pub root: Id,
}

#[derive(Clone)]
pub enum Type {
    Null,
    Boolean,
    Int(Meaning),
    Long(Meaning),
    Float,
    Double,
    String,
    /// With the size of a `fixed`.
    Bytes(Option<usize>, Meaning),
    Enum(Vec<String>),
    Array(Id),
    Map(Id),
    Union(Vec<Id>),
    Record(Vec<Member>),
}

/// A logical type. A unit is so many nanoseconds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    Plain,
    Date,
    Time(i64),
    Timestamp(i64),
    /// Its precision and its scale.
    Decimal(u8, u8),
    Uuid,
}

#[derive(Clone)]
pub struct Member {
    pub name: String,
    pub aliases: Vec<String>,
    pub ty: Id,
    pub default: Option<Json>,
}

impl std::ops::Index<Id> for Schema {
    type Output = Type;

    #[inline]
    fn index(&self, id: Id) -> &Type {
        &self.types[id]
    }
}

impl Schema {
    /// The last text is the schema, and those before it define the names that it refers to.
    pub fn parse<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        let mut schema = Self::default();
        for text in texts {
            let json = serde_json::from_str(text).map_err(|cause| invalid(format_args!("it is no JSON: {cause}")))?;
            schema.root = schema.add(&json, "")?;
        }
        Ok(schema)
    }

    /// The full name of a named type, or else what a union in JSON calls it.
    pub fn name(&self, id: Id) -> &str {
        let named = self.names.iter().find(|(_, other)| **other == id);
        named.map(|(name, _)| name.as_str()).unwrap_or(match self[id] {
            Type::Null => "null",
            Type::Boolean => "boolean",
            Type::Int(_) => "int",
            Type::Long(_) => "long",
            Type::Float => "float",
            Type::Double => "double",
            Type::String | Type::Enum(_) => "string",
            Type::Bytes(..) => "bytes",
            Type::Array(_) => "array",
            Type::Map(_) | Type::Record(_) => "map",
            Type::Union(_) => "union",
        })
    }

    /// The branches of a union, or else the type itself.
    pub fn branches(&self, id: Id) -> Vec<Id> {
        if let Type::Union(branches) = &self[id] { branches.clone() } else { vec![id] }
    }

    /// Whether the root is a record, or a union with one.
    pub fn has_records(&self) -> bool {
        self.branches(self.root).iter().any(|&id| matches!(self[id], Type::Record(_)))
    }

    fn add(&mut self, json: &Json, namespace: &str) -> Result<Id> {
        let name = match json.get("type").unwrap_or(json) {
            Json::String(name) => name.as_str(),
            Json::Array(branches) => {
                let branches: Vec<Id> = branches.iter().map(|it| self.add(it, namespace)).collect::<Result<_>>()?;
                if branches.iter().any(|&branch| matches!(self[branch], Type::Union(_))) {
                    return Err(invalid("a union holds another"));
                }
                return Ok(self.push(Type::Union(branches)));
            }
            inner if json.get("type").is_some() => return self.add(inner, namespace),
            other => return Err(invalid(format_args!("{} is no type", quoted(other.to_string())))),
        };
        let ty = match name {
            "null" => Type::Null,
            "boolean" => Type::Boolean,
            "int" => Type::Int(meaning(json)),
            "long" => Type::Long(meaning(json)),
            "float" => Type::Float,
            "double" => Type::Double,
            "string" => Type::String,
            "bytes" => Type::Bytes(None, meaning(json)),
            "array" => Type::Array(self.add(&json["items"], namespace)?),
            "map" => Type::Map(self.add(&json["values"], namespace)?),
            "record" | "error" | "enum" | "fixed" => return self.add_named(name, json, namespace),
            _ => {
                let known = self.names.get(&qualified(name, namespace)).or(self.names.get(name));
                return known.copied().ok_or_else(|| invalid(format_args!("the type {} is unknown", quoted(name))));
            }
        };
        Ok(self.push(ty))
    }

    fn add_named(&mut self, sort: &str, json: &Json, namespace: &str) -> Result<Id> {
        let lacks = |what: &str| invalid(format_args!("a {sort} has no '{what}'"));
        let name = json["name"].as_str().ok_or_else(|| lacks("name"))?;
        let (name, id) = (qualified(name, json["namespace"].as_str().unwrap_or(namespace)), self.push(Type::Null));
        self.names.insert(name.clone(), id);
        let texts =
            |list: &Json| list.as_array().into_iter().flatten().filter_map(|it| Some(it.as_str()?.into())).collect();
        self.types[id] = match sort {
            "enum" => Type::Enum(texts(&json["symbols"])),
            "fixed" => Type::Bytes(Some(json["size"].as_u64().ok_or_else(|| lacks("size"))? as usize), meaning(json)),
            _ => {
                let member = |field: &Json| {
                    let ty = self.add(&field["type"], name.rsplit_once('.').map_or("", |(namespace, _)| namespace))?;
                    let name = field["name"].as_str().ok_or_else(|| invalid("a field has no 'name'"))?.into();
                    Ok(Member { name, aliases: texts(&field["aliases"]), ty, default: field.get("default").cloned() })
                };
                let fields = json["fields"].as_array().ok_or_else(|| lacks("fields"))?;
                Type::Record(fields.iter().map(member).collect::<Result<_>>()?)
            }
        };
        Ok(id)
    }

    fn push(&mut self, ty: Type) -> Id {
        self.types.push(ty);
        self.types.len() - 1
    }
}

fn qualified(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}

/// Debezium says in `connect.name` what its numbers are.
fn meaning(json: &Json) -> Meaning {
    let debezium = || json["connect.name"].as_str()?.strip_prefix("io.debezium.time.");
    let digits = |key: &str| json[key].as_u64().map(|digits| digits.min(u8::MAX.into()) as u8);
    match json["logicalType"].as_str().or_else(debezium).unwrap_or_default().trim_start_matches("local-") {
        "date" | "Date" => Meaning::Date,
        "time-millis" | "Time" => Meaning::Time(NANOS_PER_MILLI),
        "time-micros" | "MicroTime" => Meaning::Time(1000),
        "NanoTime" => Meaning::Time(1),
        "timestamp-millis" | "Timestamp" => Meaning::Timestamp(NANOS_PER_MILLI),
        "timestamp-micros" | "MicroTimestamp" => Meaning::Timestamp(1000),
        "timestamp-nanos" | "NanoTimestamp" => Meaning::Timestamp(1),
        "decimal" => Meaning::Decimal(digits("precision").unwrap_or(38), digits("scale").unwrap_or(0)),
        "uuid" => Meaning::Uuid,
        _ => Meaning::Plain,
    }
}

fn invalid(reason: impl std::fmt::Display) -> Error {
    Error::new(format!("the Avro schema is invalid: {reason}"))
}

/// The schema of a table's rows, with Flink's names, so that either can write to a subject that the other began.
pub fn derive(fields: &RowType, has_legacy_timestamps: bool) -> String {
    record(fields, "record", has_legacy_timestamps).to_string()
}

fn record(fields: &RowType, name: &str, is_legacy: bool) -> Json {
    let members = fields.fields().iter().map(|field| {
        let ty = of_type(&field.ty, &format!("{name}_{}", field.name), is_legacy);
        let member = json!({ "name": field.name, "type": ty, "default": null });
        if field.ty.nullable { member } else { json!({ "name": field.name, "type": ty }) }
    });
    let members = Vec::from_iter(members);
    json!({ "type": "record", "name": name, "namespace": "org.apache.flink.avro.generated", "fields": members })
}

fn of_type(ty: &DataType, name: &str, is_legacy: bool) -> Json {
    let logical = |ty: &str, meaning: &str| json!({ "type": ty, "logicalType": meaning });
    let plain = match &ty.kind {
        Kind::Null => return "null".into(),
        Kind::Boolean => "boolean".into(),
        Kind::TinyInt | Kind::SmallInt | Kind::Int | Kind::IntervalMonths => "int".into(),
        Kind::BigInt | Kind::IntervalMillis => "long".into(),
        Kind::Float => "float".into(),
        Kind::Double => "double".into(),
        Kind::Char(_) | Kind::Varchar(_) => "string".into(),
        Kind::Binary(_) | Kind::Varbinary(_) => "bytes".into(),
        Kind::Decimal(precision, scale) => {
            json!({ "type": "bytes", "logicalType": "decimal", "precision": precision, "scale": scale })
        }
        Kind::Date => logical("int", "date"),
        Kind::Time(_) => logical("int", "time-millis"),
        kind @ (Kind::Timestamp(precision) | Kind::TimestampLtz(precision)) => {
            let local = if matches!(kind, Kind::Timestamp(_)) && !is_legacy { "local-" } else { "" };
            let unit = match unit_of(*precision) {
                1 => "nanos",
                1000 => "micros",
                _ => "millis",
            };
            logical("long", &format!("{local}timestamp-{unit}"))
        }
        Kind::Array(element) => json!({ "type": "array", "items": of_type(element, name, is_legacy) }),
        kind @ (Kind::Map(..) | Kind::Multiset(_)) => {
            let values = entry_types(kind)
                .map(|(_, value)| value.with_nullable(value.nullable || matches!(kind, Kind::Multiset(_))));
            json!({ "type": "map", "values": values.map(|value| of_type(&value, name, is_legacy)) })
        }
        Kind::Row(fields) => record(fields, name, is_legacy),
    };
    if ty.nullable { json!(["null", plain]) } else { plain }
}
