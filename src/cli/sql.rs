//! `slowstep sql`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::slice;
use std::time::Duration;

use slowstep::{Language, Options, SqlConsole, SqlSchema, SqlTable, hanging};

use crate::arguments::SqlArguments;
use crate::console::{Failure, columns, print, tell};
use crate::input::Input;

pub fn run(arguments: &SqlArguments, language: Language) -> Result<(), Failure> {
    let mut options = Options::default();
    (options.capture, options.rank, options.language) = (arguments.capture, arguments.rank, language);
    let mut console =
        SqlConsole::open(Input::find(slice::from_ref(&arguments.path), language)?.files(), &options)?;
    let Some(query) = &arguments.query else { return print(listing(&console.schema()), language) };
    if let Some(seconds) = arguments.timeout {
        console.set_time_limit(Duration::from_secs(seconds));
    }
    let mut output = BufWriter::new(Output { to_terminal: io::stdout().is_terminal(), closed: false });
    let written = console.write_csv(query, &mut output, u64::MAX);
    let flushed = output.flush();
    if output.get_ref().closed {
        return Ok(());
    }
    flushed.map_err(|error| Failure::writing("stdout".as_ref(), &error, language))?;
    tell(&console.warnings().iter().map(ToString::to_string).collect::<Vec<_>>());
    let databases = written?;
    // In a folder, a table's name alone does not say which rank's database answered.
    if arguments.path.is_dir() {
        let verb = if language == Language::Zh { "已查询" } else { "queried" };
        tell(&databases.iter().map(|path| format!("{verb} {path}")).collect::<Vec<_>>());
    }
    Ok(())
}

fn listing(schema: &SqlSchema) -> String {
    let width = columns();
    let fitted = |text: &str, prefixes: [&str; 2]| {
        hanging(&text.replace(char::is_control, "\u{FFFD}"), prefixes, width)
    };
    let comment = |text: &str| fitted(text, ["-- ", "-- "]);
    let code = |text: &str| fitted(text, [&" ".repeat(text.len() - text.trim_start().len()), "    "]);
    let table = |prefix: &str, table: &SqlTable| {
        code(&format!("{prefix}{}({})", table.name, table.columns.join(", ")))
    };
    let mut lines = Vec::new();
    for normalised in &schema.tables {
        lines.extend(normalised.description.iter().flat_map(|description| comment(&description.to_string())));
        lines.extend(table("", normalised));
    }
    for database in &schema.databases {
        lines.push(String::new());
        lines.extend(comment(&format!("{}: {}", database.name, database.path)));
        lines.extend(database.tables.iter().flat_map(|stored| table(&format!("{}.", database.name), stored)));
    }
    for example in &schema.examples {
        lines.push(String::new());
        lines.extend(comment(&example.title.to_string()));
        lines.extend(example.query.lines().flat_map(code));
    }
    lines.join("\n") + "\n"
}

/// Standard output. A reader that has seen enough is no error, and names must not drive a terminal.
struct Output {
    to_terminal: bool,
    closed: bool,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = if self.to_terminal {
            let is_unsafe = |letter: char| letter.is_control() && letter != '\n';
            io::stdout().write_all(String::from_utf8_lossy(bytes).replace(is_unsafe, "\u{FFFD}").as_bytes())
        } else {
            io::stdout().write_all(bytes)
        };
        self.closed |= written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        written.map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
