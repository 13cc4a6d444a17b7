//! Searches a sorted list from where the last search ended, since events are looked up nearly in order.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// It changes no answer, only how soon it is found.
#[derive(Debug, Default)]
pub(crate) struct Bookmark(AtomicUsize);

impl Bookmark {
    /// As `partition_point`, in time that grows with the distance from the last answer.
    #[inline(always)]
    pub fn seek(&self, length: usize, is_before: impl Fn(usize) -> bool) -> usize {
        let guess = self.0.load(Relaxed).min(length);
        let (mut low, mut high, mut stride) = (guess, guess, 1);
        while high < length && is_before(high) {
            (low, high, stride) = (high + 1, (high + stride).min(length), stride * 2);
        }
        while low <= guess && low > 0 && !is_before(low - 1) {
            (high, low, stride) = (low - 1, low.saturating_sub(stride), stride * 2);
        }
        while low < high {
            let middle = low + (high - low) / 2;
            if is_before(middle) { low = middle + 1 } else { high = middle }
        }
        self.0.store(low, Relaxed);
        low
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_from_anywhere_ends_at_the_partition_point() {
        for (point, last) in (0..=40).flat_map(|point| (0..45).map(move |last| (point, last))) {
            assert_eq!(Bookmark(last.into()).seek(40, |index| index < point), point, "from {last}");
        }
    }
}
