//! Spells out what `DEFINE` and `MEASURES` read of a match as registers, each updated by the rows of one variable.
//!
//! So no condition ever searches the rows of a match: `LAST(A.price, 1)` is the second of two registers that shift
//! whenever `A` takes a row.

use flinkc_core::Kind;
use flinkc_core::nfa::Program;
use flinkc_plan::aggregate::{AggregateCall, AggregateFunction};
use flinkc_plan::expr::{Arithmetic, Comparison};
use flinkc_plan::logical::{RowPattern, SortKey};
use flinkc_plan::types::sum_type;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use super::Navigation;
use crate::validate::pending::{Pending, has_pending};
use crate::validate::{Validator, position};

/// Until the registers are all known, whatever follows them is numbered from here.
const AFTER_REGISTERS: usize = 1 << 30;

/// A variable by its position, or `None` for every row of the match.
type Variable = Option<usize>;

pub struct Registers<'v, 'a> {
    validator: &'v Validator<'a>,
    variables: &'v [String],
    /// The number of the input's columns, which `lags` follow.
    width: usize,
    partition_keys: usize,
    row: Vec<Expr>,
    lags: Vec<(Expr, u32)>,
    registers: Vec<Register>,
    conditions: Vec<(Expr, Expr)>,
    calls: Vec<AggregateCall>,
    measures: Vec<Expr>,
}

struct Register {
    variable: Variable,
    /// What it holds, of which value of the row.
    meaning: (Meaning, Expr),
    initial: Expr,
    /// Its value once its variable has taken the row.
    taken: Expr,
}

#[derive(Clone, PartialEq)]
enum Meaning {
    First(u32),
    Last(u32),
    Aggregate(AggregateFunction),
}

/// The variable whose condition is being spelled out. Its own row already counts there.
#[derive(Clone, Copy)]
struct Defining(Option<usize>);

impl Defining {
    fn takes(self, variable: Variable) -> bool {
        self.0.is_some() && (variable.is_none() || variable == self.0)
    }
}

impl<'v, 'a> Registers<'v, 'a> {
    pub fn new(
        validator: &'v Validator<'a>,
        variables: &'v [String],
        width: usize,
        time: &Expr,
        partition: &[Expr],
    ) -> Self {
        let row = [&[Expr::scalar(Kind::Int, 0), time.clone()], partition].concat();
        let measures =
            (AFTER_REGISTERS..).zip(partition).map(|(index, key)| Expr::column(index, key.ty.clone())).collect();
        let (lags, registers, conditions, calls) = Default::default();
        Self {
            validator,
            variables,
            width,
            partition_keys: partition.len(),
            row,
            lags,
            registers,
            conditions,
            calls,
            measures,
        }
    }

    pub fn define(&mut self, name: &str, condition: &Expr, span: Span) -> Result<()> {
        let variable = self.variables.iter().position(|variable| variable == name);
        let condition = self.spell(condition, Defining(variable), span)?;
        self.conditions.push((is_row_of(variable), condition));
        Ok(())
    }

    pub fn measure(&mut self, measure: &Expr, span: Span) -> Result<()> {
        self.spell(measure, Defining(None), span).map(|measure| self.measures.push(measure))
    }

    /// The row that the pattern reads, the earlier values that this needs beside the input's columns, and the pattern.
    pub fn finish(
        mut self,
        text: String,
        program: Program,
        ties: &[SortKey],
    ) -> (Vec<Expr>, Vec<(Expr, u32)>, RowPattern) {
        let order = ties.iter().map(|key| (position(&mut self.row, key.expr.clone()), key.direction)).collect();
        let count = self.registers.len();
        let place = |expr: &Expr| {
            expr.renumber(|index| index.checked_sub(AFTER_REGISTERS).map_or(index, |after| count + after))
        };
        let update = |(index, register): (usize, &Register)| {
            place(&either(
                is_row_of(register.variable),
                register.taken.clone(),
                Expr::column(index, register.initial.ty.clone()),
            ))
        };
        let takes = if self.conditions.is_empty() {
            Expr::boolean(true)
        } else {
            Expr::case(self.conditions, Expr::boolean(true))
        };
        let pattern = RowPattern {
            text,
            program,
            partition_keys: self.partition_keys,
            order,
            registers: self.registers.iter().map(|register| register.initial.clone()).collect(),
            takes: place(&takes),
            updates: self.registers.iter().enumerate().map(update).collect(),
            calls: self
                .calls
                .iter()
                .map(|call| call.map_expressions(|expr| expr.renumber(|index| index - AFTER_REGISTERS)))
                .collect(),
            measures: self.measures.iter().map(place).collect(),
        };
        (self.row, self.lags, pattern)
    }

