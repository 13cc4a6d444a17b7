//! Builds the time breakdowns of ranks and steps.

use crate::analysis::digest::Digest;
use crate::analysis::job::JobFacts;
use crate::analysis::statistics::us;
use crate::analysis::steps::StepFacts;
use crate::model::{Breakdown, Nanos, micros, total};
use crate::report::{RankTimes, StepTimes, Times};

pub(super) fn ranks(job: &JobFacts) -> Vec<RankTimes> {
    let rank = |digest: &Digest| {
        let steps = job.selection.steps(&digest.steps);
        let lead_in = total(steps.clone().map(|step| step.lead_in));
        let times = times(job.selection.breakdown(&digest.steps)?, lead_in);
        let records = job.cluster.records_on_rank(digest.id).iter();
        let in_kernels = records.filter(|record| record.op.carrier.is_filed_as_compute());
        let is_one_window =
            digest.steps.are_found() && job.selection.has_all_steps() && !job.selection.steady;
        let count = if is_one_window { digest.steps.listed().len() } else { steps.count() };
        Some(RankTimes {
            rank: digest.id,
            step_count: count as u32,
            communication_in_kernels_us: us(in_kernels.map(|record| record.exposed).sum()),
            communication_on_host_us: us(digest.blocked_on_host(job.selection)),
            lacks_kernels: digest.kernel_time.is_none() && !digest.events_unread,
            times,
        })
    };
    job.digests.iter().filter_map(|digest| rank(digest)).collect()
}

pub(super) fn steps(job: &JobFacts) -> Vec<StepTimes> {
    let steps =
        job.digests.iter().flat_map(|digest| digest.steps.listed().iter().map(|step| (digest.id, step)));
    let row = |(rank, step): (_, &StepFacts)| StepTimes {
        rank,
        step: step.id,
        folded: 0,
        times: times(step.breakdown, step.lead_in),
    };
    steps.map(row).collect()
}

fn times(breakdown: Breakdown, lead_in: Nanos) -> Times {
    Times {
        span_us: micros(breakdown.span()),
        computing_us: micros(breakdown.computing),
        exposed_communication_us: micros(breakdown.exposed_communication),
        exposed_copy_us: micros(breakdown.exposed_copy),
        free_us: micros(breakdown.free),
        preparing_us: micros(breakdown.preparing),
        lead_in_us: micros(lead_in),
        communication_us: micros(breakdown.communication),
        copy_us: micros(breakdown.copy),
    }
}
