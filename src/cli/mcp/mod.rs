//! `slowstep mcp`. The protocol runs on the main thread, and the tools on one of their own, one call at a time.

mod answer;
mod context;
mod protocol;
mod refusal;
mod root;
mod sections;
mod selection;
mod tools;

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use slowstep::{Language, Options};

use self::context::Context;
use self::protocol::Job;
use self::root::Root;
use crate::arguments::RedactionArguments;
use crate::console::Failure;

/// As much as the main thread has, so that every command accepts the same inputs.
const STACK_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct Arguments {
    /// Read and write only inside this folder, and take relative paths from it
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    redaction: RedactionArguments,
}

pub fn run(arguments: &Arguments, language: Language) -> Result<(), Failure> {
    let root = match &arguments.root {
        Some(folder) => Root::within(folder).map_err(|error| Failure::reading(folder, &error, language))?,
        None => Root::default(),
    };
    let mut options = Options::default();
    options.language = language;
    (options.redact, options.redact_names) = (arguments.redaction.redact, arguments.redaction.redact_names);
    let instructions = protocol::instructions(arguments);
    let (jobs, queue) = mpsc::channel::<Job>();
    let work = move || {
        let mut context = Context::new(root, &options);
        // Nobody waits for a call that was cancelled in the queue.
        for Job { tool, arguments, reply } in queue.iter().filter(|job| !job.reply.is_closed()) {
            let _ = reply.send(tool.call(arguments, &mut context));
        }
    };
    let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(work);
    started.map_err(Into::into).and_then(|_| protocol::serve(jobs, instructions)).map_err(|cause| {
        Failure::new(language, format!("the MCP server stopped: {cause}"), format!("MCP 服务已停止：{cause}"))
    })
}
