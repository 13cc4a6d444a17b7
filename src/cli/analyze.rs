//! `slowstep analyze`.

use std::path::PathBuf;
use std::process::ExitCode;

use slowstep::{Format, Language};

use crate::LIMIT_REACHED;
use crate::arguments::AnalyzeArguments;
use crate::console::{Failure, columns, print_with};
use crate::input::{self, Input};
use crate::out::Destination;

pub fn run(arguments: &AnalyzeArguments, language: Language) -> Result<ExitCode, Failure> {
    let format = Format::from(arguments.format);
    if arguments.brief && format == Format::Json {
        return Err(Failure::new(
            language,
            "--brief is for people to read, and has no JSON form; leave one of the two out",
            "--brief 供人阅读，没有 JSON 形式；请去掉其中一个选项",
        ));
    }
    let mut options = input::options(&arguments.device, &arguments.redaction, language)?;
    options.capture = arguments.capture;
    options.rank = arguments.rank;
    options.step = arguments.step.as_ref().and_then(|step| step.parse().ok());
    options.steps = arguments.step.clone().filter(|_| options.step.is_none());
    (options.phase, options.range) = (arguments.part.phase.clone(), arguments.part.range.clone());
    options.time_us = arguments.time;
    options.step_time_us = arguments.step_time.map(|ms| ms * 1000.0);
    options.op_names = arguments.op_name.clone();
    let input = Input::find(&arguments.paths, language)?;
    let destination = arguments.out.as_deref().map(|folder| Destination { folder, language });
    let named = arguments.paths.iter().chain(&arguments.device.device_spec);
    let mut protected: Vec<PathBuf> = named.map(|path| input::on_disk(path).to_owned()).collect();
    if let Some(destination) = &destination {
        // A refusal should not have to wait for the analysis.
        destination.replaceable(&protected)?;
    }
    let analysis = input.open(&options)?;
    if let Some(destination) = &destination {
        protected.extend(input.read_by(&analysis));
        destination.write(&analysis, &arguments.replay, &protected)?;
    }
    print_with(language, |out| match arguments.brief {
        true => Ok(out.write_all(analysis.render_brief(format, columns())?.as_bytes())),
        false => Ok(analysis.write(format, columns(), out)?),
    })?;
    let report = analysis.report();
    let of_memory = report.memory.iter().flat_map(|memory| &memory.findings).map(|finding| finding.priority);
    let gravest = report.findings.iter().map(|finding| finding.priority).chain(of_memory).max();
    let reached = arguments.fail_on.is_some_and(|limit| gravest >= Some(limit.into()));
    Ok(if reached { ExitCode::from(LIMIT_REACHED) } else { ExitCode::SUCCESS })
}
