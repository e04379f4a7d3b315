//! The boundary between Rust and machine code: what a kernel is given, and what it calls back.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{null, null_mut};

use flinkc_core::row::{Mark, check_size};
use flinkc_core::{Error, Result, RowKind, bytes};
use flinkc_functions::declaration::{Register, Site};
use flinkc_kernel::dynamic::Arguments;
use flinkc_kernel::ir::{Failure, KernelSet};

pub type Entrypoint = unsafe extern "C" fn(&mut Frame<'_, '_>) -> u64;

/// What a kernel or a callback returns.
pub mod status {
    pub const DONE: u64 = 0;
    pub const SKIPPED: u64 = 1;
    pub const FAILED: u64 = 2;
}

/// Machine code reads the public fields by their offsets.
#[repr(C)]
pub struct Frame<'a, 'e> {
    /// The address and length of each row parameter.
    pub rows: [[usize; 2]; 2],
    pub kind: u64,
    pub slots: *mut u8,
    pub input_data: *const u8,
    pub input_marks: *const Mark,
    pub input_rows: usize,
    arguments: Arguments<'a, 'e>,
    set: &'a KernelSet,
    sites: &'a [Site],
    error: Option<Error>,
}

impl<'a, 'e> Frame<'a, 'e> {
    #[inline(always)]
    pub fn new(set: &'a KernelSet, sites: &'a [Site], mut arguments: Arguments<'a, 'e>) -> Self {
        let input = arguments.input.map(|batch| batch.parts());
        Self {
            rows: arguments.rows.map(|row| [row.as_ptr().expose_provenance(), row.len()]),
            kind: arguments.kind as u64,
            slots: arguments.entry.as_mut().map_or(null_mut(), |entry| entry.slots().as_mut_ptr()),
            input_data: input.map_or(null(), |(data, _)| data.as_ptr()),
            input_marks: input.map_or(null(), |(_, marks)| marks.as_ptr()),
            input_rows: input.map_or(0, |(_, marks)| marks.len()),
            arguments,
            set,
            sites,
            error: None,
        }
    }

    /// # Safety
    /// `entrypoint` must be live code for a kernel of this frame's set, whose role the arguments fit.
    #[inline(always)]
    pub unsafe fn run(&mut self, entrypoint: Entrypoint) -> Result<bool> {
        // SAFETY: the caller's promise.
        let status = unsafe { entrypoint(self) };
        if status != status::FAILED {
            return Ok(status == status::DONE);
        }
        self.error.take().map_or(Ok(false), Err)
    }

    #[cold]
    #[inline(never)]
    fn report_call(&mut self, site: usize, outcome: std::thread::Result<Result<()>>) -> u64 {
        let call = &self.set.sites[site];
        self.report(match outcome {
            Ok(Err(error)) => error.within(&call.sql),
            Err(ref payload) if let Some(thrown) = payload.downcast_ref::<Error>() => thrown.clone(),
            _ => Error::new(format!("the function {} has a bug", call.function.name())),
        })
    }

    fn report(&mut self, error: Error) -> u64 {
        self.error = Some(error);
        status::FAILED
    }
}

/// Calls the function of a site, and leaves its result in the first register.
///
/// # Safety
/// `registers` must point to `count` of them, which hold the site's arguments.
pub unsafe extern "C" fn call<'a>(
    frame: &mut Frame<'a, '_>,
    index: usize,
    registers: *mut Register<'a>,
    count: usize,
) -> u64 {
    let (function, site) = (frame.set.sites[index].function, &frame.sites[index]);
    // SAFETY: the caller's promise.
    let registers = unsafe { std::slice::from_raw_parts_mut(registers, count) };
    let invoke = || (function.invoke)(frame.arguments.cx, site, frame.arguments.entry.as_deref_mut(), registers);
    match catch_unwind(AssertUnwindSafe(invoke)) {
        Ok(Ok(())) => status::DONE,
        outcome => frame.report_call(index, outcome),
    }
}

/// Appends a row to the output, and returns its address, or null after an error.
///
/// # Safety
/// The caller must write all `size` bytes.
pub unsafe extern "C" fn push_row(frame: &mut Frame<'_, '_>, kind: RowKind, size: usize) -> *mut u8 {
    match (check_size(size), frame.arguments.output.as_deref_mut()) {
        // SAFETY: the caller's promise.
        (Ok(()), Some(output)) => unsafe { output.push_uninit(kind, size) },
        (checked, _) => {
            frame.error = checked.err();
            null_mut()
        }
    }
}

pub extern "C" fn fail(frame: &mut Frame<'_, '_>, failure: &Failure) -> u64 {
    frame.report(failure.to_error())
}

/// -1, 0 or 1, as the first slice sorts against the second.
///
/// # Safety
/// Each address must point to so many bytes, unless that is none.
pub unsafe extern "C" fn compare(left: *const u8, left_length: usize, right: *const u8, right_length: usize) -> i64 {
    let slice = |address, length| match length {
        0 => &[][..],
        // SAFETY: the caller's promise.
        _ => unsafe { std::slice::from_raw_parts(address, length) },
    };
    bytes::compare(slice(left, left_length), slice(right, right_length)) as i64
}
