//! The PyTorch profiler's trace of a CUDA device.

use std::io::{Result, Write};

use serde_json::{Value, json};

use super::{EPOCH, Micros, View, quoted};
use crate::{Call, CollectiveKind, CollectiveOp, Direction, Kernel, Span, Task, TaskKind};

/// Timestamps count from here, as they do from the start of a quarter in real traces.
const BASE_TIME: i64 = EPOCH - 3_743_411_000_000_000;

pub(super) fn write(view: View, out: &mut dyn Write) -> Result<()> {
    let mut head = header(view).to_string();
    head.pop();
    let pid = view.pid();
    write!(
        out,
        r#"{head},"traceEvents":[{{"name":"process_name","ph":"M","pid":{pid},"tid":0,"args":{{"name":"python3"}}}}"#
    )?;
    let mut writer = Writer { view, out, id: 0 };
    for step in &view.rank.steps {
        writer.host("user_annotation", &format!("ProfilerStep#{}", step.id), step.span, "")?;
    }
    view.rank.calls.iter().try_for_each(|(call, span)| writer.call(call, *span))?;
    view.rank.tasks.iter().try_for_each(|task| writer.task(task))?;
    view.rank.collectives.iter().try_for_each(|op| writer.collective(op))?;
    write!(out, "\n],\"displayTimeUnit\":\"ms\",\"baseTimeNanoseconds\":{BASE_TIME}}}")
}

fn header(view: View) -> Value {
    let (job, rank) = (view.job, view.rank);
    let device = json!({
        "id": rank.device_id(),
        "name": job.device.gpu_name,
        "totalGlobalMem": 85_051_572_224u64,
        "computeMajor": 8,
        "computeMinor": 0,
        "warpSize": 32,
        "numSms": 108,
    });
    let mut header = json!({"schemaVersion": 1, "deviceProperties": [device], "record_shapes": 1});
    if job.world_size > 1 {
        let groups = job.groups.iter().filter(|group| job.records_groups && group.members.contains(&rank.id));
        let groups = groups.map(|group| {
            let (name, members) = (group.id.to_string(), &*group.members);
            json!({"pg_name": name, "pg_desc": *group.purpose, "pg_size": members.len(), "ranks": members})
        });
        let groups: Vec<Value> = groups.collect();
        header["distributedInfo"] =
            json!({"backend": "nccl", "rank": rank.id, "world_size": job.world_size, "pg_config": groups});
    }
    header
}

struct Writer<'a> {
    view: View<'a>,
    out: &'a mut dyn Write,
    /// Serves as both the correlation and the external id of the current launch.
    id: u64,
}

