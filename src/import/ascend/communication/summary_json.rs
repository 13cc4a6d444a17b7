//! The communication and matrix JSON files, of one rank or of the cluster.
//!
//! Their levels differ by producer: rank set, step and kind may each be absent. The keys tell them apart.

use super::names;
use super::summary::{Hashes, MatrixRow, Summaries, Summary, SummaryOp};
use crate::model::{Endpoint, LinkKind, Rank, StepId, StoredTimes, Traffic};
use crate::source::{Damage, Document, InputFile, Json, SourceError};

const TIMES: &str = "Communication Time Info";

pub(crate) fn read_times_json(file: &InputFile, rank: &mut Rank) -> Result<Damage, SourceError> {
    let (summaries, damage) = read_times(file, false)?;
    summaries.add_own_to(rank, file.path(), [Some(TIMES), None]);
    Ok(damage)
}

pub(crate) fn read_matrix_json(file: &InputFile, rank: &mut Rank) -> Result<Damage, SourceError> {
    let (summaries, damage) = read_matrix(file, false)?;
    summaries.add_own_to(rank, file.path(), [None, None]);
    Ok(damage)
}

/// An entry named `{operation}@{group}`, with the levels above it.
struct Entry<'a> {
    name: &'a str,
    group: &'a str,
    step: Option<StepId>,
    rank_set: &'a str,
    value: Json<'a>,
}

fn walk<'a>(above: Entry<'a>, levels_left: u8, visit: &mut dyn FnMut(Entry<'a>)) {
    for (key, value) in above.value.members() {
        let inner = Entry { value, ..above };
        match key {
            _ if levels_left == 0 || names::is_total(key) => {}
            "p2p" | "collective" => walk(inner, levels_left - 1, visit),
            _ if key.starts_with('(') => walk(Entry { rank_set: key, ..inner }, levels_left - 1, visit),
            _ if key.starts_with("step") => {
                walk(Entry { step: names::step(key), ..inner }, levels_left - 1, visit)
            }
            _ => {
                let (name, group) = key.split_once('@').unwrap_or((key, ""));
                visit(Entry { name, group, ..inner });
            }
        }
    }
}

fn read_entries(
    file: &InputFile,
    mut add: impl FnMut(&Entry, std::sync::Arc<str>, &mut Summaries),
) -> Result<(Summaries, Damage), SourceError> {
    const MOST_LEVELS: u8 = 4;
    let document = Document::read(file)?;
    let (mut summaries, mut hashes) = (Summaries::default(), Hashes::default());
    let root = Entry { name: "", group: "", step: None, rank_set: "", value: document.root() };
    walk(root, MOST_LEVELS, &mut |entry| {
        let group = hashes.get(entry.group);
        if !entry.rank_set.is_empty() {
            summaries.rank_sets.entry(group.clone()).or_insert_with(|| names::rank_set(entry.rank_set));
        }
        add(&entry, group, &mut summaries);
    });
    Ok((summaries, document.finish()))
}

pub(super) fn read_times(file: &InputFile, job_wide: bool) -> Result<(Summaries, Damage), SourceError> {
    read_entries(file, |entry, group, summaries| {
        let mut add = |rank: Option<u32>, record: Json| match rank.zip(operation(entry, &group, record)) {
            Some((rank, op)) => summaries.ranks.entry(rank).or_default().ops.push(op),
            None => summaries.bad_rows += 1,
        };
        if job_wide {
            entry
                .value
                .members()
                .for_each(|(rank, record)| add(rank.parse().ok().and_then(names::rank), record));
        } else {
            add(Some(0), entry.value);
        }
    })
}

fn operation(entry: &Entry, group: &std::sync::Arc<str>, record: Json) -> Option<SummaryOp> {
    let figure = |object: Json, key| names::millionths(object.get(key)?.as_f64());
    let times = record.get(TIMES)?;
    let mut op = SummaryOp {
        name: entry.name.into(),
        group: group.clone(),
        step: entry.step,
        start: times.get("Start Timestamp(us)").and_then(Json::micros_as_ns).filter(|start| *start > 0),
        duration: figure(times, "Elapse Time(ms)")?,
        stored: StoredTimes {
            transit: figure(times, "Transit Time(ms)").unwrap_or(0),
            wait: figure(times, "Wait Time(ms)").unwrap_or(0),
        },
        traffic: Vec::new(),
    };
    let mut sdma = None;
    for (transport, info) in record.get("Communication Bandwidth Info").into_iter().flat_map(Json::members) {
        let Some(bytes) = figure(info, "Transit Size(MB)").filter(|bytes| *bytes > 0) else { continue };
        let (bytes, time) = (bytes as u64, figure(info, "Transit Time(ms)").unwrap_or(0));
        match names::link(transport) {
            None | Some(LinkKind::OnChip) => {}
            Some(LinkKind::Other) => sdma = Some((bytes, time)),
            Some(link) => {
                let before = op.traffic.len();
                let sizes = info.get("Size Distribution").into_iter().flat_map(Json::members);
                op.traffic.extend(sizes.filter_map(|(size, figures)| packets(link, size, figures)));
                if op.traffic.len() == before {
                    op.traffic.push(Traffic { link, packet_bytes: bytes, packets: 1, time });
                }
            }
        }
    }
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

pub(super) fn read_matrix(file: &InputFile, job_wide: bool) -> Result<(Summaries, Damage), SourceError> {
    read_entries(file, |entry, group, summaries| {
        for (pair, link) in entry.value.members().filter(|_| Summary::counts(entry.name)) {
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
                    transport: &link.get("Transport Type").and_then(Json::as_str).unwrap_or_default(),
                    megabytes: link.get("Transit Size(MB)").and_then(Json::as_f64),
                    millis: link.get("Transit Time(ms)").and_then(Json::as_f64),
                })
            });
            summaries.bad_rows += u64::from(!added);
        }
    })
}
