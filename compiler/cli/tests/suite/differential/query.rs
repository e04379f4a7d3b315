//! Random queries in two dialects. A query is a chain of named relations, each over earlier ones.

use fastrand::Rng;

use super::input::TABLES;

/// The most tables whose sizes may multiply in one relation.
const MOST_FACTORS: usize = 3;

pub struct Query(Vec<Relation>);

#[derive(Clone, Default)]
struct Relation {
    name: String,
    flink: String,
    sqlite: String,
    factors: usize,
    /// If it is a global aggregate with at most projections and filters above, the rows that it aggregates.
    aggregates: Option<String>,
}

impl Query {
    pub fn random(rng: &mut Rng) -> Self {
        let table = |name: &str| Relation { name: name.into(), factors: 1, ..Relation::default() };
        let mut relations = TABLES.map(table).to_vec();
        rng.shuffle(&mut relations);
        for number in 0..rng.usize(1..=4) {
            let input = relations[relations.len() - 1].clone();
            let others = relations.iter().filter(|other| input.factors + other.factors <= MOST_FACTORS);
            let other = rng.choice(others.collect::<Vec<_>>()).cloned();
            relations.push(Relation { name: format!("r{number}"), ..Writer(rng).relation(&input, other.as_ref()) });
        }
        Self(relations.split_off(TABLES.len()))
    }

    pub fn flink(&self) -> String {
        self.text(|relation| &relation.flink)
    }

    /// In streaming mode a query that ends with a global aggregate shows nothing while that has no rows.
    pub fn sqlite(&self, is_batch: bool) -> String {
        let aggregated = self.0.last().and_then(|last| last.aggregates.as_ref()).filter(|_| !is_batch);
        self.text(|relation| &relation.sqlite)
            + &aggregated.map_or(String::new(), |rows| format!(" WHERE EXISTS (SELECT 1 FROM {rows})"))
    }

    fn text(&self, dialect: impl Fn(&Relation) -> &String) -> String {
        let named: Vec<_> =
            self.0.iter().map(|relation| format!("{} (x, y, z) AS ({})", relation.name, dialect(relation))).collect();
        format!("WITH {}\nSELECT x, y, z FROM r{}", named.join(",\n"), self.0.len() - 1)
    }
}

struct Writer<'a>(&'a mut Rng);