impl Writer<'_> {
    fn event(
        &mut self,
        (pid, tid): (u32, u32),
        category: &str,
        name: &str,
        span: Span,
        args: &str,
    ) -> Result<()> {
        let (name, ts, dur) =
            (quoted(name), Micros(self.view.stamp(span.start) - BASE_TIME), Micros(span.length()));
        write!(self.out, ",\n{{\"ph\":\"X\",\"cat\":\"{category}\",\"name\":{name},")?;
        write!(
            self.out,
            r#""pid":{pid},"tid":{tid},"ts":{ts},"dur":{dur},"args":{{"External id":{}{args}}}}}"#,
            self.id
        )
    }

    fn host(&mut self, category: &str, name: &str, span: Span, args: &str) -> Result<()> {
        self.event((self.view.pid(), self.view.pid()), category, name, span, args)
    }

    fn runtime(&mut self, name: &str, span: Span) -> Result<()> {
        self.host("cuda_runtime", name, span, &format!(r#","correlation":{}"#, self.id))
    }

    fn device(
        &mut self,
        category: &str,
        name: &str,
        stream: u32,
        span: Span,
        api: Span,
        args: &str,
    ) -> Result<()> {
        let (device, pid, id) = (self.view.rank.device_id(), self.view.pid(), self.id);
        let args = format!(r#","device":{device},"stream":{stream},"correlation":{id}{args}"#);
        self.event((device, stream), category, name, span, &args)?;
        for (phase, pid, tid, time) in [("s", pid, pid, api.start), ("f", device, stream, span.start)] {
            let ts = Micros(self.view.stamp(time) - BASE_TIME);
            write!(self.out, ",\n{{\"ph\":\"{phase}\",\"id\":{id},\"pid\":{pid},\"tid\":{tid},\"ts\":{ts},")?;
            write!(self.out, r#""cat":"ac2g","name":"ac2g"}}"#)?;
        }
        Ok(())
    }

    fn call(&mut self, call: &Call, span: Span) -> Result<()> {
        self.id += 1;
        match call {
            Call::Op(name) if name.contains("::") => self.host("cpu_op", name, span, ""),
            Call::Op(name) => self.host("user_annotation", name, span, ""),
            Call::Python(name) => self.host("python_function", name, span, ""),
            Call::GarbageCollection => self.host("python_function", "Python GC", span, ""),
            Call::Runtime(name) => self.runtime(name, span),
            Call::Synchronize => self.runtime("cudaStreamSynchronize", span),
        }
    }

    fn task(&mut self, task: &Task) -> Result<()> {
        self.id += 1;
        let (op, api) = (task.launch.part(10, 99), task.launch.part(70, 95));
        match &task.kind {
            TaskKind::Kernel(kernel) => {
                for (frame, depth) in kernel.stack.iter().rev().zip(0..) {
                    let span = Span { start: task.launch.start + depth, end: task.launch.end };
                    self.host("python_function", frame, span, "")?;
                }
                self.host("cpu_op", &kernel.framework_op, op, &inputs(kernel))?;
                self.runtime("cudaLaunchKernel", api)?;
                let grid = format!(r#","grid":[{},1,1],"block":[256,1,1]"#, kernel.blocks * 18);
                self.device("kernel", &kernel.gpu_name(), task.stream, task.span, api, &grid)
            }
            TaskKind::Copy(direction, bytes) => {
                let name = match direction {
                    Direction::HostToDevice => "Memcpy HtoD (Pageable -> Device)",
                    Direction::DeviceToHost => "Memcpy DtoH (Device -> Pageable)",
                    Direction::DeviceToDevice => "Memcpy DtoD (Device -> Device)",
                };
                self.host("cpu_op", "aten::copy_", op, "")?;
                self.runtime("cudaMemcpyAsync", api)?;
                self.device("gpu_memcpy", name, task.stream, task.span, api, &format!(r#","bytes":{bytes}"#))
            }
            TaskKind::EventRecord => self.runtime("cudaEventRecord", api),
            TaskKind::EventWait => self.runtime("cudaStreamWaitEvent", api),
        }
    }

    fn collective(&mut self, op: &CollectiveOp) -> Result<()> {
        self.id += 1;
        let (count, size) = (op.count, op.group.members.len() as u64);
        let (name, sent, received) = match op.kind {
            CollectiveKind::AllReduce => ("allreduce", count, count),
            CollectiveKind::AllGather => ("_allgather_base", count, count * size),
            CollectiveKind::ReduceScatter => ("_reduce_scatter_base", count * size, count),
            CollectiveKind::AllToAll => ("all_to_allv", count, count),
            CollectiveKind::Broadcast => ("broadcast", count, count),
            CollectiveKind::Send => ("send", count, count),
            CollectiveKind::Receive => ("recv", count, count),
            CollectiveKind::BatchSendRecv => ("coalesced", count, count),
        };
        let dtype = match op.dtype {
            "INT8" => "Char",
            "INT32" => "Int",
            "INT64" => "Long",
            "FP16" => "Half",
            "FP32" => "Float",
            _ => "BFloat16",
        };
        let args = members(&json!({
            "Collective name": name,
            "dtype": dtype,
            "In msg nelems": sent,
            "Out msg nelems": received,
            "Group size": size,
            "Process Group Name": op.group.id.to_string(),
            "Process Group Description": *op.group.purpose,
            "Process Group Ranks": format!("{:?}", op.group.members),
        }));
        let api = op.launch.part(70, 90);
        self.host("cpu_op", op.kind.host_names().0, op.launch, "")?;
        self.host("cpu_op", "record_param_comms", op.launch.part(20, 95), &args)?;
        self.runtime("cudaLaunchKernelExC", api)?;
        self.device("kernel", &nccl_kernel(op.kind), op.group.stream(), op.span, api, &args)
    }
}

pub(super) fn nccl_kernel(kind: CollectiveKind) -> String {
    let kernel = match kind {
        CollectiveKind::AllReduce => "AllReduce_Sum_bf16_RING_LL",
        CollectiveKind::AllGather => "AllGather_RING_LL",
        CollectiveKind::ReduceScatter => "ReduceScatter_Sum_bf16_RING_LL",
        CollectiveKind::Broadcast => "Broadcast_RING_LL",
        _ => "SendRecv",
    };
    format!("ncclDevKernel_{kernel}(ncclDevKernelArgsStorage<4096ul>)")
}

/// An object's members, to append to those of another.
fn members(object: &Value) -> String {
    let text = object.to_string();
    format!(",{}", &text[1..text.len() - 1])
}

pub(super) fn input_dims(kernel: &Kernel) -> Vec<Vec<u64>> {
    let dims = |shape: &str| shape.split(',').filter_map(|size| size.parse().ok()).collect();
    kernel.shapes[0].split(';').map(dims).collect()
}

fn inputs(kernel: &Kernel) -> String {
    let mut shapes = input_dims(kernel);
    let torch_type = |dtype| match dtype {
        "FLOAT" => "float",
        "FLOAT16" => "c10::Half",
        "DOUBLE" => "double",
        "INT64" => "long int",
        "INT32" => "int",
        "INT8" => "signed char",
        "BOOL" => "bool",
        _ => "c10::BFloat16",
    };
    let mut types: Vec<&str> = kernel.per_tensor(&kernel.dtypes, 0).into_iter().map(torch_type).collect();
    let mut values = vec![""; shapes.len()];
    for scalar in &kernel.scalars {
        shapes.push(Vec::new());
        types.push(if scalar.starts_with('[') { "ScalarList" } else { "Scalar" });
        values.push(scalar);
    }
    let contiguous =
        |shape: &Vec<u64>| (1..=shape.len()).map(|from| shape[from..].iter().product()).collect();
    let strides: Vec<Vec<u64>> = shapes.iter().map(contiguous).collect();
    members(
        &json!({"Input Dims": shapes, "Input type": types, "Input Strides": strides, "Concrete Inputs": values}),
    )
}
