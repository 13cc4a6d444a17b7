//! Lays out the cross-check with the vendor's advisor.

use super::{Block, cells};
use crate::report::{AdvisorItem, Report, Standing};
use crate::text::{Value, text};

pub(super) fn sections(report: &Report) -> Vec<Block> {
    let Some(advisor) = &report.advisor else { return Vec::new() };
    let mut blocks = vec![Block::Heading(2, text!("advisor.title"))];
    if let Some(command) = &advisor.command {
        blocks.extend([Block::Paragraph(text!("advisor.none")), Block::Code(command.clone().into())]);
    }
    let Some(path) = &advisor.path else { return blocks };
    let read = text!("advisor.read", count = advisor.items.len(), file = Value::path(path));
    blocks.push(Block::Paragraph(read));
    let row = |item: &AdvisorItem| {
        cells![
            "advisor-topic" => item.label.clone(),
            "rank" => item.rank.map(Value::Rank),
            "time" => item.time_us.map(Value::Duration),
            "note" => item.reason.clone(),
        ]
    };
    let groups: [(&str, &[Standing]); 3] = [
        ("advisor.supports", &[Standing::Supports]),
        ("advisor.hypotheses", &[Standing::Hypothesis]),
        ("advisor.set-aside", &[Standing::LowImpact, Standing::Unsupported]),
    ];
    for (title, standings) in groups {
        let items = advisor.items.iter().filter(|item| standings.contains(&item.standing));
        blocks.push(Block::table(text!(title), items.map(row)));
    }
    blocks
}
