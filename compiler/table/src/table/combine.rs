//! Joins and set operations.

use flinkc_frontend::ast::{self, ExprKind, Join, JoinCondition, Path, Query, QueryKind, Question, Select, SelectItem};
use flinkc_frontend::ast::{SetOperator, Spread, TableKind, TableRef};
use flinkc_plan::Diagnostic;
use flinkc_plan::logical::JoinKind;

use super::{RESULT, Table};
use crate::api::{col, without_columns};
use crate::expr::Expr;
use crate::translate::Translator;

/// The name of a lateral table.
const LATERAL: &str = "$lateral";

macro_rules! joins {
    ($($(#[$doc:meta])* $name:ident $kind:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name(&self, right: &Self, condition: impl Into<Expr>) -> Self {
            self.joined(right, JoinKind::$kind, None, &condition.into())
        }
    )*};
}

macro_rules! set_operations {
    ($($name:ident $operator:ident $distinct:literal $sql:literal;)*) => {$(
        #[doc = concat!("SQL's `", $sql, "`, which pairs columns by position.")]
        #[track_caller]
        pub fn $name(&self, right: &Self) -> Self {
            self.environment.table(|it| {
                let (operator, inputs) = (SetOperator::$operator, vec![it.query(self)?, it.query(right)?]);
                Ok(Query { kind: QueryKind::SetOperation { operator, distinct: $distinct, inputs }, span: it.span() })
            })
        }
    )*};
}

/// No two columns of the tables of a join may have the same name. A condition on the distance of two times makes an
/// interval join, and one on the columns of [`Table::with_windows`] a window join.
impl Table {
    joins! {
        /// The pairs of rows that meet a condition. With `true`, those are all pairs.
        join Inner;
        /// The same, and each row of this table that has no partner.
        left_outer_join Left;
        /// The same, and each row of the other table that has no partner.
        right_outer_join Right;
        /// The same, and each row of either table that has no partner.
        full_outer_join Full;
        /// The rows of this table that have a partner.
        semi_join Semi;
        /// The rows of this table that have none.
        anti_join Anti;
    }

    /// Joins each row with the other table as that was at the row's `time`. At a processing time this is a lookup join.
    #[track_caller]
    pub fn join_as_of(&self, right: &Self, time: impl Into<Expr>, condition: impl Into<Expr>) -> Self {
        self.joined(right, JoinKind::Inner, Some(&time.into()), &condition.into())
    }

    /// The same, and each row of this table that has no partner.
    #[track_caller]
    pub fn left_outer_join_as_of(&self, right: &Self, time: impl Into<Expr>, condition: impl Into<Expr>) -> Self {
        self.joined(right, JoinKind::Left, Some(&time.into()), &condition.into())
    }

    /// Joins each row with the rows that a table function or [`unnest`](crate::api::unnest) gives for it.
    #[track_caller]
    pub fn join_lateral(&self, call: impl Into<Expr>, condition: impl Into<Expr>) -> Self {
        self.lateral(JoinKind::Inner, &call.into(), &condition.into(), true)
    }

    /// The same, and each row for which there are none.
    #[track_caller]
    pub fn left_outer_join_lateral(&self, call: impl Into<Expr>, condition: impl Into<Expr>) -> Self {
        self.lateral(JoinKind::Left, &call.into(), &condition.into(), true)
    }

    /// Replaces each row with the rows that a table function gives for it.
    #[track_caller]
    pub fn flat_map(&self, call: impl Into<Expr>) -> Self {
        self.lateral(JoinKind::Inner, &call.into(), &true.into(), false)
    }

    set_operations! {
        union Union true "UNION";
        union_all Union false "UNION ALL";
        intersect Intersect true "INTERSECT";
        intersect_all Intersect false "INTERSECT ALL";
        minus Except true "EXCEPT";
        minus_all Except false "EXCEPT ALL";
    }

    #[track_caller]
    fn joined(&self, other: &Self, kind: JoinKind, as_of: Option<&Expr>, condition: &Expr) -> Self {
        self.environment.table(|it| {
            let (left, mut right) = (it.input(self)?, it.input(other)?);
            let (ours, theirs) = it.columns.split_at(self.plan()?.columns.len());
            if let Some(shared) =
                ours.iter().find(|column| theirs.iter().any(|other| other.name == column.name)).cloned()
            {
                return Err(Diagnostic::new(
                    it.span(),
                    format!("both tables of this join have a column `{}`", shared.name),
                )
                .help("rename one of them first"));
            }
            let condition = it.expr(condition)?;
            if let Some(time) = as_of {
                let kind = TableKind::AsOf(right.into(), it.expr(time)?.into());
                right = it.table_ref(kind);
            }
            if kind.pairs() {
                return Ok(it.select_all(TableKind::Join(
                    Join { kind, left, right, condition: JoinCondition::On(condition) }.into(),
                )));
            }
            let partners = Select { filter: Some(condition), ..it.star(right) };
            let exists =
                ast::Expr { kind: ExprKind::Subquery(Question::Exists, it.select(partners).into()), span: it.span() };
            let select = Select { filter: Some(exists.negated_if(kind == JoinKind::Anti)), ..it.star(left) };
            Ok(it.select(select))
        })
    }

    #[track_caller]
    fn lateral(&self, kind: JoinKind, call: &Expr, condition: &Expr, keeps_columns: bool) -> Self {
        self.environment.table(|it| {
            let (left, (call, names)) = (it.input(self)?, call.unaliased());
            let numbered = call.is_call("UNNEST WITH ORDINALITY");
            let spread = match &call.0.operands[..] {
                [collection] if numbered || call.is_call("UNNEST") => Spread::Unnest(it.expr(collection)?.into()),
                _ => Spread::Function(it.call(call, "a lateral join")?),
            };
            let table = if names.is_empty() && matches!(spread, Spread::Unnest(_)) { "f0" } else { LATERAL };
            let right =
                TableRef { alias: Some(it.alias(table, names)), ..it.table_ref(TableKind::Spread(spread, numbered)) };
            let mut select = it.expr(condition).map(|condition| it.lateral(kind, left, right, condition))?;
            if !keeps_columns {
                select.items = vec![SelectItem::Star(Some(Path(vec![it.name(table)])), it.span())];
            }
            Ok(it.select(select))
        })
    }

    /// Replaces the last column, which is what a table aggregate has emitted, with the rows in it.
    #[track_caller]
    pub(super) fn spread_emitted(&self, names: &[String]) -> Self {
        self.environment.table(|it| {
            let (left, span) = (it.input(self)?, it.span());
            let rows = TableKind::Spread(Spread::Emitted(it.expr(&col(RESULT))?.into()), false);
            let right = TableRef { alias: Some(it.alias(LATERAL, names)), ..it.table_ref(rows) };
            let mut select = it.expr(&true.into()).map(|all| it.lateral(JoinKind::Inner, left, right, all))?;
            select.items = it
                .exprs(&[without_columns([RESULT])])?
                .into_iter()
                .map(|column| SelectItem::Expr(column, None))
                .collect();
            select.items.push(SelectItem::Star(Some(Path(vec![it.name(LATERAL)])), span));
            Ok(it.select(select))
        })
    }
}

impl Translator<'_> {
    fn lateral(&mut self, kind: JoinKind, left: TableRef, right: TableRef, condition: ast::Expr) -> Select {
        let join =
            self.table_ref(TableKind::Join(Join { kind, left, right, condition: JoinCondition::On(condition) }.into()));
        self.star(join)
    }
}
