//! The profiler's settings, in msprof-mcp's arrangement. No other part of the file is shown.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use slowstep::agent::Redaction;

use super::Tool;
use crate::mcp::answer::{Answer, LONGEST_CHARS, shorten};
use crate::mcp::context::Context;
use crate::mcp::refusal::Refusal;

const GENERAL: [&str; 6] =
    ["activities", "record_shapes", "profile_memory", "with_stack", "with_flops", "with_modules"];
const EXPERIMENTAL: [&str; 5] =
    ["profiler_level", "aic_metrics", "l2_cache", "data_simplification", "export_type"];
/// Their values are the profiler's own words. Any other text may be the user's.
const KEYWORDS: [&str; 5] = ["activities", "profiler_level", "aic_metrics", "export_type", "rank_id"];
const MOST_SETTINGS: usize = 64;

/// Reads the profiler's settings from an Ascend profiler_info.json or profiler_info_N.json: the level, AI Core metrics,
/// whether shapes, stacks and memory were recorded, the schedule and the rank. From a profiler_metadata.json it gives
/// the world size and the parallel sizes as `distributed_args`. A setting that the file lacks is null.
#[derive(Deserialize, JsonSchema)]
pub struct ProfilerConfig {
    /// The file.
    json_path: String,
}

impl Tool for ProfilerConfig {
    fn answer(self, context: &mut Context) -> Answer {
        let path = &self.json_path;
        let text = context.file(path)?.short_text().map_err(|error| Refusal::reading(&error).at(path))?;
        let root: Json = serde_json::from_str(&text).map_err(|cause| {
            Refusal::new(
                "INVALID_JSON",
                format!("It is not valid JSON of at most 1 MB: {cause}"),
                format!("它不是 1 MB 以内的有效 JSON：{cause}"),
            )
            .at(path)
        })?;
        // MindSpore keeps all its settings in one place.
        let part = |name| root["config"].get(name).unwrap_or(&root["profiler_parameters"]);
        let (common, experimental) = (part("common_config"), part("experimental_config"));
        if ![common, experimental, &root["distributed_args"]].iter().any(|part| part.is_object()) {
            let english =
                "It lacks the settings that torch_npu and current MindSpore write to profiler_info.json.";
            return Err(Refusal::new(
                "ANALYSIS_FAILED",
                english,
                "其中没有 torch_npu 和新版 MindSpore 写入 profiler_info.json 的配置。",
            )
            .at(path));
        }

        let mut read = |part: &Json, expected: &[&str]| settings(part, expected, &mut context.redaction);
        let mut general = read(common, &GENERAL);
        general.retain(|key, _| GENERAL.contains(&key.as_str()));
        let (start, end) = (read(&root["start_info"], &[]), read(&root["end_info"], &[]));
        let mut answer = json!({
            "rank_id": read(&json!({ "rank_id": root["rank_id"] }), &[])["rank_id"],
            "general_config": general,
            "scheduling": read(&common["schedule"], &[]),
            "experimental_config": read(experimental, &EXPERIMENTAL),
            "runtime_info": {
                "freq": start.get("freq"),
                "start_cnt": start.get("start_cnt"),
                "start_monotonic": start.get("start_monotonic"),
                "collection_time_end": end.get("collectionTimeEnd"),
                "monotonic_time_end": end.get("MonotonicTimeEnd"),
            },
        });
        if let Some(arguments) = root.get("distributed_args") {
            answer["distributed_args"] = read(arguments, &[]).into();
        }
        answer["file"] = json!(context.redaction.path(path));
        shorten(&mut answer, LONGEST_CHARS);
        Ok(answer)
    }
}

/// The members of `part`, without the underscore that some versions put before their names.
fn settings(part: &Json, expected: &[&str], redaction: &mut Redaction) -> Map<String, Json> {
    let mut settings = Map::from_iter(expected.iter().map(|key| ((*key).to_owned(), Json::Null)));
    for (key, value) in part.as_object().into_iter().flatten().take(MOST_SETTINGS) {
        let key = key.trim_start_matches('_');
        settings.insert(redaction.word(key), setting(value, KEYWORDS.contains(&key), redaction));
    }
    settings
}

fn setting(value: &Json, is_keyword: bool, redaction: &mut Redaction) -> Json {
    match value {
        Json::String(text) if is_keyword => redaction.word(text).into(),
        Json::String(text) => redaction.secret(text).into(),
        Json::Array(items) => {
            items.iter().take(MOST_SETTINGS).map(|item| setting(item, is_keyword, redaction)).collect()
        }
        Json::Object(_) => settings(value, &[], redaction).into(),
        figure => figure.clone(),
    }
}
