//! Turns messages into rows. The key and the metadata are read first, and the value's decoder puts all together.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use flinkc_core::connector::Intake;
use flinkc_core::row::{self, Layout, Slot};
use flinkc_core::value::{Fixed, write_map};
use flinkc_core::{Batch, Environment, Error, Kind, Result, RowKind};
use flinkc_functions::collection::hash_order;

use super::inbox::Message;
use crate::format::{Assembler, BadRows, Decoder, Filled, Origin, Unit};
use crate::kafka::layout::Half;
use crate::kafka::{Metadata, Settings};
use crate::{Scan, Table};

pub type Decoders = (Option<(Box<dyn Decoder>, BadRows)>, (Box<dyn Decoder>, BadRows));

pub struct Rows {
    value: Reader,
    /// With the place of each of its columns in its rows. It is there only if the job reads one from it.
    key: Option<(Reader, Vec<(usize, Slot)>)>,
    /// Whether a message with a value needs its key too.
    always_reads_key: bool,
    /// What makes the row of a tombstone, if the table has upserts.
    deletes: Option<Assembler>,
    metadata: Vec<(usize, Metadata)>,
    scratch: Batch,
    headers: Vec<u8>,
}

struct Reader {
    decoder: Box<dyn Decoder>,
    assembler: Assembler,
    encoding: &'static Encoding,
}

impl Reader {
    fn new(
        table: &Table,
        half: &Half,
        (mut decoder, bad_rows): (Box<dyn Decoder>, BadRows),
        scan: Scan,
        environment: &Environment,
    ) -> Result<Self> {
        decoder.open()?;
        let origin =
            |column| half.columns.iter().position(|&own| own == column).map_or(Origin::Connector, Origin::Field);
        let origins = Vec::from_iter((0..table.columns.len()).map(origin));
        let encoding = if decoder.is_text() { half.encoding } else { UTF_8 };
        Ok(Self { decoder, assembler: Assembler::new(table, &origins, scan, bad_rows, environment), encoding })
    }

    #[inline]
    fn read(&mut self, offset: u64, bytes: Option<&[u8]>, batch: &mut Batch) -> Result<()> {
        let converted = bytes.filter(|_| self.encoding != UTF_8).map(|bytes| self.encoding.decode(bytes));
        let text = converted.and_then(|(text, _, has_faults)| (!has_faults).then_some(text));
        let bytes = text.as_deref().map(str::as_bytes).or(bytes);
        let mut output =
            self.assembler.output_of_message(offset, bytes.unwrap_or_default(), self.decoder.is_text(), batch);
        self.decoder.decode_message(bytes, &mut output)
    }
}

impl Rows {
    pub fn new(
        table: &Table,
        settings: &Settings,
        (key, value): Decoders,
        scan: Scan,
        environment: &Environment,
    ) -> Result<Self> {
        let (layout, dead_letters) = (&settings.layout, settings.dead_letter_topic.as_ref());
        let policy = |(decoder, bad_rows): (_, BadRows)| match dead_letters {
            Some(topic) => (decoder, bad_rows.returned(format!("the topic '{topic}'"))),
            None => (decoder, bad_rows),
        };
        let mut wanted = scan.columns.clone();
        wanted.extend(scan.filter.iter().flat_map(|filter| &filter.columns));
        let is_key_only = |column: &usize| !layout.value.columns.contains(column);
        let is_needed = |column: &usize| wanted.contains(column) && (settings.is_upsert || is_key_only(column));
        let of_key = Vec::from_iter(layout.key.iter().flat_map(|half| &half.columns).copied().filter(is_needed));
        let key = layout.key.as_ref().zip(key).filter(|_| !of_key.is_empty()).map(|(half, decoder)| -> Result<_> {
            let slots = Layout::new(of_key.iter().map(|&column| table.columns[column].ty.repr())).slots().to_vec();
            let reader =
                Reader::new(table, half, policy(decoder), Scan { columns: of_key.clone(), filter: None }, environment);
            Ok((reader?, of_key.iter().copied().zip(slots).collect()))
        });
        let deletes = settings.is_upsert.then(|| {
            let is_known = |column| of_key.contains(&column) || layout.metadata.iter().any(|(own, _)| *own == column);
            let origins = (0..table.columns.len())
                .map(|column| if is_known(column) { Origin::Connector } else { Origin::Field(0) });
            let scan = Scan { columns: scan.columns.clone(), filter: None };
            Assembler::new(table, &Vec::from_iter(origins), scan, BadRows::failing(), environment)
        });
        Ok(Self {
            key: key.transpose()?,
            always_reads_key: of_key.iter().any(is_key_only),
            deletes,
            metadata: layout.metadata.iter().copied().filter(|(column, _)| wanted.contains(column)).collect(),
            value: Reader::new(table, &layout.value, policy(value), scan, environment)?,
            scratch: Batch::default(),
            headers: Vec::new(),
        })
    }

