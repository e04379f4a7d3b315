//! Runs the IR directly. It folds constants, tries filters on samples and is the reference in tests; it never runs a
//! user's job.

mod datum;

use std::sync::Arc;

use flinkc_core::row::{self, Layout};
use flinkc_core::{Batch, Context, Result, RowKind};
use flinkc_functions::declaration::{Register, Site};

use self::datum::Datum;
use crate::dynamic::{Arguments, Executable};
use crate::ir::{Expr, KernelSet, Operand, Repr, Role, Statement, Var};

/// The encoded value of an expression that reads no column, or `None` for NULL.
pub fn evaluate(expr: &flinkc_plan::Expr, cx: &Context) -> Result<Option<Vec<u8>>> {
    let (mut input, mut output) = (Batch::default(), Batch::default());
    input.push(RowKind::Insert, &[]);
    let arguments = Arguments { input: Some(&input), output: Some(&mut output), ..Arguments::new(cx, [&[]; 2]) };
    Interpreter::new(Arc::new(crate::lower::constant(expr))).run(Role::Apply, arguments)?;
    Ok(row::field(output.row(0), Layout::new([expr.ty.repr()]).slot(0)).map(Vec::from))
}

/// How many of these rows, which have these `columns`, pass a condition.
pub fn count_passing(
    condition: &flinkc_plan::Expr,
    columns: &[flinkc_plan::Column],
    rows: &Batch,
    cx: &Context,
) -> Result<usize> {
    let mut output = Batch::default();
    let arguments = Arguments { input: Some(rows), output: Some(&mut output), ..Arguments::new(cx, [&[]; 2]) };
    Interpreter::new(Arc::new(crate::lower::filter(condition, columns))).run(Role::Apply, arguments)?;
    Ok(output.len())
}

/// Executes one set of kernels.
pub struct Interpreter {
    set: Arc<KernelSet>,
    sites: Vec<Site>,
}

impl Interpreter {
    /// An interpreter of verified kernels.
    pub fn new(set: Arc<KernelSet>) -> Self {
        Self { sites: set.sites.iter().map(|site| site.instantiate()).collect(), set }
    }
}

impl Executable for Interpreter {
    fn run(&self, role: Role, arguments: Arguments<'_, '_>) -> Result<bool> {
        let Some(kernel) = self.set.kernels.iter().find(|kernel| kernel.role == role) else { return Ok(true) };
        let mut variables = vec![Datum::Bytes(&[]); kernel.variables.len()];
        variables.iter_mut().zip(arguments.rows).for_each(|(variable, row)| *variable = Datum::Bytes(row));
        let Arguments { cx, input, kind, rows, entry, output } = arguments;
        let mut frame =
            Frame { interpreter: self, arguments: Arguments { cx, input, kind, rows, entry, output }, variables };
        Ok(frame.body(&kernel.body)? == Flow::Next)
    }
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Skip,
}

struct Frame<'a, 'e> {
    interpreter: &'a Interpreter,
    arguments: Arguments<'a, 'e>,
    variables: Vec<Datum<'a>>,
}

const VERIFIED: &str = "the verifier checks that the kernel's role has this parameter";

