//! The communication and matrix JSON files, of one rank or of the cluster.
//!
//! Their levels differ by producer: rank set, step and kind may each be absent. The keys tell them apart.

use std::sync::Arc;

use super::names;
use super::summary::{Hashes, MatrixRow, Summaries, Summary, SummaryOp};
use crate::import::parts::{Outcome, Parts};
use crate::model::{Endpoint, LinkKind, StepId, StoredTimes, Traffic};
use crate::source::{Damage, Document, InputFile, Json, SourceError, Walker};

const TIMES: &str = "Communication Time Info";

pub(crate) fn read_own_times(file: &InputFile, parts: &mut Parts) -> Outcome {
    let (summaries, damage) = read_times(file, false)?;
    summaries.add_own_to(parts, file.path(), [Some(TIMES), None]);
    Ok(damage)
}

pub(crate) fn read_own_matrix(file: &InputFile, parts: &mut Parts) -> Outcome {
    let (summaries, damage) = read_matrix(file, false)?;
    summaries.add_own_to(parts, file.path(), [None, None]);
    Ok(damage)
}

/// An entry named `{operation}@{group}`, with the levels above it.
#[derive(Clone, Copy, Default)]
struct Entry<'a> {
    name: &'a str,
    group: &'a str,
    step: Option<StepId>,
    rank_set: &'a str,
}

type Visit<'v, 'a> = &'v mut dyn FnMut(Entry<'a>, &mut Walker<'a>);

fn walk<'a>(level: &mut Walker<'a>, above: Entry<'a>, levels_left: u8, visit: Visit<'_, 'a>) {
    level.enter(&mut |key, value| match key {
        _ if levels_left == 0 || names::is_total(key) => {}
        "p2p" | "collective" => walk(value, above, levels_left - 1, visit),
        _ if key.starts_with('(') => walk(value, Entry { rank_set: key, ..above }, levels_left - 1, visit),
        _ if key.starts_with("step") => {
            walk(value, Entry { step: names::step(key), ..above }, levels_left - 1, visit)
        }
        _ => {
            let (name, group) = key.split_once('@').unwrap_or((key, ""));
            visit(Entry { name, group, ..above }, value);
        }
    });
}

fn read_entries(
    file: &InputFile,
    mut add: impl FnMut(&Entry, &mut Walker, Arc<str>, &mut Summaries),
) -> Result<(Summaries, Damage), SourceError> {
    const MOST_LEVELS: u8 = 4;
    let (mut summaries, mut hashes) = (Summaries::default(), Hashes::default());
    let document = Document::walk(file, &mut |root| {
        walk(root, Entry::default(), MOST_LEVELS, &mut |entry, value| {
            let group = hashes.get(entry.group);
            if !entry.rank_set.is_empty() {
                summaries.rank_sets.entry(group.clone()).or_insert_with(|| names::rank_set(entry.rank_set));
            }
            add(&entry, value, group, &mut summaries);
        });
    })?;
    Ok((summaries, document.finish()))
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

pub(crate) fn read_times(file: &InputFile, job_wide: bool) -> Result<(Summaries, Damage), SourceError> {
    read_entries(file, |entry, value, group, summaries| {
        let mut add =
            |rank: Option<u32>, record: &mut Walker| match rank.zip(operation(entry, &group, record)) {
                Some((rank, op)) => summaries.ranks.entry(rank).or_default().ops.push(op),
                None => summaries.bad_rows += 1,
            };
        if job_wide {
            value.enter(&mut |rank, record| add(rank.parse().ok().and_then(names::rank), record));
        } else {
            add(Some(0), value);
        }
    })
}

fn operation(entry: &Entry, group: &Arc<str>, record: &mut Walker) -> Option<SummaryOp> {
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
    let [start, duration, transit, wait] = times;
    let mut op = SummaryOp {
        name: entry.name.into(),
        group: group.clone(),
        step: entry.step,
        start: start.and_then(Json::micros_as_ns).filter(|start| *start > 0),
        duration: figure(duration)?,
        stored: StoredTimes { transit: figure(transit).unwrap_or(0), wait: figure(wait).unwrap_or(0) },
        traffic,
    };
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

pub(crate) fn read_matrix(file: &InputFile, job_wide: bool) -> Result<(Summaries, Damage), SourceError> {
    read_entries(file, |entry, links, group, summaries| {
        if !Summary::counts(entry.name) {
            return;
        }
        links.enter(&mut |pair, link| {
            let [transport, size, time] =
                pick(link, ["Transport Type", "Transit Size(MB)", "Transit Time(ms)"]);
            let end = |number: &str| names::rank(number.parse().ok()?);
            let (source, destination) = pair.split_once('-').unwrap_or_default();
            let added = end(source).is_some_and(|source| {
                let ends = [source, end(destination).unwrap_or(source)];
                let (rank, ends) = if job_wide {
                    (source, ends.map(Endpoint::Global))
                } else {
                    (0, ends.map(Endpoint::Local))
                };
                summaries.ranks.entry(rank).or_default().add_link(MatrixRow {
                    name: entry.name,
                    group: group.clone(),
                    step: entry.step,
                    ends,
                    transport: &transport.and_then(Json::as_str).unwrap_or_default(),
                    megabytes: size.and_then(Json::as_f64),
                    millis: time.and_then(Json::as_f64),
                })
            });
            summaries.bad_rows += u64::from(!added);
        });
    })
}
