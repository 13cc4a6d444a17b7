//! Everything read about one rank.

use std::collections::BTreeMap;

use super::{
    Breakdown, CallId, CallKind, Category, ClockSample, Collective, CollectiveId, Communication,
    CommunicationTask, Counters, Dependency, Distinct, FileOutcome, HostCalls, HostTotal, Idiom, Kernel,
    KernelId, KernelSpec, Kernels, Memory, MemoryCopy, OpKind, Operator, OperatorId, OperatorTotal, Origins,
    RankId, Repairs, RowId, Setup, Span, SpecId, StepId, StepMark, StrId, StreamEvent, Strings, Summaries,
    reorder,
};

/// The devices in one rank's files, each with its rank where that is known.
pub(crate) type Devices = BTreeMap<u32, Option<RankId>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Rank {
    pub id: RankId,
    pub setup: Setup,
    pub strings: Strings,
    pub steps: BTreeMap<StepId, StepMark>,
    /// The breakdown as the input delivers it; the key is `None` for a capture without steps.
    pub step_totals: BTreeMap<Option<StepId>, Breakdown>,
    pub operators: Distinct<OperatorId, Operator>,
    pub specs: Distinct<SpecId, KernelSpec>,
    pub kernels: Kernels,
    pub counters: Counters,
    pub copies: Vec<MemoryCopy>,
    pub stream_events: Vec<StreamEvent>,
    pub clock: Vec<ClockSample>,
    pub host: HostCalls,
    pub dependencies: Vec<Dependency>,
    /// The forward operator behind each outermost call of the backward pass.
    pub forward_calls: BTreeMap<CallId, CallId>,
    /// By the name of a host call or a kernel.
    pub idioms: BTreeMap<StrId, Idiom>,
    pub communication: Communication,
    pub memory: Memory,
    pub operator_totals: Vec<OperatorTotal>,
    pub host_totals: Vec<HostTotal>,
    pub summaries: Summaries,
    /// The input's start times are unusable, so only durations mean anything.
    pub starts_lost: bool,
    /// Operator types were guessed from kernel names.
    pub types_inferred: bool,
    /// The vendor's profiler was run by itself, so no framework's options are at hand.
    pub standalone: bool,
    /// Categories whose own file of totals is damaged, with its path.
    pub damaged_categories: BTreeMap<Category, String>,
    /// Listed only where the rank's files hold several.
    pub devices: Devices,
    /// When kernels ran on the other devices that this rank's process drives.
    pub sibling_work: Vec<Span>,
    pub origins: Origins,
    pub repairs: Repairs,
    pub files: Vec<FileOutcome>,
}

impl Rank {
    /// Puts device events in time order. Kernel ids made before this are void.
    pub fn finish(&mut self) {
        self.sort_kernels();
        self.copies.sort_by_key(|copy| (copy.span, copy.stream));
        self.stream_events.sort_by_key(|event| (event.span, event.stream, event.kind));
        self.clock.sort_by(Ord::cmp);
        self.repairs.add("absurd-size", self.setup.forget_absurd_sizes());
    }

    pub fn spec_of(&self, kernel: KernelId) -> &KernelSpec {
        &self.specs[self.kernels.spec[kernel.index()]]
    }

    pub fn operator_of(&self, kernel: KernelId) -> &Operator {
        &self.operators[self.spec_of(kernel).operator]
    }

    /// The kernels that follow `kernel` on its stream, among the next `reach` on any.
    pub fn kernels_after(&self, kernel: KernelId, reach: usize) -> impl Iterator<Item = KernelId> + '_ {
        let (streams, at) = (&self.kernels.stream, kernel.index());
        (at + 1..streams.len())
            .take(reach)
            .filter(move |&next| streams[next] == streams[at])
            .map(KernelId::from_index)
    }

    /// When each kernel and then each collective ran.
    pub fn device_spans(&self) -> impl Iterator<Item = Span> + Clone + '_ {
        let kernels = (0..self.kernels.len()).map(|index| self.kernels.span(index));
        kernels.chain(self.communication.collectives.iter().filter_map(Collective::span))
    }

    /// It has a backward pass or an optimizer.
    pub fn trains(&self) -> bool {
        !self.forward_calls.is_empty()
            || self.host.kind.contains(&CallKind::Optimizer)
            || self.operators.iter().any(|(_, op)| op.backward || op.kind == OpKind::FusedOptimizer)
    }

    pub fn shows(&self, idiom: Idiom) -> bool {
        self.idioms.values().any(|&known| known == idiom)
    }

    pub fn is(&self, name: StrId, idiom: Idiom) -> bool {
        self.idioms.get(&name) == Some(&idiom)
    }

    /// Whether `call` is a node of the backward pass.
    pub fn is_backward(&self, call: CallId) -> bool {
        self.forward_calls.contains_key(&call) || self.is(self.host.get(call).name, Idiom::BackwardNode)
    }

    /// The steps that the host marked, by start.
    pub fn host_steps(&self) -> Vec<(Span, StepId)> {
        let mut steps: Vec<_> = self.steps.iter().filter_map(|(&id, mark)| Some((mark.host?, id))).collect();
        steps.sort_by(Ord::cmp);
        steps
    }

    /// Returns each kernel's former place, unless none moved.
    pub fn sort_kernels(&mut self) -> Option<Vec<u32>> {
        let kernels = &self.kernels;
        if kernels.start.is_sorted_by(|earlier, later| earlier < later) {
            return None;
        }
        let mut order: Vec<u32> = (0..kernels.len() as u32).collect();
        let name = |index: usize| &self.strings[self.specs[kernels.spec[index]].name];
        let key = |index: usize| (kernels.start[index], kernels.stream[index], kernels.duration[index]);
        order.sort_by(|&a, &b| {
            let (a, b) = (a as usize, b as usize);
            key(a).cmp(&key(b)).then_with(|| name(a).cmp(name(b)))
        });
        (!order.is_sorted()).then(|| self.keep_kernels(order))
    }

    /// Drops the other kernels with their counters, and returns the former places of those kept.
    pub fn retain_kernels(&mut self, keep: impl Fn(KernelId, &Kernel) -> bool) -> Vec<u32> {
        let kept = self.kernels.iter().filter(|(id, kernel)| keep(*id, kernel));
        self.keep_kernels(kept.map(|(id, _)| id.index() as u32).collect())
    }

    /// Drops the other collectives with their waits and transfers.
    pub fn retain_collectives(&mut self, keep: impl Fn(&Collective) -> bool) {
        let Communication { collectives, tasks, .. } = &mut self.communication;
        let mut places = (0..).map(CollectiveId::from_index);
        let ids: Vec<_> = collectives.iter().map(|op| keep(op).then(|| places.next()).flatten()).collect();
        collectives.retain(keep);
        for task in std::mem::take(tasks).iter() {
            if let Some(collective) = ids[task.collective.index()] {
                tasks.push(CommunicationTask { collective, ..task });
            }
        }
    }

    fn keep_kernels(&mut self, order: Vec<u32>) -> Vec<u32> {
        self.counters.reorder(&order);
        let Kernels { start, duration, stream, spec, launch, operator_call } = &mut self.kernels;
        reorder(start, &order);
        reorder(duration, &order);
        reorder(stream, &order);
        reorder(spec, &order);
        reorder(launch, &order);
        reorder(operator_call, &order);
        order
    }
}
