//! How often the diagnosis is right, on simulated or measured jobs: `cargo bench --bench accuracy -- [OPTIONS]`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use slowstep::{Analysis, InputFile, Options};
use slowstep_simulator::accuracy::measured::{MeasuredTally, score_all};
use slowstep_simulator::accuracy::{Files, Tally, cases, table, vendor};

/// Rules are developed against the seeds from 0, and reported on those from here.
const REPORTING_SEED: u64 = 2_000_000;

#[derive(Parser)]
struct Arguments {
    /// The first seed. Use one far below the default while changing a rule
    #[arg(long, default_value_t = REPORTING_SEED)]
    seed: u64,
    /// Rounds of 144 scenarios
    #[arg(long, default_value_t = 4)]
    rounds: usize,
    /// Only these faults, `healthy` or `two faults`
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// List every miss, with the arguments that make `simulate` write its files
    #[arg(long)]
    misses: bool,
    /// In place of the benchmark, compare with this msprof-analyze executable's slow_rank recipe
    #[arg(long, value_name = "PROGRAM")]
    vendor: Option<PathBuf>,
    /// In place of the simulated jobs, score the real ones in this folder, each of which has a truth.json
    #[arg(long, value_name = "DIR")]
    measured: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn diagnose(files: Files) -> serde_json::Value {
    let files = files.into_iter().map(|(path, bytes)| InputFile::from_bytes(path, bytes)).collect();
    let analysis = Analysis::open(files, &Options::default()).expect("a simulated profile is usable");
    serde_json::json!({"findings": analysis.report().findings})
}

fn score_measured(folder: &Path) -> std::io::Result<ExitCode> {
    let diagnose = |path: &Path| {
        let files = InputFile::find(path).expect("the job has its trace");
        serde_json::json!(Analysis::open(files, &Options::default()).expect("a recording is usable").report())
    };
    let jobs = score_all(folder, &diagnose)?;
    println!(
        "| Job | First findings | Right | Gain, ms | Measured | Step without the profiler: estimated / measured |"
    );
    println!("|---|---|---|--:|--:|--:|");
    jobs.iter().for_each(|job| println!("{job}"));
    let tally = MeasuredTally::of(&jobs);
    println!("\n{tally}");
    Ok(if tally.meets_targets() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn main() -> std::io::Result<ExitCode> {
    let arguments = Arguments::parse();
    if let Some(folder) = &arguments.measured {
        return score_measured(folder);
    }
    let mut cases = cases(arguments.seed, arguments.rounds);
    cases.retain(|case| arguments.only.is_empty() || arguments.only.contains(&case.family()));
    if let Some(program) = &arguments.vendor {
        println!("{}", vendor::table(&cases, program, &diagnose)?);
        return Ok(ExitCode::SUCCESS);
    }

    let mut scores = Vec::new();
    for score in cases.iter().flat_map(|case| case.run(&diagnose)) {
        if arguments.misses && !score.misses().is_empty() {
            println!("{score}");
        }
        scores.push(score);
    }
    let ranks = || cases.iter().map(|case| case.ranks());
    let (fewest, most) = (ranks().min().unwrap_or(0), ranks().max().unwrap_or(0));
    println!("{} scenarios of {fewest} to {most} ranks, {} reports\n", cases.len(), scores.len());
    println!("{}", table(&scores));
    Ok(if Tally::of(&scores, |_| true).meets_targets() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
