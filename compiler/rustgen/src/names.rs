//! Identifiers and comments from the words of a query.

use std::collections::{HashMap, HashSet};

use flinkc_core::error::printable;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

const LONGEST_NAME: usize = 40;
const LONGEST_COMMENT: usize = 300;

/// Hands out identifiers that differ from each other and from every keyword.
pub struct Names {
    taken: HashSet<String>,
    /// For each name that was wanted, the last number put after it.
    numbers: HashMap<String, usize>,
    /// Whether users write these names. None is then cut short, and a keyword becomes a raw identifier.
    is_public: bool,
}

impl Names {
    /// A scope in which these names are already in use.
    pub fn new(reserved: &[&str]) -> Self {
        Self { taken: reserved.iter().map(|&name| name.into()).collect(), numbers: HashMap::new(), is_public: false }
    }

    /// A scope whose names users write.
    pub fn public(reserved: &[&str]) -> Self {
        Self { is_public: true, ..Self::new(reserved) }
    }

    /// The fields of a public struct. A column whose name is already in snake case keeps it, whatever comes before.
    pub fn fields(columns: &[&str]) -> Vec<Ident> {
        let mut names = Self::public(&[]);
        let mut order: Vec<usize> = (0..columns.len()).collect();
        order.sort_by_cached_key(|&index| names.words(columns[index]).join("_") != columns[index]);
        let mut fields: Vec<_> = order.into_iter().map(|index| (index, names.snake_case(columns[index]))).collect();
        fields.sort_by_key(|(index, _)| *index);
        fields.into_iter().map(|(_, field)| field).collect()
    }

    /// A name such as `order_total`.
    pub fn snake_case(&mut self, text: &str) -> Ident {
        self.unique(self.words(text).join("_"), "_")
    }

    /// A name such as `OrderTotal`.
    pub fn camel_case(&mut self, text: &str) -> Ident {
        self.unique(self.words(text).iter().map(|word| word[..1].to_ascii_uppercase() + &word[1..]).collect(), "")
    }

    fn words(&self, text: &str) -> Vec<String> {
        words(if self.is_public { text } else { &text[..text.floor_char_boundary(LONGEST_NAME)] })
    }

    fn unique(&mut self, wanted: String, separator: &str) -> Ident {
        let number = self.numbers.entry(wanted.clone()).or_default();
        loop {
            *number += 1;
            let name = if *number == 1 { wanted.clone() } else { format!("{wanted}{separator}{number}") };
            // syn does not know `gen` as a keyword.
            let is_plain = name != "gen" && syn::parse_str::<Ident>(&name).is_ok();
            let can_be_raw = self.is_public && !["crate", "self", "Self", "super"].contains(&name.as_str());
            if (is_plain || can_be_raw) && self.taken.insert(name.clone()) {
                return if is_plain {
                    Ident::new(&name, Span::call_site())
                } else {
                    Ident::new_raw(&name, Span::call_site())
                };
            }
        }
    }
}

/// One or more words of lower-case letters and digits, the first of which starts with a letter.
fn words(text: &str) -> Vec<String> {
    let (mut spaced, mut follows_lower_case) = (String::new(), false);
    for c in text.chars() {
        if c.is_ascii_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        follows_lower_case = c.is_ascii_lowercase();
    }
    let starts_well = spaced.trim_start().starts_with(|c: char| c.is_ascii_alphabetic());
    (!starts_well).then_some("value").into_iter().chain(spaced.split_whitespace()).map(Into::into).collect()
}

/// A doc comment of one line.
pub fn comment(text: &str) -> TokenStream {
    let shown = &text[..text.floor_char_boundary(LONGEST_COMMENT)];
    let line = format!(" {}{}", printable(shown), if shown.len() < text.len() { "..." } else { "" });
    quote!(#[doc = #line])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_fresh_identifier() {
        let mut names = Names::new(&["row"]);
        let given =
            ["orderTotal", "order total", "order_total_2", "row", "type", "self", "1st", "名前", "a\"); exit(1"];
        assert_eq!(
            given.map(|text| names.snake_case(text).to_string()),
            [
                "order_total",
                "order_total_2",
                "order_total_2_2",
                "row_2",
                "type_2",
                "self_2",
                "value_1st",
                "value",
                "a_exit_1"
            ]
        );
    }
}
