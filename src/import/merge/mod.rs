//! The one merge: runs a rank's readers, best first, and picks between the parts that they find.

mod collectives;
mod memory;
mod precedence;
mod settings;

use std::mem::take;

use super::parts::{Deferred, Known, Links, Outcome, Parts};
use super::status;
use crate::model::{Group, Origin, Part, Rank, total};
use crate::source::InputFile;
use crate::text::{Text, text};

pub(super) struct Merge<'a> {
    pub rank: &'a mut Rank,
    /// Parts that are not wanted, although the rank may lack them.
    settled: Vec<Part>,
    pub deferred: Vec<Deferred>,
}

impl<'a> Merge<'a> {
    pub fn new(rank: &'a mut Rank) -> Self {
        Self { rank, settled: Vec::new(), deferred: Vec::new() }
    }

    pub fn wants(&self, part: Part) -> bool {
        !self.settled.contains(&part) && precedence::is_open(part, self.rank)
    }

    /// Runs one reader and moves in what it wins. No large table is copied.
    pub fn add(&mut self, settles: &[Part], read: impl FnOnce(&mut Parts)) {
        let wanted: Vec<Part> = precedence::parts().filter(|&part| self.wants(part)).collect();
        let rank = &mut *self.rank;
        let mut found = Rank { id: rank.id, ..Rank::default() };
        swap_names(rank, &mut found);
        (found.setup.device.index, found.devices) = (rank.setup.device.index, rank.devices.clone());
        let keyed = |group: &Group| Group { key: group.key.clone(), ..Group::default() };
        found.communication.groups = rank.communication.groups.iter().map(keyed).collect();
        let known = Known {
            wanted: &wanted,
            setup: &rank.setup,
            kernels: &rank.kernels,
            counters: &rank.counters,
            collectives: &rank.communication.collectives,
            starts_lost: rank.starts_lost,
        };
        let (links, outcomes, deferred) = Default::default();
        let mut parts = Parts { known, rank: found, links, outcomes, deferred };
        read(&mut parts);
        let Parts { rank: mut found, links, outcomes, deferred, .. } = parts;
        swap_names(rank, &mut found);
        if wanted.contains(&Part::Kernels) && !found.kernels.is_empty() {
            self.settled.extend(settles);
        }
        link(rank, links);
        let unusable = unusable_rows(&found);
        pick(rank, found, wanted);
        account(rank, outcomes, unusable);
        self.deferred.extend(deferred);
    }
}

fn swap_names(one: &mut Rank, other: &mut Rank) {
    std::mem::swap(&mut one.strings, &mut other.strings);
    std::mem::swap(&mut one.operators, &mut other.operators);
    std::mem::swap(&mut one.specs, &mut other.specs);
}

fn link(rank: &mut Rank, links: Links) {
    replace(!links.stream.is_empty(), &mut rank.kernels.stream, links.stream);
    replace(!links.launch.is_empty(), &mut rank.kernels.launch, links.launch);
    replace(!links.spec.is_empty(), &mut rank.kernels.spec, links.spec);
    for (op, launch) in rank.communication.collectives.iter_mut().zip(links.collective_launch) {
        op.launch = op.launch.or(launch);
    }
}

fn replace<T>(wins: bool, table: &mut T, found: T) {
    if wins {
        *table = found;
    }
}

