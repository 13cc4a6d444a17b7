//! Reduces one rank to its digest file.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::analysis::communication::is_role_name;
use crate::analysis::digest::Digest;
use crate::analysis::selection::Selection;
use crate::api::{Artifact, Error, Options};
use crate::engine::diagnose::examinations;
use crate::engine::export::zipped;
use crate::engine::store::{Detail, OpenRank, RankStore};
use crate::finding::Phase;
use crate::import::{Header, Member, is_public_name};
use crate::model::{RankId, StepId, Usage};
use crate::report::redact::redact_part;
use crate::rules::Examination;
use crate::text::{Value, text};

const MOST_BYTES: u64 = 2_000_000;
/// A digest is one part in this many of its profile, unless the profile is so small that that would cost it steps.
const OF_PROFILE: u64 = 100;
const ALWAYS_ALLOWED: u64 = 200_000;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Content {
    summary: Option<Digest>,
    events: Digest,
    examinations: Vec<Examination>,
}

pub(super) struct Writer<'a> {
    pub store: &'a RankStore,
    pub selection: &'a Selection,
    pub options: &'a Options,
    pub key: &'a str,
}

impl Writer<'_> {
    /// A file that is too large loses its later steps, and at last its single collectives.
    pub fn file(&self, open: &OpenRank) -> Result<Artifact, Error> {
        let id = open.rank.id;
        let room = (self.store.profile_bytes(id) / OF_PROFILE).clamp(ALWAYS_ALLOWED, MOST_BYTES);
        let (summary, mut events) = (self.summary(id, open), portable(&open.digest));
        let mut last_step = None;
        let mut has_operations = true;
        loop {
            let examinations = examinations(open, Arc::new(events.clone()), self.selection);
            let mut content = Content { summary: summary.clone(), events: events.clone(), examinations };
            last_step.iter().zip(&mut content.summary).for_each(|(&last, summary)| summary.shorten(last));
            content.summary.take_if(|_| !has_operations);
            let bytes = self.packed(&content, last_step)?;
            let share = room as f64 / bytes.len() as f64;
            if let Some(last) = fewer_steps(&events, share) {
                events.shorten(last);
                last_step = Some(last);
            } else if bytes.len() as u64 <= MOST_BYTES {
                let run =
                    crc32fast::hash(&events.time_origin.or(events.kernel_time).unwrap_or(0).to_le_bytes());
                return Ok(Artifact { path: format!("rank-{id}-{run:08x}.digest"), bytes });
            } else if std::mem::take(&mut has_operations) {
                events.repairs.add("undigested-collective", events.communication.ops.len() as u64);
                events.communication.drop_operations();
            } else {
                return Err(text!(
                    "digest.too-large",
                    rank = Value::Rank(id),
                    limit = Value::Bytes(MOST_BYTES)
                )
                .into());
            }
        }
    }

    /// A job is diagnosed from digests as it is from profiles, beginning with the summaries that suffice.
    fn summary(&self, id: RankId, open: &OpenRank) -> Option<Digest> {
        let summary = self.store.digest(id, Detail::Summary);
        let suffices =
            summary.events_unread && !summary.needs_events() && !self.store.capture().has_snapshot(id);
        (suffices && !open.digest.steps.are_found()).then(|| portable(&summary))
    }

    fn packed(&self, content: &Content, last_step: Option<StepId>) -> Result<Vec<u8>, Error> {
        let is_public: fn(&str) -> bool = |name| is_public_name(name) || is_role_name(name);
        let redacted = (self.options.redact || self.options.redact_names).then(|| {
            let redacted = redact_part(content, self.options.redact_names.then_some(is_public), self.key);
            redacted.ok_or_else(|| text!("saved.unredactable"))
        });
        let redacted = redacted.transpose()?;
        let Content { summary, events, examinations } = redacted.as_ref().unwrap_or(content);
        let header = Header {
            version: Header::VERSION,
            rank: events.id,
            start: events.time_origin,
            profile_bytes: self.store.plan().profile_bytes(events.id),
            first_steady_step: first_steady_step(events),
            last_step,
            collectives_a_step: events.communication.ops.len().div_ceil(events.steps.listed().len().max(1))
                as u64,
            has_summary: summary.is_some(),
            has_events: self.store.capture().has_events(events.id),
        };
        let members = [
            Some((Member::Header, serde_json::to_vec(&header))),
            summary.as_ref().map(|summary| (Member::Summary, serde_json::to_vec(summary))),
            Some((Member::Events, serde_json::to_vec(events))),
            Some((Member::Examinations, serde_json::to_vec(examinations))),
        ];
        // Every key is text or an enum, so they always serialise.
        let file = |(member, json): (Member, serde_json::Result<_>)| Artifact {
            path: member.name().into(),
            bytes: json.unwrap_or_default(),
        };
        zipped(|add| members.into_iter().flatten().map(file).try_for_each(add))
    }
}

/// Without what only the rules on the node need, and without the files that were in order.
fn portable(digest: &Digest) -> Digest {
    let mut digest = digest.clone();
    (digest.setup.environment, digest.setup.slow_settings) = Default::default();
    digest.files.retain(|file| file.usage >= Usage::Partial);
    digest
}

fn first_steady_step(digest: &Digest) -> Option<StepId> {
    digest.steps.steady().iter().find(|step| step.label.phase != Phase::WarmUp)?.id
}

/// The last step of a little under `share` of them, if that is fewer. One steady step always stays.
fn fewer_steps(digest: &Digest, share: f64) -> Option<StepId> {
    const MARGIN: f64 = 0.85;
    let steps = digest.steps.steady();
    let kept = steps.get(((steps.len() as f64 * share * MARGIN) as usize).saturating_sub(1))?;
    let last = kept.id.max(first_steady_step(digest))?;
    (share < 1.0 && Some(last) < steps.last()?.id).then_some(last)
}
