//! The link between two ranks is slower than comparable links.

use std::collections::BTreeSet;

use super::transfer_draft::{draft, found, link_name};
use super::{MOST_ROWS, awaited, cited, group_label, missing, need_collectives, time};
use crate::analysis::communication::{Awaited, Cluster};
use crate::model::LinkKind;
use crate::rules::job::fault::{Fault, Mode};
use crate::rules::job::slow_pairs::{Pair, SLOW_LINK};
use crate::rules::job::thresholds::MOST;
use crate::rules::prelude::*;

pub(crate) static RULE: Rule = Rule::per_job(Mode::SlowLink.rule(), Family::Transfer, check);

fn check(job: &Job, _: &Claims) -> RuleResult {
    need_collectives(job)?;
    let cluster = &job.cluster;
    if cluster.links.is_empty() && job.transfers.fault(Mode::SlowLink).is_none() {
        return Err(missing(job, "links"));
    }
    let passed = match job.transfers.pairs.len() {
        0 => text!("slow-link.only-small"),
        count => text!("slow-link.passed", count = count, limit = Value::Ratio(1.0 / SLOW_LINK)),
    };
    let fault = found(job, Mode::SlowLink, passed)?;
    let mut draft = match job.transfers.slow_pairs.first() {
        Some(slowest) => among_links(job, fault, slowest),
        None => without_comparison(job, fault),
    };
    let ranks = [("ranks", Value::Ranks(draft.ranks.clone()))];
    draft.experiments = vec![Experiment::measure("slow-link.test", &ranks)];
    Ok(draft)
}

fn among_links(job: &Job, fault: &Fault, slowest: &Pair) -> Draft {
    let cluster = &job.cluster;
    let is_comparable = |pair: &&Pair| {
        pair.corroborated == slowest.corroborated
            && pair.slowdown() - 1.0 >= MOST * (slowest.slowdown() - 1.0)
    };
    let pairs: Vec<&Pair> = job.transfers.slow_pairs.iter().filter(is_comparable).collect();
    let links: BTreeSet<(Awaited, Awaited)> = pairs.iter().map(|pair| pair.ends()).collect();
    let (one, other) = slowest.ends();
    let hub = [one, other]
        .into_iter()
        .find(|end| links.len() > 1 && links.iter().all(|link| link.0 == *end || link.1 == *end));
    let place = match hub {
        Some(hub) => text!("slow-link.hub", who = awaited(cluster, hub)),
        None if links.len() > 1 => text!("slow-link.several", count = links.len()),
        None => between(cluster, slowest),
    };
    let (bandwidth, usual) = (slowest.bandwidth(), slowest.baseline.unwrap_or(0.0));
    let mut draft = draft(job, fault, title(slowest.link, place, bandwidth, usual));
    let ends: BTreeSet<RankId> = match hub {
        Some(hub) => hub.rank().into_iter().collect(),
        None => links.iter().flat_map(|link| [link.0.rank(), link.1.rank()]).flatten().collect(),
    };
    draft.ranks = ends.into_iter().collect();
    let label = text!("slow-link.bandwidth", place = between(cluster, slowest));
    let evidence = Evidence::new(label, Value::Bandwidth(bandwidth));
    let evidence = evidence.against(text!("slow-link.usual", bandwidth = Value::Bandwidth(usual)));
    draft.evidence.insert(0, cited(job, slowest.source, &[Part::Links, Part::CommunicationTasks], evidence));
    let rows = pairs.iter().take(MOST_ROWS).map(|pair| {
        vec![
            Value::Rank(pair.source),
            awaited(cluster, pair.destination).into(),
            group_label(cluster, pair.group).into(),
            Value::Bytes(pair.bytes as u64),
            time(pair.time),
            Value::Bandwidth(pair.bandwidth()),
        ]
    });
    let columns = ["comm.source", "comm.destination", "group", "size", "time", "bandwidth"];
    draft.tables.insert(0, Table::new(text!("slow-link.table"), &columns).with_rows(rows));
    draft
}

fn title(link: LinkKind, place: Text, bandwidth: f64, usual: f64) -> Text {
    let [bandwidth, usual] = [bandwidth, usual].map(Value::Bandwidth);
    text!("slow-link.title", link = link_name(link), place = place, bandwidth = bandwidth, usual = usual)
}

fn between(cluster: &Cluster, pair: &Pair) -> Text {
    let (one, other) = pair.ends();
    text!("slow-link.between", one = awaited(cluster, one), other = awaited(cluster, other))
}

/// The only link in sight is far below the usual rate; or, without links, one group is slower than its siblings.
fn without_comparison(job: &Job, fault: &Fault) -> Draft {
    let cluster = &job.cluster;
    let group = cluster.records[fault.hits[0].record].group;
    let pair_on = |link| job.transfers.pairs.iter().find(|pair| pair.link == link);
    let only_pair = fault.speed().and_then(|speed| Some((speed, pair_on(speed.link)?)));
    let Some((speed, pair)) = only_pair else {
        let title =
            text!("slow-link.title-group", group = group_label(cluster, group), cost = time(fault.cost));
        return Draft { ranks: fault.ranks(), ..draft(job, fault, title) };
    };
    let title = title(speed.link, between(cluster, pair), speed.bandwidth(), speed.usual_bandwidth());
    let mut draft = draft(job, fault, title);
    draft.explanation.push(text!("slow-link.only-link"));
    draft.ranks = <[Awaited; 2]>::from(pair.ends()).into_iter().filter_map(Awaited::rank).collect();
    draft
}
