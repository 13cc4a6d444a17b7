//! How much memory a device has.

use crate::analysis::hardware::{Chip, CoreEvidence, Generation, Npu};
use crate::model::Rank;

/// An Ascend profile does not say, so it is known only where all the chips that it could be agree.
pub(super) fn capacity(rank: &Rank, used: u64) -> Option<u64> {
    rank.setup.device.memory_bytes.or_else(|| {
        let chip = Chip::of(rank)?;
        let models =
            if chip.cores_from == CoreEvidence::Family { chip.family().to_vec() } else { chip.models() };
        let mut sizes =
            models.into_iter().map(memory_bytes).filter(|size| size.is_none_or(|size| size >= used));
        let first = sizes.next()?;
        first.filter(|_| sizes.all(|size| size == first))
    })
}

/// In these generations 64 GiB come with 1.6 TB/s, and 32 GiB with less.
fn memory_bytes(npu: &Npu) -> Option<u64> {
    let is_listed = matches!(npu.generation, Generation::A2 | Generation::A3 | Generation::Ascend910A);
    is_listed.then_some(if npu.gb_per_s < 1600.0 { 32 << 30 } else { 64 << 30 })
}
