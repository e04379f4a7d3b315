//! Aggregate calls, each with a plain computation of its result from the rows that count.

use std::collections::BTreeMap;

/// The one number `n` in other types. The sum of `huge` overflows when that of `n - 3` reaches 5.
pub const COMPUTED_COLUMNS: &str = "digit AS CAST(n AS STRING),
    wild AS CASE n WHEN 0 THEN CAST('-Infinity' AS DOUBLE) WHEN 6 THEN CAST('Infinity' AS DOUBLE)
        WHEN 7 THEN CAST('NaN' AS DOUBLE) ELSE n * 1e0 END,
    huge AS CAST(CAST(2 * (n - 3) AS STRING) || REPEAT('0', 37) AS DECIMAL(38, 0))";

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub n: Option<i64>,
    pub k: Option<i64>,
    pub passes: bool,
}

#[derive(Debug)]
pub enum Change {
    Add(Row),
    Remove(Row),
}

/// `n`, and `k` if the call reads it.
type Input = (Option<i64>, Option<i64>);
type Compute = fn(&[Input]) -> Option<String>;

/// `^` in a call stands where `DISTINCT` may.
const FUNCTIONS: &[(&str, Compute)] = &[
    ("COUNT(^n)", |rows| text(numbers(rows).len())),
    ("COUNT(^digit, k)", |rows| text(rows.iter().filter(|(n, k)| n.is_some() && k.is_some()).count())),
    ("APPROX_COUNT_DISTINCT(^wild)", |rows| text(counts(rows).len())),
    ("SUM(^n)", |rows| text(sum(rows)?)),
    ("SUM(^CAST(n * 18 AS TINYINT))", |rows| text((sum(rows)? * 18) as i8)),
    ("SUM(^wild)", |rows| float(wild(rows).into_iter().reduce(|a, b| a + b)?)),
    ("SUM(^huge)", |rows| match sum(rows)? - 3 * numbers(rows).len() as i64 {
        units @ -4..=4 => text(i128::from(units) * 2 * 10i128.pow(37)),
        _ => None,
    }),
    ("SUM0(^n)", |rows| text(sum(rows).unwrap_or(0))),
    ("AVG(^n)", |rows| text(sum(rows)? / numbers(rows).len() as i64)),
    ("AVG(^n * 1.0)", |rows| float(sum(rows)? as f64 / numbers(rows).len() as f64)),
    ("MIN(^n)", |rows| text(numbers(rows).iter().min()?)),
    ("MAX(^digit)", |rows| text(numbers(rows).iter().max()?)),
    ("MIN(^wild)", |rows| float(as_wild(*numbers(rows).iter().min()?))),
    ("MAX(^wild)", |rows| float(as_wild(*numbers(rows).iter().max()?))),
    ("MAX(^ARRAY[n])", |rows| text(list([rows.iter().max()?.0]))),
    ("VAR_POP(^n * 1e0)", |rows| float(variance(&plain(rows), 0)?)),
    ("VAR_POP(^n)", |rows| {
        let (count, squares) = (numbers(rows).len() as i64, numbers(rows).iter().map(|n| n * n).sum::<i64>());
        text((count * squares - sum(rows)?.pow(2)) / count.pow(2))
    }),
    ("VAR_SAMP(^wild)", |rows| float(variance(&wild(rows), 1)?)),
    ("STDDEV_POP(^n * 1.0)", |rows| float(variance(&plain(rows), 0)?.sqrt())),
    ("STDDEV_SAMP(^n * 1e0)", |rows| float(variance(&plain(rows), 1)?.sqrt())),
    ("PERCENTILE(^n, 0.3)", |rows| float(percentile(numbers(rows), 0.3)?)),
    ("PERCENTILE(^n, 0.5, k)", |rows| {
        let copies = rows.iter().filter_map(|&(n, k)| Some(vec![n?; k? as usize]));
        float(percentile(copies.flatten().collect(), 0.5)?)
    }),
    ("BOOL_AND(^n > 0)", |rows| truth(*numbers(rows).iter().min()? > 0)),
    ("BOOL_OR(^n > 6)", |rows| truth(*numbers(rows).iter().max()? > 6)),
    ("FIRST_VALUE(^digit)", |rows| text(numbers(rows).first()?)),
    ("LAST_VALUE(^n)", |rows| text(numbers(rows).last()?)),
    ("LAST_VALUE(^digit RESPECT NULLS)", |rows| text(rows.last()?.0?)),
    ("FIRST_VALUE(n ORDER BY k DESC)", |rows| text(numbers(&sorted(rows, |k| -k.unwrap_or(-1))).first()?)),
    ("LAST_VALUE(digit ORDER BY k NULLS LAST)", |rows| text(numbers(&sorted(rows, |k| k.unwrap_or(9))).last()?)),
    ("MIN_BY(^digit, k)", |rows| text(rows.iter().filter(|row| row.1.is_some()).min_by_key(|row| row.1)?.0?)),
    ("MAX_BY(^n, k)", |rows| text(rows.iter().filter(|row| row.1.is_some()).rev().max_by_key(|row| row.1)?.0?)),
    ("ANY_VALUE(n / 8)", |rows| text(sum(rows).map(|_| 0)?)),
    ("SINGLE_VALUE(DISTINCT passes IS NULL)", |rows| truth(rows.first().map(|_| false)?)),
    ("LISTAGG(^digit, '+')", |rows| sum(rows).map(|_| join(numbers(rows), "+"))),
    ("LISTAGG(^digit ORDER BY digit DESC)", |rows| {
        let mut numbers = numbers(rows);
        numbers.sort_by_key(|n| -n);
        sum(rows).map(|_| join(numbers, ","))
    }),
    ("ARRAY_AGG(^n)", |rows| rows.first().map(|_| list(rows.iter().map(|row| row.0)))),
    ("ARRAY_AGG(digit IGNORE NULLS ORDER BY k)", |rows| {
        sum(rows).map(|_| list(numbers(&sorted(rows, |k| k.unwrap_or(-1))).into_iter().map(Some)))
    }),
    ("COLLECT(^n)", |rows| {
        text(format!("{{{}}}", join(counts(rows).iter().map(|(n, count)| format!("{n}={count}")), ", ")))
    }),
    ("JSON_ARRAYAGG(^n)", |rows| text(format!("[{}]", join(numbers(rows), ",")))),
    ("JSON_OBJECTAGG(DISTINCT COALESCE(digit, '') VALUE n ABSENT ON NULL)", |rows| {
        text(format!("{{{}}}", join(counts(rows).keys().map(|n| format!("\"{n}\":{n}")), ",")))
    }),
];

