//! The open analysis, and the answer to each request.

use std::sync::Arc;

use serde::Serialize;
use slowstep::report::Comparison;
use slowstep::{Analysis, Artifact, Error, Format, InputFile, Options};
use slowstep_worker::*;

use crate::browser_file::input_file;
use crate::news::{News, lightened};

/// A larger result would crowd the analysis out of the worker's memory.
const LARGEST_CSV_BYTES: u64 = 256 << 20;

#[derive(Default)]
pub(crate) struct Session {
    /// A second run, to compare with.
    other: Option<Box<Session>>,
    files: Vec<InputFile>,
    /// Files that no request has taken yet.
    brought: Vec<InputFile>,
    options: Options,
    analysis: Option<Analysis>,
}

impl Session {
    pub(crate) fn answer(&mut self, call: Call) -> Reply {
        self.dispatch(call).unwrap_or_else(|error| Reply::Refused(json(&error)))
    }

    fn dispatch(&mut self, Call { name, body, files }: Call) -> Result<Reply, Error> {
        self.brought.extend(files.into_iter().map(input_file));
        Ok(match name.as_str() {
            Bring::NAME => answer::<Bring>(&()),
            Adopt::NAME => {
                let files = std::mem::take(&mut self.brought);
                *self = Self { files, options: read::<Adopt>(&body).options, ..Self::default() };
                answer::<Adopt>(&())
            }
            Diagnose::NAME => {
                answer::<Diagnose>(&lightened(self.select(read::<Diagnose>(&body).options)?.report()))
            }
            ListSteps::NAME => answer::<ListSteps>(&self.analysis()?.report().summary().steps),
            SaveReport::NAME => {
                let format = read::<SaveReport>(&body).format;
                file(
                    &format!("slowstep-report.{}", extension(format)),
                    self.analysis()?.render(format)?.as_bytes(),
                )
            }
            ListArtifacts::NAME => answer::<ListArtifacts>(
                &self.analysis()?.artifacts()?.into_iter().map(|one| one.path).collect(),
            ),
            SaveArtifact::NAME => self.artifact(read::<SaveArtifact>(&body).path)?,
            SaveReplay::NAME => {
                artifact_file(&self.analysis()?.replay_package(&read::<SaveReplay>(&body).operator)?)
            }
            ExplainRule::NAME => answer::<ExplainRule>(&slowstep::rule_help(
                &read::<ExplainRule>(&body).rule,
                self.options.language,
            )),
            ListOperators::NAME => {
                let ListOperators { query } = read(&body);
                answer::<ListOperators>(&(query.offset, self.analysis()?.operators(&query)))
            }
            DrawTimeline::NAME => {
                answer::<DrawTimeline>(&self.analysis()?.timeline(&read::<DrawTimeline>(&body).query)?)
            }
            DescribeEvent::NAME => {
                answer::<DescribeEvent>(&self.analysis()?.timeline_event(read::<DescribeEvent>(&body).key))
            }
            FindEvent::NAME => {
                let FindEvent { query, nth } = read(&body);
                answer::<FindEvent>(&self.analysis()?.timeline_search(&query, nth)?)
            }
            DescribeTables::NAME => answer::<DescribeTables>(&self.analysis()?.sql()?.schema()),
            RunQuery::NAME => {
                let RunQuery { query, offset, limit } = read(&body);
                answer::<RunQuery>(&self.analysis()?.sql()?.query(&query, offset, limit)?)
            }
            SaveQuery::NAME => {
                let mut csv = Vec::new();
                self.analysis()?.sql()?.write_csv(
                    &read::<SaveQuery>(&body).query,
                    &mut csv,
                    LARGEST_CSV_BYTES,
                )?;
                file("slowstep-query.csv", &csv)
            }
            AdoptOther::NAME => {
                self.other =
                    Some(Box::new(Self { files: std::mem::take(&mut self.brought), ..Self::default() }));
                answer::<AdoptOther>(&())
            }
            Compare::NAME => answer::<Compare>(&self.compare(read::<Compare>(&body).sides)?),
            SaveComparison::NAME => {
                let SaveComparison { sides, format } = read(&body);
                let (comparison, analysis) = (self.compare(sides)?, self.analysis()?);
                let bytes = match format {
                    Some(format) => analysis.render_comparison(&comparison, format)?.into_bytes(),
                    None => analysis.comparison_csv(&comparison)?,
                };
                file(&format!("slowstep-comparison.{}", format.map_or("csv", extension)), &bytes)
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

    fn artifact(&mut self, path: Option<String>) -> Result<Reply, Error> {
        let analysis = self.analysis()?;
        let one = match path {
            Some(path) => analysis.artifacts()?.into_iter().find(|artifact| artifact.path == path),
            None => None,
        };
        Ok(match one {
            Some(one) => artifact_file(&one),
            None => file("slowstep-artifacts.zip", &analysis.artifacts_zip()?),
        })
    }

    fn compare(&mut self, sides: Sides) -> Result<Comparison, Error> {
        let (mut base, mut new) = (self.options.clone(), self.options.clone());
        match sides {
            Sides::OtherThenOpen | Sides::OpenThenOther => return self.compare_runs(sides),
            Sides::Ranks(first, second) => (base.rank, new.rank) = (Some(first), Some(second)),
            Sides::Steps(first, second) => (base.step, new.step) = (Some(first), Some(second)),
            Sides::Captures(first, second) => {
                (base, new) = (whole(&base), whole(&new));
                (base.capture, new.capture) = (Some(first as usize), Some(second as usize));
            }
        }
        self.analysis()?.compare_views(&base, &new)
    }

    fn compare_runs(&mut self, sides: Sides) -> Result<Comparison, Error> {
        let mut other = self.other.take().unwrap_or_default();
        let mut compare = || {
            let mut options = whole(&self.options);
            // A rank that the user chose is held against the same rank, where the other run has it.
            let ranks = &other.select(options.clone())?.report().coverage.ranks;
            options.rank = self.options.rank.filter(|rank| ranks.contains(rank));
            let (other, open) = (other.select(options)?, self.analysis()?);
            Ok(if sides == Sides::OtherThenOpen {
                open.compare(other.report())
            } else {
                other.compare(open.report())
            })
        };
        let comparison = compare();
        self.other = Some(other);
        comparison
    }
}

/// The same wording and device, with nothing selected.
fn whole(options: &Options) -> Options {
    let mut whole = options.clone();
    (whole.capture, whole.rank, whole.step, whole.op_names) = (None, None, None, Vec::new());
    whole
}

fn extension(format: Format) -> &'static str {
    match format {
        Format::Json => "json",
        Format::Markdown => "md",
        Format::Html => "html",
        _ => "txt",
    }
}

fn read<R: Request>(body: &str) -> R {
    serde_json::from_str(body).expect("the page and the worker are built from the same requests")
}

fn answer<R: Request<Answer: Serialize>>(answer: &R::Answer) -> Reply {
    Reply::Answer(json(answer))
}

fn artifact_file(artifact: &Artifact) -> Reply {
    file(artifact.path.rsplit('/').next().unwrap_or_default(), &artifact.bytes)
}

fn file(name: &str, bytes: &[u8]) -> Reply {
    Reply::File(Download { name: name.to_owned(), bytes: bytes.into() })
}

pub(crate) fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("answers have no map whose keys are not text")
}
