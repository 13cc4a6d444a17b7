//! The open analysis, and the answer to each request.

use std::sync::Arc;

use serde::Serialize;
use slowstep::{Analysis, Error, Format, InputFile, Options};
use slowstep_worker::*;

use crate::browser_file::input_file;
use crate::news::News;

#[derive(Default)]
pub(crate) struct Session {
    files: Vec<InputFile>,
    options: Options,
    analysis: Option<Analysis>,
}

impl Session {
    pub(crate) fn answer(&mut self, call: Call) -> Reply {
        self.dispatch(call).unwrap_or_else(|error| Reply::Refused(json(&error)))
    }

    fn dispatch(&mut self, Call { name, body, files }: Call) -> Result<Reply, Error> {
        let files: Vec<InputFile> = files.into_iter().map(input_file).collect();
        Ok(match name.as_str() {
            Adopt::NAME => {
                *self = Self { files, options: read::<Adopt>(&body).options, analysis: None };
                answer::<Adopt>(&())
            }
            Diagnose::NAME => answer::<Diagnose>(self.select(read::<Diagnose>(&body).options)?.report()),
            SaveReport::NAME => {
                let format = read::<SaveReport>(&body).format;
                file(report_name(format), json(self.analysis()?.report()).as_bytes())
            }
            _ => panic!("the page asked for {name}, which this worker does not know"),
        })
    }

    fn analysis(&mut self) -> Result<&mut Analysis, Error> {
        let analysis = match self.analysis.take() {
            Some(analysis) => analysis,
            None => Analysis::open_observed(self.files.clone(), &self.options, Arc::new(News::default()))?,
        };
        Ok(self.analysis.insert(analysis))
    }

    fn select(&mut self, options: Options) -> Result<&mut Analysis, Error> {
        if let Some(analysis) = &mut self.analysis {
            analysis.select(&options)?;
        }
        self.options = options;
        self.analysis()
    }
}

fn report_name(format: Format) -> &'static str {
    match format {
        Format::Json => "slowstep-report.json",
        Format::Markdown => "slowstep-report.md",
        Format::Html => "slowstep-report.html",
        _ => "slowstep-report.txt",
    }
}

fn read<R: Request>(body: &str) -> R {
    serde_json::from_str(body).expect("the page and the worker are built from the same requests")
}

fn answer<R: Request<Answer: Serialize>>(answer: &R::Answer) -> Reply {
    Reply::Answer(json(answer))
}

fn file(name: &str, bytes: &[u8]) -> Reply {
    Reply::File(Download { name: name.to_owned(), bytes: bytes.into() })
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("answers have no map whose keys are not text")
}
