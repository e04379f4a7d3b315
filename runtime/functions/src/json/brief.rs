//! Writes the commonest fields of a row as their [`Style`] would, with the choices made beforehand.

use flinkc_core::Kind;
use flinkc_core::room::Room;
use flinkc_core::row::{self, Repr};
use flinkc_core::types::{Decimal, Timestamp};

use super::Style;
use super::string::is_plain;
use crate::print::short::{self, PlainDecimal};

/// A way to write a field that is not NULL, all in ASCII.
#[derive(Clone, Copy, Debug)]
pub struct Brief(Way);

#[derive(Clone, Copy, Debug)]
enum Way {
    None,
    Int,
    BigInt,
    Text,
    Millis { separator: u8 },
    Decimal { scale: u8, is_wide: bool },
}

impl Brief {
    /// The room that a field needs beside the length of its row.
    pub const ROOM: usize = short::ROOM;

    /// That for a type.
    pub fn new(style: &Style, kind: &Kind) -> Self {
        Self(match *kind {
            Kind::Int => Way::Int,
            Kind::BigInt => Way::BigInt,
            Kind::Char(_) | Kind::Varchar(_) => Way::Text,
            Kind::Timestamp(..=3) => Way::Millis { separator: if style.iso_timestamps { b'T' } else { b' ' } },
            Kind::Decimal(_, scale) if !style.canonical && !style.plain_decimals => {
                Way::Decimal { scale, is_wide: kind.repr() != Repr::I64 }
            }
            _ => Way::None,
        })
    }

    /// Writes the field whose slot is at `offset`, or gives `None` and leaves it to [`Style::write`].
    #[inline(always)]
    pub fn write(self, room: &mut Room<'_>, row: &[u8], offset: usize) -> Option<()> {
        match self.0 {
            Way::None => return None,
            Way::Int => short::integer(room, row::get::<i32>(row, offset).into()),
            Way::BigInt => short::integer(room, row::get(row, offset)),
            Way::Text => {
                let text = Some(row::bytes(row, offset)).filter(|text| is_plain(text))?;
                room.byte(b'"');
                room.bytes(text);
                room.byte(b'"');
            }
            Way::Millis { separator } => {
                room.byte(b'"');
                short::timestamp(room, Timestamp::from_millis(row::get(row, offset)), separator);
                room.byte(b'"');
            }
            Way::Decimal { scale, is_wide } => {
                let unscaled = if is_wide { row::get(row, offset) } else { row::get::<i64>(row, offset).into() };
                PlainDecimal::new(Decimal::new(unscaled, scale))?.write(room);
            }
        }
        Some(())
    }
}