    fn spell(&mut self, expr: &Expr, defining: Defining, span: Span) -> Result<Expr> {
        let (navigation, value, span) = match self.validator.as_pending(expr) {
            Some((Pending::Aggregate(call), span)) => return self.aggregate(call, defining, span),
            Some((&Pending::Navigation(to @ (Navigation::First(_) | Navigation::Last(_))), span)) => {
                (to, &expr.arguments()[0], span)
            }
            None if expr.as_column().is_none() => {
                return try_map_arguments(expr, |argument| self.spell(argument, defining, span));
            }
            _ => (Navigation::Last(0), expr, span),
        };
        let (variable, value) = (self.variable_of([value], span)?, self.of_row(value)?);
        Ok(match navigation {
            Navigation::Last(0) if defining.takes(variable) => value,
            Navigation::Last(back) => self.last(variable, &value, back - u32::from(defining.takes(variable))),
            Navigation::First(later) => {
                let is_it = self
                    .count(variable, &Expr::boolean(true), Defining(None))
                    .compare(Comparison::Eq, Expr::scalar(Kind::BigInt, i64::from(later)));
                let initial = Expr::null(value.ty.kind.clone());
                self.register(variable, (Meaning::First(later), value.clone()), initial, defining, |held| {
                    either(is_it, value, held)
                })
            }
            _ => unreachable!("the others are values of a row"),
        })
    }

    fn last(&mut self, variable: Variable, value: &Expr, back: u32) -> Expr {
        (0..=back).fold(value.clone(), |newer, back| {
            self.register(
                variable,
                (Meaning::Last(back), value.clone()),
                Expr::null(value.ty.kind.clone()),
                Defining(None),
                |_| newer,
            )
        })
    }

    fn count(&mut self, variable: Variable, value: &Expr, defining: Defining) -> Expr {
        let number = |value: i64| Expr::scalar(Kind::BigInt, value);
        self.register(
            variable,
            (Meaning::Aggregate(AggregateFunction::Count), value.clone()),
            number(0),
            defining,
            |held| {
                either(
                    value.clone().is_null(),
                    held.clone(),
                    arithmetic(Arithmetic::Add, held, number(1), &Kind::BigInt),
                )
            },
        )
    }

    fn aggregate(&mut self, call: &AggregateCall, defining: Defining, span: Span) -> Result<Expr> {
        use AggregateFunction::{Avg, Count, Max, Min, Sum};
        let (variable, mut outcome) = (self.variable_of(call.expressions(), span)?, Ok(()));
        let call = call
            .map_expressions(|expr| self.of_row(expr).map_err(|error| outcome = Err(error)).unwrap_or(expr.clone()));
        outcome?;
        if defining.0.is_none() {
            let ty = call.ty.clone();
            let index = position(&mut self.calls, call.filtered(is_row_of(variable)));
            return Ok(Expr::column(AFTER_REGISTERS + self.partition_keys + index, ty));
        }
        let (kind, value) = (&call.ty.kind, call.arguments.first().cloned().unwrap_or(Expr::boolean(true)));
        let value = either(call.filter.clone(), value.clone(), Expr::null(value.ty.kind));
        Ok(match call.function {
            _ if call.distinct || call.arguments.len() > 1 => {
                return Err(Diagnostic::unsupported(span, "this aggregate in DEFINE"));
            }
            Count => self.count(variable, &value, defining),
            Sum | Min | Max => self.fold(variable, call.function.clone(), value.cast(kind), defining),
            Avg => {
                let wide = if kind.is_integer() {
                    Kind::BigInt
                } else if kind.is_float() {
                    Kind::Double
                } else {
                    sum_type(&value.ty.kind)
                };
                let (count, sum) =
                    (self.count(variable, &value, defining), self.fold(variable, Sum, value.cast(&wide), defining));
                let (divisor, quotient) =
                    if let Kind::Decimal(..) = wide { (Kind::Decimal(19, 0), kind) } else { (wide.clone(), &wide) };
                let average = arithmetic(Arithmetic::Div, sum.clone(), count.cast(&divisor), quotient).cast(kind);
                either(sum.is_null(), Expr::null(kind.clone()), average)
            }
            _ => return Err(Diagnostic::unsupported(span, format!("{} in DEFINE", call.function.name()))),
        })
    }

