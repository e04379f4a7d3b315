//! Converts sqlparser's queries to ours. A clause that is not converted is refused, never dropped.

use flinkc_plan::limits::MAX_PLAN_SIZE;
use flinkc_plan::{Diagnostic, Result, Span};
use sqlparser::ast::{self as sql, JoinOperator, SetExpr, SetOperator, SetQuantifier};

use super::dialect::Flink;
use crate::ast::{Alias, Expr, ExprKind, Join, JoinCondition, Query, QueryKind, Select, SelectItem, TableRef};
use crate::validate::plan_too_large;

impl Flink {
    pub fn query(&self, query: &sql::Query, near: Span) -> Result<Query> {
        if let Some(order_by) = &query.order_by {
            return Err(Diagnostic::unsupported(self.place(order_by, near), "ORDER BY"));
        }
        if query.limit_clause.is_some() || query.fetch.is_some() {
            return Err(Diagnostic::unsupported(near, "LIMIT"));
        }
        if !query.locks.is_empty() || query.for_clause.is_some() {
            return Err(foreign(near));
        }
        let body = self.body(&query.body, near)?;
        let Some(with) = &query.with else { return Ok(body) };
        let span = self.tokens.span(with.with_token.0.span);
        if with.recursive {
            return Err(Diagnostic::new(span, "Flink SQL has no recursive queries"));
        }
        let named = |cte: &sql::Cte| Ok((self.alias(&cte.alias), self.query(&cte.query, span)?));
        Ok(Query {
            kind: QueryKind::With(with.cte_tables.iter().map(named).collect::<Result<_>>()?, Box::new(body)),
            span,
        })
    }

    fn body(&self, body: &SetExpr, near: Span) -> Result<Query> {
        match body {
            SetExpr::Select(select) => self.select(select),
            SetExpr::Query(query) => self.query(query, near),
            SetExpr::SetOperation { .. } => self.set_operations(body, near),
            SetExpr::Values(values) => {
                let row = |row: &sql::Parens<Vec<sql::Expr>>| {
                    row.content.iter().map(|value| self.expr(value, near)).collect()
                };
                let rows: Vec<Vec<Expr>> = values.rows.iter().map(row).collect::<Result<_>>()?;
                let first = rows.iter().flatten().next().map_or(near, |value| value.span);
                Ok(Query { kind: QueryKind::Values(rows), span: self.tokens.keyword_before(first, "VALUES") })
            }
            SetExpr::Table(table) => {
                let names = table.schema_name.iter().chain(&table.table_name).cloned().collect::<Vec<_>>();
                let path = self.path(&names.into(), near)?;
                let (span, from) = (path.span(), Some(TableRef::Named(path, Default::default(), None)));
                let items = vec![SelectItem::Star(None, span)];
                let select = Select { distinct: None, items, from, filter: None, group_by: None, having: None };
                Ok(Query { kind: QueryKind::Select(Box::new(select)), span })
            }
            _ => Err(foreign(near)),
        }
    }

