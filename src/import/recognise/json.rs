//! Recognises JSON files by the keys in their first kilobytes.

use super::{Clues, Verdict, rank_id};
use crate::import::format::{FORMATS, Format};
use crate::source::{Event, InputFile, Json, SourceError, TraceItem, TraceScanner, text_after};
use crate::text::text;

const SAMPLE_EVENTS: usize = 64;
const ASCEND_PROCESSES: [&str; 5] = ["Ascend Hardware", "CANN", "Overlap Analysis", "HCCL", "AI Core Freq"];

pub(super) fn recognise(file: &InputFile, head: &str, named: Option<Format>) -> Result<Verdict, SourceError> {
    let root = Json::parse(head);
    let keys: Vec<&str> = root.items().next().unwrap_or(root).members().map(|(key, _)| key).collect();
    let has = |wanted: &[&str]| wanted.iter().any(|key| keys.contains(key));
    let plain = |format| Ok(Verdict::Is(format, Clues::default()));
    let number = |path: &[&str]| path.iter().try_fold(root, |json, key| json.get(key))?.as_i64();
    match () {
        () if has(&["traceEvents", "deviceProperties", "distributedInfo"])
            || root.is_array() && has(&["ph"]) =>
        {
            trace(file, named)
        }
        () if has(&["coverage"]) && has(&["version"]) => Ok(Verdict::Skip(text!("intake.saved-report"))),
        () if has(&["context_mode"]) && !has(&["ms_version", "profiler_parameters"]) => {
            Ok(Verdict::Skip(text!("intake.legacy-mindspore")))
        }
        () if has(&["start_info", "end_info", "profiler_parameters"])
            || root.get("config").is_some_and(|config| config.get("common_config").is_some()) =>
        {
            let (rank, moment) =
                (number(&["rank_id"]).and_then(rank_id), number(&["end_info", "collectionTimeEnd"]));
            Ok(Verdict::Is(Format::ProfilerInfo, Clues { rank, moment, ..Clues::default() }))
        }
        () if has(&["ENV_VARIABLES", "distributed_args", "parallel_group_info"]) => {
            let rank = number(&["distributed_args", "rank"]).and_then(rank_id);
            Ok(Verdict::Is(Format::ProfilerMetadata, Clues { rank, ..Clues::default() }))
        }
        () if has(&["DeviceInfo"]) => {
            let host = root.get("hostname").and_then(Json::as_str).unwrap_or_default().into_owned();
            let (rank, device) =
                (number(&["rank_id"]).and_then(rank_id), number(&["devices"]).map(|id| (host, id)));
            Ok(Verdict::Is(Format::DeviceInfo, Clues { rank, device, ..Clues::default() }))
        }
        () if root.get("collective").is_some_and(Json::is_array) => plain(Format::CommunicationGroup),
        () if root.is_array() && has(&["file"]) && has(&["batch_size"]) => plain(Format::GraphCaptureDetails),
        () if has(&["gpu_utilization", "memcpy_summary", "peak_hbm_bw_tbs", "parent_chain"]) => {
            plain(Format::JarvisJson)
        }
        () => match communication(root, &mut Vec::new()).or(named.filter(|_| !has(&["version"]))) {
            Some(Format::KinetoTrace | Format::GraphCaptureTrace) => trace(file, named),
            Some(format) if is_json(format) => {
                Ok(Verdict::Is(format, Clues { moment: first_start(head), ..Clues::default() }))
            }
            _ => Ok(Verdict::Unknown),
        },
    }
}

/// When the first collective in a communication file began.
fn first_start(head: &str) -> Option<i64> {
    let (_, after) = head.split_once("\"Start Timestamp(us)\":")?;
    Json::parse(after.split([',', '}']).next()?).micros_as_ns()
}

fn is_json(format: Format) -> bool {
    let traits = FORMATS.iter().filter(|traits| traits.format == format);
    traits
        .flat_map(|traits| traits.names)
        .any(|(start, end)| end.ends_with(".json") || start.contains(".json"))
}

