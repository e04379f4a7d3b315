//! Programs of the Table API, in `.table` files.

use flinkc_driver::{Diagnostic, Options, Program};
use flinkc_plan::Span;
use flinkc_plan::limits::with_deep_stack;
use flinkc_table::syntax::{self, Fault};
use proc_macro2::LexError;

/// Where in its file each stretch of a program's spans is, by the start of that stretch.
#[derive(Default)]
pub struct Places(Vec<(usize, Span)>);

impl Places {
    /// A diagnostic about the program, as one about its file.
    pub fn locate(&self, mut diagnostic: Diagnostic) -> Diagnostic {
        let spans = diagnostic.labels.iter_mut().map(|(span, _)| span).chain([&mut diagnostic.span]);
        for span in spans.filter(|_| !self.0.is_empty()) {
            *span = self.0[self.0.partition_point(|(start, _)| *start <= span.start).saturating_sub(1)].1;
        }
        diagnostic
    }
}

/// The spans of a diagnostic from here are bytes of the text.
pub fn compile(text: &str, options: &Options) -> Result<(Program, Places), Diagnostic> {
    // The places of tokens belong to the thread that made them.
    with_deep_stack(|| {
        let unreadable = |error: LexError| {
            Diagnostic::new(bytes(error.span()), "this is not Rust")
                .help("look for a bracket or a quote that is not closed")
        };
        let place = |Fault { span, message, help, labels }| {
            let labels = labels.into_iter().map(|(span, label)| (bytes(span), label)).collect();
            // Of an error within SQL, the later lines show the place in that.
            let (first, rest) = message.split_once('\n').unwrap_or((&message, ""));
            let help = help.or_else(|| Some(rest.split_once("= help: ")?.1.into()));
            Diagnostic { message: first.into(), span: bytes(span), labels, help }
        };
        let (program, tokens) =
            syntax::compile(text.parse().map_err(unreadable)?, "env", options.clone()).map_err(place)?;
        Ok((program, Places(tokens.into_iter().map(|(start, token)| (start, bytes(token))).collect())))
    })
}

fn bytes(span: proc_macro2::Span) -> Span {
    Span { start: span.byte_range().start, end: span.byte_range().end }
}
