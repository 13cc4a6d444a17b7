//! Gives added files their paths among the open ones.
//!
//! Ranks are told apart by folder, but a file chooser gives bare names, and every Ascend rank writes the same
//! ones. So an addition stays together, in the folder of its rank. If it does not state that rank, the user must.

use std::collections::BTreeMap;

use super::run::Run;
use crate::api::requests::{Membership, PlaceFiles, Placement, RankQuestion};
use crate::api::{Error, Options};
use crate::engine::exported::survey;
use crate::import::{CapturePlan, RankUnit, Source, is_recognised, rank_units, same_bytes};
use crate::model::{MOST_RANKS, RankId};
use crate::report::build::file_uses;
use crate::report::{Platform, Report};
use crate::source::InputFile;
use crate::text::{Value, text};

pub(super) fn place(
    open: &mut Run,
    added: &[InputFile],
    answers: &PlaceFiles,
    options: &Options,
) -> Result<Placement, Error> {
    if !added.iter().any(is_recognised) {
        let (survey, _) = survey(added.to_vec());
        if survey.captures.is_empty() {
            let files = file_uses(&survey.files, []);
            return Err(Error { files, ..text!("session.nothing-to-add").into() });
        }
    }
    let (units, files) = (rank_units(added), open.files.clone());
    let addition = Addition { open: &files, open_prefix: String::new(), added };
    if let [unit] = units.as_slice()
        && let Ok(report) = open.select(options).map(|analysis| analysis.report())
        && report.coverage.platform == Some(Platform::Ascend)
        && let Some(plan) = survey(files.clone()).0.captures.get(report.coverage.capture)
    {
        return addition.of_one_rank(unit, plan, report, answers);
    }
    Ok(addition.as_named(&units))
}

struct Addition<'a> {
    open: &'a [InputFile],
    open_prefix: String,
    added: &'a [InputFile],
}

