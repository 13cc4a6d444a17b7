//! The commands and flags, with their help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use slowstep::report::Priority;
use slowstep::{Format, Language};

use crate::compare::CompareArguments;

const EXAMPLES: &str = "\
Examples:
  slowstep analyze ./profile                       Diagnose a folder, an archive or loose files
  slowstep analyze ./profile --out report          Also write every export to ./report
  slowstep analyze trace.json.gz --format json     The report for programs, or to keep
  slowstep compare before after                    Did the experiment work?
  slowstep sql ./profile \"SELECT * FROM steps\"     Ask your own question
  slowstep explain late-rank                       What a rule means

Exit status: 0 done, 1 a --fail-on limit was reached, 2 a bad call or nothing usable in the input.";

/// Says why a training or inference step is slow, from its Ascend NPU or PyTorch GPU profile.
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
    /// Run a read-only SQL query over a profile, and print CSV
    Sql(SqlArguments),
    /// Say what a rule detects, why it costs time and what to try
    Explain {
        /// A rule's name, such as late-rank; without one, every rule
        rule: Option<String>,
        #[arg(long, value_enum, default_value = "text")]
        format: ProseFormat,
    },
    /// Print the JSON Schema of the report
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct AnalyzeArguments {
    /// Profile folders, archives or files, read together as one input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    pub format: ReportFormat,
    /// Examine this rank's kernels and host, not those of the rank that computes longest
    #[arg(long, value_name = "N")]
    pub rank: Option<u32>,
    /// Cover this step only
    #[arg(long, value_name = "N")]
    pub step: Option<u32>,
    /// Report this capture of several, by its number in the report's coverage
    #[arg(long, value_name = "N")]
    pub capture: Option<usize>,
    /// Examine this collective in depth, not the costliest; can be repeated
    #[arg(long, value_name = "NAME")]
    pub op_name: Vec<String>,
    #[command(flatten)]
    pub device: DeviceArguments,
    /// Also write the report and every export into this folder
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
pub struct SqlArguments {
    /// A profile folder, archive or file, or any SQLite database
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
