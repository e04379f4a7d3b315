//! Checks the invariants that the back ends rely on:
//!
//! - A variable is defined once, used only within the body that defines it, and assigned only if it is mutable.
//! - Each operation has operands of the types that its documentation names.
//! - A call's arguments and results match its function's declaration.
//! - A kernel touches the entry, the input and the output only if its role has them, and slots only within bounds.
//! - `Break` stands inside a block, and `Skip` outside any.
//! - Only a kernel with an input loops over rows, and not within a loop. Only one without has a `While`.

use super::{Binary, Expr, Kernel, KernelSet, Operand, Parameter, Repr, Statement, Var};

type Result<T = ()> = std::result::Result<T, String>;

/// Names the first broken invariant. `entry_size` is the size of the slots in the kernels' entry.
pub fn verify(set: &KernelSet, entry_size: usize) -> Result {
    set.kernels.iter().try_for_each(|kernel| {
        let rows = kernel.role.rows().count();
        let status = |index| if index < rows { Status::Live } else { Status::Unseen };
        let variables = (0..kernel.variables.len()).map(status).collect();
        let mut verifier = Verifier { set, kernel, entry_size, variables, live: Vec::new(), blocks: 0, in_loop: false };
        verifier.body(&kernel.body).map_err(|fault| format!("in `{}` of {}: {fault}", kernel.role.name(), set.name))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Unseen,
    Live,
    OutOfScope,
}

struct Verifier<'a> {
    set: &'a KernelSet,
    kernel: &'a Kernel,
    entry_size: usize,
    variables: Vec<Status>,
    live: Vec<usize>,
    blocks: usize,
    in_loop: bool,
}

fn require(holds: bool, fault: &str) -> Result {
    if holds { Ok(()) } else { Err(fault.into()) }
}

impl Verifier<'_> {
    fn body(&mut self, body: &[Statement]) -> Result {
        let outer = self.live.len();
        body.iter().try_for_each(|statement| self.statement(statement))?;
        self.live.drain(outer..).for_each(|index| self.variables[index] = Status::OutOfScope);
        Ok(())
    }

    fn statement(&mut self, statement: &Statement) -> Result {
        match statement {
            Statement::Let(var, value) => self.typed(value, var.1).and_then(|()| self.define(*var)),
            Statement::Assign(var, value) => {
                self.typed(value, var.1).and_then(|()| self.read(*var))?;
                require(self.kernel.variables[var.0].mutable, "an immutable variable is assigned")
            }
            Statement::If(condition, body) => self.typed(condition, Repr::Bool).and_then(|()| self.body(body)),
            Statement::While(condition, body) => {
                require(!self.has(Parameter::Input), "a loop is misplaced")?;
                self.typed(condition, Repr::Bool).and_then(|()| self.body(body))
            }
            Statement::Block(body) => {
                self.blocks += 1;
                self.body(body).map(|()| self.blocks -= 1)
            }
            Statement::Break => require(self.blocks > 0, "a break is outside any block"),
            Statement::Skip => require(self.blocks == 0, "a skip is inside a block"),
            Statement::ForEachRow(row, body) => {
                require(self.has(Parameter::Input) && !self.in_loop && self.blocks == 0, "a loop is misplaced")?;
                self.in_loop = true;
                self.define(*row).and_then(|()| self.body(body))?;
                (self.variables[row.0], self.in_loop) = (Status::OutOfScope, false);
                Ok(())
            }
            Statement::Call { site, arguments, value, null } => self.call(*site, arguments, *value, *null),
            Statement::Store(at, value) => self.expr(value).and_then(|repr| self.slot(repr, *at)),
            Statement::Emit(fields) => {
                require(self.has(Parameter::Output), "a kernel without an output emits")?;
                require(self.in_loop || self.has(Parameter::Kind), "a row is emitted without a kind")?;
                fields
                    .iter()
                    .try_for_each(|field| self.expr(&field.value).and_then(|_| self.typed(&field.null, Repr::Bool)))
            }
            Statement::Fail(_) => Ok(()),
        }
    }

    fn call(&mut self, site: usize, arguments: &[Operand], value: Option<Var>, null: Option<Var>) -> Result {
        let site = self.set.sites.get(site).ok_or("a call has no site")?;
        let abi = site.abi();
        let count_fits =
            arguments.len() == abi.parameters.len() || abi.variadic && arguments.len() > abi.parameters.len();
        require(count_fits && arguments.len() == site.arguments.len(), "a call has the wrong number of arguments")?;
        require(!abi.uses_entry || self.has(Parameter::Entry), "a call needs an entry")?;
        for (index, argument) in arguments.iter().enumerate() {
            self.typed(&argument.value, abi.parameter(index).repr)
                .and_then(|()| self.typed(&argument.null, Repr::Bool))?;
            require(abi.parameter(index).nullable || argument.null.is_false(), "a parameter does not take NULL")?;
        }
        let wanted =
            (abi.result.map(|result| result.repr), abi.result.filter(|result| result.nullable).map(|_| Repr::Bool));
        require((value.map(|var| var.1), null.map(|var| var.1)) == wanted, "a call has the wrong results")?;
        value.into_iter().chain(null).try_for_each(|var| self.define(var))
    }

    fn typed(&self, expr: &Expr, repr: Repr) -> Result {
        let found = self.expr(expr)?;
        if found == repr { Ok(()) } else { Err(format!("expected {repr:?}, found {found:?}")) }
    }

    fn expr(&self, expr: &Expr) -> Result<Repr> {
        let types = expr.operands().iter().map(|operand| self.expr(operand)).collect::<Result<Vec<_>>>()?;
        let is_number = |repr: Repr| repr.is_integer() || repr.is_float();
        let meets_floats = |repr: Repr| repr.is_float() || matches!(repr, Repr::I32 | Repr::I64);
        let is_well_typed = match (expr, &types[..]) {
            (Expr::Var(var), _) => self.read(*var).map(|()| true)?,
            (Expr::IsNull(row, _) | Expr::Load(_, row, _), _) => self.read(*row).map(|()| row.1 == Repr::Bytes)?,
            (Expr::Slot(repr, at), _) => self.slot(*repr, *at).map(|()| true)?,
            (Expr::Constant(constant), _) => constant.0 == Repr::Bytes || constant.1.len() == constant.0.width(),
            (Expr::Not(_), &[operand]) => operand == Repr::Bool,
            (Expr::Negate(_), &[operand]) => is_number(operand),
            (Expr::Encode(_), &[operand]) => operand != Repr::Bytes,
            (Expr::Convert(to, _), &[from]) => {
                from.is_integer() && to.is_integer() || meets_floats(from) && meets_floats(*to)
            }
            (Expr::Compare(..), &[left, right]) => left == right,
            (Expr::Select(_), &[condition, then, otherwise]) => condition == Repr::Bool && then == otherwise,
            (Expr::Binary(op, operands), &[left, right]) if left == right => match op {
                Binary::Add | Binary::Sub | Binary::Mul => is_number(left),
                Binary::Div => is_number(left) && left != Repr::I128,
                Binary::Rem => left.is_integer() && left != Repr::I128,
                Binary::And | Binary::Or => left == Repr::Bool,
                Binary::ShiftLeft | Binary::ShiftRight => {
                    left.is_integer()
                        && operands[1].as_integer().is_some_and(|bits| (0..8 * left.width() as i128).contains(&bits))
                }
            },
            _ => false,
        };
        if is_well_typed { Ok(expr.repr()) } else { Err(format!("the operands of {expr:?} have the wrong types")) }
    }

    fn define(&mut self, var: Var) -> Result {
        require(self.variables.get(var.0) == Some(&Status::Unseen), "a variable is defined twice")?;
        self.variables[var.0] = Status::Live;
        self.live.push(var.0);
        self.read(var)
    }

    fn read(&self, var: Var) -> Result {
        require(self.variables.get(var.0) == Some(&Status::Live), "a variable is used outside its scope")?;
        require(self.kernel.variables[var.0].repr == var.1, "a variable is used with another type")
    }

    fn slot(&self, repr: Repr, at: usize) -> Result {
        let fits = repr != Repr::Bytes && at + repr.width() <= self.entry_size;
        require(self.has(Parameter::Entry) && fits, "a slot is outside the entry")
    }

    fn has(&self, parameter: Parameter) -> bool {
        self.kernel.role.parameters().contains(&parameter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Role, Variable};

    fn fault(body: Vec<Statement>) -> Option<String> {
        let variables = [Repr::Bytes, Repr::I64].map(|repr| Variable { name: "v".into(), repr, mutable: false }).into();
        let kernels = vec![Kernel { role: Role::Accumulate, variables, body }];
        let set = KernelSet { name: "test".into(), interface: "Accumulator", kernels, sites: Vec::new() };
        verify(&set, 8).err().map(|fault| fault.replace("in `accumulate` of test: ", ""))
    }

    #[test]
    fn each_broken_invariant_is_named() {
        let number = Var(1, Repr::I64);
        let define = || Statement::Let(number, Expr::zero(Repr::I64));
        assert_eq!(fault(vec![define(), Statement::Store(0, number.into())]), None);
        for (body, expected) in [
            (vec![define(), define()], "a variable is defined twice"),
            (
                vec![Statement::Block(vec![define()]), Statement::Store(0, number.into())],
                "a variable is used outside its scope",
            ),
            (vec![define(), Statement::Assign(number, number.into())], "an immutable variable is assigned"),
            (vec![Statement::Let(number, Expr::zero(Repr::I32))], "expected I64, found I32"),
            (vec![Statement::Store(1, Expr::zero(Repr::I64))], "a slot is outside the entry"),
            (vec![Statement::Break], "a break is outside any block"),
            (vec![Statement::Emit(Vec::new())], "a kernel without an output emits"),
        ] {
            assert_eq!(fault(body).as_deref(), Some(expected));
        }
    }
}
