//! The command line.

use slowstep::{Analysis, InputFile, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(2).ok_or("usage: slowstep analyze PATH")?;
    let analysis = Analysis::open(InputFile::find(path.as_ref())?, &Options::default())?;
    println!("{}", serde_json::to_string_pretty(analysis.report())?);
    Ok(())
}
