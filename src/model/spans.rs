//! A long list of spans in half the room.

use super::{Nanos, Span};

const BLOCK: usize = 64;
/// Stands for the duration of a span that is stored whole.
const OUTLIER: u32 = u32::MAX;

/// Neighbours in a profile lie close together, so a span is an offset from its block's first start.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spans {
    bases: Vec<Nanos>,
    /// The offset and the duration, or a place in `outliers` and [`OUTLIER`].
    rows: Vec<(i32, u32)>,
    outliers: Vec<Span>,
}

impl Spans {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Growing by steps would leave holes in a browser's memory, which is never given back.
    pub fn reserve(&mut self, count: usize) {
        let _ = self.rows.try_reserve(count);
    }

    pub fn push(&mut self, span: Span) {
        if self.rows.len().is_multiple_of(BLOCK) {
            self.bases.push(span.start);
        }
        let offset = i32::try_from(span.start.wrapping_sub(self.bases[self.rows.len() / BLOCK]));
        let row = match (offset, u32::try_from(span.end.wrapping_sub(span.start))) {
            (Ok(offset), Ok(duration)) if duration != OUTLIER => (offset, duration),
            _ => {
                self.outliers.push(span);
                ((self.outliers.len() - 1) as i32, OUTLIER)
            }
        };
        self.rows.push(row);
    }

    pub fn get(&self, index: usize) -> Span {
        let (offset, duration) = self.rows[index];
        if duration == OUTLIER {
            return self.outliers[offset as u32 as usize];
        }
        let start = self.bases[index / BLOCK].wrapping_add(offset.into());
        Span { start, end: start.wrapping_add(duration.into()) }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Span> + ExactSizeIterator + Clone + '_ {
        (0..self.len()).map(|index| self.get(index))
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let (spans, mut list) = (spans.into_iter(), Self::default());
        list.reserve(spans.size_hint().0);
        spans.for_each(|span| list.push(span));
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_far_long_and_extreme_spans_come_back_as_they_went_in() {
        let starts = [1 << 60, (1 << 60) - 5, (1 << 60) + (1 << 31), 0, i64::MIN, i64::MAX - 3];
        let durations = [0, 7, i64::from(u32::MAX) - 1, i64::from(u32::MAX), i64::MAX];
        let some = starts.iter().flat_map(|&start| durations.map(|duration| Span::lasting(start, duration)));
        let spans: Vec<Span> = some.cycle().take(5 * BLOCK).collect();
        assert_eq!(spans.iter().copied().collect::<Spans>().iter().collect::<Vec<_>>(), spans);
    }
}
