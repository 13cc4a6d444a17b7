//! `rocpd_api`: HIP calls, ROCTx ranges and the tracer's own work.

use super::{CALLS, STRINGS};
use crate::import::gpu::calls::is_runtime_call;
use crate::import::gpu::log::{Call, Log, Memo, Range};
use crate::import::id_map::IdMap;
use crate::model::CallKind;
use crate::source::{Database, Json};

/// Each runtime call's process and correlation id, by its row's id.
pub(super) type Launches = IdMap<(i64, u32)>;

#[derive(Clone, Copy)]
enum Entry {
    Runtime(Call),
    /// A ROCTx range, whose text is in the row's arguments.
    Marker,
    /// A range that has its own name. PyTorch's have their details in the arguments, as JSON.
    Named,
    Flush(Call),
    /// The tracer writes its tables, mostly on threads of its own.
    Bookkeeping,
}

fn entry(name: &str, log: &mut Log) -> Entry {
    match name {
        "UserMarker" => Entry::Marker,
        "rpdflush" => Entry::Flush(log.call(name, CallKind::ProfilerStall)),
        _ if name.ends_with("::writeRows") || name.ends_with("_callback") => Entry::Bookkeeping,
        _ if is_runtime_call(name) => Entry::Runtime(log.runtime_call(name)),
        _ => Entry::Named,
    }
}

pub(super) fn read(db: &Database, log: &mut Log) -> Launches {
    let mut names = db.texts(STRINGS, "string");
    // From the third schema on, arguments have a table of their own.
    let mut arguments =
        db.texts(if db.has_table("rocpd_ustring") { "rocpd_ustring" } else { STRINGS }, "string");
    let (operators, mut entries, mut launches) = (Operators::read(db), Memo::default(), Launches::default());
    db.scan(CALLS, &["start", "end", "id", "pid", "tid", "apiName_id", "args_id"], |row| {
        let [id, process, thread, name, text] = row.integers(2);
        let entry = entries.get(name, || entry(&names.get(name).unwrap_or_default(), log));
        let (Some(span), Some(process)) = (log.span(row.integers(0)), process) else { return };
        let (call, number) = match entry {
            Entry::Bookkeeping => return,
            Entry::Flush(call) => (call, None),
            Entry::Runtime(call) => {
                let correlation = launches.len() as u32;
                launches.extend(id.map(|id| (id, (process, correlation))));
                (call, Some(correlation.into()))
            }
            Entry::Marker => {
                log.range(operators.complete(id, Range::parse(&arguments.get(text).unwrap_or_default())))
            }
            Entry::Named => {
                let (name, details) =
                    (names.get(name).unwrap_or_default(), arguments.get(text).unwrap_or_default());
                let field = |key| Json::parse(&details).get(key);
                let sequence = field("seq").and_then(Json::as_i64).filter(|&number| number >= 0);
                let sizes = field("sizes").map_or("", Json::raw);
                log.range(Range { name: &name, is_pytorch: field("op_id").is_some(), sequence, sizes })
            }
        };
        log.add_call((process, thread.unwrap_or(0)), span, call, number);
    });
    launches
}

/// The sequence numbers and shapes that rpd's own tools move out of the ranges' text.
struct Operators {
    places: IdMap<u32>,
    details: Vec<(Option<i64>, Box<str>)>,
}

impl Operators {
    fn read(db: &Database) -> Self {
        let mut all = Self { places: IdMap::default(), details: Vec::new() };
        db.scan("ext_autogradapi", &["api_ptr_id", "seq", "sizes"], |row| {
            all.places.extend(row.integer(0).map(|id| (id, all.details.len() as u32)));
            all.details.push((row.integer(1), row.text(2).unwrap_or_default().into()));
        });
        all
    }

    fn complete<'a>(&'a self, id: Option<i64>, range: Range<'a>) -> Range<'a> {
        let place = id.and_then(|id| self.places.get(id)).filter(|_| !range.is_pytorch);
        place.map_or(range, |place| {
            let (sequence, sizes) = &self.details[place as usize];
            Range { is_pytorch: true, sequence: *sequence, sizes, ..range }
        })
    }
}
