//! The functions of `DEFINE` and `MEASURES`. They are bound as pending parts, which `registers` then spells out.

use flinkc_core::Kind;
use flinkc_plan::{Diagnostic, Expr, Op, Result, Span};

use crate::ast::{self, Call};
use crate::validate::expr::Binder;
use crate::validate::pending::Pending;

pub const NAMES: [&str; 7] = ["CLASSIFIER", "FIRST", "LAST", "MATCH_PROCTIME", "MATCH_ROWTIME", "NEXT", "PREV"];

/// Each step back takes a register.
const FARTHEST: i128 = 100;

/// A way to another row of a match. The argument of the first three is what is read there.
#[derive(Clone, Copy, PartialEq)]
pub enum Navigation {
    /// So many rows of its variable after the first.
    First(u32),
    /// So many rows of its variable before the last.
    Last(u32),
    /// So many rows of the partition earlier.
    Previous(u32),
    /// The name of the row's variable.
    Classifier,
    /// The row's time.
    Time,
}

impl Binder<'_, '_> {
    /// Binds a call that reads other rows of a match, if it is one.
    pub(in crate::validate) fn navigation(&mut self, call: &Call, span: Span) -> Result<Option<Expr>> {
        let name = call.name.text.as_str();
        let Some(time) = self.pattern_time else {
            let error = Diagnostic::new(span, format!("{name} can only stand in the DEFINE or MEASURES of a pattern"));
            return if NAMES.contains(&name) {
                Err(error.help("over other rows use FIRST_VALUE, LAST_VALUE, LAG or LEAD"))
            } else {
                Ok(None)
            };
        };
        if let Some(function) = self.aggregate_function(call) {
            let call = self.aggregate_call(function, call, true, span)?;
            let ty = call.ty.clone();
            return Ok(Some(self.validator.defer(Pending::Aggregate(call), Vec::new(), ty, span)));
        }
        let (navigation, value) = match (name, &call.arguments[..]) {
            ("MATCH_PROCTIME", []) => {
                return Ok(Some(Expr::call(Op::ProcessingTime, Vec::new(), Kind::TimestampLtz(3).not_null())));
            }
            ("MATCH_ROWTIME", [] | [_]) => (Navigation::Time, Expr::null(time.clone())),
            ("CLASSIFIER", []) => (Navigation::Classifier, Expr::null(Kind::STRING)),
            ("FIRST", [value, offset @ ..]) => (Navigation::First(self.offset(offset, 0)?), self.bind(value)?),
            ("LAST", [value, offset @ ..]) => (Navigation::Last(self.offset(offset, 0)?), self.bind(value)?),
            ("PREV", [value, offset @ ..]) => (Navigation::Previous(self.offset(offset, 1)?), self.bind(value)?),
            ("NEXT", _) => return Err(Diagnostic::unsupported(span, "NEXT")),
            _ if NAMES.contains(&name) => {
                return Err(Diagnostic::new(span, format!("{name} cannot take these arguments")));
            }
            _ => return Ok(None),
        };
        let ty = value.ty.with_nullable(true);
        Ok(Some(self.validator.defer(Pending::Navigation(navigation), vec![value], ty, span)))
    }

    fn offset(&mut self, written: &[ast::Expr], default: u32) -> Result<u32> {
        let Some(last) = written.last() else { return Ok(default) };
        let offset = self.bind(last)?;
        match offset
            .as_value()
            .filter(|value| value.ty.kind.is_integer() && written.len() == 1)
            .map(|value| value.integer())
        {
            Some(offset @ 0..=FARTHEST) => Ok(offset as u32),
            _ => Err(Diagnostic::new(last.span, format!("an offset is one whole number from 0 to {FARTHEST}"))),
        }
    }
}
