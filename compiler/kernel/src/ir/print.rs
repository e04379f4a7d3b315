//! The IR as text, for people and for tests.

use std::fmt::{self, Display};

use flinkc_core::error::printable;

use super::{Expr, Kernel, KernelSet, Operand, Repr, Statement, Var};

impl Display for KernelSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} for {} {{", self.interface, printable(&self.name))?;
        for kernel in &self.kernels {
            let printer = Printer { set: self, kernel };
            let rows = list((0..kernel.role.rows().count()).map(|index| printer.var(Var(index, Repr::Bytes))));
            printer.block(f, 1, format_args!("{}({rows})", kernel.role.name()), &kernel.body)?;
        }
        writeln!(f, "}}")
    }
}

#[derive(Clone, Copy)]
struct Printer<'a> {
    set: &'a KernelSet,
    kernel: &'a Kernel,
}

impl Printer<'_> {
    fn block(self, f: &mut fmt::Formatter<'_>, depth: usize, head: impl Display, body: &[Statement]) -> fmt::Result {
        let indent = "  ".repeat(depth);
        writeln!(f, "{indent}{head} {{")?;
        body.iter().try_for_each(|statement| self.statement(f, depth + 1, statement))?;
        writeln!(f, "{indent}}}")
    }

    fn statement(self, f: &mut fmt::Formatter<'_>, depth: usize, statement: &Statement) -> fmt::Result {
        let operands = |operands: &[Operand]| list(operands.iter().map(|operand| self.operand(operand)));
        let line = match statement {
            Statement::If(condition, body) => {
                return self.block(f, depth, format!("if {}", self.expr(condition)), body);
            }
            Statement::While(condition, body) => {
                return self.block(f, depth, format!("while {}", self.expr(condition)), body);
            }
            Statement::Block(body) => return self.block(f, depth, "block", body),
            Statement::ForEachRow(row, body) => return self.block(f, depth, format!("for {}", self.var(*row)), body),
            Statement::Let(var, value) => format!("let {}: {:?} = {}", self.var(*var), var.1, self.expr(value)),
            Statement::Assign(var, value) => format!("{} = {}", self.var(*var), self.expr(value)),
            Statement::Break => "break".into(),
            Statement::Skip => "skip".into(),
            Statement::Call { site, arguments, value, null } => {
                let results = list(value.iter().chain(null).map(|var| self.var(*var)));
                format!("let ({results}) = call {}({})", self.set.sites[*site].function.name(), operands(arguments))
            }
            Statement::Store(at, value) => format!("entry[{at}] = {}", self.expr(value)),
            Statement::Emit(fields) => format!("emit({})", operands(fields)),
            Statement::Fail(failure) => format!("fail {:?}", failure.message),
        };
        writeln!(f, "{}{line}", "  ".repeat(depth))
    }

    fn operand(self, Operand { value, null }: &Operand) -> String {
        if null.is_false() { self.expr(value) } else { format!("{} unless {}", self.expr(value), self.expr(null)) }
    }

    fn expr(self, expr: &Expr) -> String {
        let operands = list(expr.operands().iter().map(|operand| self.expr(operand)));
        match expr {
            Expr::Var(var) => self.var(*var),
            Expr::Constant(constant) => match constant.0 {
                Repr::Bool => (constant.bits() != 0).to_string(),
                Repr::F32 | Repr::F64 => format!("{:?}", constant.float()),
                Repr::Bytes => format!("\"{}\"", constant.1.escape_ascii()),
                _ => constant.bits().to_string(),
            },
            Expr::Not(_) => format!("!{operands}"),
            Expr::Negate(_) => format!("Negate({operands})"),
            Expr::Binary(op, _) => format!("{op:?}({operands})"),
            Expr::Compare(comparison, _) => format!("{comparison:?}({operands})"),
            Expr::Select(_) => format!("Select({operands})"),
            Expr::Convert(repr, _) => format!("{repr:?}({operands})"),
            Expr::IsNull(row, index) => format!("IsNull({}, {index})", self.var(*row)),
            Expr::Load(_, row, offset) => format!("{}[{offset}]", self.var(*row)),
            Expr::Slot(_, at) => format!("entry[{at}]"),
            Expr::Encode(_) => format!("Encode({operands})"),
        }
    }

    fn var(self, Var(index, _): Var) -> String {
        let name = &self.kernel.variables[index].name;
        format!("{}.{index}", name.replace(|character: char| !character.is_alphanumeric(), "_"))
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
