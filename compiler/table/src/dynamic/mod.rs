//! The API by name, for callers that Rust's compiler does not see: Python, and Rust that is only read.

mod members;

use std::any::Any;
use std::sync::Arc;

use flinkc_core::error::nearest;
use flinkc_plan::Diagnostic;

use crate::api::*;
use crate::sources::Origin;

/// Any value of the API, or a `bool`, `i64`, `String` or `Vec<Value>` that converts to one.
#[derive(Clone)]
pub struct Value(Arc<dyn Any + Send + Sync>);

/// Why a call gave no value.
pub enum Refusal {
    /// There is no such function or method. The nearest name may be the one that was meant.
    Unknown(Option<&'static str>),
    /// It takes these parameters, and so more or fewer arguments.
    Count(&'static str),
    /// The argument at this position is not such a thing.
    Argument(usize, &'static str),
    /// The call itself failed.
    Failed(Diagnostic),
}

impl Value {
    /// Wraps a value.
    pub fn new(value: impl Any + Send + Sync) -> Self {
        Self(Arc::new(value))
    }

    /// The value, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }

    /// The value as an expression, which a plain one converts to.
    pub fn to_expr(&self) -> Option<Expr> {
        Expr::of(self)
    }

    /// The environment that it belongs to, if any.
    pub fn environment(&self) -> Option<TableEnvironment> {
        self.change_environment(&|_| {}).map(|(_, environment)| environment)
    }

    /// The mistake that it keeps, if it is a table or a statement set with one.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.get::<Table>().map(Table::plan).transpose()?;
        self.get::<StatementSet>().and_then(|set| set.inserts.as_ref().err()).map_or(Ok(()), |it| Err(it.clone()))
    }

    /// The same value, for a call at this place.
    pub fn at(&self, origin: &Origin) -> Self {
        self.change_environment(&|environment| *environment = environment.at(origin.clone()))
            .map_or(self.clone(), |(moved, _)| moved)
    }

    fn change_environment(&self, change: &dyn Fn(&mut TableEnvironment)) -> Option<(Self, TableEnvironment)> {
        macro_rules! owners {
            ($($Owner:ty: |$it:ident| $environment:expr;)*) => {$(
                if let Some(mut $it) = self.get::<$Owner>().cloned() {
                    change(&mut $environment);
                    let environment = $environment.clone();
                    return Some((Self::new($it), environment));
                }
            )*};
        }
        owners! {
            TableEnvironment: |it| it;
            Table: |it| it.environment;
            StatementSet: |it| it.environment;
            GroupedTable: |it| it.table.environment;
            WindowedTable: |it| it.table.environment;
            OverWindowedTable: |it| it.table.environment;
            PartitionedTable: |it| it.inputs[0].0.environment;
        }
        None
    }
}

/// Calls a method of `receiver`, or else a function such as `col` or `Tumble::over`.
pub fn call(receiver: Option<&Value>, name: &str, arguments: &[Value], origin: &Origin) -> Result<Value, Refusal> {
    let receiver = receiver.map(|receiver| receiver.at(origin));
    let mut names = Vec::new();
    let result = members::call(receiver.as_ref(), name, arguments, &mut names);
    let result = result.unwrap_or_else(|| Err(Refusal::Unknown(nearest(name, names))))?;
    Ok(result.get::<Expr>().map_or(result.clone(), |expr| Value::new(expr.clone().written_at(origin.clone()))))
}

/// What a parameter takes.
trait Parameter: Sized {
    const WANTED: &'static str;

    fn of(value: &Value) -> Option<Self>;
}

macro_rules! parameters {
    ($($Type:ty, $wanted:literal $(, |$value:ident| $other:expr)?;)*) => {$(
        impl Parameter for $Type {
            const WANTED: &'static str = $wanted;

            fn of(value: &Value) -> Option<Self> {
                value.get::<Self>().cloned()$(.or_else(|| { let $value = value; $other }))?
            }
        }
    )*};
}

parameters! {
    bool, "true or false";
    u64, "a whole number that is not negative", |value| u64::try_from(*value.get::<i64>()?).ok();
    String, "text";
    Expr, "an expression", |value| literal(value);
    DataType, "a type", |value| String::of(value).map(Into::into);
    Over, "an over window", |value| String::of(value).map(|name| (*name).into()).or(Expr::of(value).map(Into::into));
    Target, "a name or a descriptor", |value| String::of(value).map(|name| (*name).into()).or(TableDescriptor::of(value).map(Into::into));
    Function, "a function";
    GroupedTable, "a grouped table";
    OverWindowedTable, "a table with over windows";
    PartitionedTable, "a partitioned table";
    Process, "a process function";
    Schema, "a schema";
    StatementSet, "a statement set";
    Table, "a table";
    TableDescriptor, "a descriptor";
    TableEnvironment, "an environment";
    Window, "a window";
    WindowedTable, "a table with a window";
}

/// A whole number is an `INT` if it fits one. A tuple is a `ROW`.
fn literal(value: &Value) -> Option<Expr> {
    let number = value.get::<i64>().map(|&number| i32::try_from(number).map_or(number.into(), Expr::from));
    let fields = || value.get::<Tuple>()?.0.iter().map(Expr::of).collect::<Option<Vec<_>>>().map(row);
    number.or_else(|| bool::of(value).map(Into::into)).or_else(|| String::of(value).map(Into::into)).or_else(fields)
}

/// Values that belong together, unlike those of a list.
pub struct Tuple(pub Vec<Value>);

impl<A: Parameter, B: Parameter> Parameter for (A, B) {
    const WANTED: &'static str = "a pair";

    fn of(value: &Value) -> Option<Self> {
        if let [first, second] = &value.get::<Tuple>()?.0[..] { A::of(first).zip(B::of(second)) } else { None }
    }
}

macro_rules! lists {
    ($($Item:ty, $wanted:literal;)*) => {$(
        impl Parameter for Vec<$Item> {
            const WANTED: &'static str = concat!("a list of ", $wanted);

            fn of(value: &Value) -> Option<Self> {
                value.get::<Vec<Value>>()?.iter().map(Parameter::of).collect()
            }
        }
    )*};
}

lists! {
    Expr, "expressions";
    String, "names";
    Over, "over windows";
    (Expr, Expr), "pairs of expressions";
    (String, String), "pairs of strings";
    (String, Table), "named tables";
    (String, Function), "named functions";
}
