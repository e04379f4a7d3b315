//! Avro's JSON encoding, to and from the binary one. The defaults in a schema are much the same.

use flinkc_core::error::quoted;
use flinkc_core::value::JavaFloat;
use flinkc_core::{Error, Result};
use flinkc_functions::json::write_string;
use serde_json::Value as Json;

use super::binary::{self, DEEPEST, write_bytes, write_items, write_long};
use super::schema::{Id, Schema, Type};
use crate::format::print;

/// A union's value is an object, whose one key names its branch.
pub fn to_binary(schema: &Schema, text: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let json =
        serde_json::from_slice(text).map_err(|cause| Error::new(format!("{} is no JSON: {cause}", quoted(text))))?;
    Converter { schema, names_branches: true }.convert(schema.root, &json, out, 0)
}

/// A union's value is of the first branch that it fits.
pub fn default_to_binary(schema: &Schema, id: Id, default: &Json, out: &mut Vec<u8>) -> Result<()> {
    Converter { schema, names_branches: false }.convert(id, default, out, 0)
}

struct Converter<'a> {
    schema: &'a Schema,
    names_branches: bool,
}

impl Converter<'_> {
    fn convert(&self, id: Id, json: &Json, out: &mut Vec<u8>, depth: usize) -> Result<()> {
        let schema = self.schema;
        let unfit = || Error::new(format!("{} is no Avro {}", quoted(json.to_string()), schema.name(id)));
        let float = || json.as_f64().or_else(|| json.as_str()?.parse().ok()).ok_or_else(unfit);
        let nested = |id, json: &Json, out: &mut Vec<u8>| self.convert(id, json, out, depth + 1);
        match (&schema[id], json) {
            _ if depth > DEEPEST => return Err(unfit()),
            (Type::Null, Json::Null) => {}
            (Type::Boolean, Json::Bool(value)) => out.push((*value).into()),
            (Type::Int(_) | Type::Long(_), _) => write_long(out, json.as_i64().ok_or_else(unfit)?),
            (Type::Float, _) => out.extend((float()? as f32).to_le_bytes()),
            (Type::Double, _) => out.extend(float()?.to_le_bytes()),
            (Type::String, Json::String(text)) => write_bytes(out, text.as_bytes()),
            (Type::Bytes(size, _), Json::String(text)) => {
                let bytes: Vec<u8> = text.chars().map(u8::try_from).collect::<Result<_, _>>().map_err(|_| unfit())?;
                match size {
                    Some(size) if *size != bytes.len() => return Err(unfit()),
                    Some(_) => out.extend(bytes),
                    None => write_bytes(out, &bytes),
                }
            }
            (Type::Enum(symbols), Json::String(text)) => {
                write_long(out, symbols.iter().position(|symbol| symbol == text).ok_or_else(unfit)? as i64);
            }
            (Type::Array(item), Json::Array(items)) => {
                write_items(out, items.iter(), |out, it| nested(*item, it, out))?
            }
            (Type::Map(item), Json::Object(entries)) => write_items(out, entries.iter(), |out, (key, value)| {
                write_bytes(out, key.as_bytes());
                nested(*item, value, out)
            })?,
            (Type::Record(members), Json::Object(values)) => members.iter().try_for_each(|member| {
                nested(member.ty, values.get(&member.name).or(member.default.as_ref()).unwrap_or(&Json::Null), out)
            })?,
            (Type::Union(branches), _) => {
                let start = out.len();
                let mut fits = |(number, &branch): (usize, &Id)| {
                    out.truncate(start);
                    write_long(out, number as i64);
                    let value =
                        if self.names_branches && !json.is_null() { json.get(schema.name(branch)) } else { Some(json) };
                    value.is_some_and(|value| nested(branch, value, out).is_ok())
                };
                branches.iter().enumerate().any(&mut fits).then_some(()).ok_or_else(unfit)?;
            }
            _ => return Err(unfit()),
        }
        Ok(())
    }
}

/// Takes a value that was just written off the input, and appends its JSON.
pub fn from_binary(schema: &Schema, id: Id, input: &mut &[u8], out: &mut Vec<u8>) -> Result<()> {
    let key = |out: &mut Vec<u8>, name: &str| {
        out.extend((out.last() != Some(&b'{')).then_some(b','));
        write_string(out, name);
        out.push(b':');
    };
    let float = |out: &mut Vec<u8>, is_finite: bool, text: String| match is_finite {
        true => out.extend(text.bytes()),
        false => write_string(out, &text),
    };
    match &schema[id] {
        Type::Null => out.extend(b"null"),
        Type::Boolean => print::display(out, binary::array(input)? != [0]),
        Type::Int(_) | Type::Long(_) => print::integer(out, binary::long(input)?),
        Type::Float => binary::array(input)
            .map(f32::from_le_bytes)
            .map(|it| float(out, it.is_finite(), JavaFloat(it).to_string()))?,
        Type::Double => binary::array(input)
            .map(f64::from_le_bytes)
            .map(|it| float(out, it.is_finite(), JavaFloat(it).to_string()))?,
        Type::String => write_string(out, &String::from_utf8_lossy(binary::bytes(input, None)?)),
        Type::Bytes(size, _) => {
            write_string(out, &String::from_iter(binary::bytes(input, *size)?.iter().map(|&it| char::from(it))))
        }
        Type::Enum(symbols) => write_string(out, binary::choice(input, symbols)?),
        Type::Array(item) => {
            out.push(b'[');
            binary::items(input, |input| {
                out.extend((out.last() != Some(&b'[')).then_some(b','));
                from_binary(schema, *item, input, out)
            })?;
            out.push(b']');
        }
        Type::Union(branches) => match *binary::choice(input, branches)? {
            branch if matches!(schema[branch], Type::Null) => out.extend(b"null"),
            branch => in_braces(out, |out| {
                key(out, schema.name(branch));
                from_binary(schema, branch, input, out)
            })?,
        },
        Type::Map(item) => in_braces(out, |out| {
            binary::items(input, |input| {
                key(out, &String::from_utf8_lossy(binary::bytes(input, None)?));
                from_binary(schema, *item, input, out)
            })
        })?,
        Type::Record(members) => in_braces(out, |out| {
            members.iter().try_for_each(|member| {
                key(out, &member.name);
                from_binary(schema, member.ty, input, out)
            })
        })?,
    }
    Ok(())
}

fn in_braces(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Result<()>) -> Result<()> {
    out.push(b'{');
    write(out).map(|()| out.push(b'}'))
}
