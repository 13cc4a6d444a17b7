//! `slowstep analyze`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use slowstep::{Artifact, Language};

use crate::arguments::AnalyzeArguments;
use crate::console::{Failure, print};
use crate::{LIMIT_REACHED, input};

pub fn run(arguments: &AnalyzeArguments, language: Language) -> Result<ExitCode, Failure> {
    let mut options = input::options(&arguments.device, &arguments.redaction, language)?;
    options.capture = arguments.capture;
    options.rank = arguments.rank;
    options.step = arguments.step;
    options.op_names = arguments.op_name.clone();
    let analysis = input::open(&arguments.paths, &options)?;
    if let Some(folder) = &arguments.out {
        let mut artifacts = analysis.artifacts()?;
        for operator in &arguments.replay {
            artifacts.push(analysis.replay_package(operator)?);
        }
        write(&artifacts, folder, language)?;
    }
    print(analysis.render(arguments.format.into())?, language)?;
    let findings = &analysis.report().findings;
    let reached = arguments
        .fail_on
        .is_some_and(|limit| findings.iter().any(|finding| finding.priority >= limit.into()));
    Ok(if reached { ExitCode::from(LIMIT_REACHED) } else { ExitCode::SUCCESS })
}

pub fn write(artifacts: &[Artifact], folder: &Path, language: Language) -> Result<(), Failure> {
    artifacts.iter().try_for_each(|artifact| {
        let path = folder.join(&artifact.path);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder))
            .and_then(|()| fs::write(&path, &artifact.bytes));
        written.map_err(|error| Failure::writing(&path, &error, language))
    })
}
