//! Text profiles, from recognition to the report. The input is files as `tail -v` joins them.

#![no_main]

use slowstep::{Analysis, Format, InputFile, Options};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut starts: Vec<usize> = memchr::memmem::find_iter(bytes, b"==> ").collect();
    starts.push(bytes.len());
    let files = starts.windows(2).filter_map(|bounds| {
        let part = &bytes[bounds[0] + 4..bounds[1]];
        let name_end = memchr::memmem::find(part, b" <==\n")?;
        Some(InputFile::from_bytes(String::from_utf8_lossy(&part[..name_end]), part[name_end + 5..].to_vec()))
    });
    if let Ok(analysis) = Analysis::open(files.collect(), &Options::default()) {
        analysis.render(Format::Markdown).expect("a report can be written");
    }
});
