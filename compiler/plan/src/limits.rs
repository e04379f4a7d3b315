//! The limits on a script. Each is far above real use, and keeps the compiler's stack, memory and time bounded.

/// The size of a script.
pub const MAX_SCRIPT_BYTES: usize = 8 << 20;
/// The words, literals and symbols of one statement.
pub const MAX_STATEMENT_TOKENS: usize = 500_000;
/// Parentheses, calls, types and subqueries inside each other.
pub const MAX_NESTING: usize = 100;
/// The depth of an expression, in which `a + b + c` counts 2. Chains of `AND` and of `OR` count 1.
pub const MAX_EXPRESSION_DEPTH: usize = 2_000;
/// The operations of an expression, once forms such as `BETWEEN` are spelled out.
pub const MAX_EXPRESSION_SIZE: usize = 200_000;
/// The relational operators of a query, once its views are spelled out.
pub const MAX_PLAN_SIZE: usize = 5_000;
/// The sets of one `GROUP BY`, which is enough for a `CUBE` of 12 keys.
pub const MAX_GROUPING_SETS: usize = 4_096;
/// The columns of a table or query.
pub const MAX_COLUMNS: usize = 10_000;

/// Runs a stage of the compiler on a stack that holds any script within these limits, whatever the caller's.
pub fn with_deep_stack<T: Send>(stage: impl FnOnce() -> T + Send) -> T {
    // Only the pages that are touched take memory.
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, stage);
        thread
            .expect("cannot start the compiler's thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
