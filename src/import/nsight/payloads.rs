//! The values that NCCL attaches to its ranges. An export has them only with `--include-blobs`.

use rustc_hash::FxHashMap;

use crate::import::gpu::log::Message;
use crate::model::MOST_RANKS;
use crate::source::Database;

/// Each with its width in bytes.
const FIELDS: [(&str, usize); 4] =
    [("NCCL communicator ID", 8), ("Message size [bytes]", 8), ("No. of ranks", 4), ("Rank", 4)];
/// A payload starts with its domain, its schema and two sizes, in eight little-endian bytes each.
const HEADER_BYTES: usize = 32;
const SCHEMA_AT: usize = 8;

/// Where each of the fields lies, by schema. NCCL's ids are the same in every process, and its domain's is not.
pub(super) struct Schemas(FxHashMap<u64, [Option<usize>; FIELDS.len()]>);

pub(super) struct Payload([Option<u64>; FIELDS.len()]);

impl Schemas {
    pub fn read(db: &Database) -> Self {
        let mut schemas: FxHashMap<u64, [Option<usize>; FIELDS.len()]> = FxHashMap::default();
        db.scan("NVTX_PAYLOAD_SCHEMA_ENTRIES", &["schemaId", "name", "offset"], |row| {
            let field = FIELDS.iter().position(|(name, _)| row.text(1).is_some_and(|own| own == *name));
            if let Some((schema, field)) = row.integer(0).zip(field) {
                schemas.entry(schema as u64).or_default()[field] =
                    row.integer(2).unwrap_or(0).try_into().ok();
            }
        });
        Self(schemas)
    }

    pub fn decode(&self, bytes: &[u8]) -> Option<Payload> {
        let (offsets, values) = (self.0.get(&number(bytes, SCHEMA_AT, 4)?)?, bytes.get(HEADER_BYTES..)?);
        Some(Payload(std::array::from_fn(|field| number(values, offsets[field]?, FIELDS[field].1))))
    }
}

impl Payload {
    pub fn message(&self) -> Message {
        Message { communicator: self.0[0].filter(|&id| id != 0), bytes: self.0[1] }
    }

    /// Of a call that makes or ends a communicator: its id, its size and the process's rank in it.
    pub fn communicator(&self) -> Option<(u64, (u32, u32))> {
        let (size, rank) = (self.0[2]? as u32, self.0[3]? as u32);
        (rank < size && size <= MOST_RANKS).then_some((self.message().communicator?, (size, rank)))
    }
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    let mut padded = [0; 8];
    padded[..width].copy_from_slice(bytes.get(at..)?.get(..width)?);
    Some(u64::from_le_bytes(padded))
}
