//! `FOR SYSTEM_TIME AS OF`.

use flinkc_core::Kind;
use flinkc_plan::logical::{Join, JoinKind, TemporalJoin, TimeAttribute, Timed, joined_columns};
use flinkc_plan::{Column, Diagnostic, Expr, Plan, Result, Span};

use super::timed;
use crate::validate::Validator;
use crate::validate::expr::Operand;
use crate::validate::pending::has_pending;

impl Validator<'_> {
    /// `as_of` is over the left input, and `table` is where the right one is named.
    pub(in crate::validate) fn temporal_join(
        &self,
        [left, right]: [&Plan; 2],
        join: Join,
        as_of: &Operand,
        table: Span,
        span: Span,
    ) -> Result<Plan> {
        if !matches!(join.kind, JoinKind::Inner | JoinKind::Left) {
            return Err(Diagnostic::new(span, "a temporal join is an inner or a LEFT join")
                .help("each left row looks up one version"));
        }
        if has_pending(&join.condition) {
            return Err(Diagnostic::unsupported(span, "a subquery in the condition of a temporal join"));
        }
        let is_lookup = Column::computed("", &as_of.expr, &left.columns).time == Some(TimeAttribute::Processing);
        let times = if is_lookup { None } else { Some(self.version_times([left, right], as_of, table)?) };
        let columns = joined_columns(join.kind, &left.columns, &right.columns);
        Ok(timed(Timed::Join(TemporalJoin { join, times }), vec![left.clone(), right.clone()], columns, span))
    }

    fn version_times(&self, [left, right]: [&Plan; 2], as_of: &Operand, table: Span) -> Result<[Expr; 2]> {
        if as_of.expr.as_column().is_none() || !matches!(as_of.kind(), Kind::Timestamp(..=3) | Kind::TimestampLtz(..=3))
        {
            return Err(Diagnostic::new(as_of.span, "AS OF needs a time attribute of the left table")
                .help("name the column of its WATERMARK, or one that is AS PROCTIME()"));
        }
        let Some(version) = right.columns.iter().position(|column| column.time == Some(TimeAttribute::Event)) else {
            return Err(Diagnostic::new(table, "this table has no event time, so it has no versions")
                .help("give it a WATERMARK and a PRIMARY KEY, or look it up AS OF a column that is AS PROCTIME()"));
        };
        let Column { ty, name, .. } = &right.columns[version];
        if std::mem::discriminant(&ty.kind) != std::mem::discriminant(as_of.kind()) {
            return Err(Diagnostic::new(
                as_of.span,
                format!("this is of type {}, and the versions are by `{name}` of type {}", as_of.kind(), ty.kind),
            )
            .help("give both tables the same type of event time"));
        }
        Ok([as_of.expr.clone(), Expr::column(left.columns.len() + version, ty.clone())])
    }
}