impl Addition<'_> {
    fn of_one_rank(
        mut self,
        unit: &RankUnit,
        plan: &CapturePlan,
        report: &Report,
        answers: &PlaceFiles,
    ) -> Result<Placement, Error> {
        let is_loose = unit.home.is_empty();
        let only = plan.ranks.first_key_value().filter(|_| plan.ranks.len() == 1);
        let unnumbered = only.filter(|_| report.coverage.captures.len() == 1).filter(|(_, sources)| {
            rank_units(&sources.iter().map(|source| source.file.clone()).collect::<Vec<_>>())
                .iter()
                .all(|unit| unit.rank.is_none())
        });
        let ask = |about_open, sources: &[Source]| {
            let paths = sources.iter().map(|source| source.file.path().to_owned()).collect();
            let open_ranks = plan.ranks.keys().copied().filter(|_| unnumbered.is_none()).collect();
            Ok(Placement::Ask(RankQuestion { about_open, paths, open_ranks }))
        };
        // In a job of one device there is no other rank that they could belong to.
        let is_one_device = report.communication.is_none() && report.coverage.missing_ranks.is_empty();
        if let Some((&only, _)) = only.filter(|_| is_loose && is_one_device)
            && (unnumbered.is_some() || unit.rank.is_none_or(|rank| rank == only))
            && let Some(placement) = self.completing(unit, plan, only)
        {
            return Ok(placement);
        }
        let rank = match unit.rank.map(Membership::Rank).or(answers.added) {
            None if is_loose => return ask(false, &unit.sources),
            None => return Ok(self.as_named(std::slice::from_ref(unit))),
            Some(Membership::OtherCapture) => return Ok(self.into_other_capture()),
            Some(Membership::Rank(rank)) => rank,
        };
        // The key of the same rank in `plan`.
        let mut same = Some(rank);
        match (unnumbered, answers.open) {
            (None, _) => {}
            (Some((_, sources)), None) => return ask(true, sources),
            (Some(_), Some(Membership::OtherCapture)) => return Ok(self.into_other_capture()),
            (Some((&key, _)), Some(Membership::Rank(open))) => {
                (self.open_prefix, same) = (rank_folder(open)?, (open == rank).then_some(key));
            }
        }
        if !is_loose {
            return Ok(self.as_named(std::slice::from_ref(unit)));
        }
        let folder = rank_folder(rank)?;
        let placement = match same.filter(|key| plan.ranks.contains_key(key)) {
            Some(key) => self.completing(unit, plan, key),
            None => self.under(&folder, &[]),
        };
        Ok(placement.unwrap_or_else(|| self.apart(&folder)))
    }

    /// In the folder of an open rank, unless that has other files of the same formats.
    fn completing(&self, unit: &RankUnit, plan: &CapturePlan, rank: RankId) -> Option<Placement> {
        let (held, home) = (plan.ranks.get(&rank)?, plan.folders.get(&rank)?);
        let mut copies = Vec::new();
        for source in &unit.sources {
            let mut rivals = held.iter().filter(|other| other.has_format_of(source)).peekable();
            if rivals.peek().is_some() {
                rivals.find(|other| same_bytes(&other.file, &source.file))?;
                copies.push(source.file.path());
            }
        }
        let folder = match held.iter().find(|source| source.file.path() == home) {
            None => format!("{home}/"),
            // The rank has no folder of its own.
            Some(Source { file, .. }) => {
                let own = if plan.ranks.len() > 1 { rank_folder(rank).ok()? } else { String::new() };
                format!("{}{own}", home.strip_suffix(file.name())?)
            }
        };
        self.under(&format!("{}{folder}", self.open_prefix), &copies)
    }

    /// Under their own paths, unless that would mix them with other files.
    fn as_named(&self, units: &[RankUnit]) -> Placement {
        let is_taken = |unit: &RankUnit| {
            let folder = format!("{}/", unit.home);
            unit.home.is_empty() || self.open.iter().any(|file| file.path().starts_with(&folder))
        };
        let adds_nothing = |placement: &Placement| matches!(placement, Placement::Paths { added, .. } if added.iter().all(Option::is_none));
        let unmixed = |placement: &Placement| adds_nothing(placement) || !units.iter().any(is_taken);
        self.under("", &[]).filter(unmixed).unwrap_or_else(|| self.apart(""))
    }

    /// Side by side, since files at the top would be taken for a part of the folder below them.
    fn into_other_capture(mut self) -> Placement {
        self.open_prefix = "(1)/".to_owned();
        self.apart("")
    }

    /// In `folder`, without `copies`; `None` if a path is taken by a file with other content.
    fn under(&self, folder: &str, copies: &[&str]) -> Option<Placement> {
        let open: BTreeMap<_, _> =
            self.open.iter().map(|file| (format!("{}{}", self.open_prefix, file.path()), file)).collect();
        let path = |file: &InputFile| {
            let path = format!("{folder}{}", file.path());
            match open.get(&path) {
                Some(namesake) => same_bytes(namesake, file).then_some(None),
                None => Some((!copies.contains(&file.path())).then_some(path)),
            }
        };
        let added = self.added.iter().map(path).collect::<Option<_>>()?;
        Some(Placement::Paths { open_prefix: self.open_prefix.clone(), added })
    }

    /// In `folder`, within a numbered one that is new.
    fn apart(&self, folder: &str) -> Placement {
        let is_free = |top: &String| !self.open.iter().any(|file| file.path().starts_with(top));
        let top = (2_u32..).map(|number| format!("({number})/")).find(is_free).unwrap_or_default();
        let added = self.added.iter().map(|file| Some(format!("{top}{folder}{}", file.path()))).collect();
        Placement::Paths { open_prefix: self.open_prefix.clone(), added }
    }
}

fn rank_folder(rank: RankId) -> Result<String, Error> {
    if rank >= MOST_RANKS {
        return Err(text!("session.rank-too-high", most = Value::Rank(MOST_RANKS - 1)).into());
    }
    Ok(format!("rank_{rank}/"))
}
