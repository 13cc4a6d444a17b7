//! Repairs kernel times that cannot be true, before anything is measured from them.

use crate::model::{Kernels, Nanos, Rank};

/// 2001 in Unix time. A capture stamped after it has no event near zero.
const EPOCH_STAMPS: Nanos = 1_000_000_000_000_000_000;
/// Shorter overlaps on a stream come from rounding or from edited files, and are reported but left.
const LONG_OVERRUN: Nanos = 5_000_000;

/// Leaves out kernels whose start was never recorded. Returns the former places of the rest, if any went.
pub(super) fn drop_unstamped(rank: &mut Rank) -> Option<Vec<u32>> {
    let starts = &rank.kernels.start;
    let unstamped = |start: Nanos| start < EPOCH_STAMPS / 1000;
    let count = starts.iter().filter(|&&start| unstamped(start)).count();
    if count == 0 || rank.starts_lost || !starts.iter().any(|&start| start > EPOCH_STAMPS) {
        return None;
    }
    rank.repairs.add("zero-timestamp", count as u64);
    Some(rank.retain_kernels(|_, kernel| !unstamped(kernel.start)))
}

/// Cuts a kernel that runs far past the next one on its stream, where kernels run one at a time.
/// The kernels must be in order of start.
pub(super) fn cut_overruns(rank: &mut Rank) {
    let kernels = &mut rank.kernels;
    if rank.starts_lost {
        return;
    }
    Kernels::each_successor(&kernels.stream, &mut |earlier, next| {
        let room = kernels.start[next].saturating_sub(kernels.start[earlier]);
        let overrun = kernels.duration[earlier].saturating_sub(room);
        if room > 0 && overrun >= LONG_OVERRUN.max(room).max(kernels.duration[next]) {
            kernels.duration[earlier] = room;
            rank.repairs.add("overrun-duration", 1);
        }
    });
}

/// A spreadsheet keeps 15 digits, which leaves a Unix time on a grid of 10 µs. Kernels then seem to overlap.
pub(super) fn were_rounded(kernels: &Kernels) -> bool {
    const GRID: Nanos = 10_000;
    if !kernels.start.iter().all(|start| *start >= EPOCH_STAMPS && start % GRID == 0) {
        return false;
    }
    let mut runs: Vec<(Nanos, Nanos)> =
        kernels.start.iter().copied().zip(kernels.duration.iter().copied()).collect();
    runs.sort_unstable();
    let overlaps = runs.windows(2).map(|pair| pair[0].1 - (pair[1].0 - pair[0].0));
    overlaps.filter(|overlap| (1..GRID).contains(overlap) && overlap % 1000 != 0).count() * 20
        > runs.len().max(20)
}
