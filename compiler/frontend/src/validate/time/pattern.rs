//! `MATCH_RECOGNIZE`.

use std::sync::Arc;

use flinkc_core::Kind;
use flinkc_core::nfa::Program;
use flinkc_plan::logical::{Direction, Match, Over, OverCall, SortKey, TimeAttribute, Timed, Window};
use flinkc_plan::{Column, Diagnostic, Expr, Op, Plan, Relation, Result, Span};

use super::registers::Registers;
use super::{Navigation, positive_millis, time_column, timed};
use crate::ast::MatchRecognize;
use crate::validate::expr::Binder;
use crate::validate::pending::Pending;
use crate::validate::scope::{Scope, ScopeTable};
use crate::validate::{Validator, check_distinct};

impl Validator<'_> {
    pub(in crate::validate) fn match_recognize(&mut self, clause: &MatchRecognize, span: Span) -> Result<Plan> {
        let (mut input, scope) = self.table_ref(&clause.input, &[])?;
        let mut binder = Binder::new(self, &scope, "this part of MATCH_RECOGNIZE");
        let program = program(
            clause,
            clause.within.as_ref().map(|within| positive_millis(&binder.operand(within)?)).transpose()?,
        )?;
        let partition = clause.partition.iter().map(|key| binder.bind(key)).collect::<Result<Vec<_>>>()?;
        let ties = clause.order[1..].iter().map(|key| binder.sort_key(key)).collect::<Result<Vec<_>>>()?;
        if clause.order[0].direction.descending {
            return Err(Diagnostic::new(clause.order[0].expr.span, "a pattern reads its rows from the earliest on")
                .help("remove DESC"));
        }
        let time = time_column(&mut input, &binder.operand(&clause.order[0].expr)?)?;
        check_distinct(clause.definitions.iter().map(|(name, _)| name), "is defined twice")?;
        check_distinct(clause.measures.iter().map(|(_, name)| name), "names two measures")?;

        let scope = variable_scope(&scope, &clause.variables, input.columns.len());
        let mut binder = Binder { pattern_time: Some(&time.ty.kind), ..Binder::new(self, &scope, "a pattern") };
        let conditions =
            clause.definitions.iter().map(|(_, condition)| binder.condition(condition)).collect::<Result<Vec<_>>>()?;
        let measures = clause.measures.iter().map(|(measure, _)| binder.bind(measure)).collect::<Result<Vec<_>>>()?;

        let key_column = |key: &Expr| Column::new(key.display(&input.columns).to_string(), key.ty.clone());
        let mut columns: Vec<Column> = partition.iter().map(key_column).collect();
        columns.extend(
            measures.iter().zip(&clause.measures).map(|(measure, (_, name))| self.measure_column(&name.text, measure)),
        );
        let mut registers = Registers::new(self, &clause.variables, input.columns.len(), &time, &partition);
        for ((name, written), condition) in clause.definitions.iter().zip(&conditions) {
            registers.define(&name.text, condition, written.span)?;
        }
        for ((written, _), measure) in clause.measures.iter().zip(&measures) {
            registers.measure(measure, written.span)?;
        }
        let (row, lags, pattern) = registers.finish(clause.pattern_text.clone(), program, &ties);
        let input = with_lags(input, lags, partition, &time, ties, span);
        Ok(timed(Timed::Match(Match { row, pattern: Arc::new(pattern) }), vec![input], columns, span))
    }

    fn measure_column(&self, name: &str, measure: &Expr) -> Column {
        let time = match (self.as_pending(measure), measure.as_call()) {
            (Some((Pending::Navigation(Navigation::Time), _)), _) => Some(TimeAttribute::Event),
            (_, Some((Op::ProcessingTime, _))) => Some(TimeAttribute::Processing),
            _ => None,
        };
        Column { time, ..Column::new(name, measure.ty.clone()) }
    }
}

fn program(clause: &MatchRecognize, within: Option<i64>) -> Result<Program> {
    let (pattern, span) = (&clause.pattern, clause.pattern_span);
    if pattern.can_be_empty() {
        return Err(Diagnostic::new(span, "this pattern can match no rows at all")
            .help("make one variable take at least one row"));
    }
    if pattern.size() > Program::LARGEST_PATTERN {
        let message = format!(
            "with its repetitions spelled out, this pattern is over the limit of {} variables",
            Program::LARGEST_PATTERN
        );
        return Err(Diagnostic::new(span, message).help("use + and test COUNT(...) in DEFINE"));
    }
    Ok(Program {
        steps: pattern.compile(),
        skip: clause.skip,
        within,
        first_wins: pattern.is_plain(),
        most_threads: Program::MOST_THREADS,
    })
}

/// Bare names, and each variable as a table, over an imagined row that has the input's `width` columns for each.
fn variable_scope(input: &Scope, variables: &[String], width: usize) -> Scope {
    let copy = |number: usize| {
        input
            .map(|expr| expr.substitute(&|index, ty| Expr::column(number * width + index, ty.with_nullable(true))))
            .columns
    };
    let tables =
        (1..).zip(variables).map(|(number, name)| ScopeTable { path: vec![name.clone()], columns: copy(number) });
    // The input's own name stands for any row of the match.
    let own = input.tables.iter().map(|table| ScopeTable { path: table.path.clone(), columns: copy(0) });
    let own = own.filter(|table| table.path.last().is_some_and(|name| !variables.contains(name)));
    Scope { columns: copy(0), tables: tables.chain(own).collect() }
}

/// The input, followed by the value of each expression so many rows earlier.
fn with_lags(
    input: Plan,
    lags: Vec<(Expr, u32)>,
    partition: Vec<Expr>,
    time: &Expr,
    ties: Vec<SortKey>,
    span: Span,
) -> Plan {
    if lags.is_empty() {
        return input;
    }
    let is_arrival = Column::computed("", time, &input.columns).time == Some(TimeAttribute::Processing);
    let order = [SortKey { expr: time.clone(), direction: Direction::ASCENDING }]
        .into_iter()
        .chain(ties)
        .filter(|_| !is_arrival)
        .collect();
    let lag = |(value, rows): (Expr, u32)| OverCall::Shift {
        default: Expr::null(value.ty.kind.clone()),
        value,
        offset: Expr::scalar(Kind::BigInt, -i64::from(rows)),
    };
    let calls: Vec<OverCall> = lags.into_iter().map(lag).collect();
    let columns =
        input.columns.iter().cloned().chain(calls.iter().map(|call| Column::new("PREV", call.ty()))).collect();
    Plan::new(
        Relation::Over(Over { window: Window { partition, order, latest_first: false }, calls }),
        vec![input],
        columns,
        span,
    )
}
