//! Estimates of the rows of each operator. They only ever choose between plans that give the same answer.

mod join;
mod measure;
mod selectivity;
mod tables;

use std::collections::BTreeMap;
use std::rc::Rc;

use flinkc_core::row::Repr;
use flinkc_core::{Context, Kind};
use flinkc_plan::logical::Rank;
use flinkc_plan::physical::{Selection, Size};
use flinkc_plan::{Column, Expr, Op};
pub use join::matching_pairs;
pub use tables::Tables;

use self::tables::Sample;

/// What is expected of a relation.
#[derive(Clone)]
pub struct Estimate {
    /// How many rows it ends up with.
    pub rows: f64,
    /// How many changes it takes to arrive at one of those, in streaming mode.
    pub churn: f64,
    columns: Vec<Values>,
    /// For a scan, rows of the table, and the columns that it reads of them.
    sample: Option<(Rc<Sample>, Vec<usize>)>,
}

/// What is expected of a column.
#[derive(Clone, Copy)]
struct Values {
    distinct: f64,
    /// The number of values that its own are drawn from, if known. Filters on other columns leave that as it is.
    domain: Option<f64>,
    /// The share of rows in which it is NULL.
    nulls: f64,
    bytes: f64,
    /// The least and the greatest, as by [`measure::as_number`].
    range: Option<(f64, f64)>,
    /// How many rows in a row have one value.
    run: f64,
    origin: Origin,
}

/// The table or aggregation that a column comes from. Its columns have no more combinations than it has rows.
#[derive(Clone, Copy)]
struct Origin {
    id: usize,
    rows: f64,
}

impl Values {
    /// A column of which only the type is known.
    fn unknown(kind: &Kind, origin: Origin) -> Self {
        let bytes = kind.repr().width() as f64 + if kind.repr() == Repr::Bytes { 16.0 } else { 0.0 };
        let domain = (*kind == Kind::Boolean).then_some(2.0);
        let distinct = domain.unwrap_or((origin.rows / 10.0).max(origin.rows.min(10.0)));
        Self { distinct, domain, nulls: 0.0, bytes, range: None, run: 1.0, origin }
    }
}

impl Estimate {
    /// So many rows of constants. `id` tells its columns from those of other relations.
    pub fn constant(rows: usize, columns: &[Column], id: usize) -> Self {
        let rows = rows as f64;
        let columns = columns.iter().map(|column| Values::unknown(&column.ty.kind, Origin { id, rows }));
        Self { rows, churn: 1.0, columns: columns.collect(), sample: None }
    }

    pub fn row_bytes(&self) -> f64 {
        1.0 + self.columns.iter().map(|column| column.bytes).sum::<f64>()
    }

    pub fn bytes(&self) -> f64 {
        self.rows * self.row_bytes()
    }

    pub fn changes(&self) -> f64 {
        self.rows * self.churn
    }

    pub fn size(&self) -> Size {
        Size { rows: self.rows, bytes: self.bytes() }
    }

    /// The same kind of rows, in another number.
    pub fn resized(&self, rows: f64) -> Self {
        // Enough for any real plan, and far from infinity for a cross join of very many tables.
        let rows = rows.clamp(self.rows.min(1.0), 1e100);
        let dropped = 1.0 - (rows / self.rows.max(1.0)).min(1.0);
        let thinned = |column: &Values| {
            let survives = 1.0 - dropped.powf((self.rows / column.distinct.max(1.0)).max(1.0));
            Values { distinct: (column.distinct * survives).min(rows).max(1.0), ..*column }
        };
        Self { rows, churn: self.churn, columns: self.columns.iter().map(thinned).collect(), sample: None }
    }

    /// The same rows, followed by these columns.
    pub fn extended(&self, columns: &[Column], id: usize) -> Self {
        let origin = Origin { id, rows: self.rows };
        let added = columns.iter().map(|column| Values::unknown(&column.ty.kind, origin));
        Self { columns: self.columns.iter().copied().chain(added).collect(), sample: None, ..*self }
    }

    pub fn select(&self, selection: &Selection, cx: &Context) -> Self {
        self.filter(&selection.filter, cx).project(std::slice::from_ref(&selection.projection))
    }

