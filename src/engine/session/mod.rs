//! Answers a shell's requests about one input, and about a second run to compare it with.

mod compare;
mod placement;
mod run;

use std::sync::Arc;

use run::Run;
use serde::Serialize;

use super::operators::listed_steps;
use super::{Analysis, Observer, rule_help};
use crate::api::requests::*;
use crate::api::{Artifact, Error, EventDetail, EventKey, Format, Options, TimelineQuery};
use crate::report::Report;
use crate::report::rewrite::translated;
use crate::source::InputFile;
use crate::text::{Value, text};

/// A larger result would crowd the analysis out of a browser tab's memory.
const LARGEST_CSV_BYTES: u64 = 256 << 20;

/// The files that a shell has opened, and what has been read of them.
#[derive(Default)]
pub struct Session {
    observer: Option<Arc<dyn Observer>>,
    open: Run,
    other: Option<Run>,
}

/// A [`Request::Answer`].
#[derive(Debug)]
pub enum Response<'a> {
    /// Left to the shell, which knows how much of it to pass on.
    Report(&'a Report),
    /// The same from a saved report, which takes no other options and has no events to ask about.
    SavedReport(&'a Report),
    File(Artifact),
    /// Any other answer.
    Json(String),
}

impl Session {
    /// Tells `observer` how the reading goes of the files that are opened from now on.
    pub fn observe(&mut self, observer: Arc<dyn Observer>) {
        self.observer = Some(observer);
    }

    /// Answers a [`Call`], given as JSON. `files` are for the requests that take some.
    pub fn answer(&mut self, call: &str, files: Vec<InputFile>) -> Result<Response<'_>, Error> {
        let Call { options, request } = serde_json::from_str(call)
            .map_err(|error| text!("session.bad-request", cause = Value::Secret(error.to_string())))?;
        self.dispatch(request, &options, files).map_err(|error| translated(error, options.language))
    }

    fn dispatch(
        &mut self,
        request: AnyRequest,
        options: &Options,
        files: Vec<InputFile>,
    ) -> Result<Response<'_>, Error> {
        let Self { observer, open, other } = self;
        Ok(match request {
            AnyRequest::Open(_) => {
                (*open, *other) = (Run::new(files, observer.clone()), None);
                json::<Open>(&())
            }
            AnyRequest::OpenOther(OpenOther { lazy }) => {
                let mut run = Run::new(files, observer.clone());
                if !lazy {
                    run.select(&options.wording())?;
                }
                *other = Some(run);
                json::<OpenOther>(&())
            }
            AnyRequest::PlaceFiles(answers) => {
                json::<PlaceFiles>(&placement::place(open, &files, &answers, options)?)
            }
            AnyRequest::DecodeText(DecodeText { bytes }) => {
                json::<DecodeText>(&InputFile::from_bytes("", bytes).short_text().unwrap_or_default())
            }
            AnyRequest::Diagnose(_) => match &*open.select(options)? {
                saved if saved.saved_as().is_some() => Response::SavedReport(saved.report()),
                analysis => Response::Report(analysis.report()),
            },
            AnyRequest::DigestRanks(DigestRanks { ranks }) => {
                json::<DigestRanks>(&open.digests(&ranks, options)?)
            }
            AnyRequest::ListSteps(_) => json::<ListSteps>(&listed_steps(open.select(options)?.report())),
            AnyRequest::SaveReport(SaveReport { format }) => {
                file(format!("slowstep-report.{}", extension(format)), open.select(options)?.render(format)?)
            }
            AnyRequest::ListArtifacts(_) => json::<ListArtifacts>(
                &open.select(options)?.artifacts()?.into_iter().map(|artifact| artifact.path).collect(),
            ),
            AnyRequest::SaveArtifact(SaveArtifact { path: None }) => {
                file("slowstep-artifacts.zip", open.select(options)?.artifacts_zip()?)
            }
            AnyRequest::SaveArtifact(SaveArtifact { path: Some(path) }) => {
                let found = open.select(options)?.artifacts()?.into_iter().find(|one| one.path == path);
                Response::File(found.ok_or_else(|| text!("session.no-artifact", path = Value::path(&path)))?)
            }
            AnyRequest::SaveReplay(SaveReplay { operator }) => {
                Response::File(open.select(options)?.replay_package(&operator)?)
            }
            AnyRequest::CheckReplay(CheckReplay { operator }) => {
                let refusal = open.select(options)?.replay_package(&operator).err();
                json::<CheckReplay>(&refusal.map(|error| *error.message))
            }
            AnyRequest::ExplainRule(ExplainRule { rule }) => {
                json::<ExplainRule>(&rule_help(&rule, options.language))
            }
            AnyRequest::ListOperators(ListOperators { query }) => {
                json::<ListOperators>(&(query.offset, open.select(options)?.operators(&query)))
            }
            AnyRequest::ListModules(ListModules { by_line }) => {
                let model = open.select(options)?.report().model.as_ref();
                let rows = model.map(|model| if by_line { &model.lines } else { &model.modules });
                json::<ListModules>(rows.unwrap_or(&Vec::new()))
            }
            AnyRequest::ListScalable(_) => json::<ListScalable>(&open.select(options)?.scalable()?),
            AnyRequest::Predict(Predict { scenario }) => {
                json::<Predict>(&open.select(options)?.predict(&scenario)?)
            }
            AnyRequest::DrawTimeline(DrawTimeline { query }) => {
                json::<DrawTimeline>(&open.select(options)?.timeline(&query)?)
            }
            AnyRequest::DescribeEvent(DescribeEvent { key }) => {
                json::<DescribeEvent>(&event(open.select(options)?, key)?)
            }
            AnyRequest::FindEvent(FindEvent { query, nth }) => {
                json::<FindEvent>(&open.select(options)?.timeline_search(&query, nth)?)
            }
            AnyRequest::MeasureStretch(MeasureStretch { query }) => {
                json::<MeasureStretch>(&open.select(options)?.timeline_measure(&query)?)
            }
            AnyRequest::SaveTrace(SaveTrace { query }) => {
                Response::File(open.select(options)?.chrome_trace(&query)?)
            }
            AnyRequest::DescribeTables(_) => json::<DescribeTables>(&open.select(options)?.sql()?.schema()),
            AnyRequest::RunQuery(RunQuery { query, order, offset, limit }) => {
                json::<RunQuery>(&open.select(options)?.sql()?.slice(&query, order, offset, limit)?)
            }
            AnyRequest::SaveQuery(SaveQuery { query }) => {
                let console = open.select(options)?.sql()?;
                file("slowstep-query.csv", console.csv_file(&query, LARGEST_CSV_BYTES, observer.as_deref())?)
            }
            AnyRequest::Compare(Compare { sides }) => {
                json::<Compare>(&compare::compare(open, other.as_mut(), sides, options)?)
            }
            AnyRequest::SaveComparison(SaveComparison { sides, format }) => {
                let comparison = compare::compare(open, other.as_mut(), sides, options)?;
                let analysis = open.select(options)?;
                let bytes = match format {
                    Some(format) => analysis.render_comparison(&comparison, format)?.into_bytes(),
                    None => analysis.comparison_csv(&comparison)?,
                };
                file(format!("slowstep-comparison.{}", format.map_or("csv", extension)), bytes)
            }
        })
    }
}

/// Lays out the event's rank first, unless the last timeline had it.
fn event(analysis: &mut Analysis, key: EventKey) -> Result<Option<EventDetail>, Error> {
    if analysis.timeline_event(key).is_none() {
        analysis.timeline(&TimelineQuery { ranks: vec![key.rank], pixels: 1, ..TimelineQuery::default() })?;
    }
    Ok(analysis.timeline_event(key))
}

fn extension(format: Format) -> &'static str {
    match format {
        Format::Json => "json",
        Format::Markdown => "md",
        Format::Html => "html",
        _ => "txt",
    }
}

fn json<R: Request<Answer: Serialize>>(answer: &R::Answer) -> Response<'static> {
    // Answers have only text keys, so they always serialise.
    Response::Json(serde_json::to_string(answer).unwrap_or_default())
}

fn file(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Response<'static> {
    Response::File(Artifact { path: name.into(), bytes: bytes.into() })
}
