//! `slowstep compare`.

use std::process::ExitCode;
use std::slice;

use slowstep::{Format, Language, Options};

use crate::arguments::{CompareArguments, ComparisonFormat};
use crate::console::{Failure, print};
use crate::{LIMIT_REACHED, REFUSED, input};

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