pub struct Call {
    pub sql: String,
    distinct: bool,
    filtered: bool,
    compute: Compute,
}

/// Each function with and without `DISTINCT` and `FILTER`.
pub fn calls() -> Vec<Call> {
    let mut calls = Vec::new();
    for &(template, compute) in FUNCTIONS {
        for (distinct, filtered) in [(false, false), (false, true), (true, false), (true, true)] {
            let filter = if filtered { " FILTER (WHERE passes)" } else { "" };
            let sql = template.replace('^', if distinct { "DISTINCT " } else { "" }) + filter;
            calls.extend((!distinct || template.contains('^')).then_some(Call { sql, distinct, filtered, compute }));
        }
    }
    calls
}

impl Call {
    /// As in Flink, a row that is taken back removes the oldest equal input, and a distinct one keeps its place.
    pub fn expected(&self, changes: &[Change]) -> Option<String> {
        let reads_key = self.sql.split(|c: char| !c.is_alphanumeric()).any(|word| word == "k");
        let (mut all, mut distinct) = (Vec::<Input>::new(), Vec::new());
        for change @ (Change::Add(row) | Change::Remove(row)) in changes {
            let input = (row.n, row.k.filter(|_| reads_key));
            match change {
                _ if self.filtered && !row.passes => {}
                Change::Add(_) => {
                    distinct.extend((!all.contains(&input)).then_some(input));
                    all.push(input);
                }
                Change::Remove(_) => {
                    all.remove(all.iter().position(|other| *other == input).unwrap());
                    distinct.retain(|kept| all.contains(kept));
                }
            }
        }
        (self.compute)(if self.distinct { &distinct } else { &all })
    }
}

fn numbers(rows: &[Input]) -> Vec<i64> {
    rows.iter().filter_map(|row| row.0).collect()
}

fn sum(rows: &[Input]) -> Option<i64> {
    numbers(rows).into_iter().reduce(|a, b| a + b)
}

fn counts(rows: &[Input]) -> BTreeMap<i64, usize> {
    numbers(rows).into_iter().map(|n| (n, rows.iter().filter(|row| row.0 == Some(n)).count())).collect()
}

fn sorted(rows: &[Input], rank: fn(Option<i64>) -> i64) -> Vec<Input> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| rank(row.1));
    rows
}

fn plain(rows: &[Input]) -> Vec<f64> {
    numbers(rows).into_iter().map(|n| n as f64).collect()
}

fn wild(rows: &[Input]) -> Vec<f64> {
    numbers(rows).into_iter().map(as_wild).collect()
}

fn as_wild(n: i64) -> f64 {
    match n {
        0 => f64::NEG_INFINITY,
        6 => f64::INFINITY,
        7 => f64::NAN,
        _ => n as f64,
    }
}

fn variance(values: &[f64], spent: usize) -> Option<f64> {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (values.len() > spent).then(|| squares / (values.len() - spent) as f64)
}

fn percentile(mut values: Vec<i64>, fraction: f64) -> Option<f64> {
    values.sort_unstable();
    let position = fraction * values.len().checked_sub(1)? as f64;
    let [low, high] = [position.floor(), position.ceil()].map(|index| values[index as usize] as f64);
    Some(low + position.fract() * (high - low))
}

fn text(value: impl ToString) -> Option<String> {
    Some(value.to_string())
}

fn float(value: f64) -> Option<String> {
    text(format!("{value:?}").replace("inf", "Infinity"))
}

fn truth(holds: bool) -> Option<String> {
    text(if holds { "TRUE" } else { "FALSE" })
}

fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

fn list(values: impl IntoIterator<Item = Option<i64>>) -> String {
    format!("[{}]", join(values.into_iter().map(|value| value.map_or("NULL".into(), |n| n.to_string())), ", "))
}
