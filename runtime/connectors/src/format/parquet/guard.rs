//! The Parquet library panics on some damaged files. Here that is an error like any other, and prints nothing.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use flinkc_core::{Error, Result};

thread_local!(static IS_GUARDED: Cell<bool> = const { Cell::new(false) });

pub fn guarded<T, E: std::fmt::Display>(action: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let former = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                former(panic);
            }
        }));
    });
    IS_GUARDED.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(action)).map_err(|_| "it is damaged".to_owned());
    IS_GUARDED.set(false);
    outcome.and_then(|outcome| outcome.map_err(|cause| cause.to_string())).map_err(|cause| {
        Error::new(cause).with_help("check that it is a whole Parquet file, and that it is not encrypted")
    })
}
