//! `${NAME}` in an option's value. `$${` stands for a literal `${`.

use std::env::VarError;

use flinkc_core::error::quoted;
use flinkc_core::{Error, Result};

/// Looks up an environment variable.
pub type Variables = dyn Fn(&str) -> Result<String, VarError>;

/// The value with its variables filled in, or `None` if it names one and there are no `variables` yet.
pub fn expand(value: &str, variables: Option<&Variables>) -> Result<Option<String>> {
    let (mut expanded, mut rest, mut complete) = (String::new(), value, true);
    while let Some((before, after)) = rest.split_once("${") {
        expanded.push_str(before);
        if before.ends_with('$') {
            expanded.push('{');
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').filter(|(name, _)| is_name(name)).ok_or_else(|| {
            Error::new(format!("{} has a `${{` that does not start a variable", quoted(value)))
                .with_help("write ${NAME} for an environment variable, or $${ for the characters themselves")
        })?;
        match variables {
            Some(variables) => expanded.push_str(&variables(name).map_err(|cause| unreadable(name, &cause))?),
            None => complete = false,
        }
        rest = after;
    }
    Ok(complete.then(|| expanded + rest))
}

fn is_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn unreadable(name: &str, cause: &VarError) -> Error {
    let state = if *cause == VarError::NotPresent { "not set" } else { "not UTF-8" };
    let help = match name.starts_with(crate::secrets::VARIABLE_PREFIX) {
        true => "set it to the option's value, since a secret is never compiled into a program".into(),
        false => format!("set it before the job starts, or write $${{{name}}} for the characters themselves"),
    };
    Error::new(format!("the environment variable {name} is {state}")).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(value: &str) -> Result<Option<String>> {
        expand(value, Some(&|name| if name == "DIR" { Ok("/${x}".into()) } else { Err(VarError::NotPresent) }))
    }

    #[test]
    fn variables_are_filled_in_once_and_can_be_escaped() {
        assert_eq!(expanded("${DIR}/a$${DIR}$b${DIR}").unwrap().unwrap(), "/${x}/a${DIR}$b/${x}");
    }

    #[test]
    fn a_value_with_a_variable_is_open_until_the_job_starts() {
        assert_eq!(expand("${DIR}/a", None), Ok(None));
        assert_eq!(expand("$${DIR}", None), Ok(Some("${DIR}".into())));
    }

    #[test]
    fn an_unset_or_malformed_variable_is_an_error() {
        assert_eq!(expanded("${HOST}").unwrap_err().message(), "the environment variable HOST is not set");
        for value in ["${", "${}", "${a b}"] {
            assert!(expand(value, None).unwrap_err().message().contains("does not start a variable"), "{value}");
        }
    }
}
