//! What each rank's training or serving loop issues in one step.

use std::collections::BTreeMap;

use super::network::{self, Kernels, Layer, Linear};
use super::{FaultKind, Scenario};
use crate::{Collective, Group, Job, Parallel};

/// The elements of the per-tensor statistics that are reduced before the optimizer runs.
const STATISTICS: u64 = 1 << 20;

pub(super) enum Instruction {
    LoadBatch,
    Launch(Kernels),
    /// Launches on another stream, and makes the main stream wait for them.
    LaunchAndWait(Kernels),
    Communicate(Collective),
    /// Makes the main stream wait for the last overlapped collective of a group.
    Join(Group),
    /// A point at which Python may collect garbage.
    MayCollect,
    /// Reads the loss or the tokens back, which makes the host wait for the device.
    ReadResult,
}

pub(super) fn build(scenario: &Scenario, job: &mut Job) -> Vec<Vec<Instruction>> {
    let Parallel { tp, pp, dp, ep } = scenario.parallel;
    let mut known: BTreeMap<(&str, u32), Group> = BTreeMap::new();
    let programs = (0..scenario.ranks()).map(|rank| {
        let mut group = |purpose, stride: u32, size: u32| {
            let first = rank - rank / stride % size * stride;
            let members = (0..size).map(|index| first + index * stride);
            (size > 1)
                .then(|| known.entry((purpose, first)).or_insert_with(|| job.group(purpose, members)).clone())
        };
        let variants = 0..scenario.workload.shape_variants;
        let layers: Vec<Layer> = variants.map(|variant| Layer::new(scenario, rank, variant)).collect();
        let mut program = Program {
            scenario,
            rank,
            world: group("default_group", 1, scenario.ranks()),
            tp: group("tp", 1, tp),
            dp: group("dp", tp, dp),
            pp: group("pp", tp * dp, pp),
            ep: group("exp", tp, ep),
            layers: &layers,
            instructions: Vec::new(),
        };
        program.step();
        program.instructions
    });
    programs.collect()
}

struct Program<'a> {
    scenario: &'a Scenario,
    rank: u32,
    world: Option<Group>,
    tp: Option<Group>,
    dp: Option<Group>,
    pp: Option<Group>,
    ep: Option<Group>,
    layers: &'a [Layer],
    instructions: Vec<Instruction>,
}

/// Which way data moves between this stage and a neighbour.
#[derive(Clone, Copy)]
enum Traffic {
    Send,
    Receive,
    Both,
}

impl<'a> Program<'a> {
    fn step(&mut self) {
        let workload = self.scenario.workload;
        self.instructions.extend([Instruction::LoadBatch, Instruction::MayCollect]);
        if workload.training {
            self.one_forward_one_backward();
            self.instructions.extend(self.dp.clone().map(Instruction::Join));
        } else {
            (0..workload.micro_batches).for_each(|batch| {
                self.exchange(-1, Traffic::Receive);
                self.forward(batch);
                self.exchange(1, Traffic::Send);
            });
        }
        if let Some(world) = self.world.clone() {
            let pieces = 1 + self.scenario.severity(FaultKind::SmallPackets, self.rank) as u64;
            let alignment = 256 * u64::from(self.scenario.ranks());
            let count = (STATISTICS / pieces).next_multiple_of(alignment);
            (0..pieces).for_each(|_| self.communicate(Collective::all_reduce(&world, count)));
        }
        if workload.training {
            let parameters = self.layers[0].parameters() * u64::from(workload.layers);
            self.launch(&network::optimizer(parameters / u64::from(self.scenario.parallel.dp)));
        }
        self.instructions.push(Instruction::ReadResult);
    }

    /// Megatron's 1F1B schedule, which with one stage is plain gradient accumulation.
    fn one_forward_one_backward(&mut self) {
        let batches = self.scenario.workload.micro_batches;
        let warm_up = (self.scenario.parallel.pp - 1 - self.scenario.stage_of(self.rank)).min(batches);
        for batch in 0..warm_up {
            self.exchange(-1, Traffic::Receive);
            self.forward(batch);
            self.exchange(1, Traffic::Send);
        }
        if warm_up < batches {
            self.exchange(-1, Traffic::Receive);
        }
        for batch in warm_up..batches {
            self.forward(batch);
            self.exchange(1, Traffic::Both);
            self.backward(batch - warm_up);
            self.exchange(-1, if batch + 1 == batches { Traffic::Send } else { Traffic::Both });
        }
        for batch in batches - warm_up..batches {
            self.exchange(1, Traffic::Receive);
            self.backward(batch);
            self.exchange(-1, Traffic::Send);
        }
    }

