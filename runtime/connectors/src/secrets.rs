//! Keeps the passwords in a table's options out of messages and generated code.

use std::borrow::Cow;

use crate::Table;

/// What the variables start with that take the place of passwords.
pub(crate) const VARIABLE_PREFIX: &str = "FLINKC_SECRET_";

/// Whether an option's value is a password or holds one.
pub fn is_secret(key: &str, value: &str) -> bool {
    const ENDINGS: [&str; 8] =
        ["password", "secret", "token", "jaas.config", "user-info", "user.info", ".key", "key.pem"];
    let (key, value) = (key.to_lowercase(), value.to_lowercase());
    let logs_in = |url: &str| {
        url.split(['/', ',']).next().and_then(|it| it.rsplit_once('@')).is_some_and(|it| it.0.contains(':'))
    };
    // `fields.token.length` is about a column.
    !key.starts_with("fields.") && ENDINGS.iter().any(|ending| key.ends_with(ending))
        || value.split("://").skip(1).any(logs_in)
        || ["password=", "secret=", "token="].iter().any(|word| value.contains(word))
}

/// Has each secret that is written out come from the environment instead, and returns a note for each.
pub fn replace(table: &mut Table) -> Vec<String> {
    let is_written_out = |(key, value): &&mut (String, String)| {
        is_secret(key, value) && !value.is_empty() && matches!(crate::template::expand(value, None), Ok(Some(_)))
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
    fn only_the_values_of_secrets_are_masked() {
        let script = "'username' = 'ann', 'password'='it''s é', 'url' = 'x://h/d?password=p', 'key.format' = 'json'";
        let masked = "'username' = 'ann', 'password'='********', 'url' = '******************', 'key.format' = 'json'";
        assert_eq!(mask_script(script), masked);
        assert_eq!(mask_script("'password' = 'open\n)"), "'password' = '****\n)");
    }
}
