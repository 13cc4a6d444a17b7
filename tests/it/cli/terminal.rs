//! Standard input, and the width of text.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use slowstep_simulator::{Format, Job, Kernel};
use unicode_width::UnicodeWidthStr;

use super::late_rank_folder;

fn run(folder: &Path, arguments: &[&str], columns: usize, input: &[u8]) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slowstep"));
    command.args(arguments).current_dir(folder).env("COLUMNS", columns.to_string());
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    // A refused call does not read its input.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

#[test]
fn a_dash_reads_any_format_from_standard_input() {
    let job = Job::single(|rank| rank.repeat(3, &Kernel::matmul(4096, 4096, 4096, 500.0)));
    let file =
        |format, part: &str| job.files(format).into_iter().find(|(path, _)| path.contains(part)).unwrap().1;
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(&file(Format::Kineto, ".json")).unwrap();
    let folder = late_rank_folder();
    let piped = |arguments: &[&str], input: &[u8]| run(folder.path(), arguments, 80, input);
    for input in [
        file(Format::Text, "kernel_details.csv"),
        file(Format::Db, "ascend_pytorch_profiler"),
        gzipped.finish().unwrap(),
        job.zip(Format::Db, "run").unwrap(),
    ] {
        let (_, saved) = piped(&["analyze", "-", "--format", "json"], &input);
        let report: Value = serde_json::from_str(&saved).unwrap();
        assert_eq!(report["computation"]["kernel_us"], 1500.0);
        assert!(piped(&["analyze", "-", "--format", "json"], saved.as_bytes()).1 == saved);
        assert_eq!(
            piped(&["sql", "-", "SELECT count(*) AS n FROM kernels"], &input),
            (0, "n\n3\n".to_owned())
        );
        #[cfg(target_os = "linux")]
        assert_eq!(piped(&["analyze", "/dev/stdin", "--format", "json"], &input).1, saved);
        let (_, comparison) = piped(&["compare", "profile", "-", "--format", "json"], &input);
        assert_eq!(serde_json::from_str::<Value>(&comparison).unwrap()["new"]["kernel_us"], 1500.0);
        assert_eq!(piped(&["compare", "-", "-"], &input).0, 2);
    }
    assert_eq!(piped(&["analyze", "-"], b"").0, 2);
}

#[test]
fn text_fits_the_terminal_and_loses_no_figure() {
    let folder = late_rank_folder();
    let digits = |text: &str| text.matches(|c: char| c.is_ascii_digit()).count();
    for call in ["analyze profile", "compare profile --ranks 0,2", "explain late-rank", "sql profile"] {
        for language in ["en", "zh"] {
            let arguments: Vec<&str> = call.split(' ').chain(["--lang", language]).collect();
            let (_, wide) = run(folder.path(), &arguments, 200, b"");
            for columns in [24, 50, 80] {
                let (status, text) = run(folder.path(), &arguments, columns, b"");
                assert_eq!(text.lines().find(|line| line.width() > columns), None, "{call} in {columns}");
                // The narrowest text has no bars, whose captions repeat a table.
                assert!(
                    status == 0 && text != wide && (columns < 50 || digits(&text) >= digits(&wide)),
                    "{call}"
                );
            }
        }
    }
}

#[test]
fn brief_prints_one_screen_and_has_no_json_form() {
    let folder = late_rank_folder();
    let (status, brief) =
        run(folder.path(), &["analyze", "profile", "--brief", "--fail-on", "high"], 80, b"");
    let (_, whole) = run(folder.path(), &["analyze", "profile"], 80, b"");
    assert!(
        status == 1
            && brief.contains("Change: ")
            && brief.lines().count() <= 40
            && whole.lines().count() > 40,
        "{brief}"
    );
    assert_eq!(
        run(folder.path(), &["analyze", "profile", "--brief", "--format", "json"], 80, b""),
        (2, String::new())
    );
}
