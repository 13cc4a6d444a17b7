//! What a file's name and folder say about it.

use crate::import::format::Format;
use crate::import::readers::formats;
use crate::import::signature::rank_id;
use crate::model::RankId;
use crate::text::{Text, text};

const CLUTTER_FOLDERS: [&str; 5] = ["__MACOSX", ".git", ".ipynb_checkpoints", "__pycache__", "$RECYCLE.BIN"];
const CLUTTER_FILES: [&str; 3] = [".ds_store", "thumbs.db", "desktop.ini"];
/// Zip files that are documents, packages or weights.
const FOREIGN_EXTENSIONS: [&str; 7] = ["docx", "pptx", "jar", "whl", "npz", "pt", "pth"];
const UNUSED_OUTPUTS: [&str; 9] = [
    "npu_mem",
    "l2_cache",
    "data_preprocess",
    "static_op_mem",
    "soc_pmu",
    "performance_comparison_result",
    "mindstudio_insight_data",
    "trace_view_mindstudio_insight_data",
    "msprof_tx",
];
const LEGACY_MINDSPORE: [&str; 8] = [
    "hccl_raw_",
    "step_trace_raw_",
    "flops_summary_",
    "ascend_cluster_analyse_",
    "aicore_intermediate_",
    "aicpu_intermediate_",
    "framework_raw_",
    "ascend_timeline_display_",
];

/// The timelines that msprof writes beside `msprof_*.json`, which joins them all.
const TIMELINE_PARTS: [&str; 9] = [
    "acl",
    "ai_stack_time",
    "ge",
    "ge_op_execute",
    "hccl",
    "runtime_api",
    "step_trace",
    "task_time",
    "thread_group",
];
const COMPRESSED: [&str; 4] = [".gz", ".zst", ".zstd", ".xz"];

/// In lower case, without a `.gz` or the like.
fn file_name(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
    COMPRESSED.iter().find_map(|end| name.strip_suffix(end)).map(str::to_owned).unwrap_or(name)
}

pub(super) fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map(|(_, extension)| extension.to_owned()).unwrap_or_default()
}

/// The format whose writer names files so.
pub(super) fn format(path: &str) -> Option<&'static Format> {
    let name = file_name(path);
    let fits = |(start, end): &(&str, &str)| name.starts_with(start) && name.ends_with(end);
    formats().find(|format| format.names.iter().any(fits))
}

/// The format of a file that is exactly where and as the Ascend profiler writes it.
pub(in crate::import) fn certain_format(path: &str) -> Option<&'static Format> {
    let format = format(path)?;
    let in_place = path.rsplit('/').nth(1) == Some("ASCEND_PROFILER_OUTPUT")
        && !COMPRESSED.iter().any(|end| path.ends_with(end));
    let named_exactly = if format.has_events() && format.sql_name.is_some() {
        writers_rank(path).is_some()
    } else {
        variant(path).is_empty()
    };
    (in_place && named_exactly).then_some(format)
}