fn pick(rank: &mut Rank, mut found: Rank, mut wanted: Vec<Part>) {
    drop_excerpt(rank, &found);
    // Totals only stand in for events, and counters are in step with the kernels that came with them.
    wanted.retain(|&part| match part {
        Part::OperatorTotals => rank.kernels.is_empty(),
        Part::CollectiveTotals => rank.communication.collectives.is_empty(),
        Part::Counters => rank.kernels.is_empty() || found.kernels.is_empty(),
        _ => true,
    });
    let wins = |part| wanted.contains(&part);
    memory::merge(rank, take(&mut found.memory), |part| wins(part) && found.origins.contains_key(&part));
    for (part, origin) in take(&mut found.origins).into_iter().filter(|(part, _)| wins(*part)) {
        rank.origins.entry(part).or_insert(origin);
    }
    replace(wins(Part::StepTotals), &mut rank.step_totals, found.step_totals);
    replace(wins(Part::Kernels), &mut rank.kernels, found.kernels);
    replace(wins(Part::Copies), &mut rank.copies, found.copies);
    replace(wins(Part::StreamEvents), &mut rank.stream_events, found.stream_events);
    replace(wins(Part::Clock), &mut rank.clock, found.clock);
    replace(wins(Part::HostCalls), &mut rank.host, found.host);
    replace(wins(Part::HostCalls), &mut rank.dependencies, found.dependencies);
    replace(wins(Part::HostCalls), &mut rank.forward_calls, found.forward_calls);
    replace(wins(Part::OperatorTotals), &mut rank.operator_totals, found.operator_totals);
    if wins(Part::Counters) {
        rank.counters.fill_from(found.counters);
    }
    if wins(Part::HostTotals) {
        rank.host_totals.extend(found.host_totals);
    }
    for (id, mark) in found.steps {
        let known = rank.steps.entry(id).or_default();
        (known.host, known.device) = (known.host.or(mark.host), known.device.or(mark.device));
    }
    collectives::merge(&mut rank.communication, found.communication, &wanted);
    settings::merge(&mut rank.setup, found.setup, wins(Part::Environment));
    rank.devices = found.devices;
    rank.summaries.fill_from(found.summaries);
    replace(rank.sibling_work.is_empty(), &mut rank.sibling_work, found.sibling_work);
    rank.starts_lost |= found.starts_lost;
    rank.types_inferred |= found.types_inferred;
    rank.damaged_categories.extend(found.damaged_categories);
    rank.repairs.add_all(&found.repairs);
    rank.files.extend(found.files);
}

/// Kernels that hold under half of the operators' total time are an excerpt, and would rank them wrongly.
fn drop_excerpt(rank: &mut Rank, found: &Rank) {
    let stated = total(found.operator_totals.iter().map(|operator| operator.total));
    if stated > 0 && !rank.kernels.is_empty() && total(rank.kernels.duration.iter().copied()) < stated / 2 {
        rank.repairs.add("kernel-excerpt", rank.kernels.len() as u64);
        (rank.kernels, rank.counters) = Default::default();
        rank.origins.retain(|part, _| !matches!(part, Part::Kernels | Part::KernelLinks | Part::Counters));
        rank.steps.values_mut().for_each(|step| step.device = None);
    }
}

/// Why a reader found nothing, if that is because it had to leave out every row.
fn unusable_rows(found: &Rank) -> Option<Text> {
    let (kind, count) = found.repairs.iter().find(|(kind, _)| kind.starts_with("bad-"))?;
    let cause = text!(format!("repair.{kind}"), count = count);
    found.origins.is_empty().then(|| text!("intake.no-usable-rows", cause = cause))
}

/// Says which parts each file supplied. The keys begin with `ascend` because saved reports hold them so.
fn account(rank: &mut Rank, outcomes: Vec<(InputFile, Outcome)>, unusable: Option<Text>) {
    let from_here = |origin: &Origin| outcomes.iter().any(|(file, _)| file.path() == origin.path);
    let parts = rank.origins.iter().filter(|(_, origin)| from_here(origin));
    let parts: Vec<Text> = parts.filter_map(|(part, _)| precedence::name(*part)).collect();
    for (file, outcome) in outcomes {
        let supplied = match &outcome {
            _ if !parts.is_empty() => text!("ascend.supplied", parts = parts.clone()),
            Ok(damage) if damage.stopped.is_none() => {
                let failed = unusable.clone().map(|note| status::failed(&file, note));
                rank.files.push(failed.unwrap_or_else(|| status::redundant(&file)));
                continue;
            }
            _ => text!("ascend.nothing-read"),
        };
        status::record_for(rank, &file, outcome.map(|damage| (supplied, damage)));
    }
}
