//! Checks a job against the code that a program has given for its functions.

use flinkc_core::operator::ProcessCode;
use flinkc_functions::user::Implementation;
use flinkc_kernel::job::JobDescription;
use flinkc_plan::physical::{Operator, PhysicalPlan, TimeOperator};
use flinkc_plan::{Diagnostic, Result, Span};

/// Generated Rust needs a path for each function, and the JIT needs the code of a process function.
pub fn check(plan: &PhysicalPlan, description: &JobDescription, generates_code: bool, job: Span) -> Result<()> {
    let as_value =
        |name: &str, span| Diagnostic::new(span, format!("`{name}` is a value, which generated code cannot name"));
    for (function, retracts) in description.user_functions() {
        match function.code.as_deref() {
            Some(_) if generates_code => {
                return Err(as_value(&function.name, job).help("declare it with CREATE FUNCTION, by its path"));
            }
            Some(Implementation::Accumulating(code)) if retracts && !code.retracts() => {
                let message =
                    format!("`{}` cannot take rows back, and its input updates or deletes rows", function.name);
                return Err(Diagnostic::new(job, message).help("give it `retract`, or run in batch mode"));
            }
            _ => {}
        }
    }
    for node in &plan.nodes {
        let Operator::Time(TimeOperator::Process(process)) = &node.operator else { continue };
        let name = &process.function.name;
        match (&process.function.code, generates_code) {
            (ProcessCode::Given(_), true) => {
                return Err(as_value(name, node.span).help("use `Process::at`, with its path"));
            }
            (ProcessCode::Path(_), false) => {
                return Err(Diagnostic::new(
                    node.span,
                    format!("`{name}` is written in Rust, which the JIT cannot compile"),
                )
                .help("build the program, or give the function itself to `process_function`"));
            }
            _ => {}
        }
    }
    Ok(())
}
