//! The commands and flags, with their help.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum};
use slowstep::report::Priority;
use slowstep::{Format, Language};

const EXAMPLES: &str = "\
Examples:
  slowstep analyze ./profile                       Diagnose a folder, an archive or loose files
  slowstep analyze ./profile --brief               Only what to change, on one screen
  slowstep analyze ./profile --out report          Also write every export to ./report
  slowstep analyze trace.json.gz --format json     The report for programs, or to keep
  slowstep compare before after                    Did the experiment work?
  slowstep sql ./profile \"SELECT * FROM steps\"     Ask your own question
  slowstep explain late-rank                       What a rule means
  slowstep page                                    Write the offline page to ./slowstep.html
  slowstep mcp --root ./profiles                   Serve an agent

Exit status: 0 done, 1 a --fail-on limit was reached, 2 a bad call or nothing usable in the input.";

/// Says why a training or inference step is slow, from its Ascend NPU or GPU profile.
#[derive(Parser)]
#[command(name = "slowstep", version, after_help = EXAMPLES)]
pub struct Call {
    #[command(subcommand)]
    pub command: Command,
    /// The language of reports and messages
    #[arg(long, global = true, value_enum, default_value = "en", display_order = 100)]
    pub lang: LanguageName,
}

#[derive(Subcommand)]
pub enum Command {
    /// Diagnose a profile, or print a saved report again
    Analyze(AnalyzeArguments),
    /// Compare two runs, or two ranks or steps of one
    Compare(CompareArguments),
    /// Reduce each rank to a small file, on the node that holds it; analyze and the page read those
    Digest(crate::digest::DigestArguments),
    /// Run a read-only SQL query over a profile, and print CSV
    Sql(SqlArguments),
    /// Say what a rule detects, why it costs time and what to try
    Explain {
        /// A rule's name, such as late-rank; without one, every rule
        rule: Option<String>,
        #[arg(long, value_enum, default_value = "text")]
        format: ProseFormat,
    },
    /// Write the offline page: all of Slowstep in one file, for a browser
    Page {
        /// The file to write, or a folder for it; - is standard output
        #[arg(long, value_name = "PATH", default_value = crate::page::NAME)]
        out: PathBuf,
    },
    /// Serve an agent over the Model Context Protocol, on standard input and output
    Mcp(crate::mcp::Arguments),
    /// Print the JSON Schema of the report
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct AnalyzeArguments {
    /// Profile folders, archives or files, read together as one input; - is standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: ReportFormat,
    /// Print only the step, the top causes, their gains and the changes to make, in at most 40 lines
    #[arg(long)]
    pub brief: bool,
    /// Examine this rank's kernels and host, not those of the rank that computes longest
    #[arg(long, value_name = "N")]
    pub rank: Option<u32>,
    /// Cover these steps only, as in 4 or 3-10,12
    #[arg(long, value_name = "STEPS")]
    pub step: Option<String>,
    #[command(flatten)]
    pub part: PartArguments,
    /// Cover this stretch only, in milliseconds from the rank's first device work, as in 120-180.5
    #[arg(long, value_name = "FROM-TO", value_parser = stretch, conflicts_with_all = ["step", "phase", "range"])]
    pub time: Option<(f64, f64)>,
    /// The step's time without the profiler, in milliseconds; gains are stated for it
    #[arg(long, value_name = "MS")]
    pub step_time: Option<f64>,
    /// Report this capture of several, by its number in the report's coverage
    #[arg(long, value_name = "N")]
    pub capture: Option<usize>,
    /// Examine this collective in depth, not the costliest; can be repeated
    #[arg(long, value_name = "NAME")]
    pub op_name: Vec<String>,
    #[command(flatten)]
    pub device: DeviceArguments,
    /// Also write the report and every export into this folder, in place of an earlier export
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also write a package that replays this operator, such as aten::mm; may be repeated
    #[arg(long, value_name = "OPERATOR", requires = "out")]
    pub replay: Vec<String>,
    #[command(flatten)]
    pub redaction: RedactionArguments,
    /// Exit with status 1 if a finding has this priority or a higher one
    #[arg(long, value_enum, value_name = "PRIORITY")]
    pub fail_on: Option<PriorityName>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("second").args(["new", "ranks", "steps", "captures"]).required(true).multiple(true))]
