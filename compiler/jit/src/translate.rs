//! Statements of the IR as Cranelift blocks.

use std::mem::offset_of;
use std::sync::Arc;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, Function, InstBuilder, MemFlagsData, Signature, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use flinkc_core::row::{Layout, Mark};
use flinkc_functions::declaration::Register;
use flinkc_kernel::ir::{Kernel, Operand, Repr, Statement, Var};

use crate::expr::{Words, word_types};
use crate::frame::{self, Frame, status};

/// Fills `function` with the code of a kernel, under the signature of [`frame::Entrypoint`].
pub fn kernel(
    kernel: &Kernel,
    function: &mut Function,
    context: &mut FunctionBuilderContext,
    target: TargetFrontendConfig,
) {
    function.signature = signature(1, target);
    let mut builder = FunctionBuilder::new(function, context);
    let [start, skipped, failed] = [(); 3].map(|()| builder.create_block());
    builder.append_block_params_for_function_params(start);
    builder.switch_to_block(start);
    builder.set_cold_block(failed);
    let frame = builder.block_params(start)[0];
    let declare = |variable: &flinkc_kernel::ir::Variable| match variable.mutable {
        true => Home::Mutable(word_types(variable.repr).iter().map(|&ty| builder.declare_var(ty)).collect()),
        false => Home::Fixed(None),
    };
    let variables = kernel.variables.iter().map(declare).collect();
    let mut translator =
        Translator { builder, target, frame, kind: frame, variables, skip: skipped, failed, breaks: Vec::new() };

    translator.kind = translator.frame_word(offset_of!(Frame, kind));
    for index in 0..kernel.role.rows().count() {
        let row = [0, 8].map(|word| translator.frame_word(offset_of!(Frame, rows) + 16 * index + word));
        translator.assign(Var(index, Repr::Bytes), Words::Slice(row[0], row[1]));
    }
    translator.body(&kernel.body);
    translator.exit(status::DONE);
    for (block, status) in [(skipped, status::SKIPPED), (failed, status::FAILED)] {
        translator.builder.switch_to_block(block);
        translator.exit(status);
    }
    translator.builder.seal_all_blocks();
    translator.builder.finalize(target);
}

/// Kernels and callbacks take words and return one.
fn signature(parameters: usize, target: TargetFrontendConfig) -> Signature {
    Signature {
        params: vec![AbiParam::new(I64); parameters],
        returns: vec![AbiParam::new(I64)],
        call_conv: target.default_call_conv,
    }
}

pub struct Translator<'a> {
    pub builder: FunctionBuilder<'a>,
    target: TargetFrontendConfig,
    frame: Value,
    /// The kind of the rows to emit.
    kind: Value,
    variables: Vec<Home>,
    /// Where a `Skip`, an error and a `Break` go.
    skip: Block,
    failed: Block,
    breaks: Vec<Block>,
}

/// Where a variable of the kernel lives. Cranelift's own variables each take memory for every block of the function.
enum Home {
    /// Its one value, from its definition on.
    Fixed(Option<Words>),
    /// A Cranelift variable for each of its words.
    Mutable(Vec<Variable>),
}

/// Rows are not aligned, and an access to one never traps.
pub const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

