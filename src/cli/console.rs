//! Standard output for results, standard error for everything else.

use std::env;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::Path;

use slowstep::Language;
use slowstep::report::{FileStatus, FileUse};

/// A drop of a thousand ranks can fail a thousand times in the same way.
const MOST_FILES: usize = 20;

/// Why a command could not be carried out, in lines to show.
pub struct Failure(Vec<String>);

impl Failure {
    pub fn new(language: Language, english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self(vec![if language == Language::Zh { chinese.into() } else { english.into() }])
    }

    pub fn reading(path: &Path, cause: &io::Error, language: Language) -> Self {
        let path = path.display();
        Self::new(language, format!("cannot read {path}: {cause}"), format!("无法读取 {path}：{cause}"))
    }

    pub fn writing(path: &Path, cause: &io::Error, language: Language) -> Self {
        let path = path.display();
        Self::new(language, format!("cannot write {path}: {cause}"), format!("无法写入 {path}：{cause}"))
    }

    /// Says which of several inputs failed, unless the message does.
    pub fn about(mut self, input: &str) -> Self {
        if !self.0[0].split([' ', ':', '：']).any(|word| word == input) {
            self.0[0].insert_str(0, &format!("{input}: "));
        }
        self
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

/// The width that text must fit: `COLUMNS`, or else the terminal's. A pipe has none.
pub fn columns() -> usize {
    let stated = env::var("COLUMNS").ok().and_then(|columns| columns.trim().parse().ok());
    let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| width.0.into());
    stated.filter(|&columns| columns > 0).or_else(measured).unwrap_or(usize::MAX)
}

pub fn print(output: impl AsRef<[u8]>, language: Language) -> Result<(), Failure> {
    print_with(language, |out| Ok(out.write_all(output.as_ref())))
}

/// A reader that has seen enough, such as `head`, is no error.
pub fn print_with(
    language: Language,
    write: impl FnOnce(&mut dyn Write) -> Result<io::Result<()>, Failure>,
) -> Result<(), Failure> {
    let mut stdout = BufWriter::new(io::stdout().lock());
    match write(&mut stdout)?.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Failure::writing("stdout".as_ref(), &error, language))
        }
        _ => Ok(()),
    }
}
