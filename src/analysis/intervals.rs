//! Sets of time: unions, intersections and differences of spans.

use std::sync::Arc;

use crate::model::{Nanos, Span, total};

/// Spans in order, none empty and none touching the next. A copy shares them.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Intervals {
    spans: Arc<Vec<Span>>,
    total: Nanos,
}

impl FromIterator<Span> for Intervals {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<Span> = spans.into_iter().filter(|span| span.start < span.end).collect();
        // The stable sort takes linear time on a few sorted runs, which is how events come.
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        spans.shrink_to_fit();
        Self { total: total(spans.iter().map(|span| span.duration())), spans: Arc::new(spans) }
    }
}

impl Intervals {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Span> + ExactSizeIterator + Clone + '_ {
        self.spans.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn is_empty(&self) -> bool {
        self.spans.is_empty()
    }

    pub fn total(&self) -> Nanos {
        self.total
    }

    /// From the first start to the last end.
    pub fn extent(&self) -> Option<Span> {
        Some(self.spans.first()?.hull(*self.spans.last()?))
    }

    fn ending_after(&self, time: Nanos) -> &[Span] {
        &self.spans[self.spans.partition_point(|span| span.end <= time)..]
    }

    /// The parts that lie in `window`.
    pub fn within(&self, window: Span) -> impl Iterator<Item = Span> + '_ {
        let clipped = self.ending_after(window.start).iter().map(move |span| span.clip(window));
        clipped.take_while(|span| span.start < span.end)
    }

    pub fn total_within(&self, window: Span) -> Nanos {
        total(self.within(window).map(|span| span.duration()))
    }

    pub fn contains(&self, time: Nanos) -> bool {
        self.ending_after(time).first().is_some_and(|span| span.contains(time))
    }

    pub fn union(&self, other: &Self) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self }.clone();
        }
        self.iter().chain(other.iter()).collect()
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let (few, many) = if self.len() <= other.len() { (self, other) } else { (other, self) };
        few.iter().flat_map(|span| many.within(span)).collect()
    }

    pub fn subtract(&self, other: &Self) -> Self {
        if other.len() < self.len() && other.iter().all(|hole| self.within(hole).next().is_none()) {
            return self.clone();
        }
        let mut left = Vec::with_capacity(self.len() + other.len());
        for Span { mut start, end } in self.iter() {
            for hole in other.within(Span { start, end }) {
                left.push(Span { start, end: hole.start });
                start = hole.end;
            }
            left.push(Span { start, end });
        }
        left.into_iter().collect()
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
