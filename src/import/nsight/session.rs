//! The host, the devices and the ranks of an export.
//!
//! Its environment can hold secrets. Only the host's name, and the numbers that a launcher gives, leave this file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use super::{KERNELS, thread};
use crate::import::gpu::log::{Log, small};
use crate::import::signature::{Clues, rank_id};
use crate::model::{Device, Nanos, RankId};
use crate::source::Database;

/// The variables for a task's number and for the count of tasks: of PyTorch, Open MPI, MPICH and Slurm.
const LAUNCHERS: [(&str, &str); 5] = [
    ("RANK", "WORLD_SIZE"),
    ("NODE_RANK", "NNODES"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
];
/// Set where the profiler was started inside a rank, and not around a node's launcher.
const INSIDE_RANK: &str = "LOCAL_RANK";

struct Session {
    host: Option<String>,
    start: Option<Nanos>,
    /// Of a file that holds several, the first.
    rank: Option<RankId>,
    world_size: Option<u32>,
    rank_count: u32,
    /// By process.
    mpi_ranks: BTreeMap<i64, RankId>,
    /// The host's number for each process's devices.
    gpus: BTreeMap<(i64, u32), u32>,
}

impl Session {
    fn read(db: &Database) -> Self {
        let (mut start, mut mpi_ranks, mut gpus, mut processes) =
            (None, BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
        db.scan("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], |row| start = row.integer(0));
        db.scan("MPI_RANKS", &["globalTid", "rank"], |row| {
            mpi_ranks.extend(row.integer(1).and_then(rank_id).map(|rank| (thread(row.integer(0)).0, rank)));
        });
        db.scan("TARGET_INFO_CUDA_DEVICE", &["pid", "cudaId", "gpuId"], |row| {
            if let [Some(process), own @ Some(_), gpu @ Some(_)] = row.integers(0) {
                gpus.insert((process, small(own)), small(gpu));
            }
        });
        db.scan("TARGET_INFO_CUDA_STREAM", &["processId"], |row| processes.extend(row.integer(0)));
        let (host, variables) = environment(db);
        let rank_count = if variables.contains_key(INSIDE_RANK) { 1 } else { processes.len().max(1) as u32 };
        let task = LAUNCHERS.iter().find_map(|(number, count)| {
            let count = variables.get(count).copied();
            // Slurm gives a batch script the number 0, whatever that goes on to start.
            let is_one_of_many = count.map_or(*number != "SLURM_PROCID", |count| count > 1);
            variables.get(number).filter(|_| is_one_of_many).map(|&number| (number, count))
        });
        let first = task.and_then(|(number, _)| rank_id(i64::from(number) * i64::from(rank_count)));
        let rank = mpi_ranks.values().min().copied().or(first);
        // Around a launcher the count can be that of nodes or of ranks.
        let world_size = task.and_then(|(_, count)| count).filter(|_| rank_count == 1);
        Self { host, start, rank, world_size, rank_count, mpi_ranks, gpus }
    }
}

fn environment(db: &Database) -> (Option<String>, BTreeMap<&'static str, u32>) {
    let (mut host, mut variables) = (None, BTreeMap::new());
    let wanted = || LAUNCHERS.iter().flat_map(|&(number, count)| [number, count]).chain([INSIDE_RANK]);
    for table in ["TARGET_INFO_SYSTEM_ENV", "META_DATA_CAPTURE"] {
        db.scan(table, &["name", "value"], |row| {
            let Some((name, value)) = row.text(0).zip(row.text(1)) else { return };
            if name.eq_ignore_ascii_case("Hostname") && !value.is_empty() {
                host = Some(value.to_string());
            }
            for (name, value) in value.split([';', '\n']).filter_map(|setting| setting.split_once('=')) {
                variables.extend(wanted().find(|known| *known == name).zip(value.parse().ok()));
            }
        });
    }
    (host, variables)
}

pub(super) fn clues(db: &Database) -> Clues {
    let (session, mut device) = (Session::read(db), None);
    db.visit(KERNELS, &["globalPid", "deviceId"], &mut |row| {
        let own = small(row.integer(1));
        device = Some(*session.gpus.get(&(thread(row.integer(0)).0, own)).unwrap_or(&own));
        ControlFlow::Break(())
    });
    // A file of several processes has the whole host.
    let device = device.map(|first| if session.rank_count > 1 { 0 } else { first.into() });
    Clues {
        rank: session.rank,
        world_size: session.world_size,
        moment: session.start,
        rank_count: Some(session.rank_count),
        device: device.map(|device| (session.host.unwrap_or_default(), device)),
        ..Clues::default()
    }
}

pub(super) fn describe(db: &Database, log: &mut Log) {
    let Session { host, start, world_size, mpi_ranks, gpus, .. } = Session::read(db);
    (log.header.host_name, log.header.base_time, log.header.world_size) = (host, start, world_size);
    for (process, rank) in mpi_ranks {
        log.process(process).rank = Some(rank);
    }
    for ((process, own), gpu) in gpus {
        log.process(process).gpus.insert(own, gpu);
    }
    let columns = ["name", "id", "smCount", "computeMajor", "computeMinor", "threadsPerWarp", "totalMemory"];
    db.scan("TARGET_INFO_GPU", &columns, |row| {
        let [index, matrix_cores, major, minor, warp_size] =
            row.integers(1).map(|it| u32::try_from(it?).ok());
        log.header.devices.push(Device {
            name: row.text(0).map(String::from).filter(|name| !name.is_empty()),
            index,
            matrix_cores: matrix_cores.filter(|&count| count > 0),
            memory_bytes: row.integer(6).and_then(|bytes| bytes.try_into().ok()).filter(|&bytes| bytes > 0),
            architecture: major.zip(minor),
            warp_size,
            ..Device::default()
        });
    });
}
