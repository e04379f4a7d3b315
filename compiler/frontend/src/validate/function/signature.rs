//! Reads the signatures in declarations. `flinkc_functions` describes their notation.

use flinkc_core::Kind;
use flinkc_plan::Expr;
use flinkc_plan::Span;

use crate::ast::ExprKind;
use crate::sql;

pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// The types that further arguments take in turn.
    pub repeated: Vec<Pattern>,
    result: &'static str,
}

pub struct Parameter {
    name: &'static str,
    pub pattern: Pattern,
    pub default: Option<Expr>,
}

/// The types that a parameter takes.
#[derive(Clone)]
pub enum Pattern {
    Exact(Kind),
    /// Any type that passes the test as it is, and others by a cast to the given one.
    Family(fn(&Kind) -> bool, Kind),
    Keyword,
    /// `T`, `K` or `V`, by number.
    Variable(usize),
    Array(Box<Pattern>),
    Multiset(Box<Pattern>),
    Map(Box<[Pattern; 2]>),
    /// The type of the parameter at this position.
    TypeOf(usize),
}

impl Signature {
    /// A test parses every declaration, so a malformed one never reaches a user.
    pub fn parse(text: &'static str) -> Self {
        let (head, result) = text.rsplit_once(") -> ").expect("a signature has a result");
        let (_, list) = head.split_once('(').expect("a signature has parameters");
        let mut signature = Self { parameters: Vec::new(), repeated: Vec::new(), result };
        let pattern = |text: &str| Pattern::parse(text).unwrap_or_else(|| panic!("`{text}` is no type"));
        for parameter in split_list(list) {
            let (name, rest) = parameter.split_once(' ').expect("a parameter has a name and a type");
            if let Some(types) = rest.strip_suffix("...") {
                signature.repeated =
                    Pattern::parse(types).map_or_else(|| types.split(' ').map(pattern).collect(), |one| vec![one]);
                continue;
            }
            let (ty, default) =
                rest.split_once(" = ").map_or((rest, None), |(ty, default)| (ty, Some(literal(default))));
            signature.parameters.push(Parameter { name, pattern: pattern(ty), default });
        }
        signature
    }

    /// `None` where the signature only describes the type in words, and a rule computes it.
    pub fn result(&self) -> Option<Pattern> {
        match self.result.strip_prefix("TYPE OF ") {
            Some(name) => self.parameters.iter().position(|parameter| parameter.name == name).map(Pattern::TypeOf),
            None => Pattern::parse(self.result),
        }
    }
}

impl Pattern {
    fn parse(text: &str) -> Option<Self> {
        let inner = |wrapper: &str| text.strip_prefix(wrapper)?.strip_suffix('>');
        Some(match text {
            "KEYWORD" => Self::Keyword,
            "T" => Self::Variable(0),
            "K" => Self::Variable(1),
            "V" => Self::Variable(2),
            "ANY" => Self::Family(|_| true, Kind::Null),
            "NUMERIC" => Self::Family(Kind::is_numeric, Kind::Double),
            "INTEGRAL" => Self::Family(Kind::is_integer, Kind::BigInt),
            "STRING" => Self::Family(Kind::is_text, Kind::STRING),
            "BYTES" => Self::Family(Kind::is_binary, Kind::BYTES),
            "DECIMAL" => Self::Family(|kind| matches!(kind, Kind::Decimal(..)), Kind::Decimal(38, 18)),
            "TIME" => Self::Family(|kind| matches!(kind, Kind::Time(_)), Kind::Time(0)),
            "TIMESTAMP" => Self::Family(|kind| matches!(kind, Kind::Timestamp(_)), Kind::Timestamp(6)),
            "TIMESTAMP_LTZ" => Self::Family(|kind| matches!(kind, Kind::TimestampLtz(_)), Kind::TimestampLtz(6)),
            "ROW" => Self::Family(|kind| matches!(kind, Kind::Row(_)), Kind::row(Vec::new())),
            _ if let Some(element) = inner("ARRAY<") => Self::Array(Box::new(Self::parse(element)?)),
            _ if let Some(element) = inner("MULTISET<") => Self::Multiset(Box::new(Self::parse(element)?)),
            _ if let Some(pair) = inner("MAP<") => {
                let [key, value] = split_list(pair).try_into().ok()?;
                Self::Map(Box::new([Self::parse(key)?, Self::parse(value)?]))
            }
            _ => Self::Exact(sql::parse_type(text, Span::of(text)).ok()?.kind),
        })
    }
}

fn literal(text: &str) -> Expr {
    match sql::parse_expr(text, Span::of(text)).map(|expr| expr.kind) {
        Ok(ExprKind::Literal(literal)) => literal,
        _ => panic!("the default `{text}` is no literal"),
    }
}

/// Splits at the commas outside brackets and quotes.
fn split_list(list: &str) -> Vec<&str> {
    let (mut depth, mut quoted) = (0, false);
    let is_separator = |character| {
        match character {
            '\'' => quoted = !quoted,
            '<' | '(' if !quoted => depth += 1,
            '>' | ')' if !quoted => depth -= 1,
            _ => {}
        }
        character == ',' && depth == 0 && !quoted
    };
    list.split(is_separator).map(str::trim).filter(|item| !item.is_empty()).collect()
}
