//! Nsight Systems' SQLite export of one host, with PyTorch's `emit_nvtx(record_shapes=True)` and NCCL's payloads.

use std::collections::HashMap;
use std::path::Path;

use rusqlite::{Connection, Params, Result, params};

use super::{EPOCH, View, analysis_db, kineto};
use crate::collective::element_bytes;
use crate::{Call, CollectiveKind, CollectiveOp, Direction, Kernel, Ns, Span, Task, TaskKind};

/// The session begins this long before the job, on the host's clock.
const LEAD: Ns = 60_000_000_000;
const INIT_SCHEMA: u64 = 16_777_218;
const MESSAGE_SCHEMA: u64 = 16_777_220;

/// `views` are the ranks of the job's host number `node`.
pub(super) fn write(views: &[View], (node, nodes): (usize, usize), path: &Path) -> Result<()> {
    let db = analysis_db::create(path, include_str!("nsight.sql"))?;
    let mut writer = Writer { view: views[0], db: &db, strings: HashMap::new(), id: 0 };
    writer.session(node, nodes)?;
    for &view in views {
        // Every process counts its correlation ids from the start.
        (writer.view, writer.id) = (view, 0);
        writer.process()?;
    }
    db.execute_batch("COMMIT")
}

struct Writer<'a> {
    view: View<'a>,
    db: &'a Connection,
    strings: HashMap<String, i64>,
    /// Serves as both the correlation id and the operator's id.
    id: i64,
}

