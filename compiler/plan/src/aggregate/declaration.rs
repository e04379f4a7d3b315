//! What the validator, the optimizer and the reference know about an aggregate function.

use flinkc_core::Kind;

/// The rows that each [`Declaration::examples`] aggregates, as SQL that can follow `FROM`.
pub const SAMPLE_ROWS: &str =
    "(VALUES (1, 'tea', 3), (2, 'jam', NULL), (3, 'tea', 4), (4, 'rye', 11)) AS t (id, item, qty)";

/// The declaration of an aggregate function.
pub struct Declaration {
    /// Its SQL signatures, in the notation of scalar functions. Their result types are only shown.
    pub signatures: &'static [&'static str],
    /// How the reference writes a call, if not as the signatures do.
    pub syntax: Option<&'static str>,
    /// Its doc comment.
    pub doc: &'static str,
    /// Calls over [`SAMPLE_ROWS`], each with what it prints.
    pub examples: &'static [(&'static str, &'static str)],
    /// What becomes of a row whose value is NULL.
    pub nulls: Nulls,
    /// Whether the order of the rows matters.
    pub depends_on_order: bool,
    /// Whether it gives the same for a value that repeats as for one of it, so that `DISTINCT` does nothing.
    pub ignores_repeats: bool,
    /// The position of an argument that must be the same for every row.
    pub constant: Option<usize>,
    pub(super) returns: fn(arguments: &[crate::Expr]) -> Kind,
    /// Encodes the result for an empty group. A function that has one never gives NULL.
    pub(super) over_no_rows: Option<fn(result: &Kind) -> Vec<u8>>,
    /// Whether it can be NULL for rows that have no NULL.
    pub(super) may_give_null: bool,
}

/// What a function does with a row whose value is NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// Leaves it out.
    Skipped,
    /// Leaves it out, unless the call says `RESPECT NULLS`.
    SkippedByDefault,
    /// Counts it, unless the call says `IGNORE NULLS`.
    KeptByDefault,
    /// Counts it.
    Kept,
}

impl Nulls {
    /// Whether the row counts in a call that does not say.
    pub fn are_kept(self) -> bool {
        matches!(self, Self::KeptByDefault | Self::Kept)
    }
}

impl Declaration {
    /// What holds unless a declaration says otherwise.
    pub(super) const USUAL: Self = Self {
        signatures: &[],
        syntax: None,
        doc: "",
        examples: &[],
        nulls: Nulls::Skipped,
        depends_on_order: false,
        ignores_repeats: false,
        constant: None,
        returns: |arguments| arguments[0].ty.kind.clone(),
        over_no_rows: None,
        may_give_null: false,
    };
}