impl Writer<'_> {
    fn relation(&mut self, input: &Relation, other: Option<&Relation>) -> Relation {
        let (from, mut factors, mut aggregates) = (&input.name[..], input.factors, None);
        let same = |sql: String| [sql.clone(), sql];
        let [flink, sqlite] = match (self.0.u8(..24), other) {
            (0..=4, Some(other)) => {
                factors += other.factors;
                self.join(from, &other.name)
            }
            (5..=8, Some(other)) => same(self.subquery(from, &other.name)),
            (9..=10, Some(other)) => self.set_operation(from, &other.name),
            (11..=13, _) => self.aggregate(from, "GROUP BY"),
            (14, _) => {
                aggregates = Some(from.into());
                self.aggregate(from, "")
            }
            (15, _) => self.rollup(from),
            (16..=18, _) => same(self.top_n(from)),
            (19, _) => same(self.limit(from)),
            (20, _) => self.unnest(from),
            (21, _) => same(self.over(from)),
            _ => {
                aggregates.clone_from(&input.aggregates);
                same(format!("SELECT {} FROM {from} t WHERE {}", self.values(&["t"]), self.condition(&["t"])))
            }
        };
        Relation { name: String::new(), flink, sqlite, factors, aggregates }
    }

    fn join(&mut self, left: &str, right: &str) -> [String; 2] {
        let kind = self.pick(&["", "", "LEFT", "LEFT", "RIGHT", "FULL"]);
        let filter = if self.0.u8(..3) == 0 { self.condition(&["t", "u"]) } else { "TRUE".into() };
        let rest = format!(
            "{} FROM {left} t {kind} JOIN {right} u ON {} WHERE {filter}",
            self.values(&["t", "u"]),
            self.link()
        );
        let hint = self.pick(&[
            "",
            "",
            "/*+ SHUFFLE_MERGE(t) */",
            "/*+ BROADCAST(u) */",
            "/*+ SHUFFLE_HASH(t) */",
            "/*+ NEST_LOOP(u) */",
        ]);
        [format!("SELECT {hint} {rest}"), format!("SELECT {rest}")]
    }

    fn subquery(&mut self, outer: &str, inner: &str) -> String {
        let condition = if self.0.u8(..4) == 0 { self.condition(&["u"]) } else { self.link() };
        let (rows, not) = (format!("FROM {inner} u WHERE {condition}"), self.pick(&["", "NOT"]));
        let (own, theirs) = (self.column(&["t"]), self.column(&["u"]));
        let test = match self.0.u8(..6) {
            0..=1 => format!("{not} EXISTS (SELECT 1 {rows})"),
            2..=3 => format!("{own} {not} IN (SELECT {theirs} {rows})"),
            4 => format!("{own} <= (SELECT {}({theirs}) {rows})", self.pick(&["COUNT", "MAX", "SUM"])),
            _ => format!("{own} = (SELECT {theirs} {rows} ORDER BY 1 DESC LIMIT 1)"),
        };
        match self.0.u8(..5) {
            0 => format!("SELECT x, y, CASE WHEN {test} THEN 1 WHEN NOT ({test}) THEN 0 END FROM {outer} t"),
            1 => format!("SELECT * FROM {outer} t WHERE {test} OR {}", self.condition(&["t"])),
            _ => format!("SELECT * FROM {outer} t WHERE {test}"),
        }
    }

    fn set_operation(&mut self, left: &str, right: &str) -> [String; 2] {
        let operator =
            self.pick(&["UNION ALL", "UNION ALL", "UNION", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"]);
        let [left, right] = [left, right].map(|name| format!("SELECT x, y, z % 2 AS z FROM {name}"));
        let flink = format!("{left} {operator} {right}");
        let numbered = |rows: &str| format!("SELECT *, ROW_NUMBER() OVER (PARTITION BY x, y, z) FROM ({rows})");
        match operator.strip_suffix(" ALL").filter(|&operator| operator != "UNION") {
            Some(operator) => {
                [flink, format!("SELECT x, y, z FROM ({} {operator} {})", numbered(&left), numbered(&right))]
            }
            None => [flink.clone(), flink],
        }
    }

    fn aggregate(&mut self, from: &str, group_by: &str) -> [String; 2] {
        let count = if group_by.is_empty() { 0 } else { self.0.usize(1..=3) };
        // A bare number would be a position.
        let keys: Vec<_> = (0..count).map(|_| self.column(&["t"]) + self.pick(&["", "", " % 2"])).collect();
        let calls: Vec<_> = (count..3).map(|_| self.call()).collect();
        [0, 1].map(|dialect| {
            let items: Vec<_> = keys.iter().chain(calls.iter().map(|call| &call[dialect])).cloned().collect();
            format!("SELECT {} FROM {from} t {group_by} {}", items.join(", "), keys.join(", "))
        })
    }

    fn call(&mut self) -> [String; 2] {
        let argument = format!("{}{}", self.pick(&["", "", "DISTINCT "]), self.column(&["t"]));
        let filter =
            if self.0.u8(..4) == 0 { format!(" FILTER (WHERE {})", self.condition(&["t"])) } else { String::new() };
        let call = |function: &str| format!("{function}({argument}){filter}");
        match self.pick(&["*", "COUNT", "SUM", "MIN", "MAX", "AVG"]) {
            "*" => [(); 2].map(|()| format!("COUNT(*){filter}")),
            "AVG" => [call("AVG"), format!("{} / {}", call("SUM"), call("COUNT"))],
            function => [call(function), call(function)],
        }
    }

    fn rollup(&mut self, from: &str) -> [String; 2] {
        let [flink, sqlite] = self.call();
        let level = |keys: &str, group_by: &str| format!("SELECT {keys}, {sqlite} FROM {from} t GROUP BY {group_by}");
        [
            format!("SELECT x, y, {flink} FROM {from} t GROUP BY x, ROLLUP (y)"),
            format!("{} UNION ALL {}", level("x, y", "x, y"), level("x, NULL", "x")),
        ]
    }

    fn top_n(&mut self, from: &str) -> String {
        let function = self.pick(&["ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK"]);
        let order = self.order(if function == "ROW_NUMBER" { 3 } else { 1 });
        let window =
            format!("{} ORDER BY {order}", self.pick(&["", "PARTITION BY x", "PARTITION BY x", "PARTITION BY y, z"]));
        let range = self.pick(&["= 1", "= 1", "= 2", "<= 2", "< 4", "BETWEEN 2 AND 3"]);
        let last = self.pick(&["z", "place"]);
        format!(
            "SELECT x, y, {last} FROM (SELECT *, {function}() OVER ({window}) AS place FROM {from}) WHERE place {range}"
        )
    }

    fn limit(&mut self, from: &str) -> String {
        let (count, offset) = (self.0.u8(0..5), self.0.u8(0..3));
        match self.0.u8(..3) {
            // Without an order only the number of rows is certain.
            0 => format!("SELECT 1 AS x, 2 AS y, 3 AS z FROM {from} LIMIT {count} OFFSET {offset}"),
            _ => format!("SELECT * FROM {from} ORDER BY {} LIMIT {count} OFFSET {offset}", self.order(3)),
        }
    }

    fn unnest(&mut self, from: &str) -> [String; 2] {
        [
            format!(
                "SELECT x, item, number FROM {from} CROSS JOIN UNNEST(ARRAY[y, z]) WITH ORDINALITY AS u (item, number)"
            ),
            format!("SELECT x, y, 1 FROM {from} UNION ALL SELECT x, z, 2 FROM {from}"),
        ]
    }

    fn over(&mut self, from: &str) -> String {
        let (function, total, partial) = (self.pick(&["SUM", "MIN", "COUNT"]), self.order(3), self.order(1));
        let frame = match self.0.u8(..4) {
            0 => String::new(),
            1 => format!("ORDER BY {partial}"),
            2 => format!("ORDER BY {partial} RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING"),
            _ => format!(
                "ORDER BY {total} ROWS BETWEEN 2 PRECEDING AND {}",
                self.pick(&["1 PRECEDING", "UNBOUNDED FOLLOWING"])
            ),
        };
        format!("SELECT x, y, {function}(z) OVER ({} {frame}) FROM {from}", self.pick(&["", "PARTITION BY x"]))
    }

    fn order(&mut self, keys: usize) -> String {
        let mut columns = ["x", "y", "z"];
        self.0.shuffle(&mut columns);
        let key = |column: &&str| format!("{column}{}", self.pick(&["", " DESC", " NULLS LAST", " DESC NULLS FIRST"]));
        columns[..keys].iter().map(key).collect::<Vec<_>>().join(", ")
    }

    /// A condition between `t` and `u`.
    fn link(&mut self) -> String {
        let comparison = self.pick(&["=", "=", "=", "=", "IS NOT DISTINCT FROM", "<"]);
        let [t, u] =
            if self.0.bool() { ["t.x".into(), "u.x".into()] } else { [self.column(&["t"]), self.column(&["u"])] };
        match self.0.u8(..6) {
            0..=1 => format!("{t} {comparison} {u} AND {}", self.condition(&["t", "u"])),
            2 => format!("({t} {comparison} {u} OR {})", self.condition(&["t", "u"])),
            _ => format!("{t} {comparison} {u}"),
        }
    }

    fn condition(&mut self, tables: &[&str]) -> String {
        match self.0.u8(..8) {
            0 => format!("{} IS {} NULL", self.column(tables), self.pick(&["", "NOT"])),
            1 => format!("({} {} {})", self.condition(tables), self.pick(&["AND", "OR"]), self.condition(tables)),
            2 => format!("{} {} IN (0, 2)", self.column(tables), self.pick(&["", "NOT"])),
            _ => format!("{} {} {}", self.column(tables), self.pick(&["=", "<>", "<", ">="]), self.value(tables)),
        }
    }

    fn values(&mut self, tables: &[&str]) -> String {
        [(); 3].map(|()| self.value(tables)).join(", ")
    }

    fn value(&mut self, tables: &[&str]) -> String {
        match self.0.u8(..10) {
            0..=1 => self.0.u8(0..4).to_string(),
            2 => format!("({} + {}) % 4", self.column(tables), self.column(tables)),
            3 => format!("COALESCE({}, 1)", self.column(tables)),
            _ => self.column(tables),
        }
    }

    fn column(&mut self, tables: &[&str]) -> String {
        format!("{}.{}", self.pick(tables), self.pick(&["x", "y", "z"]))
    }

    fn pick<'s>(&mut self, choices: &[&'s str]) -> &'s str {
        choices[self.0.usize(..choices.len())]
    }
}
