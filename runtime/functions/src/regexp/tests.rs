use std::sync::{Arc, Mutex};

use flinkc_core::{Environment, Kind};
use proptest::prelude::*;

use super::matcher::Matcher;
use super::*;
use crate::declaration::Prepare;

/// The text with each match in brackets.
fn marked(pattern: &str, text: &str) -> String {
    let matcher = Matcher::new(pattern).unwrap();
    let found: Vec<_> = matcher.find_all(text, 0).map(|found| found.unwrap().whole).collect();
    found.iter().rev().fold(text.into(), |mut marked: String, whole| {
        marked.insert(whole.end, '»');
        marked.insert(whole.start, '«');
        marked
    })
}

#[test]
fn patterns_mean_what_they_do_in_java() {
    for (pattern, expected) in [
        (r"\w+|\d", "«gr»öß«e» ٣"),
        (r"(?U)\w+", "«größe» «٣»"),
        (r"\p{Alpha}+\p{Punct}", "é«ab$»"),
        (r"\Qa.b\E+", "«a.bb» axb"),
        (r"(?i)é[a-c]", "«éB» ÉB"),
        (r"(?iu)é[a-c]", "«éB» «ÉB»"),
        (r"a*+a|b++", "aa«bb»"),
        (r"b*", "«»a«b»«»c«»"),
        (r"\d$", "1\n«2»\r\n"),
        (r"(?m)^.|.$", "«a»b«c»\r\n«d»\u{2028}"),
        (r"[]a-c&&[^b]-]+", "«]a»b«c»"),
        (r"\0101\x42\u0043\cJ\uD83D\uDE80", "«ABC\n🚀»"),
        (r"(?x) (?<first> . ) \k<first> # twice", "a«bb»"),
        (r"\<\h\>", "«< >»"),
    ] {
        assert_eq!(marked(pattern, &expected.replace(['«', '»'], "")), expected, "{pattern}");
    }
}

#[test]
fn runaway_backtracking_is_an_error() {
    let error = Matcher::new(r"^(a|aa)+\1b").unwrap().is_match(&"a".repeat(80)).unwrap_err();
    assert!(error.message().contains("backtracks too much"), "{error}");
}

#[test]
fn nested_repetition_without_lookaround_needs_no_backtracking() {
    assert_eq!(Matcher::new("^(a|aa)+$").unwrap().is_match(&("a".repeat(5000) + "b")), Ok(false));
}

#[test]
fn oversized_patterns_are_refused() {
    for pattern in ["(".repeat(100_000), "[".repeat(100_000), "(a{1000}){1000}".into(), "a".repeat(2 << 20)] {
        assert!(Pattern::prepare(&pattern).is_err_and(|error| error.message().ends_with("is too large")));
    }
}

#[test]
fn malformed_patterns_give_null_and_one_warning() {
    let warnings = Arc::new(Mutex::new(Vec::<String>::new()));
    let (mut environment, sink) = (Environment::new(Some("UTC")).unwrap(), warnings.clone());
    environment.warnings = Arc::new(move |text| sink.lock().unwrap().push(text.into()));
    let (cx, site) = (Context::new(environment), Site::new(vec![Kind::STRING.nullable(); 2], Kind::Int.nullable()));
    let counts = ["(a", "a", "[a"].map(|pattern| count::call(&cx, &site, b"aa", pattern.as_bytes()).unwrap());
    assert_eq!(counts, [None, Some(2), None]);
    let warnings = warnings.lock().unwrap();
    assert!(matches!(&warnings[..], [only] if only.contains("'(a' is malformed: a ( is never closed")), "{warnings:?}");
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(1000))]

    /// A lookahead that always holds sends the same pattern past the shortcuts and the automaton.
    #[test]
    fn both_engines_find_the_same(
        pattern in r"(\(\?m\))?(\^|\(\^\|a\)|[aé.][?*]?){0,2}\((ab|é|b\+|\[\^a\]\*|a\|ab|a\*a\|b)\)(\$|[ab]\??){0,2}",
        text in "[abé\n]{0,8}",
    ) {
        let captures = |pattern: &str| {
            let matcher = Matcher::new(pattern).unwrap();
            matcher.find_all(&text, 1).map(|found| found.map(|found| (found.whole, found.group))).collect::<Vec<_>>()
        };
        prop_assert_eq!(captures(&pattern), captures(&format!("{pattern}(?!z)")));
    }

    #[test]
    fn no_pattern_panics(pattern in r"[\\()\[\]{}?*+^$|&<>=!:,\-.012abkpxuQEié ]{0,10}") {
        if let Ok(matcher) = Matcher::new(&pattern) {
            prop_assert!(matcher.find_all("abé 1\n", matcher.groups()).count() <= 7);
        }
    }
}
