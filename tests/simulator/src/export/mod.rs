//! Writes a job in the layouts of torch_npu, Kineto and Nsight Systems.

mod analysis_db;
mod ascend;
mod communication_json;
mod kineto;
mod metadata;
mod nsight;
mod rank_db;
mod summary;
mod tables_csv;
mod trace_view;

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::{Compression, write::GzEncoder};
use zip::write::SimpleFileOptions;

use crate::{Job, Ns, Rank};

const EPOCH: Ns = 1_764_246_877_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Format {
    /// The rank DB and `analysis.db`, at Level1.
    Db,
    DbLevel0,
    /// CSV files, the communication JSONs and `trace_view.json`, at Level1.
    Text,
    TextLevel0,
    /// The text export as it is often passed on: without the large `trace_view.json`.
    TextNoTrace,
    Kineto,
    KinetoGzip,
    /// One SQLite export for each host.
    Nsight,
}

impl Format {
    /// Those in which each rank has files of its own.
    pub const ALL: [Self; 7] = [
        Self::Db,
        Self::DbLevel0,
        Self::Text,
        Self::TextLevel0,
        Self::TextNoTrace,
        Self::Kineto,
        Self::KinetoGzip,
    ];

    /// As the command line spells it.
    pub fn name(self) -> String {
        crate::spelling(&self)
    }

    pub fn is_gpu(self) -> bool {
        matches!(self, Self::Kineto | Self::KinetoGzip | Self::Nsight)
    }

    pub fn is_level0(self) -> bool {
        matches!(self, Self::DbLevel0 | Self::TextLevel0)
    }

    fn is_db(self) -> bool {
        matches!(self, Self::Db | Self::DbLevel0)
    }
}

impl Job {
    /// Writes one folder for each rank, or one trace, or one export for each host, into `directory`.
    pub fn write(&self, format: Format, directory: &Path) -> io::Result<()> {
        fs::create_dir_all(directory)?;
        let views: Vec<View> = self.ranks.iter().map(|rank| View { job: self, rank, format }).collect();
        if format != Format::Nsight {
            return views.into_iter().try_for_each(|view| view.write(directory));
        }
        let hosts: Vec<&[View]> = views.chunk_by(|a, b| a.rank.host_name == b.rank.host_name).collect();
        hosts.iter().enumerate().try_for_each(|(node, views)| {
            let path = directory.join(format!("{}.sqlite", views[0].rank.host_name));
            path.exists().then(|| fs::remove_file(&path)).transpose()?;
            nsight::write(views, (node, hosts.len()), &path).map_err(io::Error::other)
        })
    }

    /// The files as relative paths and their bytes, sorted by path.
    pub fn files(&self, format: Format) -> Vec<(String, Vec<u8>)> {
        let collect = || {
            let directory = tempfile::tempdir()?;
            self.write(format, directory.path())?;
            let mut files = Vec::new();
            read_tree(directory.path(), "", &mut files)?;
            files.sort();
            io::Result::Ok(files)
        };
        collect().expect("the temporary directory is writable")
    }

    /// The files as a zip archive, inside `folder`.
    pub fn zip(&self, format: Format, folder: &str) -> io::Result<Vec<u8>> {
        let mut archive = zip::ZipWriter::new(io::Cursor::new(Vec::new()));
        for (path, bytes) in self.files(format) {
            archive.start_file(
                format!("{folder}/{path}"),
                SimpleFileOptions::default().compression_level(Some(9)),
            )?;
            archive.write_all(&bytes)?;
        }
        Ok(archive.finish()?.into_inner())
    }
}

fn read_tree(directory: &Path, prefix: &str, files: &mut Vec<(String, Vec<u8>)>) -> io::Result<()> {
    for entry in fs::read_dir(directory)? {
        let entry = entry?;
        let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            read_tree(&entry.path(), &format!("{path}/"), files)?;
        } else {
            files.push((path, fs::read(entry.path())?));
        }
    }
    Ok(())
}

/// One rank as one format shows it.
#[derive(Clone, Copy)]
struct View<'a> {
    job: &'a Job,
    rank: &'a Rank,
    format: Format,
}

impl View<'_> {
    fn write(self, directory: &Path) -> io::Result<()> {
        let id = self.rank.id;
        if self.format == Format::Kineto {
            return write_file(&directory.join(format!("rank{id}.pt.trace.json")), |out| {
                kineto::write(self, out)
            });
        }
        if self.format == Format::KinetoGzip {
            let file = File::create(directory.join(format!("rank{id}.pt.trace.json.gz")))?;
            let mut out = BufWriter::new(GzEncoder::new(file, Compression::fast()));
            kineto::write(self, &mut out)?;
            return out.into_inner()?.finish().map(drop);
        }

        let folder =
            directory.join(format!("{}_{}_20251127123437000_ascend_pt", self.rank.host_name, self.pid()));
        let output = folder.join("ASCEND_PROFILER_OUTPUT");
        fs::create_dir_all(&output)?;
        metadata::write(self, &folder)?;
        if self.format.is_db() {
            let paths = [output.join(format!("ascend_pytorch_profiler_{id}.db")), output.join("analysis.db")];
            paths.iter().filter(|path| path.exists()).try_for_each(fs::remove_file)?;
            rank_db::write(self, &paths[0]).map_err(io::Error::other)?;
            return analysis_db::write(self, &paths[1]).map_err(io::Error::other);
        }
        tables_csv::write(self, &output)?;
        if !self.format.is_level0() && !self.rank.collectives.is_empty() {
            communication_json::write(self, &output)?;
        }
        if self.format != Format::TextNoTrace {
            write_file(&output.join("trace_view.json"), |out| trace_view::write(self, out))?;
        }
        Ok(())
    }

    /// A moment as this rank's host would stamp it, in Unix nanoseconds.
    fn stamp(self, time: Ns) -> Ns {
        EPOCH + self.rank.clock_offset + time
    }

    fn pid(self) -> u32 {
        3_100_000 + self.rank.id
    }

    /// The thread that takes launches off the task queue.
    fn queue_thread(self) -> u32 {
        self.pid() + 5_000
    }
}

fn write_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, File::create(path)?);
    fill(&mut out)?;
    out.flush()
}

/// Nanoseconds shown as microseconds with three decimals, which an `f64` could not hold.
struct Micros(Ns);

impl fmt::Display for Micros {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        write!(out, "{sign}{}.{:03}", self.0.abs() / 1000, self.0.abs() % 1000)
    }
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}
