//! What is open, picked and compared, as one value. New files get a new one, and the old one comes back if they fail.

use std::rc::Rc;
use std::sync::Arc;

use slowstep::Options;
use slowstep::report::Report;
use slowstep::requests::{PlaceFiles, RankQuestion};
use slowstep::what_if::Scenario;
use slowstep_worker::PickedFile;

use super::connection::Connection;
use super::fetching::Served;
use super::remembered::Remembered;
use crate::failure::Failure;
use crate::route::{Route, Tab};
use crate::selection::Selection;

/// Where the analysis stands. It is also the `data-state` attribute of the root element.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum State {
    /// No files.
    #[default]
    Empty,
    /// Reading. There may be a report already: an early revision, or the one before a change of options.
    Loading,
    /// The report is final.
    Ready,
    /// Stopped before there was a report. The files are kept for another try.
    Cancelled,
    /// There is no report, and a [`Notice`] says why. The files are kept.
    Failed,
}

impl State {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Empty => "empty",
            Self::Loading => "loading",
            Self::Ready => "ready",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }
}

/// What stands above the view, until the user does something else.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Notice {
    Failed(Failure),
    /// New files were not taken, and the report is as it was.
    Unchanged(Failure),
    Question(RankQuestion),
    /// Added files did not join the reported capture.
    OtherCapture,
}

/// A second run, to compare with.
#[derive(Clone, PartialEq)]
pub(crate) struct OtherRun {
    pub(crate) name: String,
    pub(crate) is_baseline: bool,
    /// Tells it from an earlier run of the same name.
    pub(super) id: u64,
}

/// Where the files came from, if not from the user.
#[derive(Clone, Default)]
pub(super) enum Origin {
    #[default]
    User,
    Site(Served),
    /// The embedding page, which has this origin.
    Parent(String),
}

impl Origin {
    /// The user did not come from the landing page, so Back must not lead there.
    pub(super) fn has_no_landing(&self) -> bool {
        matches!(self, Self::Site(Served::Addresses(_)) | Self::Parent(_))
    }
}

#[derive(Default)]
pub(super) struct Workspace {
    /// Changes with the files.
    pub(super) id: u64,
    pub(super) origin: Origin,
    pub(super) connection: Rc<Connection>,
    pub(super) state: State,
    /// Marks the one diagnosis that is awaited.
    pub(super) turn: u64,
    /// Marks the additions and second runs that are being read.
    pub(super) side_reads: Vec<u64>,
    /// Those last asked for.
    pub(super) options: Options,
    /// Those of the last final report.
    pub(super) settled: Option<Options>,
    pub(super) report: Option<Arc<Report>>,
    pub(super) is_saved: bool,
    /// The what-if that the user has put together.
    pub(super) scenario: Scenario,
    pub(super) remembered: Remembered,
    /// The tab and its parameters. The capture, rank, selection and step time are in `options`.
    view: Route,
    /// The Compare tab as it was left.
    compared: Route,
    pub(super) other_run: Option<OtherRun>,
    pub(super) notice: Option<Notice>,
    /// Why a link's selection was given up, to be said once the whole is reported.
    pub(super) given_up: Option<Failure>,
    /// Added files that wait for the user to name a rank, and the answers so far.
    pub(super) unplaced: Option<(Vec<PickedFile>, PlaceFiles)>,
    /// How many captures there were before files were added.
    pub(super) captures_before: Option<usize>,
}

impl Workspace {
    /// One with no files, and nothing picked or compared.
    pub(super) fn emptied(&self, id: u64) -> Self {
        Self { id, options: self.options.wording(), ..Self::default() }
    }

    /// One for more files of the same job, on its verdict. It keeps the device and the second run.
    pub(super) fn extended(&self, id: u64, files: Vec<PickedFile>) -> Self {
        Self {
            connection: Rc::new(Connection::new(files, self.connection.other_files.borrow().clone())),
            options: self.options.unselected(),
            other_run: self.other_run.clone(),
            captures_before: self.report.as_ref().map(|report| report.coverage.captures.len()),
            ..self.emptied(id)
        }
    }

    pub(super) fn route(&self) -> Route {
        let Options { capture, rank, step_time_us, .. } = self.options;
        Route {
            capture,
            rank,
            selection: Selection::in_options(&self.options),
            step_time_us,
            ..self.view.clone()
        }
    }

    pub(super) fn set_route(&mut self, mut route: Route) {
        if route.capture != self.options.capture {
            self.options.op_names.clear();
        }
        let now = self.route();
        // Other steps have other findings, kernels and groups.
        if (route.capture, route.rank, &route.selection) != (now.capture, now.rank, &now.selection) {
            self.scenario = Scenario::default();
            self.remembered.forget_selection();
        }
        (self.options.capture, self.options.rank) = (route.capture, route.rank);
        self.options.step_time_us = route.step_time_us;
        route.selection.clone().apply(&mut self.options);
        if route.tab == Tab::Compare {
            if route.details.is_empty() && self.view.tab != Tab::Compare {
                route.details = self.compared.details.clone();
            }
            self.compared = route.clone();
        }
        self.view = route;
    }

    /// Takes the language and the redaction from `other`.
    pub(super) fn keep_wording(&mut self, other: &Options) {
        let options = &mut self.options;
        (options.language, options.redact, options.redact_names) =
            (other.language, other.redact, other.redact_names);
    }

    /// Returns to the last final report, if there is one.
    pub(super) fn revert(&mut self) -> bool {
        let Some(settled) = self.settled.clone() else { return false };
        let wanted = std::mem::replace(&mut self.options, settled);
        self.keep_wording(&wanted);
        (self.state, self.turn) = (State::Ready, 0);
        true
    }

    /// Ends the worker, with whatever it was doing.
    pub(super) fn interrupt(&mut self) {
        self.connection.stop();
        self.side_reads.clear();
        self.turn = 0;
    }
}
