//! Reads the text of a path.

use std::cmp::Ordering;

use flinkc_core::error::quoted;

use super::filter::{Comparison, Condition, Item, Number, Operand};
use super::method::Method;
use super::{Route, Step};
use crate::declaration::Prepare;
use crate::json::string::read_escape;
use crate::regexp::pattern::Pattern;

/// Evaluation recurses once for each step, and for each level of a condition.
const MOST_STEPS: usize = 200;
const DEEPEST_CONDITION: usize = 50;

/// A piece of a path, or what is wrong with it.
type Parsed<T> = Result<T, String>;

pub(super) fn parse(text: &str) -> Parsed<Route> {
    // A path may leave out its `$.`.
    let rooted = if text.starts_with(['$', '@']) { text.into() } else { format!("$.{text}") };
    let mut reader = Reader { rest: &rooted[1..], depth: 0 };
    let mut route = reader.route(|character| matches!(character, '.' | '[' | '(' | ' '))?;
    if !reader.rest.is_empty() {
        return Err(reader.expected("`.` or `[`") + "; write a key with spaces as $['ship to']");
    }
    if let (Some(Step::Members(names)), None) = (route.steps.last_mut(), route.method) {
        let pick = Step::Pick(std::mem::take(names));
        route.steps.splice(route.steps.len() - 1.., [pick]);
    }
    Ok(route)
}

