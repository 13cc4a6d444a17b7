//! Waits that no call shows: the host launches nothing while the device is busy, and resumes as it runs dry.

use super::tasks::Tasks;
use super::waits::Wait;
use crate::analysis::intervals::Intervals;
use crate::analysis::statistics::median;
use crate::model::{Nanos, Span};

/// The host's time for one launch where the profile does not show it, and the most that it is taken to be.
const USUAL_PACE: f64 = 20_000.0;
const SLOWEST_PACE: f64 = 200_000.0;
/// A launch this near the end of the task before it keeps step with the device.
const IN_STEP: Nanos = 15_000;
/// Without any record of waits, one pause this long is a wait if it ends within a tenth of it after the device's work.
const LONG_PAUSE: Nanos = 1_000_000;

/// `launches` are each launched task's time and place, and `known` the waits on record.
pub(super) fn find(
    tasks: &Tasks,
    mut launches: Vec<(Nanos, usize)>,
    known: &Intervals,
    has_records: bool,
) -> Vec<Wait> {
    launches.sort_unstable();
    let in_a_row = launches.windows(2).filter(|pair| pair[0].1 + 1 == pair[1].1);
    let pace = median(in_a_row.map(|pair| pair[1].0.saturating_sub(pair[0].0) as f64)).unwrap_or(USUAL_PACE);
    // Each pair of launches in whose first part the device was busy, with the task that ended that.
    let busy = launches.windows(2).filter_map(|pair| {
        let [(from, before), (to, next)] = [pair[0], pair[1]];
        let by = to.saturating_add(IN_STEP).min(tasks.end(next).saturating_sub(1));
        let last = tasks.last_ended(None, by).filter(|&last| last < next)?;
        let span = Span::new(from, tasks.end(last).min(to));
        let is_open = span.duration() > 2 * IN_STEP && known.total_within(Span::new(from, to)) == 0;
        let has_run_dry =
            tasks.all[last..next].iter().rev().take(4).all(|task| task.span.end <= tasks.end(last));
        is_open.then_some((span, to.saturating_sub(span.end), last, before..next, has_run_dry))
    });
    let busy: Vec<_> = busy.collect();
    // Now and then the two meet by chance. A host that nearly always keeps step is held back by the device.
    let is_paced =
        2 * busy.iter().filter(|(_, lag, .., has_run_dry)| *has_run_dry && *lag <= IN_STEP).count()
            > busy.len();
    let wait =
        |(span, lag, last, between, has_run_dry): (Span, Nanos, usize, std::ops::Range<usize>, bool)| {
            let is_guessed = tasks.all[between.end].launch.is_none();
            let launching = match is_guessed {
                true => (pace.min(SLOWEST_PACE) * between.len() as f64) as Nanos,
                false => IN_STEP,
            };
            let span = Span::new(span.start.saturating_add(launching), span.end);
            let is_long = !has_records && span.duration() >= LONG_PAUSE && lag < span.duration() / 10;
            // The pace varies, so only a host with as much time again to spare has surely waited.
            let is_idle = is_guessed && span.duration() > launching;
            let is_seen = !is_guessed && span.duration() > 0 && (is_long || is_paced && lag <= IN_STEP);
            let is_wait = has_run_dry && (is_idle || is_seen);
            is_wait.then(|| Wait {
                span,
                thread: 0,
                awaited: vec![last],
                after_launch_of: None,
                is_for_room: true,
            })
        };
    busy.into_iter().filter_map(wait).collect()
}
