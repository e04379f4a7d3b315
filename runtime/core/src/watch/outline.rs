//! What the compiler tells of a job, so that its figures can be given names.

use super::Analysis;

/// A job in few words. Apart from an analysis, it has no option or literal of the script but the job's name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// `pipeline.name`, or else one after the tables that it writes.
    pub name: String,
    /// Each node of its plan, with a name such as `Scan orders`.
    pub nodes: Vec<(Role, String)>,
    /// Whether it reads or writes a table through a connector.
    pub has_connector: bool,
    /// Whether all of its inputs end.
    pub is_bounded: bool,
    /// Set if its result is what it has measured of itself.
    pub analysis: Option<Analysis>,
}

/// What the rows of a node count as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The job's input.
    Scan,
    /// Neither input nor output.
    Operator,
    /// The job's output.
    Sink,
}
