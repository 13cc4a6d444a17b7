//! What the Rank picker means here: that rank's own figures, and only the groups that it is in.

use slowstep::report::Communication;

use crate::prelude::*;

pub(super) fn summary(communication: &Communication, rank: u32) -> AnyView {
    let own = communication.ranks.iter().find(|row| row.rank == rank).cloned().unwrap_or_default();
    let times = [
        (t!("communication.exposed-wait"), own.exposed_wait_us),
        (t!("communication.exposed-transfer"), own.exposed_transfer_us),
        (t!("communication.caused-wait"), own.caused_wait_us),
    ];
    let shell = use_shell();
    let whole_job = Route { rank: None, ..shell.route_now() }.href();
    let scope =
        vec![note(t!("communication.picked-note")), link("button", t!("communication.whole-job"), whole_job)];
    let times = figures("figures", times.map(|(label, us)| (label, us.map(Value::Duration))).into());
    card(
        &t!("communication.picked", rank = Value::Rank(rank)),
        vec![block("row apart", vec![times, row(scope)])],
    )
}

/// The `rows` of the groups that hold `rank`, or all if it is in none that is known.
pub(super) fn in_groups<T: Clone>(
    communication: &Communication,
    rank: Option<u32>,
    rows: &[T],
    group: impl Fn(usize, &T) -> usize,
) -> Vec<T> {
    let holds = |group: usize| {
        communication.groups.get(group).zip(rank).is_some_and(|(it, rank)| it.members.contains(&rank))
    };
    let is_member = (0..communication.groups.len()).any(holds);
    let kept = rows.iter().enumerate().filter(|(place, row)| !is_member || holds(group(*place, row)));
    kept.map(|(_, row)| row.clone()).collect()
}
