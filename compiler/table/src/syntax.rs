//! Reads calls of the API from Rust's syntax, and makes them. `flink_table!` and `.table` files hold such programs.
//!
//! A program is `let` statements and expressions of literals, lists, tuples, operators and calls. Each `execute`,
//! `execute_insert` and `execute_sql` adds a job, and so does a table or a statement set at the end.

use std::collections::HashMap;

use flinkc_driver::{Options, Program};
use flinkc_plan::Diagnostic;
use proc_macro2::{Span, TokenStream, TokenTree};
use syn::parse::Parser as _;
use syn::spanned::Spanned;
use syn::{BinOp, Lit, Pat, Stmt, UnOp};

use crate::api::{Expr, StatementSet, Table, TableEnvironment};
use crate::dynamic::{self, Refusal, Tuple, Value};
use crate::sources::Origin;

/// The longest way down into a program, in tokens, which bounds the recursion of its parser.
const MOST_TOKENS: usize = 4_000;

/// What is wrong with a program, and at which tokens.
pub struct Fault {
    /// The cause.
    pub span: Span,
    /// What is wrong. If that is within some SQL, the lines after the first show where.
    pub message: String,
    /// The fix.
    pub help: Option<String>,
    /// Other places, with the part that each plays.
    pub labels: Vec<(Span, String)>,
}

impl Fault {
    fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            span,
            message: message.into(),
            help: Some(help.into()).filter(|help| !help.is_empty()),
            labels: Vec::new(),
        }
    }
}

/// The token that each stretch of the compiler's spans comes from, by the start of that stretch.
pub type Places = Vec<(usize, Span)>;

type Result<T> = std::result::Result<T, Fault>;

/// Compiles the statements of a block, in which `environment` names the table environment.
pub fn compile(block: TokenStream, environment: &str, options: Options) -> Result<(Program, Places)> {
    check_depth(block.clone(), 0)?;
    let statements =
        syn::Block::parse_within.parse2(block).map_err(|error| Fault::new(error.span(), error.to_string(), ""))?;
    let own = TableEnvironment::with_options(options);
    let variables = [(environment.to_owned(), Value::new(own.clone()))].into();
    let mut reader = Reader { environment: own, variables, tokens: Vec::new(), program: Program::default() };
    let last = reader.block(&statements)?;
    if let Some(statement) = statements.last().filter(|_| last.get::<()>().is_none()) {
        let origin = reader.origin(statement.span());
        reader.execute(&last.at(&origin), statement.span())?;
    }
    let sources = &reader.environment.state().sources;
    let token = |(start, origin): (usize, &Origin)| {
        if let Origin::Token(number) = origin { Some((start, reader.tokens[*number])) } else { None }
    };
    Ok((reader.program, sources.origins().filter_map(token).collect()))
}

fn check_depth(tokens: TokenStream, outer: usize) -> Result<()> {
    let (mut depth, mut list) = (outer, outer);
    for token in tokens {
        depth += 1;
        match &token {
            _ if depth > MOST_TOKENS => {
                return Err(Fault::new(
                    token.span(),
                    format!("this expression is over the limit of {MOST_TOKENS} tokens"),
                    "divide it with `let`",
                ));
            }
            TokenTree::Punct(punct) => match punct.as_char() {
                ';' => (depth, list) = (outer, outer),
                ',' => depth = list,
                // A comma may be among the parameters that these open, where it ends no expression.
                '|' | '<' => list = depth,
                _ => {}
            },
            // A bracket costs the parser far more than a token does.
            TokenTree::Group(group) => check_depth(group.stream(), depth + MOST_TOKENS / 100)?,
            _ => {}
        }
    }
    Ok(())
}

struct Reader {
    environment: TableEnvironment,
    variables: HashMap<String, Value>,
    /// The span of each [`Origin::Token`].
    tokens: Vec<Span>,
    program: Program,
}

impl Reader {
    fn origin(&mut self, span: Span) -> Origin {
        self.tokens.push(span);
        Origin::Token(self.tokens.len() - 1)
    }

    fn block(&mut self, statements: &[Stmt]) -> Result<Value> {
        let (outer, mut last) = (self.variables.clone(), Value::new(()));
        for statement in statements {
            last = Value::new(());
            match statement {
                Stmt::Local(syn::Local { pat, init: Some(init), .. }) => {
                    let Pat::Ident(name) = (if let Pat::Type(typed) = pat { &*typed.pat } else { pat }) else {
                        return Err(Fault::new(pat.span(), "`let` takes one name here", ""));
                    };
                    let value = self.value(&init.expr)?;
                    self.variables.insert(name.ident.to_string(), value);
                }
                Stmt::Item(syn::Item::Use(_)) => {}
                Stmt::Expr(expr, None) => last = self.value(expr)?,
                Stmt::Expr(expr, Some(_)) if self.value(expr)?.get::<()>().is_none() => {
                    return Err(Fault::new(
                        expr.span(),
                        "this is never used",
                        "name it with `let`, or end with it without the `;`",
                    ));
                }
                Stmt::Expr(..) => {}
                other => return Err(foreign(other.span())),
            }
        }
        self.variables = outer;
        Ok(last)
    }

    fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e syn::Expr>) -> Result<Vec<Value>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    fn value(&mut self, expr: &syn::Expr) -> Result<Value> {
        use syn::Expr as E;
        match expr {
            E::Paren(syn::ExprParen { expr, .. })
            | E::Group(syn::ExprGroup { expr, .. })
            | E::Reference(syn::ExprReference { expr, .. })
            | E::Try(syn::ExprTry { expr, .. }) => self.value(expr),
            E::Block(block) => self.block(&block.block.stmts),
            E::Lit(literal) => self.literal(&literal.lit, ""),
            E::Array(array) => self.values(&array.elems).map(Value::new),
            E::Tuple(tuple) if tuple.elems.is_empty() => Ok(Value::new(())),
            E::Tuple(tuple) => self.values(&tuple.elems).map(|fields| Value::new(Tuple(fields))),
            E::Path(path) if path.path.is_ident("None") => Ok(Value::new(Expr::from(None::<bool>))),
            E::Path(path) => {
                let name = name_of(&path.path);
                let nearest = || {
                    flinkc_core::error::nearest(&name, self.variables.keys()).map(|it| format!("did you mean `{it}`?"))
                };
                let help =
                    || nearest().unwrap_or("the program is compiled by itself, and sees only its own `let`s".into());
                self.variables
                    .get(&name)
                    .cloned()
                    .ok_or_else(|| Fault::new(path.span(), format!("there is no `{name}` here"), help()))
            }
            E::Unary(syn::ExprUnary { op: UnOp::Neg(_), expr, .. }) if let E::Lit(number) = &**expr => {
                self.literal(&number.lit, "-")
            }
            E::Unary(syn::ExprUnary { op: op @ UnOp::Neg(_), expr, .. }) => self.operator("-", op.span(), &[expr]),
            E::Unary(syn::ExprUnary { op: op @ UnOp::Not(_), expr, .. }) => self.operator("NOT", op.span(), &[expr]),
            E::Binary(binary) => {
                self.operator(operator_of(&binary.op)?, binary.op.span(), &[&binary.left, &binary.right])
            }
            E::Call(call) => {
                let E::Path(function) = &*call.func else { return Err(foreign(call.func.span())) };
                match (name_of(&function.path), &Vec::from_iter(&call.args)[..]) {
                    (name, [only]) if name == "Ok" || name == "Some" => self.value(only),
                    // A wrong column is better shown by its name.
                    (name, [column]) if name == "col" => self.call(None, &name, column.span(), &[column]),
                    (name, arguments) => self.call(None, &name, function.span(), arguments),
                }
            }
            E::MethodCall(call) => {
                let receiver = self.value(&call.receiver)?;
                self.method(receiver, &call.method.to_string(), call.method.span(), &Vec::from_iter(&call.args))
            }
            other => Err(foreign(other.span())),
        }
    }

    fn literal(&mut self, literal: &Lit, sign: &str) -> Result<Value> {
        fn number<T: std::str::FromStr + Into<Expr>>(text: &str) -> Option<Value> {
            text.parse::<T>().ok().map(|number| Value::new(number.into()))
        }
        let (digits, suffix) = match (literal, sign) {
            (Lit::Str(text), "") => return Ok(Value::new(text.value())),
            (Lit::Bool(value), "") => return Ok(Value::new(value.value)),
            (Lit::ByteStr(bytes), "") => return Ok(Value::new(Expr::from(&bytes.value()[..]))),
            (Lit::Int(value), _) => (value.base10_digits(), value.suffix()),
            (Lit::Float(value), _) => {
                (value.base10_digits(), if value.suffix().is_empty() { "f64" } else { value.suffix() })
            }
            _ => return Err(foreign(literal.span())),
        };
        let text = format!("{sign}{digits}");
        let value = match suffix {
            "" | "u64" => text.parse::<i64>().ok().map(Value::new),
            "i8" => number::<i8>(&text),
            "i16" => number::<i16>(&text),
            "i32" => number::<i32>(&text),
            "i64" => number::<i64>(&text),
            "f32" => number::<f32>(&text),
            "f64" => number::<f64>(&text),
            _ => None,
        };
        value.ok_or_else(|| {
            Fault::new(literal.span(), "this number does not fit a type of SQL", "use `decimal(\"...\")`")
        })
    }

    fn operator(&mut self, name: &str, span: Span, operands: &[&syn::Expr]) -> Result<Value> {
        let mut operand = |operand: &&syn::Expr| {
            self.value(operand)?.to_expr().ok_or_else(|| Fault::new(operand.span(), "an expression is needed here", ""))
        };
        let operands = operands.iter().map(&mut operand).collect::<Result<Vec<_>>>()?;
        Ok(Value::new(Expr::call(name, operands).written_at(self.origin(span))))
    }

    fn method(&mut self, receiver: Value, name: &str, span: Span, arguments: &[&syn::Expr]) -> Result<Value> {
        let origin = self.origin(span);
        match (name, arguments, receiver.get::<TableEnvironment>()) {
            ("clone" | "into" | "unwrap", [], _) => return Ok(receiver),
            ("execute", [], _) => self.execute(&receiver.at(&origin), span)?,
            ("execute_insert", _, _) => {
                let insert = self.call(Some(&receiver), "insert_into", span, arguments)?;
                self.execute(&insert, span)?;
            }
            ("execute_sql", [sql], Some(environment)) => {
                let text = self.value(sql)?.get::<String>().cloned();
                let text = text.ok_or_else(|| Fault::new(sql.span(), "text is needed here", ""))?;
                let origin = self.origin(sql.span());
                self.add(environment.at(origin).compile_sql(&text), span)?;
            }
            _ => return self.call(Some(&receiver), name, span, arguments),
        }
        Ok(Value::new(()))
    }

    fn call(&mut self, receiver: Option<&Value>, name: &str, span: Span, arguments: &[&syn::Expr]) -> Result<Value> {
        let (values, origin) = (self.values(arguments.iter().copied())?, self.origin(span));
        let what = if receiver.is_some() { "method" } else { "function" };
        let value = dynamic::call(receiver, name, &values, &origin).map_err(|refusal| match refusal {
            Refusal::Unknown(nearest) => {
                let help = nearest.map_or(String::new(), |name| format!("did you mean `{name}`?"));
                Fault::new(span, format!("there is no {what} `{name}` here"), help)
            }
            Refusal::Count(parameters) => {
                Fault::new(span, format!("this is not how `{name}` is called"), format!("write `{name}({parameters})`"))
            }
            Refusal::Argument(position, wanted) => {
                Fault::new(arguments[position].span(), format!("{wanted} is needed here"), "")
            }
            Refusal::Failed(diagnostic) => self.fault(diagnostic, span),
        })?;
        value.check().map_err(|diagnostic| self.fault(diagnostic, span))?;
        Ok(value)
    }

    fn execute(&mut self, value: &Value, span: Span) -> Result<()> {
        match (value.get::<Table>(), value.get::<StatementSet>()) {
            (Some(table), _) => self.add(table.to_program(true), span),
            (_, Some(inserts)) => self.add(inserts.to_program(true), span),
            _ => Err(Fault::new(span, "only a table or a statement set can run", "finish it, as with `select`")),
        }
    }

    fn add(&mut self, program: flinkc_plan::Result<Program>, span: Span) -> Result<()> {
        let Program { jobs, notes } = program.map_err(|diagnostic| self.fault(diagnostic, span))?;
        self.program.jobs.extend(jobs);
        self.program.notes.extend(notes);
        Ok(())
    }

    fn fault(&self, diagnostic: Diagnostic, fallback: Span) -> Fault {
        let sources = &self.environment.state().sources;
        let token =
            |span| if let (Origin::Token(number), _) = sources.origin(span) { self.tokens[*number] } else { fallback };
        let (span, is_in_sql) = (token(diagnostic.span), sources.origin(diagnostic.span).1);
        let others = diagnostic.labels.iter().filter(|(span, _)| !is_in_sql || !sources.origin(*span).1);
        let labels = others.map(|(span, label)| (token(*span), label.clone())).collect();
        if !is_in_sql {
            return Fault { span, message: diagnostic.message, help: diagnostic.help, labels };
        }
        let text = sources.report(diagnostic, false).to_string();
        Fault { span, message: text.strip_prefix("error: ").unwrap_or(&text).into(), help: None, labels }
    }
}

