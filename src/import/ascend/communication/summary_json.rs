//! The communication and matrix JSON files, of one rank or of the cluster.
//!
//! Their levels differ by producer: rank set, step and kind may each be absent. The keys tell them apart.

use super::names;
use super::summary::{Entry, Summaries, SummaryOp};
use crate::import::parts::{Outcome, Parts};
use crate::model::{LinkKind, StepId, Traffic};
use crate::source::{Damage, Document, InputFile, Json, SourceError, Walker};

const TIMES: &str = "Communication Time Info";
const MOST_LEVELS: u8 = 4;

/// Reads the value of an entry: [`add_times`] or [`add_links`].
pub(crate) type AddEntry = fn(&mut Summaries, Entry, &mut Walker);

pub(crate) fn read(
    file: &InputFile,
    job_wide: bool,
    add: AddEntry,
) -> Result<(Summaries, Damage), SourceError> {
    let tables = [(!job_wide).then_some(TIMES), None];
    let mut reader = Reader { summaries: Summaries { job_wide, tables, ..Summaries::default() }, add };
    let document = Document::walk(file, &mut |root| reader.walk(root, None, "", MOST_LEVELS))?;
    Ok((reader.summaries, document.finish()))
}

pub(crate) fn read_own(file: &InputFile, parts: &mut Parts, add: AddEntry) -> Outcome {
    let (summaries, damage) = read(file, false, add)?;
    summaries.add_to(parts, file.path());
    Ok(damage)
}

struct Reader {
    summaries: Summaries,
    add: AddEntry,
}

impl Reader {
    /// Goes down to the entries, which are named `{operation}@{group}`.
    fn walk(&mut self, level: &mut Walker, step: Option<StepId>, ranks: &str, levels_left: u8) {
        level.enter(&mut |key, value| match key {
            _ if levels_left == 0 || names::is_total(key) => {}
            "p2p" | "collective" => self.walk(value, step, ranks, levels_left - 1),
            _ if key.starts_with('(') => self.walk(value, step, key, levels_left - 1),
            _ if key.starts_with("step") => self.walk(value, names::step(key), ranks, levels_left - 1),
            _ => {
                let (name, group) = key.split_once('@').unwrap_or((key, ""));
                self.summaries.add_rank_set(group, ranks);
                (self.add)(&mut self.summaries, Entry { name, group, step }, value);
            }
        });
    }
}

/// The values of some of an object's members.
fn pick<'a, const N: usize>(object: &mut Walker<'a>, keys: [&str; N]) -> [Option<Json<'a>>; N] {
    let mut values = [None; N];
    object.enter(&mut |key, value| {
        if let Some(place) = keys.iter().position(|wanted| *wanted == key) {
            values[place] = values[place].or(value.take());
        }
    });
    values
}

fn figure(value: Option<Json>) -> Option<i64> {
    names::millionths(value?.as_f64())
}

pub(crate) fn add_times(summaries: &mut Summaries, entry: Entry, value: &mut Walker) {
    if summaries.job_wide {
        value.enter(&mut |rank, record| {
            summaries.add_op(summaries.rank(rank.parse().ok()), operation(entry, record));
        });
    } else {
        summaries.add_op(Some(0), operation(entry, value));
    }
}

fn operation(entry: Entry, record: &mut Walker) -> Option<SummaryOp> {
    let (mut times, mut traffic, mut sdma) = ([None; 4], Vec::new(), None);
    record.enter(&mut |key, part| match key {
        TIMES => {
            times =
                pick(part, ["Start Timestamp(us)", "Elapse Time(ms)", "Transit Time(ms)", "Wait Time(ms)"])
        }
        "Communication Bandwidth Info" => part.enter(&mut |transport, info| {
            let [size, time, sizes] =
                pick(info, ["Transit Size(MB)", "Transit Time(ms)", "Size Distribution"]);
            let Some(bytes) = figure(size).filter(|bytes| *bytes > 0) else { return };
            let (bytes, time) = (bytes as u64, figure(time).unwrap_or(0));
            match names::link(transport) {
                None | Some(LinkKind::OnChip) => {}
                Some(LinkKind::Other) => sdma = Some((bytes, time)),
                Some(link) => {
                    let before = traffic.len();
                    let sizes = sizes.into_iter().flat_map(Json::members);
                    traffic.extend(sizes.filter_map(|(size, figures)| packets(link, size, figures)));
                    if traffic.len() == before {
                        traffic.push(Traffic { link, packet_bytes: bytes, packets: 1, time });
                    }
                }
            }
        }),
        _ => {}
    });
    let [start, millis @ ..] = times;
    let mut op =
        SummaryOp::new(entry, start.and_then(Json::micros_as_ns), millis.map(|time| time?.as_f64()))?;
    op.traffic = traffic;
    if let Some((bytes, time)) = sdma {
        op.add_sdma_rest(bytes, time);
    }
    Some(op)
}

/// From `"2.06": [12, 1.57]`: twelve transfers of 2.06 MB took 1.57 ms.
fn packets(link: LinkKind, megabytes: &str, figures: Json) -> Option<Traffic> {
    let mut figures = figures.items();
    Some(Traffic {
        link,
        packet_bytes: names::millionths(megabytes.parse().ok())? as u64,
        packets: figures.next()?.as_i64()?.try_into().ok()?,
        time: names::millionths(figures.next()?.as_f64())?,
    })
}

pub(crate) fn add_links(summaries: &mut Summaries, entry: Entry, links: &mut Walker) {
    if entry.is_repeat() {
        return;
    }
    links.enter(&mut |pair, link| {
        let [transport, figures @ ..] =
            pick(link, ["Transport Type", "Transit Size(MB)", "Transit Time(ms)"]);
        let ends = <[&str; 2]>::from(pair.split_once('-').unwrap_or_default()).map(|end| end.parse().ok());
        summaries.add_link(
            entry,
            ends,
            transport.unwrap_or_default().unquoted(),
            figures.map(|it| it?.as_f64()),
        );
    });
}
