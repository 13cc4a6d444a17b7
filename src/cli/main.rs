//! The command line: parses a call, hands it to the engine, and prints what comes back.

mod analyze;
mod arguments;
mod compare;
mod console;
mod digest;
mod input;
mod mcp;
mod out;
mod page;
mod pipe;
mod progress;
mod sql;
mod unfinished;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use arguments::{Call, Command};
use console::{Failure, columns, print};

/// A limit given with `--fail-on` was reached.
const LIMIT_REACHED: u8 = 1;
/// A bad call, or nothing usable in the input.
const REFUSED: u8 = 2;

fn main() -> ExitCode {
    let call = Call::parse();
    run(call).unwrap_or_else(|failure| {
        failure.tell();
        ExitCode::from(REFUSED)
    })
}

fn run(call: Call) -> Result<ExitCode, Failure> {
    let language = call.lang.into();
    match call.command {
        Command::Analyze(arguments) => return analyze::run(&arguments, language),
        Command::Compare(arguments) => return compare::run(&arguments, language),
        Command::Explain { rule, format } => {
            print(slowstep::explain_within(rule.as_deref(), format.into(), language, columns())?, language)?
        }
        Command::Digest(arguments) => digest::run(&arguments, language)?,
        Command::Sql(arguments) => sql::run(&arguments, language)?,
        Command::Page { out } => page::run(&out, language)?,
        Command::Mcp(arguments) => mcp::run(&arguments, language)?,
        Command::Schema => print(slowstep::report_schema(), language)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Call::command(), "slowstep", &mut script);
            print(script, language)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