    /// The `SUM`, `MIN` or `MAX` of a value, in its own type.
    fn fold(&mut self, variable: Variable, function: AggregateFunction, value: Expr, defining: Defining) -> Expr {
        let (kind, meaning) = (value.ty.kind.clone(), (Meaning::Aggregate(function.clone()), value.clone()));
        self.register(variable, meaning, Expr::null(kind.clone()), defining, |held| {
            let stays =
                |comparison| either(held.clone().compare(comparison, value.clone()), held.clone(), value.clone());
            let combined = match function {
                AggregateFunction::Min => stays(Comparison::Le),
                AggregateFunction::Max => stays(Comparison::Ge),
                _ => arithmetic(Arithmetic::Add, held.clone(), value.clone(), &kind),
            };
            Expr::coalesce(vec![combined, held, value])
        })
    }

    /// The value of a register, which is added if it is new. `take` gives its next value from the one that it holds.
    fn register(
        &mut self,
        variable: Variable,
        meaning: (Meaning, Expr),
        initial: Expr,
        defining: Defining,
        take: impl FnOnce(Expr) -> Expr,
    ) -> Expr {
        let known =
            self.registers.iter().position(|register| register.variable == variable && register.meaning == meaning);
        let index = known.unwrap_or(self.registers.len());
        let held = Expr::column(index, initial.ty.clone());
        if known.is_none() {
            self.registers.push(Register { variable, meaning, initial, taken: take(held.clone()) });
        }
        if defining.takes(variable) { self.registers[index].taken.clone() } else { held }
    }

    /// The one variable whose columns are read.
    fn variable_of<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, span: Span) -> Result<Variable> {
        let mut variables =
            exprs.into_iter().flat_map(Expr::columns).map(|column| (column / self.width).checked_sub(1));
        let first = variables.next().flatten();
        if variables.all(|variable| variable == first) {
            return Ok(first);
        }
        Err(Diagnostic::new(span, "this reads the rows of several pattern variables at once")
            .help("apply it to each by itself"))
    }

    /// An expression about one row of a match, over the row that the pattern reads.
    fn of_row(&mut self, expr: &Expr) -> Result<Expr> {
        let of_input = |expr: &Expr, width: usize| expr.renumber(|column| column % width);
        let read = match self.validator.as_pending(expr) {
            None if expr.as_column().is_some() => of_input(expr, self.width),
            None => return try_map_arguments(expr, |argument| self.of_row(argument)),
            Some((Pending::Navigation(Navigation::Time), _)) => self.row[RowPattern::TIME].clone(),
            Some((Pending::Navigation(Navigation::Classifier), _)) => {
                let name = |(index, name): (usize, &String)| {
                    (is_row_of(Some(index)), Expr::literal(Kind::STRING, name.as_bytes()))
                };
                return Ok(Expr::case(self.variables.iter().enumerate().map(name).collect(), Expr::null(Kind::STRING)));
            }
            Some((&Pending::Navigation(Navigation::Previous(rows)), _)) if !has_pending(&expr.arguments()[0]) => {
                Expr::column(
                    self.width + position(&mut self.lags, (of_input(&expr.arguments()[0], self.width), rows)),
                    expr.ty.clone(),
                )
            }
            Some((_, inner)) => {
                return Err(Diagnostic::new(
                    inner,
                    "this cannot stand inside another function over the rows of a match",
                ));
            }
        };
        let ty = read.ty.clone();
        Ok(Expr::column(AFTER_REGISTERS + position(&mut self.row, read), ty))
    }
}

fn is_row_of(variable: Variable) -> Expr {
    let current = Expr::column(AFTER_REGISTERS + RowPattern::VARIABLE, Kind::Int.not_null());
    variable.map_or(Expr::boolean(true), |variable| {
        current.compare(Comparison::Eq, Expr::scalar(Kind::Int, variable as i32))
    })
}

fn either(condition: Expr, then: Expr, otherwise: Expr) -> Expr {
    if condition.as_boolean() == Some(true) { then } else { Expr::case(vec![(condition, then)], otherwise) }
}

fn arithmetic(op: Arithmetic, left: Expr, right: Expr, kind: &Kind) -> Expr {
    Expr::strict(Op::Arithmetic(op), vec![left, right], kind.clone())
}

fn try_map_arguments(expr: &Expr, map: impl FnMut(&Expr) -> Result<Expr>) -> Result<Expr> {
    let mut arguments = expr.arguments().iter().map(map).collect::<Result<Vec<_>>>()?.into_iter();
    Ok(expr.map_arguments(|argument| arguments.next().unwrap_or_else(|| argument.clone())))
}
