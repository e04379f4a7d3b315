use std::sync::{Arc, Mutex};

use flinkc_core::{Context, Environment};
use proptest::prelude::*;

use super::path::{Miss, Path};
use super::*;
use crate::declaration::Prepare;

const DOCUMENT: &str = r#"{"a": {"z": 1, "b": [1, 2.50, {"c": null}, [7, 8]]},
    "l": [{"k": "K1", "q": 2, "t": ["x"]}, {"k": "K2", "q": 5.5, "t": []}, {"q": null}, {"k": "k3", "q": "5"}]}"#;

fn context() -> Context {
    Context::new(Environment { warnings: Arc::new(|_| {}), ..Environment::new(Some("UTC")).unwrap() })
}

fn find(path: &Path, cx: &Context, document: &[u8]) -> String {
    let text = |json: Json<'_>| Ok(cx.decode(cx.build(|out| json.write_canonical(out))).to_owned());
    path.find(cx, document, text)
        .unwrap_or_else(|miss| if matches!(miss, Miss::Empty) { "empty" } else { "error" }.into())
}

fn found(path: &str, document: &str) -> String {
    find(&Path::prepare(path).unwrap(), &context(), document.as_bytes())
}

/// The conformance cases hold the paths that Flink answers correctly.
#[test]
fn paths_that_flink_fails_on_have_their_usual_meaning() {
    for (path, expected) in [
        ("$.a.b[1:-1]", r#"[2.50,{"c":null}]"#),
        ("$.a.b[::2]", r#"[1,{"c":null}]"#),
        ("$.a.b[?(@ > 1)]", "[2.50]"),
        ("$.l[?(!@.k)]", r#"[{"q":null}]"#),
        ("$..[?(@.t)].k", r#"["K1","K2"]"#),
        ("$.l[?(@.k in ['K1', 'k3'])].q", r#"[2,"5"]"#),
        ("$.l[?(@.k nin ['K1', 'k3'])].q", "[5.5,null]"),
        ("$.l[?('x' in @.t && @.t contains 'x')].k", r#"["K1"]"#),
    ] {
        assert_eq!(found(path, DOCUMENT), expected, "{path}");
    }
}

#[test]
fn an_invalid_path_warns_once() {
    let warnings = Arc::new(Mutex::new(Vec::new()));
    let shared = warnings.clone();
    let record = Arc::new(move |text: &str| shared.lock().unwrap().push(text.to_owned()));
    let cx = Context::new(Environment { warnings: record, ..context().environment().clone() });
    let path = Path::prepare("lax $.ship to").unwrap();
    assert_eq!([find(&path, &cx, b"{}"), find(&path, &cx, b"{}")], ["error", "error"]);
    let warnings = warnings.lock().unwrap();
    assert!(warnings.len() == 1 && warnings[0].contains("$['ship to']"), "{warnings:?}");
}

#[test]
fn deep_documents_and_paths_do_not_overflow_the_stack() {
    let nested = |depth: usize| format!("{}1{}", "{\"a\":".repeat(depth), "}".repeat(depth));
    assert_eq!(found("$", &nested(MAX_DEPTH)), nested(MAX_DEPTH));
    assert_eq!(found(&format!("${}", ".*".repeat(200)), &nested(MAX_DEPTH)), format!("[{}]", nested(MAX_DEPTH - 200)));
    assert_eq!(found("$", &nested(MAX_DEPTH + 1)), "error");
    assert_eq!(found(&format!("${}", ".*".repeat(100_000)), "{}"), "error");
    assert_eq!(found(&format!("$[?{}", "(!".repeat(100_000)), "{}"), "error");
}

#[test]
fn matches_cannot_grow_past_the_row_limit() {
    let document = format!("{}\"{}\"{}", "[".repeat(500), "x".repeat(1 << 20), "]".repeat(500));
    let result = Path::prepare("$..*").unwrap().find(&context(), document.as_bytes(), |_| Ok(()));
    assert!(matches!(result, Err(Miss::OverLimit(_))));
}

proptest! {
    #[test]
    fn any_string_survives_being_written_and_quoted(text in "(\\PC|[\\x00-\\x23\\\\/]){0,40}") {
        let (cx, mut written) = (context(), Vec::new());
        write_string(&mut written, &text);
        for json in [&written, build::json_quote::call(&cx, text.as_bytes()).unwrap()] {
            prop_assert!(Parser::default().parse(json).unwrap().text() == text);
        }
    }

    #[test]
    fn mutated_paths_and_documents_never_panic(
        steps in prop::collection::vec(prop_oneof![
            r"\.\.?[albkq*é]|\[-?[0-9:,]{1,4}\]|\['a'(,'\\?l')?\]|\.(length|sum|keys|last)\(\)|\PC",
            r"\[\?\(!?@(\.[kqt])? ?([=!<>][=~]?|in) ?[1'$/]{1,2}\)\]",
        ], 0..5),
        mode in "(lax )?",
        at in 0..DOCUMENT.len(),
        patch in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(&b"\\\"e-0,[]{}"[..])], 0..3),
    ) {
        let mut document = DOCUMENT.as_bytes().to_vec();
        document.splice(at..at, patch);
        let result = find(&Path::prepare(&format!("{mode}${}", steps.concat())).unwrap(), &context(), &document);
        prop_assert!(result == "empty" || result == "error" || Parser::default().parse(result.as_bytes()).is_ok());
    }
}
