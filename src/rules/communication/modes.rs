//! Which rule reports each fault mode.

use crate::analysis::communication::faults::Mode;

pub(crate) fn rule_name(mode: Mode) -> &'static str {
    let rule = match mode {
        Mode::Retry => &super::retry::RULE,
        Mode::Relay => &super::relay::RULE,
        Mode::SlowLink => &super::slow_link::RULE,
        Mode::Misaligned => &super::misaligned_transfer::RULE,
        Mode::Contention => &super::bandwidth_contention::RULE,
        Mode::Orchestration => &super::communication_mode::RULE,
        Mode::Congestion => &super::congestion::RULE,
        Mode::SmallPackets => &super::small_packets::RULE,
    };
    rule.name
}
