//! What `msprof op` writes for each launch: `OpBasicInfo.csv`, and beside it tables of counters by block.

mod blocks;

use std::collections::BTreeMap;

use self::blocks::Blocks;
use super::column_names::BLOCKS;
use super::specs::{RawSpec, as_id};
use crate::import::devices::{Work, own_rows};
use crate::import::parts::{Outcome, Parts, cite};
use crate::import::status;
use crate::model::{ClockSample, Kernel, Level, Nanos, Part, Rank};
use crate::source::{InputFile, Table};
use crate::text::text;

#[derive(Default)]
struct Launch {
    name: Option<String>,
    /// `vector`, `cube` or `mix`, which the file calls the operator's type.
    cores: String,
    duration: Nanos,
    blocks: Option<i64>,
    device: Option<u32>,
    megahertz: Option<u32>,
    rated_megahertz: Option<u32>,
    counters: Blocks,
}

pub(super) fn read<'a>(
    basics: impl Iterator<Item = &'a InputFile>,
    counters: impl Iterator<Item = &'a InputFile>,
    Parts { rank, outcomes, .. }: &mut Parts,
) {
    let folder = |file: &'a InputFile| file.path().strip_suffix(file.name()).unwrap_or_default();
    let mut folders: BTreeMap<&str, Vec<Launch>> = BTreeMap::new();
    for file in basics {
        outcomes.push((file.clone(), read_launches(file, folders.entry(folder(file)).or_default(), rank)));
    }
    let first_basic = outcomes.first().map(|(file, _)| file.clone());
    let mut first_counters = None;
    for file in counters {
        let launches = folders.entry(folder(file)).or_default();
        // Counters by themselves still say how long the kernel took, but not what it is called.
        launches.extend(launches.is_empty().then(Launch::default));
        let [launch] = launches.as_mut_slice() else {
            rank.files.push(status::failed(file, text!("intake.ambiguous-launch")));
            continue;
        };
        let outcome = launch.counters.read(file, &mut rank.repairs);
        let note = if launch.counters.is_empty() { "ascend.nothing-read" } else { "ascend.block-counters" };
        status::record_for(rank, file, outcome.map(|damage| (text!(note), damage)));
        first_counters =
            first_counters.filter(|_| !file.name().starts_with("PipeUtilization")).or(Some(file));
    }
    store(folders.into_values().flatten().collect(), rank);
    if let Some(file) = first_basic.as_ref().or(first_counters) {
        cite(rank, Part::Kernels, file.path(), "Task Duration(us)");
        cite(rank, Part::Clock, file.path(), "Current Freq");
    }
    if let Some(file) = first_counters {
        cite(rank, Part::Counters, file.path(), "*_ratio");
    }
}

fn read_launches(file: &InputFile, launches: &mut Vec<Launch>, rank: &mut Rank) -> Outcome {
    let wanted = ["Op Name", "Op Type", "Task Duration(us)", "Device Id", "Current Freq", "Rated Freq"];
    let mut table = Table::open(file, &wanted)?;
    let [name, cores, duration, device, current, rated] = table.columns(wanted);
    let blocks = table.column(BLOCKS);
    while let Some(row) = table.next_row() {
        let Some(duration @ 0..) = row.micros_as_ns(duration) else {
            rank.repairs.add("bad-event-time", 1);
            continue;
        };
        let number = |column| row.integer(column).and_then(as_id);
        launches.push(Launch {
            name: row.text(name).map(str::to_owned),
            cores: row.text(cores).unwrap_or_default().to_ascii_lowercase(),
            duration,
            blocks: row.integer(blocks),
            device: number(device),
            megahertz: number(current).filter(|&rate| rate > 0),
            rated_megahertz: number(rated).filter(|&rate| rate > 0),
            counters: Blocks::default(),
        });
    }
    Ok(table.finish())
}

fn store(launches: Vec<Launch>, rank: &mut Rank) {
    let mut devices: BTreeMap<Option<u32>, Vec<Launch>> = BTreeMap::new();
    for mut launch in launches {
        launch.duration = if launch.duration > 0 { launch.duration } else { launch.counters.longest };
        devices.entry(launch.device).or_default().push(launch);
    }
    let (device, launches) = own_rows(rank, devices, |launch| Work::of([launch.duration]));
    let mut start: Nanos = 0;
    for launch in launches.into_iter().filter(|launch| launch.duration > 0) {
        let core = match launch.cores.as_str() {
            "vector" | "ai_vector_core" => Some("AI_VECTOR_CORE"),
            "cube" | "ai_core" => Some("AI_CORE"),
            "mix" | "mix_aic" => Some("MIX_AIC"),
            _ => launch.counters.core(),
        };
        let spec =
            RawSpec { name: launch.name.as_deref(), core, blocks: launch.blocks, ..RawSpec::default() };
        let (spec, duration) = (spec.intern(rank), launch.duration);
        let kernel = Kernel { start, duration, stream: None, spec, launch: None, operator_call: None };
        let kernel = rank.kernels.push(kernel);
        launch.counters.record(kernel, rank);
        rank.clock.extend(launch.megahertz.map(|megahertz| ClockSample { time: start, megahertz }));
        rank.setup.device.rated_megahertz = launch.rated_megahertz;
        start = start.saturating_add(duration);
    }
    (rank.starts_lost, rank.setup.level, rank.setup.device.index) = (true, Some(Level::One), device);
}
