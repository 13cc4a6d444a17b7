//! Sets of time: unions, intersections and differences of spans.

use crate::model::{Nanos, Span, total};

/// Spans in order, none empty and none touching the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Intervals(Vec<Span>);

impl FromIterator<Span> for Intervals {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut spans: Vec<Span> = spans.into_iter().filter(|span| span.start < span.end).collect();
        if !spans.is_sorted_by_key(|span| span.start) {
            spans.sort_by_key(|span| span.start);
        }
        spans.dedup_by(|next, kept| {
            let touches = next.start <= kept.end;
            if touches {
                kept.end = kept.end.max(next.end);
            }
            touches
        });
        Self(spans)
    }
}

impl Intervals {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Span> + ExactSizeIterator + Clone + '_ {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn total(&self) -> Nanos {
        total(self.iter().map(Span::duration))
    }

    /// From the first start to the last end.
    pub fn extent(&self) -> Option<Span> {
        Some(self.0.first()?.hull(*self.0.last()?))
    }

    /// The parts that lie in `window`, in time proportional to their number.
    pub fn within(&self, window: Span) -> impl Iterator<Item = Span> + '_ {
        let first = self.0.partition_point(|span| span.end <= window.start);
        let clipped = self.0[first..].iter().map(move |span| span.clip(window));
        clipped.take_while(|span| span.start < span.end)
    }

    pub fn total_within(&self, window: Span) -> Nanos {
        total(self.within(window).map(Span::duration))
    }

    pub fn contains(&self, time: Nanos) -> bool {
        self.0.get(self.0.partition_point(|span| span.end <= time)).is_some_and(|span| span.contains(time))
    }

    pub fn union(&self, other: &Self) -> Self {
        self.iter().chain(other.iter()).collect()
    }

    pub fn intersect(&self, other: &Self) -> Self {
        Self(self.iter().flat_map(|span| other.within(span)).collect())
    }

    pub fn subtract(&self, other: &Self) -> Self {
        let mut left = Vec::new();
        for span in self.iter() {
            let mut start = span.start;
            for hole in other.within(span).chain([Span::new(span.end, span.end)]) {
                if start < hole.start {
                    left.push(Span::new(start, hole.start));
                }
                start = hole.end;
            }
        }
        Self(left)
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