    /// A row from each projection, for each row.
    pub fn project(&self, projections: &[Vec<Expr>]) -> Self {
        let part = |exprs: &Vec<Expr>| Self {
            columns: exprs.iter().map(|expr| self.values(expr)).collect(),
            sample: None,
            ..*self
        };
        Self::union(projections.iter().map(part))
    }

    pub fn union(parts: impl Iterator<Item = Self>) -> Self {
        let both = |a: Self, b: Self| {
            let rows = a.rows + b.rows;
            let merged = |(x, y): (&Values, &Values)| Values {
                distinct: x.distinct + y.distinct,
                domain: x.domain.zip(y.domain).map(|(x, y)| x.max(y)),
                nulls: (x.nulls * a.rows + y.nulls * b.rows) / rows.max(1.0),
                bytes: x.bytes.max(y.bytes),
                range: x.range.zip(y.range).map(|(x, y)| (x.0.min(y.0), x.1.max(y.1))),
                run: 1.0,
                origin: Origin { rows: x.origin.rows + y.origin.rows, ..x.origin },
            };
            let columns = a.columns.iter().zip(&b.columns).map(merged).collect();
            Self { rows, churn: a.churn.max(b.churn), columns, sample: None }
        };
        parts.reduce(both).expect("a union has an input")
    }

    /// The groups by `keys`, followed by the columns of the `results`.
    pub fn aggregate(&self, keys: &[Expr], results: &[Column], id: usize) -> Self {
        let rows = self.distinct(keys);
        let keys: Vec<Values> = keys.iter().map(|key| self.values(key)).collect();
        let origin = Origin { id, rows: combinations(&keys, |key| key.domain.unwrap_or(key.distinct)).max(rows) };
        let key = |key: &Values| Values { domain: key.domain.or(Some(key.distinct)), run: 1.0, origin, ..*key };
        // All but a group's first change take a row back and give a new one.
        let churn = if results.is_empty() { self.churn } else { (2.0 * self.changes() / rows - 1.0).max(1.0) };
        Self { rows, churn, columns: keys.iter().map(key).collect(), sample: None }.extended(results, id)
    }

    pub fn rank(&self, rank: &Rank) -> Self {
        let kept = self.distinct(&rank.window.partition) * (rank.last.saturating_sub(rank.first) as f64 + 1.0);
        let top = self.resized(kept.min(self.rows));
        // In random order, the n-th row of a partition displaces another with a chance of 1 in n.
        Self { churn: self.churn * (1.0 + 2.0 * (self.rows / top.rows.max(1.0)).max(1.0).ln()), ..top }
    }

    /// How many combinations these expressions have.
    pub fn distinct(&self, exprs: &[Expr]) -> f64 {
        let values: Vec<Values> = exprs.iter().map(|expr| self.values(expr)).collect();
        combinations(&values, |column| column.distinct).min(self.rows).max(1.0)
    }

    /// How many rows in a row agree in these expressions.
    pub fn run_length(&self, exprs: &[Expr]) -> f64 {
        exprs.iter().map(|expr| self.values(expr).run).fold(self.rows.max(1.0), f64::min)
    }

    fn values(&self, expr: &Expr) -> Values {
        match (expr.as_column(), expr.as_call()) {
            (Some(column), _) => return self.columns[column],
            (_, Some((Op::Cast, [value]))) if !value.ty.kind.is_timestamp() => return self.values(value),
            _ => {}
        }
        let read: Vec<Values> = expr.columns().into_iter().map(|column| self.columns[column]).collect();
        let origin = read.first().map_or(Origin { id: usize::MAX, rows: self.rows }, |column| column.origin);
        let unknown = Values::unknown(&expr.ty.kind, origin);
        match expr.as_call() {
            None => Values { distinct: 1.0, domain: Some(1.0), nulls: expr.is_null_literal().into(), ..unknown },
            Some(_) if expr.is_volatile() || unknown.domain.is_some() => unknown,
            Some(_) => Values { distinct: combinations(&read, |column| column.distinct).min(self.rows), ..unknown },
        }
    }
}

/// How many combinations columns have, each of which has `count` values.
fn combinations(columns: &[Values], count: impl Fn(&Values) -> f64) -> f64 {
    let mut by_origin = BTreeMap::new();
    for column in columns {
        let product = by_origin.entry(column.origin.id).or_insert(1.0);
        *product = (*product * count(column)).min(column.origin.rows.max(count(column)));
    }
    by_origin.values().product()
}
