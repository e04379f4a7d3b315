//! The kinds of change.

use std::fmt;

/// What a change does to a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum RowKind {
    /// `+I`: adds a row.
    Insert,
    /// `-U`: takes back the old version of an updated row.
    UpdateBefore,
    /// `+U`: adds the new version of an updated row.
    UpdateAfter,
    /// `-D`: removes a row.
    Delete,
}

impl RowKind {
    /// Each kind, at the position of its number.
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Insert, Self::UpdateBefore, Self::UpdateAfter, Self::Delete];

    /// `+I` or `-D`.
    #[doc(hidden)]
    #[inline]
    pub const fn plain(adds: bool) -> Self {
        if adds { Self::Insert } else { Self::Delete }
    }

    /// Whether the change adds its row (`+I`, `+U`) rather than takes it back.
    #[inline]
    pub const fn adds(self) -> bool {
        matches!(self, Self::Insert | Self::UpdateAfter)
    }

    /// `+I`, `-U`, `+U` or `-D`.
    pub const fn symbol(self) -> &'static str {
        match self {
            Self::Insert => "+I",
            Self::UpdateBefore => "-U",
            Self::UpdateAfter => "+U",
            Self::Delete => "-D",
        }
    }
}

impl fmt::Display for RowKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.symbol())
    }
}