/// Why a file need not even be opened, if its name says so.
pub(crate) fn of_no_use(path: &str) -> Option<Text> {
    let name = file_name(path);
    let folders: Vec<&str> = path.rsplit('/').skip(1).collect();
    let is_device = |folder: &str| folder == "host" || folder.strip_prefix("device_").is_some_and(is_number);
    let is_raw = match folders[..] {
        ["FRAMEWORK", ..] => name.starts_with("torch.") || !name.contains('.'),
        ["data" | "sqlite", device, ..] => is_device(device),
        [device, run, ..] if is_device(device) && run.starts_with("PROF_") => {
            !name.strip_prefix("info.json.").is_some_and(is_number) && extension(path) != "csv"
        }
        _ => false,
    };
    let in_op_run: Vec<&str> = match folders.iter().position(|folder| folder.starts_with("OPPROF_")) {
        Some(depth) => folders[..depth].iter().copied().chain([name.as_str()]).collect(),
        None => Vec::new(),
    };
    let is_clutter = folders.iter().any(|folder| CLUTTER_FOLDERS.contains(folder))
        || CLUTTER_FILES.contains(&name.as_str())
        || name.starts_with("._")
        || name.starts_with("~$");
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let extension = extension(path);
    let is_data = matches!(extension.as_str(), "csv" | "json" | "db" | "xlsx");
    match () {
        () if is_clutter => Some(text!("intake.clutter")),
        () if is_raw => Some(text!("intake.raw")),
        () if in_op_run.contains(&"simulator") => Some(text!("intake.op-simulator")),
        () if in_op_run.iter().any(|part| matches!(*part, "dump" | "visualize_data.bin" | "trace.json")) => {
            Some(text!("intake.unused"))
        }
        () if name.ends_with(".db-shm") || name.ends_with(".db-wal") => Some(text!("intake.journal")),
        () if is_data && starts_with_any(&UNUSED_OUTPUTS) => Some(text!("intake.unused")),
        () if is_data && starts_with_any(&LEGACY_MINDSPORE) => Some(text!("intake.legacy-mindspore")),
        () if matches!(extension.as_str(), "ods" | "xlsb" | "numbers") => {
            Some(text!("intake.other-spreadsheet"))
        }
        () if FOREIGN_EXTENSIONS.contains(&extension.as_str()) => Some(text!("intake.unknown")),
        () => None,
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn leading_number(text: &str) -> Option<i64> {
    text[..text.bytes().take_while(u8::is_ascii_digit).count()].parse().ok()
}

/// The rank that the Ascend profiler put in this file's name.
pub(super) fn writers_rank(path: &str) -> Option<RankId> {
    let name = file_name(path);
    let starts = ["ascend_pytorch_profiler_", "ascend_mindspore_profiler_", "profiler_info_"];
    rank_id(leading_number(starts.iter().find_map(|start| name.strip_prefix(start))?)?)
}

/// The number in `rank3`, `rank_3` or `rank-3`, within one part of a path.
pub(crate) fn mentioned_rank(part: &str) -> Option<RankId> {
    let part = part.to_lowercase();
    let starts_word = |at: usize| !part[..at].ends_with(|letter: char| letter.is_ascii_alphabetic());
    let mut mentions = part.match_indices("rank").filter(|(at, _)| starts_word(*at));
    mentions.find_map(|(at, word)| {
        let rest = &part[at + word.len()..];
        rank_id(leading_number(
            rest.strip_prefix("_id").unwrap_or(rest).trim_start_matches(['_', '-', ' ', '=']),
        )?)
    })
}

/// The device, model and iteration in `msprof_0_2_10.json`, as msprof named its files until 2023.
fn iteration(path: &str) -> Option<[u32; 3]> {
    const KINDS: [&str; 4] = ["msprof", "op_summary", "task_time", "hccl"];
    let name = file_name(path);
    let numbers = KINDS.iter().find_map(|kind| name.strip_prefix(kind)?.strip_prefix('_'))?;
    let numbers = numbers.split('.').next()?.split("_slice_").next()?.split('_');
    numbers.map(|number| number.parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The device that such a name, or the folder of such an export, gives.
pub(crate) fn device(path: &str) -> Option<u32> {
    let folders: Vec<&str> = path.rsplit('/').skip(1).take(2).collect();
    let folder = match folders[..] {
        ["summary" | "timeline", device] => Some(device),
        [device, ..] if file_name(path).starts_with("info.json.") => Some(device),
        _ => None,
    };
    iteration(path).map(|[device, ..]| device).or_else(|| folder?.strip_prefix("device_")?.parse().ok())
}

/// Which piece of an export a file is: its iteration, and the number in `op_summary_slice_2_20260101120000.csv`.
pub(crate) fn slice(path: &str) -> Option<(Option<[u32; 3]>, Option<i64>)> {
    let number = file_name(path).split_once("_slice_").and_then(|(_, rest)| leading_number(rest));
    Some((iteration(path), number)).filter(|piece| *piece != (None, None))
}

/// Whether it is named as the timeline that msprof joins from all its tracks.
pub(crate) fn is_whole_timeline(path: &str) -> bool {
    is_timeline(path, "msprof")
}

/// Whether it is named as one track of that, such as `hccl_0_2_1.json`.
pub(crate) fn is_timeline_part(path: &str) -> bool {
    TIMELINE_PARTS.iter().any(|part| is_timeline(path, part))
}

fn is_timeline(path: &str, kind: &str) -> bool {
    let name = file_name(path);
    let numbers = name.strip_prefix(kind).and_then(|rest| rest.strip_prefix('_'));
    numbers.and_then(leading_number).is_some() && name.ends_with(".json")
}

/// The export time in the file's name, as seconds that are comparable within a year.
pub(crate) fn stamp(path: &str) -> Option<i64> {
    let name = file_name(path);
    let digits =
        name.split(|letter: char| !letter.is_ascii_digit()).find(|run| matches!(run.len(), 14 | 17))?;
    let fields = [(0..4, 1), (4..6, 12), (6..8, 31), (8..10, 24), (10..12, 60), (12..14, 60)];
    fields.into_iter().try_fold(0, |sum, (range, base)| Some(sum * base + digits[range].parse::<i64>().ok()?))
}

/// What a user added to the writer's name: the `(1)` of a second download, or the `w8a8` of an experiment.
pub(crate) fn variant(path: &str) -> String {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
    let starts = formats().flat_map(|format| format.names).map(|(start, _)| *start);
    let known =
        starts.filter(|start| stem.contains(start)).max_by_key(|start| start.len()).unwrap_or_default();
    let rest = stem.replacen(known, "", 1);
    let mut words: Vec<&str> = rest.split(['_', ' ', '-']).filter(|word| !word.is_empty()).collect();
    if let Some(at) = words.iter().position(|&word| word == "slice") {
        words.drain(at..words.len().min(at + 2));
    }
    let is_numbered = iteration(path).is_some();
    words.retain(|word| !(is_number(word) && (is_numbered || matches!(word.len(), 14 | 17))));
    words.join(" ")
}

/// The path without the ` (1)` that a browser adds to a second download.
pub(crate) fn first_download(path: &str) -> String {
    let parts = path.rsplit_once(" (").and_then(|(stem, rest)| Some((stem, rest.split_once(')')?)));
    match parts {
        Some((stem, (count, ending))) if is_number(count) && !ending.contains('/') => [stem, ending].concat(),
        _ => path.to_owned(),
    }
}

/// Whole, or one volume of a split archive.
pub(super) fn is_archive(path: &str) -> bool {
    const ARCHIVES: [&str; 11] =
        ["zip", "z01", "tar", "tgz", "tbz2", "txz", "tzst", "7z", "rar", "bz2", "lz4"];
    let name = file_name(path);
    let last = name.split('.').skip(1).filter(|part| !is_number(part)).last();
    // A volume's number comes after the ending of a compressed archive.
    last.is_some_and(|last| ARCHIVES.contains(&last) || matches!(last, "zst" | "xz"))
}
