//! Waiting between pipeline stages.

use std::collections::BTreeSet;

use super::{Cluster, RankView, Record};
use crate::model::CollectiveKind::{Receive, Send, SendReceive};

impl Cluster<'_> {
    /// Whether a record's waiting is for another stage.
    pub fn waits_between_stages(&self, record: &Record) -> bool {
        self.layout.is_pipelined
            && !record.op.carrier.is_filed_as_compute()
            && !self.layout.are_peers(record.group, record.rank, record.awaited.rank())
    }

    pub fn bubble(&self, view: &RankView) -> f64 {
        if view.records.is_empty() {
            return view.exposed;
        }
        let between = self.records_on(view).iter().filter(|record| self.waits_between_stages(record));
        between.map(|record| record.exposed_wait).sum()
    }

    /// The micro-batches a step that the rank's transfers show. A middle stage passes each on twice.
    pub fn micro_batches(&self, view: &RankView, is_at_end: bool) -> Option<usize> {
        let transfers = || self.records_on(view).iter().filter(|record| record.op.kind.is_point_to_point());
        let steps = transfers().map(|record| record.step).collect::<BTreeSet<_>>().len();
        let count = |kind| transfers().filter(|record| record.op.kind == kind).count().div_ceil(steps.max(1));
        let [sends, receives, both] = [Send, Receive, SendReceive].map(count);
        // A batched operation carries one each way, except a step's first and last.
        let passed =
            if sends + receives == 0 { both.saturating_sub(1).max(1) } else { sends.max(receives) + both };
        let trains = sends.min(receives) + both > 0 && !is_at_end;
        (steps > 0).then_some(if trains { passed.div_ceil(2) } else { passed })
    }
}
