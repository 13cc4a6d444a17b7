//! Sets of time: unions, intersections and differences of spans.

use std::sync::Arc;

use crate::model::{Nanos, Span, Spans};
use crate::order::Bookmark;

/// Spans in order, none empty and none touching the next. A copy shares them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Intervals(Arc<Set>);

#[derive(Debug, Default)]
struct Set {
    spans: Spans,
    total: Nanos,
    bookmark: Bookmark,
}

/// Makes a set from spans in any order, soonest from spans in order of start.
#[derive(Default)]
pub(crate) struct Gatherer {
    set: Set,
    /// The last span, which can still grow. Empty before the first.
    open: Span,
    out_of_order: Vec<Span>,
}

impl Gatherer {
    pub fn with_room(count: usize) -> Self {
        let mut gatherer = Self::default();
        gatherer.set.spans.reserve(count);
        gatherer
    }

    #[inline(never)]
    pub fn add(&mut self, span: Span) {
        if span.start >= span.end {
            return;
        }
        if self.open.start == self.open.end {
            self.open = span;
        } else if span.start > self.open.end {
            self.close();
            self.open = span;
        } else if span.start >= self.open.start {
            self.open.end = self.open.end.max(span.end);
        } else {
            self.out_of_order.push(span);
        }
    }

    #[inline(always)]
    fn close(&mut self) {
        self.set.spans.push(self.open);
        self.set.total = self.set.total.saturating_add(self.open.duration());
    }

    pub fn finish(mut self) -> Intervals {
        if self.open.start < self.open.end {
            self.close();
        }
        self.set.spans.shrink_to_fit();
        let in_order = Intervals(Arc::new(self.set));
        if self.out_of_order.is_empty() {
            return in_order;
        }
        self.out_of_order.sort_unstable();
        in_order.union(&self.out_of_order.into_iter().collect())
    }
}

impl FromIterator<Span> for Intervals {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let spans = spans.into_iter();
        let mut gatherer = Gatherer::with_room(spans.size_hint().0);
        spans.for_each(|span| gatherer.add(span));
        gatherer.finish()
    }
}

impl PartialEq for Intervals {
    fn eq(&self, other: &Self) -> bool {
        self.0.spans == other.0.spans
    }
}

/// The parts of a set that lie in a window.
pub(crate) struct Within<'a> {
    spans: &'a Spans,
    next: usize,
    window: Span,
}

impl Iterator for Within<'_> {
    type Item = Span;

    #[inline(always)]
    fn next(&mut self) -> Option<Span> {
        let span = (self.next < self.spans.len()).then(|| self.spans.get(self.next).clip(self.window))?;
        self.next += 1;
        (span.start < span.end).then_some(span)
    }
}

impl Intervals {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Span> + ExactSizeIterator + Clone + '_ {
        self.0.spans.iter()
    }

    pub fn len(&self) -> usize {
        self.0.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn total(&self) -> Nanos {
        self.0.total
    }

    /// From the first start to the last end.
    pub fn extent(&self) -> Option<Span> {
        Some(self.iter().next()?.hull(self.iter().next_back()?))
    }

    /// The place of the first span that ends after `time`.
    #[inline(never)]
    fn first_after(&self, time: Nanos) -> usize {
        self.0.bookmark.seek(self.len(), |index| self.0.spans.get(index).end <= time)
    }

    /// The parts that lie in `window`, in time proportional to their number.
    #[inline(always)]
    pub fn within(&self, window: Span) -> Within<'_> {
        Within { spans: &self.0.spans, next: self.first_after(window.start), window }
    }

    #[inline(never)]
    pub fn total_within(&self, window: Span) -> Nanos {
        let mut total: Nanos = 0;
        for span in self.within(window) {
            total = total.saturating_add(span.duration());
        }
        total
    }

    pub fn contains(&self, time: Nanos) -> bool {
        let place = self.first_after(time);
        place < self.len() && self.0.spans.get(place).contains(time)
    }

    pub fn union(&self, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self }.clone();
        }
        let (mut union, mut next) = (Gatherer::with_room(self.len() + other.len()), 0);
        for span in self.iter() {
            while next < other.len() && other.0.spans.get(next).start < span.start {
                union.add(other.0.spans.get(next));
                next += 1;
            }
            union.add(span);
        }
        other.iter().skip(next).for_each(|span| union.add(span));
        union.finish()
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let (few, many) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        let mut shared = Gatherer::default();
        for span in few.iter() {
            many.within(span).for_each(|part| shared.add(part));
        }
        shared.finish()
    }

    pub fn subtract(&self, other: &Self) -> Self {
        if other.len() < self.len() && other.iter().all(|hole| self.within(hole).next().is_none()) {
            return self.clone();
        }
        let mut left = Gatherer::with_room(self.len() + other.len());
        self.iter().for_each(|span| other.gather_gaps(span, &mut left));
        left.finish()
    }

    #[inline(never)]
    fn gather_gaps(&self, window: Span, gaps: &mut Gatherer) {
        let mut start = window.start;
        for span in self.within(window) {
            gaps.add(Span { start, end: span.start });
            start = span.end;
        }
        gaps.add(Span { start, end: window.end });
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn spans() -> impl Strategy<Value = Vec<Span>> {
        prop::collection::vec(
            (0..80_i64, 0..20_i64).prop_map(|(at, length)| Span::lasting(at, length)),
            0..10,
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn set_operations_agree_with_counting_points(a in spans(), b in spans()) {
            let covers = |spans: &[Span], time| spans.iter().any(|span| span.contains(time));
            let points = |keep: fn(bool, bool) -> bool| -> Intervals {
                let kept = (0..100).filter(|&time| keep(covers(&a, time), covers(&b, time)));
                kept.map(|time| Span::lasting(time, 1)).collect()
            };
            let (x, y): (Intervals, Intervals) = (a.iter().copied().collect(), b.iter().copied().collect());
            prop_assert_eq!(x.union(&y), points(|a, b| a || b));
            prop_assert_eq!(x.intersect(&y), points(|a, b| a && b));
            prop_assert_eq!(x.subtract(&y), points(|a, b| a && !b));
            prop_assert_eq!(x.total(), (0..100).filter(|&time| covers(&a, time)).count() as i64);
            prop_assert!((0..100).all(|time| x.contains(time) == covers(&a, time)));
        }
    }
}
