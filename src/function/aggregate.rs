//! Functions from the rows of a group to a value.

use flinkc_core::Context;
use flinkc_core::state::{Entry, Object};
use flinkc_functions::declaration::Site;
use flinkc_functions::user::{Accumulating, Encoded};

use super::{Signature, guarded};
use crate::convert::Returned;
use crate::{Error, FromSql, Result, SqlType, ToSql};

/// The accumulator of an aggregate function. Each group has its own, which starts as the default.
///
/// Over an input that takes rows back, it must also implement [`Retract`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the accumulator of an aggregate function",
    note = "implement `flinkc::Aggregate` for it"
)]
pub trait Aggregate: Default + Send + 'static {
    /// The arguments: the value if there is one, and else a tuple. A row is skipped if a NULL meets no `Option`.
    type Input<'a>: FromSql<Item<'a> = Self::Input<'a>>;

    /// The result. It is also asked for when every row was skipped, so it is often an `Option`.
    type Output: ToSql;

    /// Counts a row in.
    fn accumulate(&mut self, input: Self::Input<'_>);

    /// Counts in the rows of another accumulator, which came after this one's.
    fn merge(&mut self, other: Self);

    /// The result for the rows so far.
    fn result(&self) -> Self::Output;

    /// The accumulator as bytes of any format, for checkpoints and for when state leaves memory.
    fn save(&self) -> Vec<u8>;

    /// The accumulator that [`Aggregate::save`] gave these bytes for, or `None` if they are not such bytes.
    fn load(bytes: &[u8]) -> Option<Self>;
}

/// An accumulator that can take rows back.
#[diagnostic::on_unimplemented(
    message = "the aggregate `{Self}` cannot take rows back, and its input updates or deletes rows",
    note = "implement `flinkc::Retract` for it, or declare the table insert-only with 'changelog-mode' = 'I'"
)]
pub trait Retract: Aggregate {
    /// Takes back a row that was counted in.
    fn retract(&mut self, input: Self::Input<'_>);
}

type Update<A> = for<'a> fn(&mut A, <A as Aggregate>::Input<'a>);

/// An aggregate function as kernels call it.
pub struct Aggregating<A: Aggregate> {
    /// What it takes and gives.
    pub signature: Signature,
    retract: Option<Update<A>>,
}

impl<A: Aggregate> Aggregating<A> {
    /// The function over an input that only inserts.
    pub const fn inserting() -> Self {
        Self { signature: Signature { input: <A::Input<'static>>::SHAPE, output: A::Output::SHAPE }, retract: None }
    }

    /// The function over any input.
    pub const fn retracting() -> Self
    where
        A: Retract,
    {
        Self { retract: Some(A::retract), ..Self::inserting() }
    }

    #[inline]
    fn update(update: Update<A>, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()> {
        let accumulator = accumulator(entry, at)?;
        guarded(|| Self::feed(update, accumulator, site, row))
    }

    #[inline]
    fn feed<'a>(update: Update<A>, accumulator: &mut A, site: &'a Site, row: &[Encoded<'a>]) -> Result<()> {
        if let Some(input) = <A::Input<'a>>::read_all(site.rest(1, row).iter())? {
            update(accumulator, input);
        }
        Ok(())
    }
}

impl<A: Aggregate> Accumulating for Aggregating<A> {
    fn retracts(&self) -> bool {
        self.retract.is_some()
    }

    #[inline]
    fn accumulate(&self, _: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()> {
        Self::update(A::accumulate, site, entry, at, row)
    }

    #[inline]
    fn retract(&self, _: &Context, site: &Site, entry: &mut Entry<'_>, at: i32, row: &[Encoded<'_>]) -> Result<()> {
        Self::update(self.retract.expect("linking checks that the function can retract"), site, entry, at, row)
    }

    fn merge(&self, _: &Context, _: &Site, entry: &mut Entry<'_>, at: i32, saved: &[u8]) -> Result<()> {
        let (Kept(other), accumulator) = (Kept::load(saved)?, accumulator::<A>(entry, at)?);
        guarded(|| {
            accumulator.merge(other);
            Ok(())
        })
    }

    #[inline]
    fn result<'a>(&self, cx: &'a Context, site: &Site, entry: &mut Entry<'_>, at: i32) -> Result<Encoded<'a>> {
        let (accumulator, mut result) = (accumulator::<A>(entry, at)?, None);
        guarded(|| accumulator.result().write(site.result(), Returned(cx, &mut result)))?;
        Ok(result)
    }
}

/// An accumulator as the state keeps it.
#[derive(Default)]
struct Kept<A>(A);

impl<A: Aggregate> Object for Kept<A> {
    fn save(&self) -> Result<Vec<u8>> {
        guarded(|| Ok(self.0.save()))
    }

    fn load(saved: &[u8]) -> Result<Self> {
        let refusal = || {
            Error::new("an accumulator cannot load what it saved")
                .with_help("its `load` must take all that any version of its `save` gave")
        };
        guarded(|| A::load(saved).map(Self).ok_or_else(refusal))
    }
}

#[inline]
fn accumulator<'e, A: Aggregate>(entry: &'e mut Entry<'_>, at: i32) -> Result<&'e mut A> {
    entry.object::<Kept<A>>(at as usize).map(|kept| &mut kept.0)
}

#[cfg(test)]
mod tests {
    use flinkc_core::state::{Collection, KeyedState, StateLayout};
    use flinkc_core::{Environment, Kind};

    use super::*;

    #[derive(Default)]
    struct Joined(String);

    impl Aggregate for Joined {
        type Input<'a> = &'a str;
        type Output = String;

        fn accumulate(&mut self, text: &str) {
            self.0 += text;
        }

        fn merge(&mut self, other: Self) {
            self.0 += &other.0;
        }

        fn result(&self) -> String {
            self.0.clone()
        }

        fn save(&self) -> Vec<u8> {
            self.0.clone().into()
        }

        fn load(bytes: &[u8]) -> Option<Self> {
            String::from_utf8(bytes.into()).ok().map(Self)
        }
    }

    #[test]
    fn a_saved_accumulator_merges_into_another() {
        let (function, cx) = (Aggregating::<Joined>::inserting(), Context::new(Environment::new(Some("UTC")).unwrap()));
        let site = Site::new(vec![Kind::Int.not_null(), Kind::STRING.nullable()], Kind::STRING.nullable());
        let mut state = KeyedState::new(StateLayout::of(&[Collection::Object]));
        for key in [b"a", b"b"] {
            function.accumulate(&cx, &site, &mut state.entry(key), 0, &[Some(key)]).unwrap();
        }
        let saved = state.entry(b"b").object::<Kept<Joined>>(0).unwrap().save().unwrap();
        function.merge(&cx, &site, &mut state.entry(b"a"), 0, &saved).unwrap();
        assert_eq!(function.result(&cx, &site, &mut state.entry(b"a"), 0), Ok(Some(&b"ab"[..])));
        assert!(function.merge(&cx, &site, &mut state.entry(b"a"), 0, b"\xff").is_err());
    }
}
