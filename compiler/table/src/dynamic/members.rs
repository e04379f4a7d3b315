//! Every function and method that can be called by name.

use flinkc_driver::Report;
use flinkc_frontend::ast::{self, Definition, Existing, Noun, StatementKind};

use super::{Parameter, Refusal, Value};
use crate::api::*;
use crate::environment::Creation;
use crate::expr::constructors::with_constructors;
use crate::expr::methods::with_methods;

/// One call that is looking for its function.
struct Search<'a> {
    receiver: Option<&'a Value>,
    name: &'a str,
    arguments: &'a [Value],
    /// The names that it could have had.
    others: &'a mut Vec<&'static str>,
}

type Found = Option<Result<Value, Refusal>>;

impl Search<'_> {
    fn is(&mut self, name: &'static str) -> bool {
        self.others.push(name);
        self.name == name
    }

    fn argument<T: Parameter>(&self, positions: &mut std::ops::RangeFrom<usize>) -> Result<T, Refusal> {
        let position = positions.next().unwrap_or_default();
        T::of(&self.arguments[position]).ok_or(Refusal::Argument(position, T::WANTED))
    }
}

impl From<Report> for Refusal {
    fn from(report: Report) -> Self {
        Self::Failed(report.into_diagnostic())
    }
}

/// Returns from the search if it is for this name.
macro_rules! offer {
    ($search:ident, $name:expr, ($($argument:ident: $Type:ty),*) $call:expr) => {
        if $search.is($name) {
            let count = <[&str]>::len(&[$(stringify!($argument)),*]);
            #[allow(unused_mut, unused_variables)]
            let run = || {
                if $search.arguments.len() != count {
                    return Err(Refusal::Count(stringify!($($argument),*)));
                }
                let mut positions = 0..;
                $(let $argument: $Type = $search.argument(&mut positions)?;)*
                Ok(Value::new($call))
            };
            return Some(run());
        }
    };
}

/// Offers methods. A parameter after `&` is passed by reference, and `'fails` passes a method's error on.
macro_rules! methods {
    ($search:ident, $Receiver:ty: $($name:ident($($argument:ident: $(&$borrowed:ident)? $([$Owned:ty])?),*) $($failing:lifetime)?)*) => {
        if let Some(receiver) = $search.receiver.and_then(<$Receiver>::of) {$(
            offer!($search, stringify!($name), ($($argument: $($borrowed)? $($Owned)?),*) {
                let result = receiver.$name($(pass!($argument $($borrowed)?)),*);
                $(let result = methods!(@try $failing result);)?
                result
            });
        )*}
    };
    (@try $failing:lifetime $result:ident) => { $result? };
}

macro_rules! pass {
    ($argument:ident) => {
        $argument
    };
    ($argument:ident $borrowed:ident) => {
        &$argument
    };
}

type List = Vec<Expr>;
type Names = Vec<String>;

pub fn call(receiver: Option<&Value>, name: &str, arguments: &[Value], others: &mut Vec<&'static str>) -> Found {
    let search = &mut Search { receiver, name, arguments, others };
    if receiver.is_none() {
        return function(search);
    }
    table(search).or_else(|| definition(search)).or_else(|| builder(search)).or_else(|| expression(search))
}