/// Descends to the first record. The keys on the way there tell a rank's file from a cluster's.
fn communication<'a>(json: Json<'a>, keys: &mut Vec<&'a str>) -> Option<Format> {
    json.members().find_map(|(key, value)| {
        let of_cluster = keys.len() == 4 && !matches!(keys[1], "p2p" | "collective");
        match key {
            "Communication Time Info" | "Communication Bandwidth Info" => {
                Some(if of_cluster { Format::ClusterCommunication } else { Format::Communication })
            }
            "Transport Type" => Some(if of_cluster {
                Format::ClusterCommunicationMatrix
            } else {
                Format::CommunicationMatrix
            }),
            _ if keys.len() < 4 => {
                keys.push(key);
                let format = communication(value, keys);
                keys.pop();
                format
            }
            _ => None,
        }
    })
}

fn trace(file: &InputFile, named: Option<Format>) -> Result<Verdict, SourceError> {
    let mut scanner = TraceScanner::open(file)?;
    let (mut clues, mut base, mut first_start) = (Clues::default(), 0, None);
    let (mut events, mut has_header, mut from_kineto, mut from_ascend) = (0, false, false, false);
    while events < SAMPLE_EVENTS {
        match scanner.next_item() {
            Some(TraceItem::Metadata(key, value)) => {
                from_kineto |= matches!(key, "schemaVersion" | "deviceProperties");
                has_header |= matches!(key, "deviceProperties" | "distributedInfo");
                match key {
                    "distributedInfo" => read_distributed(value, &mut clues),
                    "baseTimeNanoseconds" => base = value.as_i64().unwrap_or(0),
                    _ => {}
                }
            }
            Some(TraceItem::Event(event)) => {
                events += 1;
                from_ascend |= is_ascend(&event);
                from_kineto |= is_kineto(&event);
                // Metadata events can carry the time of the export, or none.
                first_start = first_start.or(event
                    .get("dur")
                    .and(event.get("ts"))
                    .and_then(Json::micros_as_ns)
                    .filter(|&ts| ts > 0));
            }
            None => break,
        }
    }
    if let (0, Some(cause)) = (events, scanner.finish().stopped()) {
        return Err(cause.clone());
    }
    clues.moment = first_start.and_then(|start| start.checked_add(base));
    if !from_kineto && (from_ascend || named == Some(Format::AscendTrace)) {
        return Ok(Verdict::Is(Format::AscendTrace, clues));
    }
    if !has_header && events == SAMPLE_EVENTS {
        trailing_rank(file, &mut clues);
    }
    let of_capture =
        named == Some(Format::GraphCaptureTrace) || file.path().rsplit('/').nth(1) == Some("capture_traces");
    let format = if of_capture { Format::GraphCaptureTrace } else { Format::KinetoTrace };
    Ok(Verdict::Is(format, clues))
}

fn is_kineto(event: &Event<'_>) -> bool {
    const CATEGORIES: [&str; 5] = ["kernel", "cuda_runtime", "gpu_memcpy", "ac2g", "user_annotation"];
    event.get("cat").and_then(Json::as_str).is_some_and(|category| CATEGORIES.contains(&&*category))
        || event.get("args").and_then(|args| args.get("External id")).is_some()
}

fn is_ascend(event: &Event<'_>) -> bool {
    let argument = |key| event.get("args")?.get(key);
    event.get("ts").is_some_and(|ts| ts.as_str().is_some())
        || ["Task Type", "connection_id"].into_iter().any(|key| argument(key).is_some())
        || argument("name").and_then(Json::as_str).is_some_and(|name| ASCEND_PROCESSES.contains(&&*name))
}

fn read_distributed(info: Json<'_>, clues: &mut Clues) {
    clues.rank = info.get("rank").and_then(Json::as_i64).and_then(rank_id);
    clues.world_size = info.get("world_size").and_then(Json::as_i64).and_then(|size| size.try_into().ok());
}

pub(super) fn trailing_rank(file: &InputFile, clues: &mut Clues) {
    if let Some(text) = text_after(file, "\"distributedInfo\"") {
        read_distributed(Json::parse(text.trim_start().trim_start_matches(':')), clues);
    }
}
