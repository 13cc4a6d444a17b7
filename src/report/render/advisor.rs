//! Lays out the cross-check with the vendor's advisor.

use super::Block;
use crate::report::{AdvisorItem, Report, Standing};
use crate::text::{Table, Value, text};

pub(super) fn sections(report: &Report) -> Vec<Block> {
    let Some(advisor) = &report.advisor else { return Vec::new() };
    let mut blocks = vec![Block::Heading(2, text!("advisor.title"))];
    if let Some(command) = &advisor.command {
        blocks.extend([Block::Paragraph(text!("advisor.none")), Block::Code(command.clone().into())]);
    }
    let Some(path) = &advisor.path else { return blocks };
    blocks.push(Block::Paragraph(text!(
        "advisor.read",
        count = advisor.items.len(),
        file = Value::path(path)
    )));
    let row = |item: &AdvisorItem| {
        let time = item.time_us.map(Value::Duration);
        vec![
            item.label.clone().into(),
            item.rank.map(Value::Rank).into(),
            time.into(),
            item.reason.clone().into(),
        ]
    };
    let groups: [(&str, &[Standing]); 3] = [
        ("advisor.supports", &[Standing::Supports]),
        ("advisor.hypotheses", &[Standing::Hypothesis]),
        ("advisor.set-aside", &[Standing::LowImpact, Standing::Unsupported]),
    ];
    for (title, standings) in groups {
        let items = advisor.items.iter().filter(|item| standings.contains(&item.standing));
        let table = Table::new(text!(title), &["advisor-topic", "rank", "time", "note"]);
        blocks.push(Block::Table(table.with_rows(items.map(row))));
    }
    blocks
}
