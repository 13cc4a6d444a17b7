//! One of the advisor's problems, gathered the same way from each of its outputs.

use std::collections::BTreeSet;

use crate::model::Topic::{self, *};
use crate::model::{AdviceItem, Nanos, RankId};
use crate::source::micros_to_ns;

/// Parts of headings, folded. Sheet names are cut to 31 characters, so each is taken from near the start.
const HEADINGS: &[(Topic, &[&str])] = &[
    (Environment, &["environmentvar", "环境变量"]),
    (DynamicShape, &["dynamicshape", "operatordynamic", "动态shape"]),
    (MatrixKernels, &["cubeoperator", "cube算子"]),
    (AttentionKernels, &["faoperator", "fa算子"]),
    (VectorKernels, &["vectoroperator", "vector算子"]),
    (Kernels, &["aicoreperformance"]),
    (DeviceCpu, &["aicpu"]),
    (BlockCount, &["blockdim", "aicore核数"]),
    (NoBound, &["nobound", "算子瓶颈"]),
    (Frequency, &["aicorefreq", "aicore频率"]),
    (Fusion, &["affinity", "亲和api", "fusible", "可融合", "fusionissue", "融合问题"]),
    (Dispatch, &["operatordispatch", "算子下发"]),
    (Synchronization, &["synchronizestream"]),
    (SyncBatchNorm, &["syncbatchnorm"]),
    (GarbageCollection, &["gcanalysis", "gc分析", "conjecturedgc"]),
    (Allocation, &["memoryoperator"]),
    (DataLoader, &["dataloader"]),
    (Alignment, &["bytealignment", "字节对齐"]),
    (Contention, &["bandwidthcontention", "带宽分析"]),
    (SmallPackets, &["packetanalysis", "包分析"]),
    (Retransmission, &["retrans", "重传"]),
    (SlowRank, &["slowrank", "慢卡"]),
    (SlowLink, &["slowlink", "慢链路"]),
];
/// Headings of summaries, which claim nothing.
const SUMMARIES: &[&str] = &["overall", "整网耗时", "compar", "对比", "比对"];
const ALL_CLEAR: &[&str] = &["noslowrank", "没有慢节点"];

pub(super) struct Problem {
    item: AdviceItem,
    /// The kinds of fused operator that it recommends.
    fusions: BTreeSet<Topic>,
}

fn fold(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}

pub(super) fn topic(heading: &str) -> Option<Topic> {
    let heading = fold(heading);
    let found = HEADINGS.iter().find(|(_, parts)| parts.iter().any(|part| heading.contains(part)))?;
    Some(found.0)
}

/// From `RANK 3 ...`, `For rank 3, ...` or `3号卡`, near the start of `text`.
pub(super) fn rank_in(text: &str) -> Option<RankId> {
    let start: String = text.chars().take(32).collect();
    let start = fold(&start);
    let is_other = |c: char| !c.is_ascii_digit();
    let english =
        || start.split("rank").nth(1)?.trim_start_matches(['-', '_']).split(is_other).next()?.parse().ok();
    english().or_else(|| start.split_once("号卡")?.0.rsplit(is_other).next()?.parse().ok())
}

impl Problem {
    /// `None` for a summary, or for a check that found nothing.
    pub fn new(heading: &str, description: &str) -> Option<Self> {
        let says = |text: &str, parts: &[&str]| parts.iter().any(|part| fold(text).contains(part));
        let topic = topic(heading);
        if (topic.is_none() && says(heading, SUMMARIES)) || says(description, ALL_CLEAR) {
            return None;
        }
        let rank = rank_in(heading).or_else(|| rank_in(description));
        let heading = heading.trim().to_owned();
        let item = AdviceItem { topic, heading, rank, operators: BTreeSet::new(), time: None };
        Some(Self { item, fusions: BTreeSet::new() })
    }

    /// Whether the sheet of that name holds its details.
    pub fn owns(&self, sheet: &str) -> bool {
        let same_rank = rank_in(sheet).is_none_or(|rank| self.item.rank == Some(rank));
        let cut_name = sheet.chars().count() >= 31 && self.item.heading.starts_with(sheet);
        self.item.topic.is_some() && same_rank && (topic(sheet) == self.item.topic || cut_name)
    }

    /// Takes in one cell of a table of details.
    pub fn add_cell(&mut self, column: &str, cell: &str) {
        match fold(column).as_str() {
            "op_name" | "opname" | "operatorname" | "operatortype" | "name" => self.add_operator(cell),
            // Prose, with one kernel at the start of each line.
            "description" | "描述" => cell.lines().for_each(|line| self.add_operator(line)),
            "abnormalduration(us)" => {
                let time: Nanos = micros_to_ns(cell.trim()).unwrap_or(0).max(0);
                self.item.time = Some(self.item.time.unwrap_or(0).saturating_add(time));
            }
            "affinityapi" => self.add_replacement(cell),
            _ => {}
        }
    }

    fn add_operator(&mut self, text: &str) {
        let name = text.trim().split(|c: char| c.is_whitespace() || !c.is_ascii()).next();
        self.item.operators.extend(name.filter(|name| !name.is_empty()).map(str::to_owned));
    }

    /// Notes an interface that the advisor recommends, such as `torch_npu.optim.NpuFusedSGD`.
    pub fn add_replacement(&mut self, name: &str) {
        if name.contains("NpuFused") {
            self.fusions.insert(FusedOptimizer);
        } else if name.contains("fusion_attention") {
            self.fusions.insert(FusedAttention);
        } else if ["torch", "npu_", "optimizer."].iter().any(|part| name.contains(part)) {
            self.fusions.insert(Fusion);
        }
    }

    /// One problem can recommend several kinds of fusion, which different rules check.
    pub fn into_items(self) -> Vec<AdviceItem> {
        let Self { item, fusions } = self;
        if item.topic != Some(Fusion) || fusions.is_empty() {
            return vec![item];
        }
        let split = |topic| AdviceItem {
            topic: Some(topic),
            heading: item.heading.clone(),
            operators: BTreeSet::new(),
            ..item
        };
        fusions.into_iter().map(split).collect()
    }
}
