//! Compiles the kernel IR to machine code with Cranelift.
//!
//! Machine code never traps and nothing unwinds through it: a kernel returns a status, and leaves any error in its
//! `Frame`. It trusts the verifier for types and slots, and the runtime for well-formed rows.

mod expr;
mod frame;
mod translate;

use std::sync::Arc;

use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module, default_libcall_names};
use flinkc_connectors::Instance;
use flinkc_core::{Environment, Error, Result};
use flinkc_functions::declaration::Site;
use flinkc_functions::user::Implementation;
use flinkc_kernel::dynamic::{Arguments, Executable, instantiate};
use flinkc_kernel::ir::{KernelSet, Role};
use flinkc_kernel::job::JobDescription;
use flinkc_plan::catalog::UserFunction;

use crate::frame::{Entrypoint, Frame};

/// Compiles a job's kernels, opens its connectors and connects its operators.
pub fn start(description: &JobDescription, environment: Environment) -> Result<Instance> {
    MachineCode::compile(description)?.start(description, environment, &|_| None)
}

/// Gives the Rust code of a user's function that has only a path.
pub type Link<'a> = &'a dyn Fn(&UserFunction) -> Option<Implementation>;

/// The machine code of one job's kernels.
#[derive(Clone)]
pub struct MachineCode(Arc<Code>);

struct Code {
    /// The code points to constants in these.
    sets: Vec<Arc<KernelSet>>,
    /// For each set, the function of each role.
    entrypoints: Vec<[Option<Entrypoint>; Role::COUNT]>,
    module: Option<JITModule>,
}

// SAFETY: once it is compiled, nothing touches the module until it is dropped.
unsafe impl Sync for Code {}

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: whatever can call the code holds a reference to `self`.
            unsafe { module.free_memory() }
        }
    }
}

impl MachineCode {
    /// Compiles for the processor that it runs on.
    pub fn compile(description: &JobDescription) -> Result<Self> {
        let mut code = Code { sets: description.kernels.clone(), entrypoints: Vec::new(), module: None };
        let module = code.module.insert(JITModule::new(JITBuilder::with_isa(host_isa()?, default_libcall_names())));
        let (mut context, mut builder_context) = (module.make_context(), FunctionBuilderContext::new());
        let mut functions: Vec<(usize, Role, FuncId)> = Vec::new();
        for (index, set) in code.sets.iter().enumerate() {
            for kernel in &set.kernels {
                module.clear_context(&mut context);
                translate::kernel(kernel, &mut context.func, &mut builder_context, module.target_config());
                let function = module.declare_anonymous_function(&context.func.signature).map_err(cannot_compile)?;
                module.define_function(function, &mut context).map_err(|error| cannot_compile(format!("{error:?}")))?;
                functions.push((index, kernel.role, function));
            }
        }
        module.finalize_definitions().map_err(cannot_compile)?;
        code.entrypoints = vec![[None; Role::COUNT]; code.sets.len()];
        for (set, role, function) in functions {
            // SAFETY: `translate::kernel` gives every function this signature.
            let entrypoint =
                unsafe { std::mem::transmute::<*const u8, Entrypoint>(module.get_finalized_function(function)) };
            code.entrypoints[set][role as usize] = Some(entrypoint);
        }
        Ok(Self(Arc::new(code)))
    }

    /// Opens the job that it was compiled from. All workers can share the code.
    pub fn start(&self, description: &JobDescription, environment: Environment, link: Link<'_>) -> Result<Instance> {
        instantiate(description, environment, |id| self.kernels(id.0, link))
    }

    fn kernels(&self, index: usize, link: Link<'_>) -> Kernels {
        let (set, entrypoints) = (self.0.sets[index].clone(), self.0.entrypoints[index]);
        let code = |function: &UserFunction| function.code.as_deref().cloned().or_else(|| link(function));
        Kernels {
            sites: set
                .sites
                .iter()
                .map(|site| site.instantiate().linked(site.user.as_deref().and_then(code)))
                .collect(),
            set,
            entrypoints,
            _code: self.clone(),
        }
    }
}

fn host_isa() -> Result<cranelift_codegen::isa::OwnedTargetIsa> {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    let values = [
        ("opt_level", "speed"),
        ("enable_verifier", verifies),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    values.into_iter().try_for_each(|(name, value)| flags.set(name, value)).map_err(cannot_compile)?;
    let isa = cranelift_native::builder()
        .map_err(cannot_compile)?
        .finish(settings::Flags::new(flags))
        .map_err(cannot_compile)?;
    let fits_rows = isa.pointer_bits() == 64 && cfg!(target_endian = "little");
    if fits_rows { Ok(isa) } else { Err(cannot_compile("it needs a 64-bit little-endian processor")) }
}

fn cannot_compile(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("the JIT cannot compile this job: {cause}"))
        .with_help("`flinkc build` compiles it with rustc instead")
}

/// One set of compiled kernels, with the state of its calls.
struct Kernels {
    set: Arc<KernelSet>,
    sites: Vec<Site>,
    entrypoints: [Option<Entrypoint>; Role::COUNT],
    _code: MachineCode,
}

impl Executable for Kernels {
    #[inline(always)]
    fn run(&self, role: Role, arguments: Arguments<'_, '_>) -> Result<bool> {
        let Some(entrypoint) = self.entrypoints[role as usize] else { return Ok(true) };
        // SAFETY: the code is alive, and operators give each role its parameters, with rows of the planned layout.
        unsafe { Frame::new(&self.set, &self.sites, arguments).run(entrypoint) }
    }
}
