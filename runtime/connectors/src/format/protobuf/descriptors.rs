//! Compiles `.proto` files, and finds a message in them.

use std::path::{Path, PathBuf};

use base64::Engine;
use flinkc_core::error::{nearest, quoted};
use flinkc_core::{Error, Result};
use prost_reflect::{DescriptorPool, MessageDescriptor};
use protox::Compiler;
use protox::file::{ChainFileResolver, File, FileResolver, GoogleFileResolver, IncludeFileResolver};

use super::Definition;

const PATH_VARIABLE: &str = "FLINKC_PROTO_PATH";

/// What a registry takes as known. Of each type, only what reading needs.
const BUILT_IN: [(&str, &str); 4] = [
    ("google/type/date.proto", "package google.type; message Date { int32 year = 1; int32 month = 2; int32 day = 3; }"),
    (
        "google/type/timeofday.proto",
        "package google.type; message TimeOfDay { int32 hours = 1; int32 minutes = 2; int32 seconds = 3; int32 nanos = 4; }",
    ),
    (
        "confluent/type/decimal.proto",
        "package confluent.type; message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }",
    ),
    (
        "confluent/meta.proto",
        "package confluent; import 'google/protobuf/descriptor.proto';
        message Meta { string doc = 1; map<string, string> params = 2; repeated string tags = 3; }
        extend google.protobuf.FileOptions { Meta file_meta = 1088; }
        extend google.protobuf.MessageOptions { Meta message_meta = 1088; }
        extend google.protobuf.FieldOptions { Meta field_meta = 1088; }
        extend google.protobuf.EnumOptions { Meta enum_meta = 1088; }
        extend google.protobuf.EnumValueOptions { Meta enum_value_meta = 1088; }",
    ),
];

/// Files by name, each as its source or as its descriptor in Base64.
pub struct Texts(pub Vec<(String, String)>);

impl FileResolver for Texts {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        let (_, text) =
            self.0.iter().find(|(other, _)| other == name).ok_or_else(|| protox::Error::file_not_found(name))?;
        let Ok(bytes) = base64::engine::general_purpose::STANDARD.decode(text) else {
            return File::from_source(name, text);
        };
        let mut descriptor =
            File::decode_file_descriptor_proto(&bytes[..]).map_err(protox::Error::new)?.file_descriptor_proto().clone();
        descriptor.name = Some(name.into());
        Ok(File::from_file_descriptor_proto(descriptor))
    }
}

pub fn compile(resolver: impl FileResolver + 'static, files: &[PathBuf]) -> Result<DescriptorPool> {
    let mut chain = ChainFileResolver::new();
    chain.add(resolver);
    chain.add(GoogleFileResolver::new());
    chain.add(Texts(BUILT_IN.map(|(name, text)| (name.into(), format!("syntax = 'proto3'; {text}"))).into()));
    let mut compiler = Compiler::with_file_resolver(chain);
    let compiled = compiler.open_files(files).map(|compiler| compiler.descriptor_pool());
    compiled.map_err(|cause| Error::new(format!("the Protobuf schema is invalid: {cause:?}")))
}

impl Definition {
    pub fn load(&self) -> Result<MessageDescriptor> {
        let path =
            self.path.clone().or_else(|| std::env::var(PATH_VARIABLE).ok()).map(PathBuf::from).ok_or_else(|| {
                Error::new(format!(
                    "the message {} needs its .proto file, since a class of Java cannot be loaded",
                    quoted(&self.name)
                ))
                .with_help(format!("name the file or its folder in the format's 'schema-path', or in {PATH_VARIABLE}"))
            })?;
        let unreadable = |cause: &dyn std::fmt::Display| Error::new(format!("cannot read {}: {cause}", path.display()));
        let mut files = Vec::new();
        list(&path, &mut files).map_err(|cause| unreadable(&cause))?;
        let pool = match path.is_dir() {
            true => compile(IncludeFileResolver::new(path.clone()), &files)?,
            false if files.is_empty() => {
                let bytes = std::fs::read(&path).map_err(|cause| unreadable(&cause))?;
                DescriptorPool::decode(&bytes[..]).map_err(|cause| unreadable(&cause))?
            }
            false => compile(IncludeFileResolver::new(path.parent().unwrap_or(&path).into()), &files)?,
        };
        let name = self.name.replace('$', ".");
        pool.get_message_by_name(&name)
            .or_else(|| pool.all_messages().find(|message| has_class(message, &name)))
            .ok_or_else(|| {
                let names = Vec::from_iter(pool.all_messages().map(|message| message.full_name().to_owned()));
                let help = nearest(&name, &names)
                    .map_or("write its full name".into(), |near| format!("did you mean '{near}'?"));
                Error::new(format!("{} has no message {}", path.display(), quoted(&self.name))).with_help(help)
            })
    }
}

fn list(path: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if path.metadata()?.is_dir() {
        let entries: Vec<_> = path.read_dir()?.map(|entry| entry.map(|it| it.path())).collect::<Result<_, _>>()?;
        return entries.iter().try_for_each(|entry| list(entry, files));
    }
    files.extend((path.extension().is_some_and(|extension| extension == "proto")).then(|| path.into()));
    Ok(())
}

/// A class is in the file's Java package, perhaps within an outer class.
fn has_class(message: &MessageDescriptor, class: &str) -> bool {
    let file = message.parent_file();
    let package = file.file_descriptor_proto().options.as_ref().and_then(|options| options.java_package.as_deref());
    let own = message.full_name()[file.package_name().len()..].trim_start_matches('.');
    class
        .strip_prefix(package.unwrap_or(file.package_name()))
        .map(|rest| rest.trim_start_matches('.'))
        .is_some_and(|rest| rest == own || rest.split_once('.').is_some_and(|(_outer, rest)| rest == own))
}