    fn layer(&self, batch: u32, depth: u32) -> &'a Layer {
        &self.layers[(batch * self.scenario.workload.layers + depth) as usize % self.layers.len()]
    }

    fn forward(&mut self, batch: u32) {
        let workload = self.scenario.workload;
        if self.scenario.stage_of(self.rank) == 0 {
            self.launch(&network::embedding(workload.tokens, workload.hidden));
        }
        for depth in 0..workload.layers {
            let layer = self.layer(batch, depth);
            for kernels in
                [&layer.norm[0], &layer.qkv.forward, &layer.attention[0], &layer.projection.forward]
            {
                self.launch(kernels);
            }
            if !layer.side.is_empty() {
                self.instructions.push(Instruction::LaunchAndWait(layer.side.clone()));
            }
            self.route_tokens(layer);
            for kernels in [&layer.up.forward, &layer.activation[0], &layer.down.forward] {
                self.launch(kernels);
            }
            self.route_tokens(layer);
            if let Some(tp) = self.tp.clone() {
                self.communicate(Collective::all_reduce(&tp, layer.activations));
            }
            self.launch(&layer.residual);
        }
        if let Some(head) = &self.layer(batch, 0).head {
            self.launch(&head.forward);
        }
    }

    /// Gradients are reduced beside the last micro-batch's backward pass, a bucket for each weight.
    fn backward(&mut self, batch: u32) {
        let is_last = batch + 1 == self.scenario.workload.micro_batches;
        if let Some(head) = &self.layer(batch, 0).head {
            self.linear_backward(head, is_last);
        }
        for depth in (0..self.scenario.workload.layers).rev() {
            let layer = self.layer(batch, depth);
            let reduces_mlp = is_last && self.scenario.parallel.ep == 1;
            self.route_tokens(layer);
            self.linear_backward(&layer.down, reduces_mlp);
            self.launch(&layer.activation[1]);
            self.linear_backward(&layer.up, reduces_mlp);
            self.route_tokens(layer);
            self.linear_backward(&layer.projection, is_last);
            self.launch(&layer.attention[1]);
            self.launch(&layer.qkv.input_gradient);
            if let Some(tp) = self.tp.clone() {
                self.communicate(Collective::all_reduce(&tp, layer.activations).overlapped());
            }
            self.weight_gradient(&layer.qkv, is_last);
            self.instructions.extend(self.tp.clone().map(Instruction::Join));
            self.launch(&layer.norm[1]);
        }
    }

    fn linear_backward(&mut self, linear: &Linear, reduces: bool) {
        self.weight_gradient(linear, reduces);
        self.launch(&linear.input_gradient);
    }

    fn weight_gradient(&mut self, linear: &Linear, reduces: bool) {
        self.launch(&linear.weight_gradient);
        if let Some(dp) = self.dp.clone().filter(|_| reduces) {
            let unpadded = self.scenario.severity(FaultKind::Misalignment, self.rank) > 0.0;
            let extra = if unpadded { 3 * dp.members.len() as u64 } else { 0 };
            self.communicate(Collective::all_reduce(&dp, linear.parameters + extra).overlapped());
        }
    }

    fn route_tokens(&mut self, layer: &Layer) {
        if let Some(ep) = self.ep.clone() {
            self.communicate(Collective::all_to_all(&ep, layer.activations));
        }
    }

    /// Passes activations or gradients to or from the next stage (1) or the previous one (-1), if there is one.
    fn exchange(&mut self, direction: isize, traffic: Traffic) {
        let Some(pp) = self.pp.clone() else { return };
        let neighbour =
            pp.local(self.rank).checked_add_signed(direction).and_then(|stage| pp.members.get(stage));
        let Some(&peer) = neighbour else { return };
        let (rank, count) = (self.rank, self.layers[0].activations / u64::from(self.scenario.parallel.tp));
        self.communicate(match traffic {
            Traffic::Send if !self.scenario.workload.batched_p2p => Collective::send(&pp, rank, peer, count),
            Traffic::Receive if !self.scenario.workload.batched_p2p => {
                Collective::send(&pp, peer, rank, count)
            }
            _ => Collective::batch_send_recv(&pp, rank.min(peer), rank.max(peer), count),
        });
    }

    fn launch(&mut self, kernels: &Kernels) {
        self.instructions.push(Instruction::Launch(kernels.clone()));
    }

    fn communicate(&mut self, collective: Collective) {
        self.instructions.push(Instruction::Communicate(collective));
    }
}
