//! Writes a simulated profile to a folder or a zip archive.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::{Args, Parser, Subcommand, ValueEnum};
use slowstep_simulator::memory::{Allocator, FORWARD, MIB, Writer};
use slowstep_simulator::{Fault, FaultKind, Format, Parallel, Sample, Scenario};

#[derive(Parser)]
#[command(about = "Writes a simulated profile to a folder, or to a path that ends in .zip")]
struct Options {
    #[command(subcommand)]
    source: Source,
    #[arg(long, global = true, default_value = "simulated")]
    out: PathBuf,
    /// A sample has a format of its own; anything else defaults to db.
    #[arg(long, global = true)]
    format: Option<Format>,
    /// Ranks whose profiles are left out.
    #[arg(long, global = true, value_delimiter = ',')]
    without: Vec<u32>,
    /// Mends the first fault, which gives the other half of a comparison.
    #[arg(long, global = true)]
    mended: bool,
}

#[derive(Subcommand)]
enum Source {
    /// A named sample.
    Sample { name: Sample },
    /// A scenario of the accuracy benchmark.
    Draw { seed: u64, faults: Vec<FaultKind> },
    /// A job of any size. A rank runs about 20 kernels for each layer, micro-batch and step.
    Job(Size),
    /// A record of memory in which a training job leaks 24 MiB a step.
    Memory {
        record: Record,
        /// About how many allocations it has.
        #[arg(long, default_value_t = 2400)]
        allocations: u64,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Record {
    Snapshot,
    Trace,
    Ascend,
}

fn write_memory(record: Record, allocations: u64, out: &Path) -> io::Result<()> {
    const LAYERS: u64 = 100;
    let job = Allocator::training(allocations.div_ceil(3 * LAYERS + 2), LAYERS, |job, _| {
        _ = job.allocate(24 * MIB, FORWARD)
    });
    let files = match record {
        Record::Snapshot => vec![("snapshot.pickle".to_owned(), job.snapshot(Writer::Cuda))],
        Record::Trace => vec![("trace.json".to_owned(), job.trace(job.peak() + 8192 * MIB))],
        Record::Ascend => job.ascend_tables("rank0_ascend_pt"),
    };
    files.into_iter().try_for_each(|(path, bytes)| {
        let path = out.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, bytes)
    })
}

#[derive(Args)]
struct Size {
    #[arg(long, default_value_t = 8)]
    ranks: u32,
    #[arg(long, default_value_t = 1)]
    tp: u32,
    #[arg(long, default_value_t = 1)]
    pp: u32,
    #[arg(long, default_value_t = 1)]
    ep: u32,
    #[arg(long, default_value_t = 3)]
    steps: u32,
    #[arg(long, default_value_t = 2)]
    layers: u32,
    #[arg(long)]
    micro_batches: Option<u32>,
    /// How many different token counts, and so shapes of each operator, occur.
    #[arg(long, default_value_t = 1)]
    shapes: u32,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A fault that costs about a fifth of the step.
    #[arg(long)]
    fault: Option<FaultKind>,
    /// The fault's severity, which spares a large job the search for it.
    #[arg(long, requires = "fault")]
    severity: Option<f64>,
}

impl Size {
    fn scenario(&self) -> io::Result<Scenario> {
        let Self { ranks, tp, pp, ep, .. } = *self;
        let counts =
            [ranks, tp, pp, ep, self.steps, self.layers, self.shapes, self.micro_batches.unwrap_or(1)];
        if counts.contains(&0) || !ranks.is_multiple_of(tp * pp * ep) {
            return Err(io::Error::other("counts must be positive, and --ranks a multiple of tp x pp x ep"));
        }
        let mut scenario = Scenario::healthy(self.seed, Parallel { tp, pp, dp: ranks / (tp * pp), ep });
        scenario.workload.layers = self.layers;
        scenario.workload.shape_variants = self.shapes;
        scenario.workload.micro_batches = self.micro_batches.unwrap_or(scenario.workload.micro_batches);
        if let Some(kind) = self.fault {
            scenario.faults.push(Fault::new(kind, &scenario.placement(kind), 0.0));
            scenario.faults[0].severity = self.severity.unwrap_or_else(|| scenario.severity_costing(0, 0.2));
        }
        scenario.steps = self.steps;
        Ok(scenario)
    }
}

fn main() -> io::Result<()> {
    let options = Options::parse();
    let (mut scenario, format) = match &options.source {
        Source::Sample { name } => (name.scenario(), name.format()),
        Source::Draw { seed, faults } => (Scenario::draw(*seed, faults), Format::Db),
        Source::Job(size) => (size.scenario()?, Format::Db),
        Source::Memory { record, allocations } => return write_memory(*record, *allocations, &options.out),
    };
    if options.mended && !scenario.faults.is_empty() {
        scenario = scenario.without_fault(0);
    }
    let mut outcome = scenario.run();
    let (Parallel { tp, pp, dp, ep }, step_us) = (scenario.parallel, outcome.step_us);
    let hosts = scenario.ranks().div_ceil(scenario.ranks_per_host);
    println!("TP{tp} PP{pp} DP{dp} EP{ep} on {hosts} host(s), {} steps of {step_us:.0} us", scenario.steps);
    for (index, Fault { kind, ranks, severity }) in scenario.faults.iter().enumerate() {
        let cost_us = step_us - scenario.without_fault(index).run().step_us;
        let (name, percent) = (kind.name(), 100.0 * cost_us / step_us);
        println!("{name} on {ranks:?}, severity {severity:.2}: costs {cost_us:.0} us a step ({percent:.1}%)");
    }

    outcome.job.ranks.retain(|rank| !options.without.contains(&rank.id));
    let (format, out) = (options.format.unwrap_or(format), &options.out);
    if out.extension().is_some_and(|extension| extension == "zip") {
        let folder = out.file_stem().unwrap_or_default().to_string_lossy();
        out.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(out, outcome.job.zip(format, &folder)?)
    } else {
        outcome.job.write(format, out)
    }
}