/// A name with its type, if it has one, and without its modules.
fn name_of(path: &syn::Path) -> String {
    let names = Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string()));
    let start = names.iter().position(|name| name.starts_with(char::is_uppercase)).unwrap_or(names.len() - 1);
    names[start..].join("::")
}

fn operator_of(operator: &BinOp) -> Result<&'static str> {
    let instead = match operator {
        BinOp::Add(_) => return Ok("+"),
        BinOp::Sub(_) => return Ok("-"),
        BinOp::Mul(_) => return Ok("*"),
        BinOp::Div(_) => return Ok("/"),
        BinOp::Rem(_) => return Ok("%"),
        BinOp::BitAnd(_) => return Ok("AND"),
        BinOp::BitOr(_) => return Ok("OR"),
        BinOp::And(_) => "a & b",
        BinOp::Or(_) => "a | b",
        BinOp::Eq(_) => "a.eq(b)",
        BinOp::Ne(_) => "a.ne(b)",
        BinOp::Lt(_) => "a.lt(b)",
        BinOp::Le(_) => "a.le(b)",
        BinOp::Gt(_) => "a.gt(b)",
        BinOp::Ge(_) => "a.ge(b)",
        other => return Err(foreign(other.span())),
    };
    Err(Fault::new(operator.span(), "expressions do not have this operator", format!("write `{instead}`")))
}

fn foreign(span: Span) -> Fault {
    Fault::new(
        span,
        "this is not a part of the Table API",
        "only `let`, literals, lists, tuples, operators and calls are read here",
    )
}
