//! The critical path, cut into each rank's stretches for its lane.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::analysis::replay::Segment;
use crate::analysis::statistics::largest;
use crate::model::{Nanos, RankId, Span};
use crate::report::PathPart;

pub(super) type Paths = BTreeMap<RankId, Arc<RankPath>>;

#[derive(Default)]
pub(super) struct RankPath {
    /// By start, without overlap.
    pub spans: Arc<[Span]>,
    /// For each part, the places of its stretches, each with the part's time up to the end of that one.
    totals: [Vec<(usize, Nanos)>; PathPart::ALL.len()],
}

pub(super) fn by_rank(mut segments: Vec<Segment>) -> Paths {
    segments.sort_by_key(|segment| (segment.rank, segment.span));
    let ranks = segments.chunk_by(|a, b| a.rank == b.rank);
    ranks.map(|own| (own[0].rank, Arc::new(RankPath::of(own)))).collect()
}

impl RankPath {
    fn of(segments: &[Segment]) -> Self {
        let (mut spans, mut path) = (Vec::<Span>::new(), Self::default());
        for &Segment { span, part, .. } in segments {
            // The replay's error can move a stretch a little into the one before.
            let start = spans.last().map_or(span.start, |last| last.end.max(span.start));
            if start < span.end {
                let (span, totals) = (Span::new(start, span.end), &mut path.totals[part as usize]);
                let before = totals.last().map_or(0, |&(_, time)| time);
                totals.push((spans.len(), before.saturating_add(span.duration())));
                spans.push(span);
            }
        }
        Self { spans: spans.into(), ..path }
    }

    /// The part that takes most of a run of stretches, found without visiting them.
    pub fn leading(&self, run: &Range<usize>) -> Option<PathPart> {
        let time = |&part: &PathPart| {
            let totals = &self.totals[part as usize];
            let before = |place: usize| {
                totals[..totals.partition_point(|&(own, _)| own < place)].last().map_or(0, |&(_, time)| time)
            };
            (before(run.end) - before(run.start)) as f64
        };
        largest(PathPart::ALL, time)
    }
}