    /// The next messages are of the partition with this name.
    pub fn turn_to(&mut self, name: &str) {
        self.key.iter_mut().for_each(|(key, _)| key.assembler.restart(&format!("the key in {name}"), Unit::Offset));
        self.deletes.iter_mut().chain([&mut self.value.assembler]).for_each(|it| it.restart(name, Unit::Offset));
    }

    /// Appends the rows of a message. It returns what is wrong with one that must go to the topic of dead letters.
    #[inline]
    pub fn add(&mut self, message: Message<'_>, batch: &mut Batch) -> Result<Option<Error>> {
        let (offset, deletes) = (message.offset() as u64, self.deletes.as_mut().filter(|_| message.value().is_none()));
        let is_tombstone = deletes.is_some();
        let assembler = deletes.unwrap_or(&mut self.value.assembler);
        if let Some((key, slots)) = self.key.as_mut().filter(|_| is_tombstone || self.always_reads_key) {
            self.scratch.clear();
            key.read(offset, message.key(), &mut self.scratch)?;
            let row = self.scratch.iter().next().map(|(_, row)| row);
            if row.is_none() && message.key().is_some_and(|key| !key.is_empty()) {
                return Ok(key.assembler.take_refusal());
            }
            slots
                .iter()
                .for_each(|&(column, slot)| assembler.set_constant(column, row.and_then(|row| row::field(row, slot))));
        }
        for &(column, metadata) in &self.metadata {
            let mut set = |value: Option<&[u8]>| assembler.set_constant(column, value);
            match metadata {
                Metadata::Topic => set(Some(message.topic())),
                Metadata::Partition => set(Some(&Fixed::new(message.partition()))),
                Metadata::Headers => set(Some(headers(message, &mut self.headers))),
                Metadata::LeaderEpoch => set(message.leader_epoch().map(Fixed::new).as_deref()),
                Metadata::Offset => set(Some(&Fixed::new(message.offset()))),
                Metadata::Timestamp => set(Some(&Fixed::new(message.timestamp().0))),
                Metadata::TimestampType => set(Some(message.timestamp().1.as_bytes())),
            }
        }
        if is_tombstone {
            // The slot of a NOT NULL column stays zero.
            let mut output = assembler.output_of_message(offset, &[], false, batch);
            output.push(RowKind::Delete, 0..0, |target, _, _| {
                Ok(if target.ty.nullable { Filled::Null } else { Filled::Value })
            })?;
        } else if self.deletes.is_some() {
            self.scratch.clear();
            self.value.read(offset, message.value(), &mut self.scratch)?;
            self.scratch.iter().for_each(|(_, row)| batch.push(RowKind::UpdateAfter, row));
        } else {
            self.value.read(offset, message.value(), batch)?;
        }
        Ok(self.value.assembler.take_refusal())
    }

    fn assemblers(&mut self) -> impl Iterator<Item = &mut Assembler> {
        self.key.iter_mut().map(|(key, _)| &mut key.assembler).chain([&mut self.value.assembler])
    }

    /// Writes out the bad rows that were set aside.
    pub fn flush(&mut self) -> Result<()> {
        self.assemblers().try_for_each(Assembler::flush)
    }

    /// The messages so far that did not simply become rows.
    pub fn intake(&mut self) -> Intake {
        self.assemblers().map(|assembler| assembler.intake()).fold(Intake::default(), |sum, part| Intake {
            withheld_rows: sum.withheld_rows + part.withheld_rows,
            bad_rows: sum.bad_rows + part.bad_rows,
        })
    }

    /// Tells the user of the bad rows since the last call.
    pub fn report(&mut self) {
        self.assemblers().for_each(Assembler::report);
    }
}

/// As a map, in the order that Flink gives it. Of a repeated name, the last value counts.
fn headers<'a>(message: Message<'_>, out: &'a mut Vec<u8>) -> &'a [u8] {
    let mut entries: Vec<(Option<Cow<'_, [u8]>>, _)> = Vec::new();
    for (name, value) in message.headers() {
        let name = Some(if str::from_utf8(name).is_ok() {
            name.into()
        } else {
            String::from_utf8_lossy(name).as_bytes().to_vec().into()
        });
        match entries.iter_mut().find(|(other, _)| *other == name) {
            Some((_, known)) => *known = value,
            None => entries.push((name, value)),
        }
    }
    let count = entries.len();
    entries.sort_by_key(|(name, _)| hash_order::bucket(name.as_deref().unwrap_or_default(), count));
    out.clear();
    write_map(out, &Kind::STRING.nullable(), &Kind::BYTES.nullable(), &entries);
    out
}