fn function(search: &mut Search<'_>) -> Found {
    macro_rules! listed {
        ($($name:ident($($argument:ident),*) $sql:literal),*; $($variadic:ident $variadic_sql:literal),*) => {
            $(offer!(search, stringify!($name), ($($argument: Expr),*) $name($($argument),*));)*
            $(offer!(search, stringify!($variadic), (arguments: List) $variadic(arguments));)*
        };
    }
    macro_rules! functions {
        ($($first:ident $(::$second:ident)? ($($argument:ident: $(&$borrowed:ident)? $([$Owned:ty])?),*))*) => {$(
            offer!(search, concat!(stringify!($first) $(, "::", stringify!($second))?), ($($argument: $($borrowed)? $($Owned)?),*) {
                crate::api::$first$(::$second)?($(pass!($argument $($borrowed)?)),*)
            });
        )*};
    }
    with_constructors!(listed);
    functions! {
        col(name: [String]) lit(value: [Expr]) null_of(ty: [DataType]) call(name: &String, arguments: [List]) call_sql(sql: &String)
        decimal(digits: &String) date(text: &String) time(text: &String) timestamp(text: &String)
        if_then_else(condition: [Expr], then: [Expr], otherwise: [Expr]) count_all()
        with_columns(columns: [List]) without_columns(columns: [List]) range(first: [Expr], last: [Expr])
        unbounded_row() unbounded_range() current_row() current_range()
        json_object(members: [Vec<(Expr, Expr)>]) json_array(values: [List])
        Tumble::over(size: [Expr]) Slide::over(size: [Expr]) Cumulate::over(size: [Expr]) Session::with_gap(gap: [Expr]) Over::new()
        Schema::new() TableDescriptor::for_connector(connector: &String) TableDescriptor::fed(schema: [Schema])
        Process::at(name: &String, path: &String)
    }
    None
}

fn expression(search: &mut Search<'_>) -> Found {
    macro_rules! listed {
        ($($name:ident($($argument:ident),*) $sql:literal),*) => { methods!(search, Expr: $($name($($argument: [Expr]),*))*) };
    }
    with_methods!(listed);
    methods! { search, Expr:
        alias(name: [String]) alias_all(columns: [Names]) cast(ty: [DataType]) try_cast(ty: [DataType]) is_not_null()
        is_in(values: [List]) in_table(table: &Table) then(value: [Expr], otherwise: [Expr]) get(field: [String]) get_at(position: [u64]) flatten()
        extract(unit: &String) json_string() is_json() json_exists(path: &String) json_query(path: &String)
        json_value(path: &String, ty: [DataType]) distinct() filter(condition: [Expr]) over(window: [Over])
        asc() desc() nulls_first(nulls_first: [bool]) start() end() rowtime() to_string()
        millis() seconds() minutes() hours() days() weeks() months() quarters() years() rows()
    }
    None
}

fn table(search: &mut Search<'_>) -> Found {
    methods! { search, Table:
        select(columns: [List]) filter(condition: [Expr]) distinct() alias(columns: [Names]) add_columns(columns: [List])
        add_or_replace_columns(columns: [List]) rename_columns(columns: [List]) drop_columns(columns: [List])
        map(call: [Expr]) flat_map(call: [Expr]) aggregate(call: [Expr]) flat_aggregate(call: [Expr])
        order_by(keys: [List]) offset(rows: [u64]) fetch(rows: [u64])
        group_by(keys: [List]) window(window: [Window]) with_windows(window: [Window]) over_window(windows: [Vec<Over>])
        join(right: &Table, condition: [Expr]) left_outer_join(right: &Table, condition: [Expr])
        right_outer_join(right: &Table, condition: [Expr]) full_outer_join(right: &Table, condition: [Expr])
        semi_join(right: &Table, condition: [Expr]) anti_join(right: &Table, condition: [Expr])
        join_as_of(right: &Table, time: [Expr], condition: [Expr]) left_outer_join_as_of(right: &Table, time: [Expr], condition: [Expr])
        join_lateral(call: [Expr], condition: [Expr]) left_outer_join_lateral(call: [Expr], condition: [Expr])
        union(right: &Table) union_all(right: &Table) intersect(right: &Table) intersect_all(right: &Table)
        minus(right: &Table) minus_all(right: &Table)
        partition_by(columns: [List]) side_output(name: &String) insert_into(target: [Target]) explain() 'fails
    }
    methods!(search, GroupedTable: select(columns: [List]) aggregate(call: [Expr]) flat_aggregate(call: [Expr]));
    methods!(search, WindowedTable: group_by(keys: [List]));
    methods!(search, OverWindowedTable: select(columns: [List]));
    methods!(search, PartitionedTable: connect(other: &PartitionedTable) process(function: &Process));
    methods! { search, StatementSet:
        add_insert(target: [Target], table: &Table) add_insert_overwrite(target: [Target], table: &Table)
        add_insert_sql(sql: &String) add_all(other: &StatementSet) explain() 'fails
    }
    None
}

