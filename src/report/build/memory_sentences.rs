//! What the verdict tells of memory.

use crate::report::{Confidence, MemoryFinding, Report};
use crate::rules::memory::{is_urgent, is_worth_telling};
use crate::text::text;

/// A job that died opens with that, and a leak closes the story. Memory `alone` is the whole story.
pub(super) fn tell(report: &mut Report, is_alone: bool) {
    let Some(memory) = &report.memory else { return };
    let sentence = |finding: &MemoryFinding| {
        let key = if finding.confidence == Confidence::Possible {
            "verdict.memory-possible"
        } else {
            "verdict.memory"
        };
        text!(key, title = finding.message.clone())
    };
    let told = memory.findings.iter().filter(|finding| is_alone || is_worth_telling(finding));
    let (urgent, others): (Vec<_>, Vec<_>) = told.partition(|finding| is_alone || is_urgent(finding));
    let verdict = &mut report.verdict;
    verdict.extend(others.into_iter().map(sentence));
    if is_alone {
        verdict.retain(|line| !line.key.starts_with("verdict.no-device-data"));
        verdict.extend(memory.summary.iter().cloned().chain([text!("verdict.memory-alone")]));
    }
    let after_lost_files = verdict.iter().take_while(|line| line.key.starts_with("verdict.lost-")).count();
    verdict.splice(after_lost_files..after_lost_files, urgent.into_iter().map(sentence));
}
