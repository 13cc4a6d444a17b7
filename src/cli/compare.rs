//! `slowstep compare`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;

use clap::{ArgGroup, Args, ValueEnum};
use slowstep::{Format, Language, Options};

use crate::arguments::{DeviceArguments, RedactionArguments};
use crate::console::{Failure, print};
use crate::{LIMIT_REACHED, REFUSED, input};

#[derive(Args)]
#[command(group = ArgGroup::new("second").args(["new", "ranks", "steps", "captures"]).required(true).multiple(true))]
pub struct CompareArguments {
    /// The baseline: a profile folder, archive or file, or a saved report
    base: PathBuf,
    /// The new run; leave it out to compare within BASE
    new: Option<PathBuf>,
    /// How to print the comparison
    #[arg(long, value_enum, default_value = "text")]
    format: ComparisonFormat,
    /// The rank to examine on each side, or one rank for both
    #[arg(long, alias = "rank", value_name = "BASE,NEW", value_parser = pair)]
    ranks: Option<[u32; 2]>,
    /// The step to cover on each side, or one step for both
    #[arg(long, alias = "step", value_name = "BASE,NEW", value_parser = pair)]
    steps: Option<[u32; 2]>,
    /// The capture to report on each side, where an input holds several
    #[arg(long, alias = "capture", value_name = "BASE,NEW", value_parser = pair)]
    captures: Option<[u32; 2]>,
    #[command(flatten)]
    device: DeviceArguments,
    #[command(flatten)]
    redaction: RedactionArguments,
    /// Exit with status 1 if the new run is slower by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_on_regression: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ComparisonFormat {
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

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("expected a percentage of 0 or more")
}

pub fn run(arguments: &CompareArguments, language: Language) -> Result<ExitCode, Failure> {
    let shared = input::options(&arguments.device, &arguments.redaction, language)?;
    let [base, new]: [Options; 2] = [0, 1].map(|side| {
        let mut options = shared.clone();
        options.rank = arguments.ranks.map(|ranks| ranks[side]);
        options.step = arguments.steps.map(|steps| steps[side]);
        options.capture = arguments.captures.map(|captures| captures[side] as usize);
        options
    });
    let (comparison, analysis) = match &arguments.new {
        Some(path) => {
            // Only the baseline's report is kept, so two large profiles are never in memory together.
            let baseline = input::open(slice::from_ref(&arguments.base), &base)?.report().clone();
            let analysis = input::open(slice::from_ref(path), &new)?;
            (analysis.compare(&baseline), analysis)
        }
        None => {
            let mut analysis = input::open(slice::from_ref(&arguments.base), &base)?;
            (analysis.compare_views(&base, &new)?, analysis)
        }
    };
    let document = |format| analysis.render_comparison(&comparison, format).map(String::into_bytes);
    let output = match arguments.format {
        ComparisonFormat::Text => document(Format::Text),
        ComparisonFormat::Json => document(Format::Json),
        ComparisonFormat::Markdown => document(Format::Markdown),
        ComparisonFormat::Html => document(Format::Html),
        ComparisonFormat::Csv => analysis.comparison_csv(&comparison),
    };
    print(output?, language)?;
    Ok(match (comparison.change, arguments.fail_on_regression) {
        // A gate that had nothing to measure must not pass.
        (None, _) => ExitCode::from(REFUSED),
        (Some(change), Some(limit)) if 100.0 * change > limit => ExitCode::from(LIMIT_REACHED),
        _ => ExitCode::SUCCESS,
    })
}
