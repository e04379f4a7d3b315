//! Writes rows as objects, with all that depends only on their type worked out once.

use flinkc_core::room::{self, Room};
use flinkc_core::row::{self, Slot};
use flinkc_core::{DataType, Field, Result, RowKind, RowType, Value};
use flinkc_functions::json::{Brief, write_string};

use super::{Settings, escape_surrogate_pairs};
use crate::format::Encoder;

pub struct JsonEncoder {
    settings: Settings,
    members: Vec<Member>,
    /// The room for a row of brief values, beside its length.
    room: usize,
}

struct Member {
    /// With a comma before it and a colon after it.
    name: Vec<u8>,
    ty: DataType,
    slot: Slot,
    brief: Brief,
}

impl JsonEncoder {
    pub fn new(settings: Settings, fields: &RowType) -> Self {
        let member = |(field, &slot): (&Field, &Slot)| {
            let mut name = vec![b','];
            write_string(&mut name, &field.name);
            escape_surrogate_pairs(&mut name, 0);
            name.push(b':');
            Member { name, ty: field.ty.clone(), slot, brief: Brief::new(&settings.style, &field.ty.kind) }
        };
        let members = Vec::from_iter(fields.fields().iter().zip(fields.layout().slots()).map(member));
        Self { room: members.iter().map(|member| member.name.len() + Brief::ROOM).sum(), settings, members }
    }

    /// Writes members up to one whose value is not brief, of which it writes only the name.
    #[inline(always)]
    fn write_brief<'a>(
        &self,
        members: impl Iterator<Item = &'a Member>,
        row: &[u8],
        room: &mut Room<'_>,
    ) -> Option<&'a Member> {
        for member in members {
            let is_null = row::is_null(row, member.slot.index);
            if is_null && self.settings.style.skip_null_fields {
                continue;
            }
            room.bytes(&member.name);
            if is_null {
                room.bytes(b"null");
            } else if member.brief.write(room, row, member.slot.offset).is_none() {
                return Some(member);
            }
        }
        None
    }
}

impl Encoder for JsonEncoder {
    fn encode(&mut self, _: RowKind, row: &[u8], out: &mut Vec<u8>) -> Result<()> {
        let (start, mut members) = (out.len(), self.members.iter());
        while let Some(Member { ty, slot, .. }) =
            room::fill(out, self.room + row.len(), |room| self.write_brief(&mut members, row, room))
        {
            let value = row::field(row, *slot).map(|bytes| Value::new(ty, bytes));
            self.settings
                .write_with(out, |out| self.settings.style.write(out, value))
                .inspect_err(|_| out.truncate(start))?;
        }
        // The brace takes the place of the first comma.
        match out.get_mut(start) {
            Some(comma) => *comma = b'{',
            None => out.push(b'{'),
        }
        out.push(b'}');
        Ok(())
    }
}
