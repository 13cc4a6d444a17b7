//! Gives a rank its part of a log: each process and device with work of its own is one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Log, Process, element_types};
use crate::import::devices::at_work;
use crate::import::format::{Role, Source};
use crate::import::gpu::attribution::Restored;
use crate::import::gpu::recording::Recording;
use crate::import::gpu::rows;
use crate::import::parts::{Outcome, Parts, cite};
use crate::import::status;
use crate::model::{Devices, Part, Rank, RankId};
use crate::source::{Damage, InputFile, SourceError};
use crate::text::text;

pub(in crate::import) struct Reader {
    pub scan: fn(&InputFile, &mut Log) -> Outcome,
    /// Where in its file the kernels, the copies and the host's calls are.
    pub tables: [&'static str; 3],
}

/// A member's place stands for its device, since every process can call its own device 0.
struct Scanned {
    log: Log,
    /// A process and a device.
    members: Vec<(i64, u32)>,
    /// Those that are ranks, each with whether it has a share of the work.
    places: BTreeMap<u32, bool>,
    damage: Damage,
}

pub(in crate::import) fn read(sources: &[Source], parts: &mut Parts, reader: &Reader) {
    let Some(source) = sources.iter().find(|source| source.format.role == Role::Trace) else { return };
    let (file, rank) = (&source.file, &mut parts.rank);
    let outcome = own_part(source, reader, rank).map(|(mut recording, damage)| {
        recording.link();
        recording.repair(&mut rank.repairs);
        element_types::infer(&mut recording, rank);
        let supplied = recording.supplied().unwrap_or_else(|| match rank.repairs.iter().next() {
            Some((kind, count)) => {
                text!("kineto.unusable", cause = text!(format!("repair.{kind}"), count = count))
            }
            None => text!("profilers.no-events"),
        });
        rows::fill(recording, &Restored::default(), rank);
        (supplied, damage)
    });
    let [kernels, copies, calls] = reader.tables;
    for (part, table) in [
        (Part::Kernels, kernels),
        (Part::Collectives, kernels),
        (Part::Copies, copies),
        (Part::HostCalls, calls),
    ] {
        cite(rank, part, file.path(), table);
    }
    status::record_for(rank, file, outcome);
}

/// The log of several ranks is kept, since a rank that was dropped for room would cost a pass over them all.
fn own_part(source: &Source, reader: &Reader, rank: &mut Rank) -> Result<(Recording, Damage), SourceError> {
    let scanned = match source.parsed.get::<Scanned>(0) {
        Some(kept) => kept,
        None => Arc::new(Scanned::of(&source.file, reader)?),
    };
    let Scanned { log, members, places, damage } = &*scanned;
    if places.len() > 1 {
        source.parsed.keep(0, scanned.clone());
    }
    let asked = rank.setup.device.index.filter(|_| rank.devices.len() > 1);
    let place = asked.unwrap_or_else(|| {
        rank.repairs.add("other-device", (members.len() - places.len()) as u64);
        rank.repairs.add_all(&log.repairs);
        let devices = scanned.number(rank.id);
        let own = devices.iter().find(|(_, id)| **id == Some(rank.id)).map_or(0, |(place, _)| *place);
        rank.devices = if devices.len() > 1 { devices } else { Devices::new() };
        own
    });
    let busiest =
        || log.processes.iter().max_by_key(|(_, process)| process.calls.len()).map(|(&id, _)| (id, 0));
    let Some(own @ (id, device)) = members.get(place as usize).copied().or_else(busiest) else {
        return Ok((Recording::default(), damage.clone()));
    };
    let gpu = |&(id, device): &(i64, u32)| log.processes[&id].gpus.get(&device);
    let others = || scanned.major().map(|place| &members[place as usize]).filter(|&&other| other != own);
    rank.repairs.add("shared-host", others().any(|other| other.0 == id).into());
    rank.repairs
        .add("shared-device", others().any(|other| gpu(other).is_some() && gpu(other) == gpu(&own)).into());
    let process = &log.processes[&id];
    (rank.strings, rank.setup.framework) = (log.strings.clone(), log.framework(process));
    Ok((log.recording(process, device, &mut rank.strings), damage.clone()))
}

impl Scanned {
    fn of(file: &InputFile, reader: &Reader) -> Result<Self, SourceError> {
        let mut log = Log::default();
        let damage = (reader.scan)(file, &mut log)?;
        let devices =
            |(&id, process): (&i64, &Process)| Vec::from_iter(process.devices.keys().map(|&it| (id, it)));
        let mut members: Vec<(i64, u32)> = log.processes.iter().flat_map(devices).collect();
        members.sort_by_key(|&(id, device)| (log.processes[&id].rank, device, id));
        let work = members.iter().map(|(id, device)| log.processes[id].devices[device].work);
        let places = at_work(&(0..).map(Some).zip(work).collect());
        Ok(Self { log, members, places, damage })
    }

    fn major(&self) -> impl Iterator<Item = u32> + '_ {
        self.places.iter().filter(|(_, has_share)| **has_share).map(|(&place, _)| place)
    }

    /// The ranks that the processes state, if the file's own, `id`, is among them. Otherwise they count on from it.
    fn number(&self, id: RankId) -> Devices {
        let stated = self.major().map(|place| self.log.processes[&self.members[place as usize].0].rank);
        let stated = stated.collect::<Option<Vec<RankId>>>();
        let stated = stated.filter(|all| all.contains(&id) && BTreeSet::from_iter(all).len() == all.len());
        let ids = stated.unwrap_or_else(|| (id..).take(self.places.len()).collect());
        let mut devices: Devices = self.places.keys().map(|&place| (place, None)).collect();
        devices.extend(self.major().zip(ids.into_iter().map(Some)));
        devices
    }
}
