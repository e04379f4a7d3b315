//! Keeps the passwords in a table's options out of messages and generated code.

use std::borrow::Cow;

use crate::Table;

/// What the variables start with that take the place of passwords.
pub(crate) const VARIABLE_PREFIX: &str = "FLINKC_SECRET_";

/// Whether an option's value is a password or holds one.
pub fn is_secret(key: &str, value: &str) -> bool {
    names_secret(key) || !secrets_within(key, &value.to_lowercase()).is_empty()
}

fn names_secret(key: &str) -> bool {
    const ENDINGS: [&str; 8] =
        ["password", "secret", "token", "jaas.config", "user-info", "user.info", ".key", "key.pem"];
    // `fields.token.length` is about a column.
    !key.starts_with("fields.") && ENDINGS.iter().any(|ending| key.to_lowercase().ends_with(ending))
}

/// The text from each password on that is part of a value in lower case, as in a URL. A folder may well be `token=1`.
fn secrets_within<'a>(key: &str, value: &'a str) -> Vec<&'a str> {
    let in_login = |url: &'a str| Some(url.split(['/', ',']).next()?.rsplit_once('@')?.0.split_once(':')?.1);
    let words = ["password=", "secret=", "token="].into_iter().filter(|_| !key.ends_with("path"));
    let named = words.flat_map(|word| value.split(word).skip(1)).map(|rest| rest.trim_start_matches(['"', '\'']));
    value.split("://").skip(1).filter_map(in_login).chain(named).collect()
}

/// Has each secret that is written out come from the environment instead, and returns a note for each.
pub fn replace(table: &mut Table) -> Vec<String> {
    let is_written_out = |(key, value): &&mut (String, String)| {
        names_secret(key) && !value.is_empty() && !value.contains("${")
            || secrets_within(key, &value.to_lowercase()).iter().any(|secret| !secret.starts_with("${"))
    };
    let replace = |(key, value): &mut (String, String)| {
        let letter = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_uppercase() } else { '_' };
        let variable =
            format!("{VARIABLE_PREFIX}{}", String::from_iter(format!("{}_{key}", table.name).chars().map(letter)));
        *value = format!("${{{variable}}}");
        format!("'{key}' holds a secret, which is left out of the program; it reads {variable} when it starts")
    };
    table.options.iter_mut().filter(is_written_out).map(replace).collect()
}

/// A script with asterisks over the value of each secret `'key' = 'value'`, at the same offsets. It need not parse.
pub fn mask_script(script: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(script);
    for (equals, _) in script.match_indices('=') {
        let key = script[..equals].trim_end().strip_suffix('\'').and_then(|before| before.rsplit_once('\''));
        let (Some((_, key)), Some(rest)) = (key, script[equals + 1..].trim_start().strip_prefix('\'')) else {
            continue;
        };
        let (start, length) = (script.len() - rest.len(), literal_length(rest));
        if is_secret(key, &rest[..length]) {
            let mask = String::from_iter(rest[..length].bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' }));
            masked.to_mut().replace_range(start..start + length, &mask);
        }
    }
    masked
}

/// How far it is to the quote that ends a literal, or else to the end of its first line.
fn literal_length(text: &str) -> usize {
    let mut at = 0;
    while let Some(quote) = text[at..].find('\'') {
        if !text[at + quote + 1..].starts_with('\'') {
            return at + quote;
        }
        at += quote + 2;
    }
    text.find('\n').unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_replaced_unless_it_is_a_variable_itself() {
        for (key, value, is_replaced) in [
            ("password", "p", true),
            ("password", "${P}", false),
            ("url", "jdbc:postgresql://${HOST}/d?password=p", true),
            ("url", "https://ann:${P}@host:1/", false),
            ("properties.sasl.jaas.config", r#"username="${U}" password="p";"#, true),
            ("properties.sasl.jaas.config", r#"username="ann" password="${P}";"#, false),
            ("path", "/data/token=1", false),
        ] {
            let (name, columns, partition_keys, primary_key, event_time) = Default::default();
            let options = vec![(key.into(), value.into())];
            let mut table = Table { name, columns, partition_keys, primary_key, event_time, options };
            assert_eq!(replace(&mut table).len(), usize::from(is_replaced), "{value}");
            assert_eq!(table.option(key) != Some(value), is_replaced);
        }
    }

    #[test]
    fn only_the_values_of_secrets_are_masked() {
        let script = "'username' = 'ann', 'password'='it''s é', 'url' = 'x://h/d?password=p', 'key.format' = 'json'";
        let masked = "'username' = 'ann', 'password'='********', 'url' = '******************', 'key.format' = 'json'";
        assert_eq!(mask_script(script), masked);
        assert_eq!(mask_script("'password' = 'open\n)"), "'password' = '****\n)");
    }
}
