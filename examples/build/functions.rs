//! The Rust functions of `labels.sql`.

/// The first letter of each word, in upper case.
fn initials(text: &str) -> String {
    text.split_whitespace().filter_map(|word| word.chars().next()).flat_map(char::to_uppercase).collect()
}
