//! Standard output for results, standard error for everything else.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use slowstep::Language;
use slowstep::report::{FileStatus, FileUse};

/// A drop of a thousand ranks can fail a thousand times in the same way.
const MOST_FILES: usize = 20;

/// Why a command could not be carried out, in lines to show.
pub struct Failure(Vec<String>);

impl Failure {
    pub fn reading(path: &Path, cause: &io::Error, language: Language) -> Self {
        let path = path.display();
        Self(vec![match language {
            Language::Zh => format!("无法读取 {path}：{cause}"),
            _ => format!("cannot read {path}: {cause}"),
        }])
    }

    pub fn writing(path: &Path, cause: &io::Error, language: Language) -> Self {
        let path = path.display();
        Self(vec![match language {
            Language::Zh => format!("无法写入 {path}：{cause}"),
            _ => format!("cannot write {path}: {cause}"),
        }])
    }

    pub fn tell(&self) {
        tell(&self.0);
    }
}

impl From<slowstep::Error> for Failure {
    fn from(error: slowstep::Error) -> Self {
        let mut files: Vec<&FileUse> = error.files.iter().collect();
        files.sort_by_key(|file| file.status != FileStatus::Failed);
        Self([error.to_string()].into_iter().chain(file_lines(&files)).collect())
    }
}

/// Names the files that were damaged or unreadable, since a piped report hides them.
pub fn warn_of_damage(files: &[FileUse]) {
    let damaged: Vec<&FileUse> =
        files.iter().filter(|file| file.partial || file.status == FileStatus::Failed).collect();
    tell(&file_lines(&damaged));
}

fn file_lines(files: &[&FileUse]) -> Vec<String> {
    let mut lines: Vec<String> =
        files.iter().take(MOST_FILES).map(|file| format!("{}: {}", file.path, file.note)).collect();
    lines.extend((files.len() > MOST_FILES).then(|| format!("… +{}", files.len() - MOST_FILES)));
    lines
}

pub fn tell(lines: &[String]) {
    for line in lines {
        // Names from the input must not drive the terminal. With standard error gone there is nobody to tell.
        let _ = writeln!(io::stderr(), "slowstep: {}", line.replace(char::is_control, "\u{FFFD}"));
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print(output: impl AsRef<[u8]>, language: Language) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(output.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::writing("stdout".as_ref(), &error, language))
        }
        _ => Ok(()),
    }
}