struct Reader<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Reader<'a> {
    /// The steps after `$` or `@`. `ends_name` tells where a name without quotes stops.
    fn route(&mut self, ends_name: fn(char) -> bool) -> Parsed<Route> {
        let mut steps = Vec::new();
        while self.rest.starts_with(['.', '[']) {
            if steps.len() >= MOST_STEPS {
                return Err(format!("it has more than {MOST_STEPS} steps"));
            }
            if self.eat_adjacent("..") {
                steps.push(Step::Descendants);
            } else {
                self.eat_adjacent(".");
            }
            if self.eat_adjacent("[") {
                steps.push(self.subscript()?);
                self.expect("]")?;
                continue;
            }
            match self.take_until(ends_name) {
                "" => return Err(self.expected("a name")),
                "*" => steps.push(Step::All),
                name if self.eat_adjacent("(") => {
                    let method = Method::named(name, self.integer());
                    self.expect(")")?;
                    let method = method.ok_or_else(|| format!("there is no method {}", quoted(name)))?;
                    return Ok(Route { steps, method: Some(method) });
                }
                name => steps.push(Step::Member(name.into())),
            }
        }
        Ok(Route { steps, method: None })
    }

    fn subscript(&mut self) -> Parsed<Step> {
        if self.eat("*") {
            return Ok(Step::All);
        }
        if self.eat("?") {
            self.expect("(")?;
            return self.rest_of_group().map(Step::Filter);
        }
        if self.rest.trim_start().starts_with(['\'', '"']) {
            let mut names = self.list(",", Self::string)?;
            return Ok(if names.len() == 1 { Step::Member(names.remove(0)) } else { Step::Members(names) });
        }
        let (start, from) = (self.rest, self.integer());
        if self.eat(":") {
            let to = self.integer();
            let stride = if self.eat(":") { self.integer().unwrap_or(1) } else { 1 };
            let stride = usize::try_from(stride).ok().filter(|&stride| stride > 0);
            return Ok(Step::Slice(from, to, stride.ok_or("the step of a slice must be positive")?));
        }
        self.rest = start;
        let index = |this: &mut Self| this.integer().ok_or_else(|| this.expected("an index, or a key in quotes"));
        self.list(",", index).map(Step::Elements)
    }

    /// A condition with its closing parenthesis.
    fn rest_of_group(&mut self) -> Parsed<Condition> {
        let condition = Condition::Any(self.list("||", |this| this.list("&&", Self::condition).map(Condition::All))?);
        self.expect(")").map(|()| condition)
    }

    fn condition(&mut self) -> Parsed<Condition> {
        self.depth += 1;
        let condition = if self.depth > DEEPEST_CONDITION {
            Err(format!("its conditions nest deeper than {DEEPEST_CONDITION} levels"))
        } else if self.eat("!") {
            self.condition().map(not)
        } else if self.eat("(") {
            self.rest_of_group()
        } else {
            self.comparison()
        };
        self.depth -= 1;
        condition
    }

    fn comparison(&mut self) -> Parsed<Condition> {
        const OPERATORS: [(&str, Comparison); 8] = [
            ("===", Comparison::Identical),
            ("!==", Comparison::Identical),
            ("==", Comparison::Equal),
            ("!=", Comparison::Equal),
            ("<=", Comparison::Order(Ordering::is_le)),
            (">=", Comparison::Order(Ordering::is_ge)),
            ("<", Comparison::Order(Ordering::is_lt)),
            (">", Comparison::Order(Ordering::is_gt)),
        ];
        let left = self.operand()?;
        if let Some((symbol, comparison)) = OPERATORS.into_iter().find(|(symbol, _)| self.eat(symbol)) {
            let condition = Condition::Compare(left, comparison, self.operand()?);
            Ok(if symbol.starts_with('!') { not(condition) } else { condition })
        } else if self.eat("=~") {
            Ok(Condition::Matches(left, self.pattern()?))
        } else if self.eat("contains") {
            Ok(Condition::Contains(left, self.operand()?))
        } else if self.eat("in") {
            self.membership(left)
        } else if self.eat("nin") {
            self.membership(left).map(not)
        } else {
            Ok(Condition::Exists(left))
        }
    }

    fn membership(&mut self, element: Operand) -> Parsed<Condition> {
        if !self.eat("[") {
            return Ok(Condition::Contains(self.operand()?, element));
        }
        let list = self.list(",", Self::operand)?;
        self.expect("]").map(|()| Condition::In(element, list))
    }

    /// `/pattern/flags`.
    fn pattern(&mut self) -> Parsed<Pattern> {
        self.expect("/")?;
        let mut is_escaped = false;
        let source = self.take_until(|character| {
            let ends = character == '/' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            ends
        });
        self.expect("/")?;
        let flags = self.take_until(|character| !character.is_ascii_alphabetic());
        let pattern = Pattern::prepare(&format!(r"\A(?{flags}:{source})\z"));
        pattern
            .and_then(|pattern| pattern.required().map(drop).map(|()| pattern))
            .map_err(|error| error.message().into())
    }

    fn operand(&mut self) -> Parsed<Operand> {
        let from_root = self.eat("$");
        if from_root || self.eat("@") {
            let Route { steps, method } = self.route(|character| " .,[]()=!<>&|".contains(character))?;
            if !steps.iter().all(Step::is_simple) || method.is_some_and(|method| method != Method::Length) {
                return Err("a path in a condition can only have keys, indexes and length()".into());
            }
            return Ok(Operand::Path { from_root, steps, length: method.is_some() });
        }
        if self.rest.trim_start().starts_with(['\'', '"']) {
            return Ok(Operand::Literal(Item::Text(self.string()?.into())));
        }
        if let Some(word) = ["true", "false", "null"].into_iter().find(|word| self.eat(word)) {
            return Ok(Operand::Literal(Item::Word(word.as_bytes())));
        }
        self.rest = self.rest.trim_start();
        let number = Number::parse(self.take_until(|character| !"0123456789+-.eE".contains(character)));
        number.map(|number| Operand::Literal(Item::Number(number))).ok_or_else(|| self.expected("a value or a path"))
    }

    fn string(&mut self) -> Parsed<String> {
        let quote = ["'", "\""].into_iter().find(|quote| self.eat(quote)).ok_or_else(|| self.expected("a quote"))?;
        let mut units = Vec::new();
        while !self.eat_adjacent(quote) {
            if let Some((unit, length)) = read_escape(self.rest.as_bytes()) {
                units.push(unit);
                self.rest = &self.rest[length..];
                continue;
            }
            self.eat_adjacent("\\");
            let character = self.rest.chars().next().ok_or_else(|| self.expected("a closing quote"))?;
            units.extend_from_slice(character.encode_utf16(&mut [0; 2]));
            self.rest = &self.rest[character.len_utf8()..];
        }
        Ok(String::from_utf16_lossy(&units))
    }

    fn integer(&mut self) -> Option<i64> {
        let rest = self.rest.trim_start();
        let (digits, rest) = rest.split_at(rest.find(|it: char| it != '-' && !it.is_ascii_digit())?);
        digits.parse().ok().inspect(|_| self.rest = rest)
    }

    fn list<T>(&mut self, separator: &str, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn take_until(&mut self, stops: impl FnMut(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(stops).unwrap_or(self.rest.len()));
        taken
    }

    fn eat_adjacent(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).inspect(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, what: &str) -> String {
        format!("expected {what} at {}", if self.rest.is_empty() { "its end".into() } else { quoted(self.rest) })
    }
}

fn not(condition: Condition) -> Condition {
    Condition::Not(Box::new(condition))
}