impl Writer<'_> {
    fn insert(&self, sql: &str, values: impl Params) -> Result<()> {
        self.db.prepare_cached(sql)?.execute(values).map(drop)
    }

    fn string(&mut self, text: &str) -> Result<i64> {
        if let Some(&id) = self.strings.get(text) {
            return Ok(id);
        }
        let id = 1_000_000 + self.strings.len() as i64;
        self.strings.insert(text.to_owned(), id);
        self.insert("INSERT INTO StringIds VALUES (?,?)", params![id, text]).map(|()| id)
    }

    fn times(&self, span: Span) -> (Ns, Ns) {
        (self.view.stamp(span.start) - EPOCH + LEAD, self.view.stamp(span.end) - EPOCH + LEAD)
    }

    fn global_pid(&self) -> i64 {
        1 << 48 | i64::from(self.view.pid()) << 24
    }

    fn global_tid(&self) -> i64 {
        self.global_pid() | i64::from(self.view.pid())
    }

    fn session(&self, node: usize, nodes: usize) -> Result<()> {
        self.insert("INSERT INTO TARGET_INFO_SESSION_START_TIME (utcEpochNs) VALUES (?)", [EPOCH - LEAD])?;
        let variables = format!("PATH=/usr/bin;SLURM_PROCID={node};SLURM_STEP_NUM_TASKS={nodes}");
        let sql = "INSERT INTO TARGET_INFO_SYSTEM_ENV (name, value) VALUES ('Hostname', ?), ('DeviceEnvironment', ?)";
        self.insert(sql, [&self.view.rank.host_name, &variables])
    }

    fn process(&mut self) -> Result<()> {
        let (View { job, rank, .. }, pid, device) = (self.view, self.view.pid(), self.view.rank.device_id());
        let gpu = params![device, job.device.gpu_name];
        self.insert("INSERT INTO TARGET_INFO_GPU VALUES (?, ?, 85051572224, 108, 32, 8, 0)", gpu)?;
        self.insert("INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (?1, ?1, ?2)", [device, pid])?;
        self.insert("INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (7, ?)", [pid])?;
        let groups = job.groups.iter().filter(|group| job.records_groups && group.members.contains(&rank.id));
        let groups =
            groups.map(|group| (group.hash(), group.members.len() as u64, group.local(rank.id) as u64));
        let world = (job.world_size > 1).then_some((1, job.world_size.into(), rank.id.into()));
        for (id, size, own) in groups.chain(world) {
            let made = Span::new(rank.session().start, 1000);
            self.nccl("ncclCommInitRankConfig", made, Some((INIT_SCHEMA, [id, own << 32 | size])))?;
        }
        for step in &rank.steps {
            self.range(&format!("ProfilerStep#{}", step.id), step.span)?;
        }
        rank.calls.iter().try_for_each(|(call, span)| self.call(call, *span))?;
        rank.tasks.iter().try_for_each(|task| self.task(task))?;
        rank.collectives.iter().try_for_each(|op| self.collective(op))
    }

    fn range(&self, text: &str, span: Span) -> Result<()> {
        let ((start, end), thread) = (self.times(span), self.global_tid());
        self.insert(
            "INSERT INTO NVTX_EVENTS (start, end, text, globalTid) VALUES (?,?,?,?)",
            (start, end, text, thread),
        )
    }

    fn operator(&self, name: &str, details: &str, span: Span) -> Result<()> {
        self.range(&format!("{name}, op_id = {}{details}", self.id), span)
    }

    fn nccl(&mut self, name: &str, span: Span, payload: Option<(u64, [u64; 2])>) -> Result<()> {
        let words = payload.map(|(schema, [first, second])| [1, schema, 16, 48, first, second]);
        let bytes = words.map(|words| words.map(u64::to_le_bytes).concat());
        let ((start, end), name) = (self.times(span), self.string(name)?);
        let sql = "INSERT INTO NVTX_EVENTS (start, end, textId, globalTid, domainId, binaryData) VALUES (?,?,?,?,1,?)";
        self.insert(sql, (start, end, name, self.global_tid(), bytes))
    }

    fn runtime(&mut self, name: &str, span: Span) -> Result<()> {
        let ((start, end), name) = (self.times(span), self.string(&format!("{name}_v7000"))?);
        let sql = "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId) VALUES (?,?,?,?,?)";
        self.insert(sql, (start, end, self.global_tid(), self.id, name))
    }

    fn kernel(&mut self, name: &str, stream: u32, span: Span) -> Result<()> {
        let ((start, end), name) = (self.times(span), self.string(name)?);
        let sql = "INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL \
            (start, end, deviceId, streamId, correlationId, globalPid, demangledName, shortName) VALUES (?,?,?,?,?,?,?7,?7)";
        self.insert(sql, (start, end, self.view.rank.device_id(), stream, self.id, self.global_pid(), name))
    }

    fn call(&mut self, call: &Call, span: Span) -> Result<()> {
        self.id += 1;
        match call {
            Call::Op(name) => self.operator(name, "", span),
            // Nsight samples Python's stack, and records no frame as a call.
            Call::Python(_) => Ok(()),
            Call::GarbageCollection => self.range("Python GC", span),
            Call::Runtime(name) => self.runtime(name, span),
            Call::Synchronize => self.runtime("cudaStreamSynchronize", span),
        }
    }

    fn task(&mut self, task: &Task) -> Result<()> {
        self.id += 1;
        let (op, api) = (task.launch.part(10, 99), task.launch.part(70, 95));
        match &task.kind {
            TaskKind::Kernel(kernel) => {
                self.operator(&kernel.framework_op, &inputs(kernel, self.id), op)?;
                self.runtime("cudaLaunchKernel", api)?;
                self.kernel(&kernel.gpu_name(), task.stream, task.span)
            }
            TaskKind::Copy(direction, bytes) => {
                let (kind, from, to) = match direction {
                    Direction::HostToDevice => (1, 0, 2),
                    Direction::DeviceToHost => (2, 2, 0),
                    Direction::DeviceToDevice => (8, 2, 2),
                };
                self.operator("aten::copy_", "", op)?;
                self.runtime("cudaMemcpyAsync", api)?;
                let ((start, end), device, pid) =
                    (self.times(task.span), self.view.rank.device_id(), self.global_pid());
                let row = (start, end, device, task.stream, self.id, pid, *bytes as i64, kind, from, to);
                self.insert("INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (?,?,?,1,?,?,?,?,?,?,?)", row)
            }
            TaskKind::EventRecord => self.runtime("cudaEventRecord", api),
            TaskKind::EventWait => self.runtime("cudaStreamWaitEvent", api),
        }
    }

    fn collective(&mut self, op: &CollectiveOp) -> Result<()> {
        self.id += 1;
        let (range, calls): (_, &[_]) = match op.kind {
            CollectiveKind::AllReduce => ("nccl:all_reduce", &["ncclAllReduce"]),
            CollectiveKind::AllGather => ("nccl:_all_gather_base", &["ncclAllGather"]),
            CollectiveKind::ReduceScatter => ("nccl:_reduce_scatter_base", &["ncclReduceScatter"]),
            CollectiveKind::AllToAll => ("nccl:all_to_all", &["ncclSend", "ncclRecv"]),
            CollectiveKind::Broadcast => ("nccl:broadcast", &["ncclBroadcast"]),
            CollectiveKind::Send => ("nccl:send", &["ncclSend"]),
            CollectiveKind::Receive => ("nccl:recv", &["ncclRecv"]),
            CollectiveKind::BatchSendRecv => ("nccl:coalesced", &["ncclSend", "ncclRecv"]),
        };
        self.operator(op.kind.host_names().0, "", op.launch)?;
        self.operator("record_param_comms", "", op.launch.part(20, 95))?;
        self.operator(range, "", op.launch.part(25, 94))?;
        self.nccl("ncclGroupStart", op.launch.part(30, 35), None)?;
        for (call, from) in calls.iter().zip([40, 50]) {
            let payload = (MESSAGE_SCHEMA, [op.group.hash(), op.count * element_bytes(op.dtype)]);
            self.nccl(call, op.launch.part(from, from + 5), Some(payload))?;
        }
        self.nccl("ncclGroupEnd", op.launch.part(60, 92), None)?;
        self.runtime("cuLaunchKernelEx", op.launch.part(70, 90))?;
        self.kernel(&kineto::nccl_kernel(op.kind), op.group.stream(), op.span)
    }
}

/// The shapes, and for each the operator and the output that it came from.
fn inputs(kernel: &Kernel, id: i64) -> String {
    let mut shapes = kineto::input_dims(kernel);
    shapes.extend(kernel.scalars.iter().map(|_| Vec::new()));
    let origins = vec![format!("({},0)", id - 1); shapes.len()].join(", ");
    format!(", sizes = {shapes:?}, input_op_ids = [{origins}]")
}
