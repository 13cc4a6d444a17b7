//! The communication track of a timeline: a thread of operations for each group, followed by its planes.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::merge::{merge, note_origin};
use super::names;
use super::tasks::{Role, SubTask, add_tasks};
use crate::model::{CallId, Collective, CollectiveId, Part, Rank, RowId, Span, Strings};
use crate::source::Json;

/// Collects the track's events, which come in any order.
#[derive(Default)]
pub(crate) struct CommunicationTrack {
    /// With their thread and connection.
    ops: Vec<(Collective, i64, Option<i64>)>,
    /// With their thread. Their collective is not yet known.
    tasks: Vec<(SubTask, i64)>,
    /// Level 0 has no planes, and lists sub-tasks on the hardware track under their operation's connection.
    hardware_tasks: Vec<(Role, Span, i64)>,
}

impl CommunicationTrack {
    pub fn add_event(&mut self, name: &str, thread: i64, span: Span, args: Option<Json>, strings: &mut Strings) {
        let args = || args.into_iter().flat_map(Json::members);
        if name.starts_with("hcom_") || args().any(|(key, _)| key == "alg_type") {
            let mut op = names::collective(strings, name, Some(span.start), span.duration());
            let mut connection = None;
            for (key, value) in args() {
                let flag = || Some(value.as_str().map_or(value.as_i64() > Some(0), |word| word == "yes"));
                match key {
                    "connection_id" => connection = value.as_i64(),
                    "data_type" => op.dtype = value.as_str().and_then(|name| names::data_type(&name)),
                    "alg_type" => op.algorithm = value.as_str().map(|name| strings.intern(&name)),
                    "count" => op.elements = value.as_i64().and_then(|count| count.try_into().ok()),
                    "retry" => op.retried = flag(),
                    "relay" => op.relayed = flag(),
                    _ => {}
                }
            }
            return self.ops.push((op, thread, connection));
        }
        let mut task = bare_task(Role::Signal, span);
        let (mut rdma_type, mut transport) = (None, None);
        for (key, value) in args() {
            match key {
                "src rank" => task.own_rank = value.as_i64().and_then(names::rank),
                "dst rank" => task.peer = value.as_i64().and_then(names::rank),
                "size(Byte)" => task.bytes = value.as_i64().and_then(|size| size.try_into().ok()),
                "link type" => task.link = value.as_str().and_then(|name| names::link(&name)),
                "transport type" => transport = value.as_str().and_then(|name| names::link(&name)),
                "rdma_type" | "rdma type" => rdma_type = value.as_str(),
                _ => {}
            }
        }
        // Without its type, an RDMA send is a payload if it is larger than a notification.
        let by_size = (task.bytes > Some(4)).then_some("RDMA_SEND_PAYLOAD");
        task.role = Role::of(name, rdma_type.as_deref().or(by_size)).unwrap_or(Role::Signal);
        task.link = task.link.or(transport);
        self.tasks.push((task, thread));
    }

    pub fn add_hardware_task(&mut self, task_type: &str, span: Span, connection: i64) {
        if let Some(role @ (Role::Wait | Role::Copy)) = Role::of(task_type, None) {
            self.hardware_tasks.push((role, span, connection));
        }
    }

    pub fn finish(self, path: &str, launch: &dyn Fn(i64) -> Option<CallId>, rank: &mut Rank) {
        let places: Vec<_> = self.ops.iter().map(|(op, thread, connection)| (op.span(), *thread, *connection)).collect();
        let with_launch = |(op, _, connection): (Collective, i64, Option<i64>)| Collective {
            launch: connection.and_then(launch),
            ..op
        };
        let ids = merge(rank, self.ops.into_iter().map(with_launch).collect());
        note_origin(rank, Part::Collectives, !ids.is_empty(), path, Some("Communication"));
        if rank.origins.contains_key(&Part::CommunicationTasks) {
            return;
        }
        let mut by_thread = BTreeMap::new();
        let mut by_connection: FxHashMap<i64, BTreeMap<_, _>> = FxHashMap::default();
        for ((span, thread, connection), id) in places.into_iter().zip(ids) {
            let span = span.unwrap_or_default();
            by_thread.insert((thread, span.start), (span.end, id));
            if let Some(connection) = connection {
                by_connection.entry(connection).or_default().insert(span.start, id);
            }
        }
        let group_threads: BTreeSet<i64> = by_thread.keys().map(|(thread, _)| *thread).collect();
        let on_plane = |&(task, thread): &(SubTask, i64)| {
            let group = *group_threads.range(..=thread).next_back()?;
            let so_far = (group, i64::MIN)..=(group, task.span.start.saturating_add(SLACK));
            let (_, &(end, collective)) = by_thread.range(so_far).next_back()?;
            let plane = names::plane(thread.saturating_sub(group) - 1);
            (task.span.start <= end).then_some(SubTask { collective, plane, ..task })
        };
        let on_hardware = |&(role, span, connection): &(Role, Span, i64)| {
            let runs = by_connection.get(&connection)?;
            let (_, &collective) = runs.range(..=span.start.saturating_add(SLACK)).next_back()?;
            Some(SubTask { collective, ..bare_task(role, span) })
        };
        let mut tasks: Vec<SubTask> = self.tasks.iter().filter_map(on_plane).collect();
        rank.repairs.add("orphan-communication-task", (self.tasks.len() - tasks.len()) as u64);
        if tasks.is_empty() {
            tasks.extend(self.hardware_tasks.iter().filter_map(on_hardware));
        }
        note_origin(rank, Part::CommunicationTasks, !tasks.is_empty(), path, Some("Notify_Wait"));
        super::groups::settle_groups(rank);
        add_tasks(tasks, rank);
    }
}

/// Rounding can put a sub-task's start this far before its operation's.
const SLACK: i64 = 10;

fn bare_task(role: Role, span: Span) -> SubTask {
    let collective = CollectiveId::from_index(0);
    SubTask { collective, span, role, plane: None, own_rank: None, peer: None, link: None, bytes: None }
}