fn builder(search: &mut Search<'_>) -> Found {
    methods!(search, Function: call(arguments: [List]));
    methods!(search, Window: every(step: [Expr]) on(time: [Expr]) alias(name: [String]) offset(offset: [Expr]) partition_by(keys: [List]));
    if search.receiver?.get::<Over>().is_some() {
        methods! { search, Over:
            partition_by(keys: [List]) order_by(keys: [List]) preceding(distance: [Expr]) following(distance: [Expr]) alias(name: [String])
        }
    }
    methods! { search, Schema:
        column(name: [String], ty: [DataType]) column_by_expression(name: [String], value: [Expr])
        column_by_metadata(name: [String], ty: [DataType], key: &String, is_virtual: [bool])
        watermark(column: [String], watermark: [Expr]) primary_key(columns: [Names])
    }
    methods! { search, TableDescriptor:
        schema(schema: [Schema]) option(key: [String], value: [String]) format(format: &String)
        partitioned_by(columns: [Names]) comment(comment: [String])
    }
    methods! { search, Process:
        value_state(name: &String, ty: [DataType]) list_state(name: &String, element: [DataType])
        map_state(name: &String, key: [DataType], value: [DataType]) output(columns: &String) side_output(name: &String, columns: &String)
    }
    None
}

fn definition(search: &mut Search<'_>) -> Found {
    methods! { search, TableEnvironment:
        set(key: &String, value: &String) 'fails define(sql: &String) 'fails
        create_table(path: &String, descriptor: &TableDescriptor) 'fails create_view(path: &String, table: &Table) 'fails
        create_function(name: &String, function: &Function) 'fails
        from_path(path: &String) from_descriptor(descriptor: &TableDescriptor) from_values(rows: [List]) sql_query(sql: &String)
        from_file(path: &String, options: [Vec<(String, String)>]) create_statement_set()
    }
    // The rest is only for Python, so that no name has to become a part of a statement's text.
    if let Some(table) = search.receiver?.get::<Table>() {
        offer!(search, "_with_schema", (added: Schema) table.with_schema(added));
    }
    if let Some(schema) = search.receiver?.get::<Schema>() {
        offer!(search, "_extend", (added: Schema) schema.clone().extend(added));
    }
    let environment = search.receiver?.get::<TableEnvironment>()?;
    offer!(search, "_sql_query", (sql: String, tables: Vec<(String, Table)>, functions: Vec<(String, Function)>) {
        environment.sql_query_with(&sql, &tables, &functions)
    });
    offer!(search, "_create_table", (path: String, descriptor: TableDescriptor, temporary: bool, keeps_older: bool) {
        environment.create(&path, Creation { temporary, keeps_older }, |it| Ok(Definition::Table(it.definition(&descriptor)?, None)))?
    });
    offer!(search, "_create_view", (path: String, table: Table, temporary: bool, keeps_older: bool) {
        environment.create(&path, Creation { temporary, keeps_older }, |it| it.view(&table))?
    });
    offer!(search, "_drop", (noun: String, path: String, temporary: bool) {
        let noun = [Noun::Table, Noun::View].into_iter().find(|it| it.to_string() == noun).unwrap_or(Noun::Function);
        let drop = ast::Drop { temporary, cascade: false };
        environment.apply(|it| Ok(StatementKind::Drop(Existing { noun, name: it.path(&path)?, if_exists: false }, drop)))?
    });
    offer!(search, "_use_catalog", (name: String) environment.apply(|it| Ok(StatementKind::UseCatalog(it.name(&name))))?);
    offer!(search, "_use_database", (name: String) {
        environment.apply(|it| Ok(StatementKind::UseDatabase(ast::Path(vec![it.name(&name)]))))?
    });
    None
}