impl<'a> Frame<'a, '_> {
    fn body(&mut self, body: &'a [Statement]) -> Result<Flow> {
        for statement in body {
            match self.statement(statement)? {
                Flow::Next => {}
                jump => return Ok(jump),
            }
        }
        Ok(Flow::Next)
    }

    fn statement(&mut self, statement: &'a Statement) -> Result<Flow> {
        match statement {
            Statement::Let(var, value) | Statement::Assign(var, value) => self.variables[var.0] = self.expr(value),
            Statement::If(condition, body) if self.holds(condition) => return self.body(body),
            Statement::If(..) => {}
            Statement::While(condition, body) => {
                while self.holds(condition) {
                    match self.body(body)? {
                        Flow::Next => {}
                        jump => return Ok(jump),
                    }
                }
            }
            Statement::Block(body) => _ = self.body(body)?,
            Statement::Break => return Ok(Flow::Break),
            Statement::Skip => return Ok(Flow::Skip),
            Statement::ForEachRow(var, body) => {
                for (kind, row) in self.arguments.input.expect(VERIFIED).iter() {
                    (self.arguments.kind, self.variables[var.0]) = (kind, Datum::Bytes(row));
                    self.body(body)?;
                }
            }
            Statement::Call { site, arguments, value, null } => self.call(*site, arguments, *value, *null)?,
            Statement::Store(at, value) => {
                let encoded = self.expr(value).encode(value.repr(), self.arguments.cx);
                self.arguments.entry.as_mut().expect(VERIFIED).slots()[*at..][..encoded.len()].copy_from_slice(encoded);
            }
            Statement::Emit(fields) => self.emit(fields)?,
            Statement::Fail(failure) => return Err(failure.to_error()),
        }
        Ok(Flow::Next)
    }

    fn call(&mut self, index: usize, arguments: &'a [Operand], value: Option<Var>, null: Option<Var>) -> Result<()> {
        let register = |argument: &'a Operand| match self.holds(&argument.null) {
            true => Register::NULL,
            false => self.expr(&argument.value).to_register(argument.value.repr()),
        };
        let mut registers: Vec<_> = arguments.iter().map(register).chain([Register::NULL]).collect();
        let (call, site) = (&self.interpreter.set.sites[index], &self.interpreter.sites[index]);
        (call.function.invoke)(self.arguments.cx, site, self.arguments.entry.as_deref_mut(), &mut registers)
            .map_err(|error| error.within(&call.sql))?;
        let result = registers[0];
        value.inspect(|var| self.variables[var.0] = Datum::from_register(result, var.1));
        null.inspect(|var| self.variables[var.0] = result.is_null().into());
        Ok(())
    }

    fn emit(&mut self, fields: &'a [Operand]) -> Result<()> {
        let encode = |field: &'a Operand| {
            (self.expr(&field.value).encode(field.value.repr(), self.arguments.cx), self.holds(&field.null))
        };
        let encoded: Vec<_> = fields.iter().map(encode).collect();
        let layout = Layout::new(fields.iter().map(|field| field.value.repr()));
        let output = self.arguments.output.as_mut().expect(VERIFIED);
        let mut writer = output.begin(layout.fixed_size());
        for (&slot, (value, is_null)) in layout.slots().iter().zip(encoded) {
            assert!(!is_null || value.iter().all(|&byte| byte == 0), "the value of a NULL operand must be zero");
            writer.set_field(slot, (!is_null).then_some(value));
        }
        output.commit(self.arguments.kind)
    }

    fn holds(&self, condition: &'a Expr) -> bool {
        self.expr(condition).integer() != 0
    }

    fn expr(&self, expr: &'a Expr) -> Datum<'a> {
        let operand = |index: usize| self.expr(&expr.operands()[index]);
        match expr {
            Expr::Var(var) => self.variables[var.0],
            Expr::Constant(constant) => Datum::decode(constant.0, &constant.1),
            Expr::Not(condition) => (!self.holds(condition)).into(),
            Expr::Negate(value) => operand(0).negate().convert(value.repr()),
            Expr::Binary(op, operands) => operand(0).binary(*op, operand(1)).convert(operands[0].repr()),
            Expr::Compare(comparison, _) => operand(0).compare(*comparison, operand(1)).into(),
            Expr::Select(operands) => operand(if self.holds(&operands[0]) { 1 } else { 2 }),
            Expr::Convert(repr, _) => operand(0).convert(*repr),
            Expr::IsNull(row, index) => row::is_null(self.variables[row.0].bytes(), *index).into(),
            Expr::Load(Repr::Bytes, row, offset) => Datum::Bytes(row::bytes(self.variables[row.0].bytes(), *offset)),
            Expr::Load(repr, row, offset) => Datum::decode(*repr, &self.variables[row.0].bytes()[*offset..]),
            Expr::Slot(repr, at) => {
                let entry = self.arguments.entry.as_ref().expect(VERIFIED);
                Datum::decode(
                    *repr,
                    self.arguments.cx.slice((*at..at + repr.width()).map(|at| entry.get::<i8>(at) as u8)),
                )
            }
            Expr::Encode(value) => Datum::Bytes(operand(0).encode(value.repr(), self.arguments.cx)),
        }
    }
}
