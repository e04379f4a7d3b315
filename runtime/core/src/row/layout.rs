//! Where the fields of a row lie.

/// How a value is held in a slot or a register. These are also the types of the kernel IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named after Rust's types")]
pub enum Repr {
    Bool,
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
    /// A slice: text, binary or a nested value.
    Bytes,
}

impl Repr {
    /// The size of a slot.
    #[inline]
    pub const fn width(self) -> usize {
        match self {
            Self::Bool | Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Bytes => 8,
            Self::I128 => 16,
        }
    }

    /// `I8` to `I128`.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// `F32` or `F64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// The place of one field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    /// The field's position, which is also the number of its null bit.
    pub index: usize,
    /// Where its slot starts in the row.
    pub offset: usize,
    /// What the slot holds.
    pub repr: Repr,
}

/// The places of all fields of a row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    slots: Vec<Slot>,
    fixed_size: usize,
}

impl Layout {
    /// Places the fields in order, without gaps.
    pub fn new(reprs: impl IntoIterator<Item = Repr, IntoIter: ExactSizeIterator>) -> Self {
        let reprs = reprs.into_iter();
        let mut fixed_size = reprs.len().div_ceil(8);
        let place = |(index, repr): (usize, Repr)| {
            fixed_size += repr.width();
            Slot { index, offset: fixed_size - repr.width(), repr }
        };
        Self { slots: reprs.enumerate().map(place).collect(), fixed_size }
    }

    /// The place of each field.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The place of one field.
    #[inline]
    pub fn slot(&self, index: usize) -> Slot {
        self.slots[index]
    }

    /// The row in which every field is NULL.
    pub fn null_row(&self) -> Vec<u8> {
        let mut row = Vec::new();
        let mut writer = super::RowWriter::new(&mut row, self.fixed_size);
        self.slots.iter().for_each(|slot| writer.set_null(slot.index, true));
        row
    }

    /// The size of the null bits and the slots.
    pub fn fixed_size(&self) -> usize {
        self.fixed_size
    }
}