    /// A chain of set operations, converted without recursion.
    fn set_operations(&self, mut body: &SetExpr, near: Span) -> Result<Query> {
        let mut steps = Vec::new();
        while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
            steps.push((op, set_quantifier, right));
            body = left;
        }
        if steps.len() > MAX_PLAN_SIZE {
            return Err(plan_too_large(near));
        }
        let mut query = self.body(body, near)?;
        for (op, quantifier, right) in steps.into_iter().rev() {
            let right = self.body(right, near)?;
            let span = self.tokens.keyword_before(right.span, &op.to_string());
            let distinct = match (op, quantifier) {
                (SetOperator::Union, SetQuantifier::All) => false,
                (SetOperator::Union, SetQuantifier::None | SetQuantifier::Distinct) => true,
                (SetOperator::Union, _) => return Err(foreign(span)),
                _ => return Err(Diagnostic::unsupported(span, op)),
            };
            match &mut query.kind {
                QueryKind::Union { inputs, distinct: same } if *same == distinct => inputs.push(right),
                _ => query = Query { kind: QueryKind::Union { inputs: vec![query, right], distinct }, span },
            }
        }
        Ok(query)
    }

    fn select(&self, select: &sql::Select) -> Result<Query> {
        let span = self.tokens.span(select.select_token.0.span);
        if select.qualify.is_some() || !select.named_window.is_empty() {
            return Err(Diagnostic::unsupported(span, "a query with QUALIFY or WINDOW"));
        }
        let has_hive_clause =
            select.cluster_by.len() + select.distribute_by.len() + select.sort_by.len() + select.lateral_views.len()
                > 0;
        if has_hive_clause
            || select.top.is_some()
            || select.into.is_some()
            || select.prewhere.is_some()
            || !select.connect_by.is_empty()
        {
            return Err(foreign(span));
        }
        let distinct = match select.distinct {
            None | Some(sql::Distinct::All) => None,
            Some(sql::Distinct::Distinct) => Some(self.tokens.grow(span, 0, 1)),
            Some(sql::Distinct::On(_)) => return Err(foreign(span)),
        };
        let optional = |expr: &Option<sql::Expr>| expr.as_ref().map(|expr| self.expr(expr, span)).transpose();
        let select = Select {
            distinct,
            items: select.projection.iter().map(|item| self.item(item, span)).collect::<Result<_>>()?,
            from: self.from(&select.from, span)?,
            filter: optional(&select.selection)?,
            group_by: self.group_by(&select.group_by, span)?,
            having: optional(&select.having)?,
        };
        Ok(Query { kind: QueryKind::Select(Box::new(select)), span })
    }

    fn item(&self, item: &sql::SelectItem, near: Span) -> Result<SelectItem> {
        Ok(match item {
            // A function without parentheses, such as CURRENT_DATE, names its column.
            sql::SelectItem::UnnamedExpr(expr @ sql::Expr::Function(function))
                if function.args == sql::FunctionArguments::None =>
            {
                SelectItem::Expr(self.expr(expr, near)?, Some(self.path(&function.name, near)?.last().clone()))
            }
            sql::SelectItem::UnnamedExpr(expr) => SelectItem::Expr(self.expr(expr, near)?, None),
            sql::SelectItem::ExprWithAlias { expr, alias } => {
                SelectItem::Expr(self.expr(expr, near)?, Some(self.name(alias)))
            }
            sql::SelectItem::Wildcard(options) => {
                SelectItem::Star(None, self.tokens.span(options.wildcard_token.0.span))
            }
            sql::SelectItem::QualifiedWildcard(sql::SelectItemQualifiedWildcardKind::ObjectName(path), _) => {
                let path = self.path(path, near)?;
                let span = self.tokens.grow(path.span(), 0, 2);
                SelectItem::Star(Some(path), span)
            }
            _ => return Err(foreign(self.place(item, near))),
        })
    }

    fn group_by(&self, group_by: &sql::GroupByExpr, near: Span) -> Result<Option<(Span, Vec<Expr>)>> {
        let sql::GroupByExpr::Expressions(keys, _) = group_by else { return Err(foreign(near)) };
        let keys = keys.iter().map(|key| self.expr(key, near)).collect::<Result<Vec<_>>>()?;
        let Some(span) = keys.iter().map(|key| key.span).reduce(Span::to) else { return Ok(None) };
        // `GROUP BY (a, b)` groups by two keys and not by one row, and `GROUP BY ()` by none.
        let flatten = |key: Expr| match key.kind {
            ExprKind::Call(call) if call.name.text == "ROW" => call.arguments,
            _ => vec![key],
        };
        Ok(Some((span.to(self.tokens.keyword_before(span, "GROUP")), keys.into_iter().flat_map(flatten).collect())))
    }

    fn from(&self, tables: &[sql::TableWithJoins], near: Span) -> Result<Option<TableRef>> {
        if tables.iter().map(|table| table.joins.len() + 1).sum::<usize>() > MAX_PLAN_SIZE {
            return Err(plan_too_large(near));
        }
        let mut from = None;
        for table in tables {
            let right = self.joins(table, near)?;
            from = Some(match from {
                Some(left) => {
                    TableRef::Join(Box::new(Join { left, right, condition: JoinCondition::None, span: near }))
                }
                None => right,
            });
        }
        Ok(from)
    }

    fn joins(&self, table: &sql::TableWithJoins, near: Span) -> Result<TableRef> {
        let mut left = self.table(&table.relation, near)?;
        for join in &table.joins {
            let span = self.tokens.keyword_before(self.place(&join.relation, near), "JOIN");
            let constraint = match &join.join_operator {
                JoinOperator::Join(constraint) | JoinOperator::Inner(constraint) => Some(constraint),
                JoinOperator::CrossJoin(_) => None,
                JoinOperator::Left(_)
                | JoinOperator::LeftOuter(_)
                | JoinOperator::Right(_)
                | JoinOperator::RightOuter(_)
                | JoinOperator::FullOuter(_) => return Err(Diagnostic::unsupported(span, "an outer join")),
                _ => return Err(foreign(span)),
            };
            let condition = match constraint {
                None => JoinCondition::None,
                Some(sql::JoinConstraint::On(condition)) => JoinCondition::On(self.expr(condition, span)?),
                Some(sql::JoinConstraint::Natural) => JoinCondition::Natural,
                Some(sql::JoinConstraint::Using(names)) => JoinCondition::Using(
                    names.iter().map(|name| Ok(self.path(name, span)?.last().clone())).collect::<Result<_>>()?,
                ),
                Some(_) => {
                    return Err(Diagnostic::new(span, "this join has no condition").help("add ON, or write CROSS JOIN"));
                }
            };
            left = TableRef::Join(Box::new(Join { left, right: self.table(&join.relation, span)?, condition, span }));
        }
        Ok(left)
    }

    fn table(&self, table: &sql::TableFactor, near: Span) -> Result<TableRef> {
        use sql::TableFactor as T;
        let alias = |alias: &Option<sql::TableAlias>| alias.as_ref().map(|alias| self.alias(alias));
        let missing = |what| Err(Diagnostic::unsupported(self.place(table, near), what));
        match table {
            T::Table { name, alias: given, args: None, version: None, sample: None, with_hints, .. }
                if with_hints.is_empty() =>
            {
                let (path, alias) = (self.path(name, near)?, alias(given));
                let span = alias.iter().fold(path.span(), |span, alias| span.to(alias.name.span));
                Ok(TableRef::Named(path, self.tokens.options_after(span), alias))
            }
            T::Derived { lateral: false, subquery, alias: given, sample: None } => {
                Ok(TableRef::Subquery(Box::new(self.query(subquery, near)?), alias(given)))
            }
            T::NestedJoin { table_with_joins, alias: None } => self.joins(table_with_joins, near),
            T::Table { version: Some(_), .. } => missing("FOR SYSTEM_TIME AS OF"),
            T::Table { args: Some(_), .. } | T::TableFunction { .. } | T::Function { .. } => {
                missing("a table function")
            }
            T::Derived { lateral: true, .. } => missing("LATERAL"),
            T::UNNEST { .. } => missing("UNNEST"),
            T::MatchRecognize { .. } => missing("MATCH_RECOGNIZE"),
            _ => Err(foreign(self.place(table, near))),
        }
    }

    fn alias(&self, alias: &sql::TableAlias) -> Alias {
        Alias {
            name: self.name(&alias.name),
            columns: alias.columns.iter().map(|column| self.name(&column.name)).collect(),
        }
    }
}

fn foreign(span: Span) -> Diagnostic {
    Diagnostic::new(span, "this has a clause that is not part of Flink SQL")
}
