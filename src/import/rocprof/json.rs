//! `*_results.json`. Its metadata has the command line, which is not read.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::record::Record;
use crate::import::gpu::log::{Log, Memo, Queue, Range};
use crate::import::parts::Outcome;
use crate::import::signature::{Clues, JsonHead};
use crate::model::Device;
use crate::source::{Document, InputFile, Json};

const ROOT: &str = "rocprofiler-sdk-tool";
const GPU_AGENT: i64 = 2;

fn number(json: Json, path: &[&str]) -> Option<i64> {
    path.iter().try_fold(json, |json, key| json.get(key))?.as_i64()
}

fn host_name(metadata: Json) -> Option<String> {
    Some(metadata.get("node")?.get("hostname")?.as_str()?.into_owned())
}

/// A launcher starts its ranks in order, so their process ids number them.
pub(super) fn clues(head: &JsonHead) -> Option<Clues> {
    let tool = head.root.get(ROOT)?;
    let metadata = tool.items().next().unwrap_or(tool).get("metadata").unwrap_or_default();
    let [process, moment, until] = ["pid", "init_time", "fini_time"].map(|key| number(metadata, &[key]));
    let device = process.map(|process| (host_name(metadata).unwrap_or_default(), process));
    Some(Clues { device, moment, until, ..Clues::default() })
}

pub(super) fn scan(file: &InputFile, log: &mut Log) -> Outcome {
    log.header.is_amd = true;
    let document = Document::walk(file, &mut |root| {
        root.enter(&mut |_, processes| {
            processes.each_item(&mut |process| {
                let mut sections = Sections::new();
                process.enter(&mut |key, value| match key {
                    "buffer_records" => {
                        value.enter(&mut |key, list| sections.extend(list.take().map(|it| (key, it))))
                    }
                    _ => sections.extend(value.take().map(|it| (key, it))),
                });
                Process::new(&sections, log).read(&sections, log);
            });
        });
    })?;
    Ok(document.finish())
}

/// A process's members, and its lists of records.
type Sections<'a> = BTreeMap<&'a str, Json<'a>>;

fn list<'a>(sections: &Sections<'a>, key: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    sections.get(key).copied().unwrap_or_default().items()
}

/// The tables that one process's records point into.
struct Process<'a> {
    id: i64,
    /// The host's number for each GPU, by its agent's handle.
    gpus: BTreeMap<i64, u32>,
    /// Each kind of record's operations.
    operations: Vec<Vec<Json<'a>>>,
    /// Each range's text, by its correlation id.
    ranges: FxHashMap<i64, Json<'a>>,
    symbols: FxHashMap<i64, Json<'a>>,
}

impl<'a> Process<'a> {
    fn new(sections: &Sections<'a>, log: &mut Log) -> Self {
        let [metadata, strings] =
            ["metadata", "strings"].map(|key| sections.get(key).copied().unwrap_or_default());
        log.header.host_name = log.header.host_name.take().or_else(|| host_name(metadata));
        let mut gpus = BTreeMap::new();
        for (agent, index) in
            list(sections, "agents").filter(|it| number(*it, &["type"]) == Some(GPU_AGENT)).zip(0..)
        {
            gpus.extend(number(agent, &["id", "handle"]).map(|handle| (handle, index)));
            log.header.devices.push(device(agent, index));
        }
        let named = |key| strings.get(key).unwrap_or_default().items();
        let operations = |kind: Json<'a>| kind.get("operations").unwrap_or_default().items().collect();
        Self {
            id: number(metadata, &["pid"]).unwrap_or(0),
            gpus,
            operations: named("buffer_records").map(operations).collect(),
            ranges: named("marker_api").filter_map(|it| number(it, &["key"]).zip(it.get("value"))).collect(),
            symbols: list(sections, "kernel_symbols")
                .filter_map(|it| Some((number(it, &["kernel_id"])?, it)))
                .collect(),
        }
    }

    fn operation(&self, record: &Record) -> Option<&'a str> {
        let operations = self.operations.get(usize::try_from(record.kind?).ok()?)?;
        Some(operations.get(usize::try_from(record.operation?).ok()?)?.unquoted())
    }

    fn read(&self, sections: &Sections<'a>, log: &mut Log) {
        let records = |key| list(sections, key).map(Record::of);
        for record in records("marker_api") {
            let text = record.correlation.and_then(|id| self.ranges.get(&id)?.as_str());
            // A mark has no length, and the calls that name threads have no text.
            let text = text.filter(|_| self.operation(&record) != Some("roctxMarkA"));
            let Some((text, span)) = text.and_then(|text| Some((text, log.span(record.times)?))) else {
                continue;
            };
            let (call, sequence) = log.range(Range::parse(&text));
            log.add_call((self.id, record.thread), span, call, sequence);
        }
        for record in records("hip_api").chain(records("rccl_api")) {
            // The compiler's own calls, such as `__hipPushCallConfiguration`, come with every launch.
            let name = self.operation(&record).filter(|name| !name.starts_with("__"));
            let Some((name, span)) = name.and_then(|name| Some((name, log.span(record.times)?))) else {
                continue;
            };
            let call = log.runtime_call(name);
            log.add_call((self.id, record.thread), span, call, record.correlation);
        }
        let mut kernels = Memo::default();
        for record in records("kernel_dispatch").chain(records("memory_copy")) {
            let Some(span) = log.span(record.times) else { continue };
            let task = match record.kernel {
                Some(id) => kernels.get(Some(id), || log.kernel(self.kernel_name(id).as_deref())),
                None => log.rocm_copy(self.operation(&record).unwrap_or_default()).with_bytes(record.bytes),
            };
            let mut agents = record.agents.iter().flatten();
            let device = agents.find_map(|agent| self.gpus.get(agent).copied()).unwrap_or(0);
            let queue =
                Queue { process: self.id, device, stream: super::stream(record.stream, record.queue) };
            log.add_task(queue, span, task, record.correlation);
        }
    }

    fn kernel_name(&self, id: i64) -> Option<String> {
        let name = |key| self.symbols.get(&id)?.get(key)?.as_str().filter(|name| !name.is_empty());
        let name =
            ["formatted_kernel_name", "demangled_kernel_name", "kernel_name"].into_iter().find_map(name)?;
        Some(name.trim_end_matches(".kd").to_owned())
    }
}

fn device(agent: Json, index: u32) -> Device {
    let count = |key| u32::try_from(number(agent, &[key])?).ok();
    Device {
        name: agent
            .get("product_name")
            .and_then(Json::as_str)
            .map(String::from)
            .filter(|name| !name.is_empty()),
        index: Some(index),
        matrix_cores: count("cu_count"),
        // gfx942 is 90402.
        architecture: count("gfx_target_version").map(|version| (version / 10_000, version / 100 % 100)),
        warp_size: count("wave_front_size"),
        ..Device::default()
    }
}