impl Translator<'_> {
    fn body(&mut self, body: &[Statement]) {
        body.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Let(var, value) | Statement::Assign(var, value) => {
                let value = self.expr(value);
                self.assign(*var, value);
            }
            Statement::If(condition, body) => {
                let (condition, after) = (self.scalar(condition), self.builder.create_block());
                self.go_on_if(condition, after);
                self.body(body);
                self.enter(after);
            }
            Statement::While(condition, body) => {
                let [head, after] = [(); 2].map(|()| self.builder.create_block());
                self.enter(head);
                let condition = self.scalar(condition);
                self.go_on_if(condition, after);
                self.body(body);
                self.builder.ins().jump(head, &[]);
                self.builder.switch_to_block(after);
            }
            Statement::Block(body) => {
                let after = self.builder.create_block();
                self.breaks.push(after);
                self.body(body);
                self.breaks.pop();
                self.enter(after);
            }
            Statement::Break => self.leave_for(self.breaks[self.breaks.len() - 1]),
            Statement::Skip => self.leave_for(self.skip),
            Statement::ForEachRow(row, body) => self.for_each_row(*row, body),
            Statement::Call { site, arguments, value, null } => self.call(*site, arguments, *value, *null),
            Statement::Store(at, value) => {
                let (value, slots) = (self.scalar(value), self.slots());
                self.builder.ins().store(MEMORY, value, slots, *at as i32);
            }
            Statement::Emit(fields) => self.emit(fields),
            Statement::Fail(failure) => {
                let failure = self.word(Arc::as_ptr(failure).expose_provenance());
                self.callback(frame::fail as *const (), &[self.frame, failure]);
                self.leave_for(self.failed);
            }
        }
    }

    fn for_each_row(&mut self, row: Var, body: &[Statement]) {
        let offsets = [offset_of!(Frame, input_data), offset_of!(Frame, input_marks), offset_of!(Frame, input_rows)];
        let [data, marks, rows] = offsets.map(|offset| self.frame_word(offset));
        let ([index, start], zero) = ([(); 2].map(|()| self.builder.declare_var(I64)), self.word(0));
        [index, start].into_iter().for_each(|variable| self.builder.def_var(variable, zero));
        let [head, after] = [(); 2].map(|()| self.builder.create_block());
        self.enter(head);
        let (current, from) = (self.builder.use_var(index), self.builder.use_var(start));
        let has_more = self.builder.ins().icmp(IntCC::UnsignedLessThan, current, rows);
        self.go_on_if(has_more, after);

        let mark_offset = self.builder.ins().imul_imm_u(current, size_of::<Mark>() as i64);
        let [mark, address] =
            [(marks, mark_offset), (data, from)].map(|(base, offset)| self.builder.ins().iadd(base, offset));
        let mark = self.builder.ins().load(I64, MEMORY, mark, 0);
        let end = self.builder.ins().ushr_imm_u(mark, i64::from(Mark::KIND_BITS));
        self.kind = self.builder.ins().band_imm_u(mark, (1 << Mark::KIND_BITS) - 1);
        let (next, length) = (self.builder.ins().iadd_imm_u(current, 1), self.builder.ins().isub(end, from));
        self.builder.def_var(index, next);
        self.builder.def_var(start, end);
        self.assign(row, Words::Slice(address, length));

        let outer = std::mem::replace(&mut self.skip, head);
        self.body(body);
        self.skip = outer;
        self.builder.ins().jump(head, &[]);
        self.builder.switch_to_block(after);
    }

    fn call(&mut self, site: usize, arguments: &[Operand], value: Option<Var>, null: Option<Var>) {
        const SIZE: usize = size_of::<Register<'_>>();
        let count = arguments.len().max(1);
        let registers = self.stack_memory(SIZE * count);
        if arguments.is_empty() {
            let null = self.word(Register::NULL_TAG as usize);
            [0, 8, 16].into_iter().for_each(|offset| _ = self.builder.ins().store(MEMORY, null, registers, offset));
        }
        for (index, argument) in arguments.iter().enumerate() {
            let tag = if argument.value.repr() == Repr::Bytes { Register::SLICE_TAG } else { Register::SCALAR_TAG };
            let (is_null, null_tag, tag) =
                (self.scalar(&argument.null), self.word(Register::NULL_TAG as usize), self.word(tag as usize));
            let tag = self.builder.ins().select(is_null, null_tag, tag);
            let (low, high) = self.register_words(&argument.value);
            for (word, offset) in [(low, 0), (high, 8), (tag, 16)] {
                self.builder.ins().store(MEMORY, word, registers, (SIZE * index + offset) as i32);
            }
        }
        let (site, count) = (self.word(site), self.word(count));
        let status = self.callback(frame::call as *const (), &[self.frame, site, registers, count]);
        let succeeded = self.builder.ins().icmp_imm_u(IntCC::Equal, status, status::DONE as i64);
        self.go_on_if(succeeded, self.failed);
        if let Some(var) = value {
            let mut load = |(&ty, offset)| self.builder.ins().load(ty, MEMORY, registers, offset);
            let words: Vec<Value> = word_types(var.1).iter().zip([0, 8]).map(&mut load).collect();
            self.assign(var, Words::from(&words[..]));
        }
        if let Some(var) = null {
            let tag = self.builder.ins().load(I64, MEMORY, registers, 16);
            let is_null = self.builder.ins().icmp_imm_u(IntCC::Equal, tag, Register::NULL_TAG as i64);
            self.assign(var, Words::Scalar(is_null));
        }
    }

    fn emit(&mut self, fields: &[Operand]) {
        let layout = Layout::new(fields.iter().map(|field| field.value.repr()));
        let values: Vec<Words> = fields.iter().map(|field| self.expr(&field.value)).collect();
        let mut cursor = self.word(layout.fixed_size());
        let size = values.iter().fold(cursor, |size, value| match *value {
            Words::Slice(_, length) => self.builder.ins().iadd(size, length),
            Words::Scalar(_) => size,
        });
        let row = self.callback(frame::push_row as *const (), &[self.frame, self.kind, size]);
        self.go_on_if(row, self.failed);
        for (offset, group) in fields.chunks(8).enumerate() {
            let mut byte = self.builder.ins().iconst(I8, 0);
            for (bit, field) in group.iter().enumerate().filter(|(_, field)| !field.null.is_false()) {
                let is_null = self.scalar(&field.null);
                let flag = self.builder.ins().ishl_imm_u(is_null, bit as i64);
                byte = self.builder.ins().bor(byte, flag);
            }
            self.builder.ins().store(MEMORY, byte, row, offset as i32);
        }
        for (slot, value) in layout.slots().iter().zip(values) {
            let stored = match value {
                Words::Scalar(scalar) => scalar,
                Words::Slice(address, length) => {
                    let (to, high) = (self.builder.ins().iadd(row, cursor), self.builder.ins().ishl_imm_u(length, 32));
                    self.builder.call_memcpy(self.target, to, address, length);
                    let place = self.builder.ins().bor(high, cursor);
                    cursor = self.builder.ins().iadd(cursor, length);
                    self.builder.ins().select(length, place, length)
                }
            };
            self.builder.ins().store(MEMORY, stored, row, slot.offset as i32);
        }
    }

    fn assign(&mut self, var: Var, words: Words) {
        match &mut self.variables[var.0] {
            Home::Fixed(value) => *value = Some(words),
            Home::Mutable(variables) => {
                variables.iter().zip(words.iter()).for_each(|(&variable, word)| self.builder.def_var(variable, word));
            }
        }
    }

    pub fn var(&mut self, var: Var) -> Words {
        match &self.variables[var.0] {
            Home::Fixed(value) => value.expect("the verifier checks that a variable is defined before its use"),
            Home::Mutable(variables) => {
                variables.iter().map(|&variable| self.builder.use_var(variable)).collect::<Vec<_>>()[..].into()
            }
        }
    }

    pub fn callback(&mut self, function: *const (), arguments: &[Value]) -> Value {
        let signature = self.builder.import_signature(signature(arguments.len(), self.target));
        let address = self.word(function.expose_provenance());
        let call = self.builder.ins().call_indirect(signature, address, arguments);
        self.builder.inst_results(call)[0]
    }

    pub fn stack_memory(&mut self, size: usize) -> Value {
        let slot =
            self.builder.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size as u32, 3));
        self.builder.ins().stack_addr(I64, slot, 0)
    }

    pub fn word(&mut self, value: usize) -> Value {
        self.builder.ins().iconst(I64, value as i64)
    }

    pub fn slots(&mut self) -> Value {
        self.frame_word(offset_of!(Frame, slots))
    }

    fn frame_word(&mut self, offset: usize) -> Value {
        self.builder.ins().load(I64, MemFlagsData::trusted().with_readonly().with_can_move(), self.frame, offset as i32)
    }

    /// Goes on in a new block if the condition holds, and otherwise branches.
    pub fn go_on_if(&mut self, condition: Value, otherwise: Block) {
        let next = self.builder.create_block();
        self.builder.ins().brif(condition, next, &[], otherwise, &[]);
        self.builder.switch_to_block(next);
        self.builder.seal_block(next);
    }

    pub fn enter(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        self.builder.switch_to_block(block);
    }

    /// Jumps away. Whatever follows goes in a block that nothing reaches.
    fn leave_for(&mut self, block: Block) {
        self.builder.ins().jump(block, &[]);
        let unreachable = self.builder.create_block();
        self.builder.switch_to_block(unreachable);
    }

    fn exit(&mut self, status: u64) {
        let status = self.word(status as usize);
        self.builder.ins().return_(&[status]);
    }
}
