//! `trace_view.json`: a bare array of Chrome trace events whose timestamps are strings.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Result, Write};

use super::ascend::{self, Launcher, Layers, NO_ID};
use super::{Micros, View, quoted, summary};
use crate::{Call, CollectiveOp, Ns, Span, Task, TaskKind};

const CANN: u32 = 3_170_820_320;
const HARDWARE: u32 = 3_170_820_512;
const FREQUENCY: u32 = 3_170_820_544;
const COMMUNICATION: u32 = 3_170_820_576;
const OVERLAP: u32 = 3_170_820_832;
const GC: u32 = 3_170_820_864;

/// A process and a thread.
type Track = (u32, u32);

pub(super) fn write(view: View, out: &mut dyn Write) -> Result<()> {
    let mut writer = Writer { view, out, connection: 0, threads: BTreeMap::new(), groups: BTreeMap::new() };
    let pid = view.pid();
    write!(
        writer.out,
        r#"[{{"ph":"M","name":"process_name","pid":{pid},"tid":0,"args":{{"name":"Python"}}}}"#
    )?;
    writer.processes()?;
    for step in &view.rank.steps {
        writer.slice((pid, pid), "cpu_op", &format!("ProfilerStep#{}", step.id), step.span, "")?;
    }
    view.rank.calls.iter().try_for_each(|(call, span)| writer.call(call, *span))?;
    view.rank.tasks.iter().try_for_each(|task| writer.task(task))?;
    view.rank.collectives.iter().try_for_each(|op| writer.collective(op))?;
    writer.overlap()?;
    for (time, mhz) in view.rank.clock_samples(&view.job.device) {
        let ts = Micros(view.stamp(time));
        let place = format!(r#""ts":"{ts}","pid":{FREQUENCY},"tid":0"#);
        write!(writer.out, r#",{{"name":"AI Core Freq",{place},"args":{{"MHz":{mhz}}},"ph":"C"}}"#)?;
    }
    for (track, name) in std::mem::take(&mut writer.threads) {
        writer.label(track, "thread_name", "name", &name)?;
    }
    writer.out.write_all(b"]")
}

struct Writer<'a> {
    view: View<'a>,
    out: &'a mut dyn Write,
    connection: u64,
    threads: BTreeMap<Track, String>,
    /// The thread of each group's ops; its planes follow it.
    groups: BTreeMap<u32, u32>,
}

impl Writer<'_> {
    fn label(&mut self, (pid, tid): Track, name: &str, key: &str, value: &str) -> Result<()> {
        write!(
            self.out,
            r#",{{"name":"{name}","pid":{pid},"tid":{tid},"args":{{"{key}":"{value}"}},"ph":"M"}}"#
        )
    }

    fn slice(&mut self, (pid, tid): Track, category: &str, name: &str, span: Span, args: &str) -> Result<()> {
        let (name, ts, dur) = (quoted(name), Micros(self.view.stamp(span.start)), Micros(span.length()));
        write!(self.out, r#",{{"ph":"X","name":{name},"pid":{pid},"tid":{tid},"ts":"{ts}","dur":{dur}"#)?;
        if !category.is_empty() {
            write!(self.out, r#","cat":"{category}""#)?;
        }
        write!(self.out, r#","args":{{{args}}}}}"#)
    }

    fn flow(&mut self, category: &str, name: &str, id: &str, ends: [(Track, Ns); 2]) -> Result<()> {
        for (phase, ((pid, tid), time)) in ["s", "f"].into_iter().zip(ends) {
            let ts = Micros(self.view.stamp(time));
            write!(
                self.out,
                r#",{{"ph":"{phase}","bp":"e","name":"{name}","id":{id},"pid":{pid},"tid":{tid},"#
            )?;
            write!(self.out, r#""ts":"{ts}","cat":"{category}"}}"#)?;
        }
        Ok(())
    }

    fn processes(&mut self) -> Result<()> {
        let npu = format!("NPU {}", self.view.rank.device_id());
        self.label((self.view.pid(), 0), "process_labels", "labels", "CPU")?;
        for (pid, name, label) in [
            (GC, "Python GC", "CPU"),
            (CANN, "CANN", "CPU"),
            (HARDWARE, "Ascend Hardware", &npu),
            (FREQUENCY, "AI Core Freq", &npu),
            (COMMUNICATION, "Communication", &npu),
            (OVERLAP, "Overlap Analysis", &npu),
        ] {
            if pid != CANN || !self.view.format.is_level0() {
                self.label((pid, 0), "process_name", "name", name)?;
                self.label((pid, 0), "process_labels", "labels", label)?;
            }
        }
        Ok(())
    }

    fn call(&mut self, call: &Call, span: Span) -> Result<()> {
        let pid = self.view.pid();
        if let Some(name) = ascend::runtime_name(call) {
            return self.cann_call("AscendCL", name, span, pid);
        }
        match call {
            Call::Op(name) => self.slice((pid, pid), "cpu_op", name, span, ""),
            Call::Python(name) => self.slice((pid, pid), "python_function", name, span, ""),
            _ => self.slice((GC, pid), "GC", "GC", span, ""),
        }
    }

    fn cann_call(&mut self, layer: &str, name: &str, span: Span, thread: u32) -> Result<()> {
        self.connection += 1;
        if self.view.format.is_level0() {
            return Ok(());
        }
        let level = if layer == "Node" { "node" } else { "acl" };
        let args = format!(r#""Thread Id":{thread},"level":"{level}","connection_id":{}"#, self.connection);
        self.slice((CANN, thread), "", &format!("{layer}@{name}"), span, &args)
    }

    /// Writes the host's side of a task and the flows to it, leaving its connection id in `self.connection`.
    fn launch(&mut self, launcher: &Launcher, span: Span, stack: &[String], task: (Track, Ns)) -> Result<()> {
        let (layers, pid, queue) = (Layers::of(span), self.view.pid(), self.view.queue_thread());
        self.cann_call("AscendCL", &launcher.api, layers.api, queue)?;
        if launcher.has_node {
            self.cann_call("Node", "launch", layers.node, queue)?;
        }
        let id = self.connection;
        if !self.view.format.is_level0() {
            let from = ((CANN, queue), if launcher.has_node { layers.node.start } else { layers.api.start });
            self.flow("HostToDevice", &format!("HostToDevice{id}"), &format!("\"{id}\""), [from, task])?;
        }
        let Some((outer, inner)) = &launcher.ops else { return Ok(()) };
        let mut args = r#""Sequence number":-1"#.to_string();
        if !stack.is_empty() {
            args += &format!(r#","Call stack":{}"#, quoted(&stack.join(";\r\n")));
        }
        let (main, queued) = ((pid, pid), format!(r#""correlation_id":{id}"#));
        self.slice(main, "cpu_op", outer, span, &args)?;
        self.slice(main, "cpu_op", inner, layers.inner_op, &args)?;
        self.slice(main, "enqueue", "Enqueue", layers.enqueue, &queued)?;
        self.slice((pid, queue), "dequeue", &format!("Dequeue@{inner}"), layers.dequeue, &queued)?;
        let flow_id = self.view.stamp(task.1).to_string();
        self.flow("async_npu", "torch_to_npu", &flow_id, [(main, layers.inner_op.start), task])
    }

    fn hardware(&mut self, name: &str, kind: &str, stream: u32, span: Span, sub_task: i64) -> Result<()> {
        self.threads.entry((HARDWARE, stream)).or_insert_with(|| format!("Stream {stream}"));
        let id = self.connection;
        let args = format!(
            r#""Task Type":"{kind}","Physic Stream Id":{stream},"Task Id":{},"Subtask Id":{sub_task},"connection_id":{id}"#,
            id % 65_536
        );
        self.slice((HARDWARE, stream), "", name, span, &args)
    }

    fn task(&mut self, task: &Task) -> Result<()> {
        let (name, kind, stack) = match &task.kind {
            TaskKind::Kernel(kernel) => {
                (kernel.ascend_name(), kernel.core.name().into(), kernel.stack.as_slice())
            }
            TaskKind::Copy(..) => ("MEMCPY_ASYNC".into(), "PCIE_DMA_SQE".into(), &[][..]),
            event => (ascend::task_type(event).into(), format!("{}_SQE", ascend::task_type(event)), &[][..]),
        };
        self.launch(
            &Launcher::of_task(&task.kind),
            task.launch,
            stack,
            ((HARDWARE, task.stream), task.span.start),
        )?;
        self.hardware(&name, &kind, task.stream, task.span, NO_ID)
    }

    fn collective(&mut self, op: &CollectiveOp) -> Result<()> {
        let next_thread = self.groups.len() as u32 * 10_000;
        let thread = *self.groups.entry(op.group.id).or_insert(next_thread);
        let track = (COMMUNICATION, thread);
        self.threads.entry(track).or_insert_with(|| format!("Group {} Communication", op.group.raw_name()));
        self.launch(&Launcher::of_collective(op), op.launch, &[], (track, op.span.start))?;
        let (id, dtype, algorithm, count) = (self.connection, op.dtype, op.algorithm, op.count);
        let [relay, retry] = [op.relay, op.retry].map(|flag| if flag { "yes" } else { "no" });
        let args = format!(
            r#""connection_id":{id},"data_type":"{dtype}","alg_type":"{algorithm}","count":{count},"relay":"{relay}","retry":"{retry}""#
        );
        self.slice(track, "", &op.name(), op.span, &args)?;

        let (source, stream) = (op.group.local(self.view.rank.id), op.group.stream());
        for (task, context) in op.tasks.iter().zip(0..) {
            let names = ascend::sub_task_names(task);
            self.hardware(names.hardware, names.hardware, stream, task.span, context)?;
            if self.view.format.is_level0() {
                continue;
            }
            let plane = (COMMUNICATION, thread + 1 + u32::from(task.plane));
            self.threads.entry(plane).or_insert_with(|| format!("Plane {}", task.plane));
            let (name, peer, size) = (names.name, op.group.local(task.peer), task.bytes);
            let mut args =
                format!(r#""stream id":{stream},"task id":{},"context id":{context},"#, id % 65_536);
            args += &format!(
                r#""task type":"{name}","src rank":{source},"dst rank":{peer},"size(Byte)":{size},"#
            );
            args += &format!(r#""transport type":"{}","link type":"{}""#, names.transport.1, names.link.1);
            if name == "RDMASend" {
                args += &format!(r#","rdma_type":"{}""#, names.rdma.1);
            }
            self.slice(plane, "", name, task.span, &args)?;
        }
        Ok(())
    }

    fn overlap(&mut self) -> Result<()> {
        let rank = self.view.rank;
        let computing = summary::union(rank.kernels().map(|(task, _)| task.span).collect());
        let communication = summary::union(rank.collectives.iter().map(|op| op.span).collect());
        let covers = |spans: &[Span], time: Ns| {
            spans.get(spans.partition_point(|span| span.end <= time)).is_some_and(|span| span.start <= time)
        };
        let edges: BTreeSet<Ns> =
            computing.iter().chain(&communication).flat_map(|span| [span.start, span.end]).collect();
        let pieces = edges.iter().zip(edges.iter().skip(1)).map(|(&start, &end)| Span { start, end });
        let (exposed, free): (Vec<Span>, Vec<Span>) = pieces
            .filter(|piece| !covers(&computing, piece.start))
            .partition(|piece| covers(&communication, piece.start));
        let names = ["Computing", "Communication", "Communication(Not Overlapped)", "Free"];
        for ((name, spans), thread) in
            names.into_iter().zip([computing, communication, exposed, free]).zip(0..)
        {
            self.threads.insert((OVERLAP, thread), name.into());
            spans.into_iter().try_for_each(|span| self.slice((OVERLAP, thread), "", name, span, ""))?;
        }
        Ok(())
    }
}
