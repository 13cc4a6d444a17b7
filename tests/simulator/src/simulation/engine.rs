//! Runs every rank's program until it needs a collective's result, then plays the collectives whose members
//! have all arrived.

use std::collections::BTreeMap;

use super::Scenario;
use super::fabric::Fabric;
use super::process::{Issued, Process};
use super::program::Instruction;
use crate::exchange::{Arrival, play};
use crate::{Ns, Rank};

/// A group, the two lowest ranks that take part, and how many collectives those have shared before.
type Meeting = (u32, (u32, u32), u32);

pub(super) fn run(scenario: &Scenario, programs: &[Vec<Instruction>], ranks: &mut [Rank], rated_mhz: u32) {
    let processes = ranks.iter_mut().zip(programs);
    let mut processes: Vec<Process> =
        processes.map(|(rank, program)| Process::new(scenario, program, rank, rated_mhz)).collect();
    let mut fabric = Fabric::new(scenario);
    let mut meetings: BTreeMap<Meeting, BTreeMap<u32, Issued>> = BTreeMap::new();
    let mut counts: BTreeMap<(u32, u32, (u32, u32)), u32> = BTreeMap::new();
    loop {
        for process in &mut processes {
            for issued in process.advance() {
                let (rank, group, ranks) =
                    (process.rank.id, issued.collective.group.id, &issued.collective.ranks);
                let pair = (ranks[0].min(ranks[1]), ranks[0].max(ranks[1]));
                let count = counts.entry((rank, group, pair)).or_default();
                meetings.entry((group, pair, *count)).or_default().insert(rank, issued);
                *count += 1;
            }
        }
        // An overlapped collective is played only once its members need it, when the kernels beside it are known.
        let is_due = |members: &BTreeMap<u32, Issued>| {
            members.iter().all(|(&rank, issued)| {
                members.len() == issued.collective.ranks.len()
                    && processes[rank as usize].is_waiting_for(issued.collective.group.id)
            })
        };
        let due: Vec<_> = meetings.extract_if(.., |_, members| is_due(members)).collect();
        if due.is_empty() {
            break;
        }
        due.into_iter().for_each(|(_, members)| meet(&members, &mut processes, &mut fabric));
    }
    assert!(processes.iter().all(Process::is_done), "the ranks' programs deadlock");
}

fn meet(members: &BTreeMap<u32, Issued>, processes: &mut [Process], fabric: &mut Fabric) {
    let Some(first) = members.values().next() else { return };
    let collective = first.collective;
    let arrivals = collective.ranks.iter().map(|&rank| {
        let (process, issued) = (&processes[rank as usize], &members[&rank]);
        let stream_free: Ns = process.stream_free(collective.group.id);
        Arrival {
            host: &process.rank.host_name,
            at: issued.ready.max(stream_free),
            launch: issued.launch,
            index: issued.index,
        }
    });
    let arrivals: Vec<Arrival> = arrivals.collect();
    let ops = play(collective, &arrivals, &mut |transfer| {
        fabric.time(transfer, first.step, &processes[transfer.from as usize].products)
    });
    let (retried, relayed) = (std::mem::take(&mut fabric.retried), std::mem::take(&mut fabric.relayed));
    for (rank, mut op) in collective.ranks.iter().zip(ops) {
        (op.retry, op.relay) = (retried.contains(rank), relayed.contains(rank));
        processes[*rank as usize].complete(op);
    }
}