pub struct CompareArguments {
    /// The baseline: a profile folder, archive or file, or a saved report; - is standard input
    pub base: PathBuf,
    /// The new run; leave it out to compare within BASE
    pub new: Option<PathBuf>,
    /// How to print the comparison
    #[arg(long, value_enum, default_value = "text")]
    pub format: ComparisonFormat,
    /// The rank to examine on each side, or one rank for both
    #[arg(long, alias = "rank", value_name = "BASE,NEW", value_parser = pair)]
    pub ranks: Option<[u32; 2]>,
    /// The step to cover on each side, or one step for both
    #[arg(long, alias = "step", value_name = "BASE,NEW", value_parser = pair)]
    pub steps: Option<[u32; 2]>,
    #[command(flatten)]
    pub part: PartArguments,
    /// The capture to report on each side, where an input holds several
    #[arg(long, alias = "capture", value_name = "BASE,NEW", value_parser = pair)]
    pub captures: Option<[u32; 2]>,
    #[command(flatten)]
    pub device: DeviceArguments,
    #[command(flatten)]
    pub redaction: RedactionArguments,
    /// Exit with status 1 if the new run is slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    pub fail_on_regression: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ComparisonFormat {
    Text,
    Json,
    Markdown,
    Html,
    Csv,
}

fn pair(text: &str) -> Result<[u32; 2], std::num::ParseIntError> {
    let (base, new) = text.split_once(',').unwrap_or((text, text));
    Ok([base.trim().parse()?, new.trim().parse()?])
}

/// In microseconds.
fn stretch(text: &str) -> Result<(f64, f64), &'static str> {
    let micros = |time: &str| time.trim().parse::<f64>().ok().map(|ms| ms * 1000.0);
    let times = text.split_once('-').and_then(|(from, to)| micros(from).zip(micros(to)));
    times.ok_or("expected two times in milliseconds, as in 120-180.5")
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("expected a percentage of 0 or more")
}

#[derive(Args)]
pub struct SqlArguments {
    /// A profile folder, archive or file, or any SQLite database; - is standard input
    pub path: PathBuf,
    /// One SELECT; without it, the tables and example queries are listed
    #[arg(allow_hyphen_values = true)]
    pub query: Option<String>,
    /// Look for tables such as TASK in this rank's databases, not the first rank's
    #[arg(long, value_name = "N")]
    pub rank: Option<u32>,
    /// Query this capture of several, by its number in the report's coverage
    #[arg(long, value_name = "N")]
    pub capture: Option<usize>,
    /// Stop the query after this long, not after 10 s and 1 s more for every 20 MB of input
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<u64>,
}

#[derive(Args)]
pub struct PartArguments {
    /// Cover one phase: warm-up, train, prefill, decode, mixed or other; add :graph or :eager for one kind of step
    #[arg(long, value_name = "NAME")]
    pub phase: Option<String>,
    /// Cover the host ranges of this name in place of the steps; NAME#N keeps one, counted from 0
    #[arg(long, value_name = "NAME[#N]", conflicts_with = "phase")]
    pub range: Option<String>,
}

#[derive(Args)]
pub struct DeviceArguments {
    /// Use this device's peaks, not the detected one's
    #[arg(long, value_name = "NAME", conflicts_with = "device_spec")]
    pub device: Option<String>,
    /// Use the peaks in this JSON file
    #[arg(long, value_name = "FILE")]
    pub device_spec: Option<PathBuf>,
}

#[derive(Args)]
pub struct RedactionArguments {
    /// Remove paths, account and host names, addresses, environment values and call stacks
    #[arg(long)]
    pub redact: bool,
    /// As --redact, and also replace module and custom operator names
    #[arg(long)]
    pub redact_names: bool,
}

/// Declares the command line's spelling of one of the library's enums.
macro_rules! spelled {
    ($name:ident for $library:ident: $($variant:ident),+) => {
        #[derive(Clone, Copy, ValueEnum)]
        pub enum $name { $($variant),+ }

        impl From<$name> for $library {
            fn from(name: $name) -> Self {
                match name { $($name::$variant => Self::$variant),+ }
            }
        }
    };
}

spelled!(LanguageName for Language: En, Zh);
spelled!(ReportFormat for Format: Text, Json, Markdown, Html);
spelled!(ProseFormat for Format: Text, Markdown, Html);
spelled!(PriorityName for Priority: Low, Medium, High, Critical);
