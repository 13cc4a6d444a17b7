//! `slowstep digest`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use clap::Args;
use slowstep::{Artifact, Language};

use crate::arguments::{DeviceArguments, RedactionArguments};
use crate::console::{Failure, print, tell, warn_of_damage};
use crate::input::{self, Input};
use crate::unfinished::unfinished_in;

/// Not a flag, which every user of the node could read in the list of processes.
const KEY_VARIABLE: &str = "SLOWSTEP_REDACT_KEY";

#[derive(Args)]
#[command(
    after_help = "With --redact, set SLOWSTEP_REDACT_KEY to one secret on all nodes, so that aliases cannot be guessed."
)]
pub struct DigestArguments {
    /// This node's profile folders, archives or files; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The folder to write them into, which all nodes may share
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Digest this capture of several, by its number in the report's coverage
    #[arg(long, value_name = "N")]
    capture: Option<usize>,
    #[command(flatten)]
    device: DeviceArguments,
    #[command(flatten)]
    redaction: RedactionArguments,
}

/// Prints the path of each file that it wrote.
pub fn run(arguments: &DigestArguments, language: Language) -> Result<(), Failure> {
    let mut options = input::options(&arguments.device, &arguments.redaction, language)?;
    options.capture = arguments.capture;
    let (input, folder) = (Input::find(&arguments.paths, language)?, &arguments.out);
    fs::create_dir_all(folder).map_err(|error| Failure::writing(folder, &error, language))?;
    let key = env::var_os(KEY_VARIABLE).unwrap_or_default();
    let save = |digest: Artifact| {
        let path = folder.join(&digest.path);
        replace(folder, &path, &digest.bytes).map_err(|error| Failure::writing(&path, &error, language))?;
        Ok(format!("{}\n", path.display()))
    };
    let digests = slowstep::digest(input.files(), &options, &key.to_string_lossy(), save)?;
    warn_of_damage(&digests.files);
    tell(&Vec::from_iter(digests.warnings.iter().map(ToString::to_string)));
    print(digests.saved.iter().flatten().cloned().collect::<String>(), language)?;
    digests.saved.into_iter().try_for_each(|saved| saved.map(drop))
}

/// A task that is killed, or that runs twice at once, never leaves half a file under a digest's name.
fn replace(folder: &Path, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = unfinished_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}
