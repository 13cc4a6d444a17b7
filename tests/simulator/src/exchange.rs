//! Plays out one collective as handshakes and transfers, so that a late member or a slow link delays
//! the others the way it would on a real fabric.

use std::collections::BTreeMap;

use crate::{Collective, CollectiveKind, CollectiveOp, Link, Ns, Span, SubTask, SubTaskKind};

const NOTIFY: Ns = 720;
const TASK_GAP: Ns = 2_400;
/// Above this many hosts HCCL prefers halving-doubling to a ring.
const LONGEST_RING: usize = 8;
/// Above this many it is used for any number of hosts, where HCCL has another algorithm of as few rounds.
const LONGEST_UNEVEN_RING: usize = 128;

/// A member of a collective at the moment its stream reaches the op.
pub(crate) struct Arrival<'a> {
    pub host: &'a str,
    pub at: Ns,
    pub launch: Span,
    pub index: u32,
}

pub(crate) struct Transfer {
    pub from: u32,
    pub to: u32,
    pub link: Link,
    pub bytes: u64,
    pub reduces: bool,
    pub start: Ns,
}

/// What each of `collective.ranks` records, given its arrival and how long a transfer takes.
pub(crate) fn play(
    collective: &Collective,
    arrivals: &[Arrival],
    transfer_time: &mut dyn FnMut(&Transfer) -> Ns,
) -> Vec<CollectiveOp> {
    let mut exchange = Exchange {
        collective,
        arrivals,
        transfer_time,
        ready: arrivals.iter().map(|arrival| arrival.at).collect(),
        tasks: vec![Vec::new(); arrivals.len()],
    };
    let everyone: Vec<usize> = (0..arrivals.len()).collect();
    exchange.touch_own_buffers(&everyone);
    let algorithm = match collective.kind {
        CollectiveKind::Send | CollectiveKind::Receive => {
            exchange.send(collective.bytes());
            "NONE"
        }
        CollectiveKind::BatchSendRecv | CollectiveKind::Broadcast => {
            exchange.mesh(&everyone, collective.bytes(), false);
            "MESH"
        }
        CollectiveKind::AllToAll => {
            exchange.mesh(&everyone, collective.bytes() / everyone.len() as u64, false);
            "MESH"
        }
        _ => exchange.reduce_and_gather(),
    };
    exchange.touch_own_buffers(&everyone);

    let members = collective.ranks.iter().zip(arrivals).zip(exchange.ready.into_iter().zip(exchange.tasks));
    members
        .map(|((rank, arrival), (end, tasks))| CollectiveOp {
            kind: match collective.kind {
                CollectiveKind::Send if *rank != collective.ranks[0] => CollectiveKind::Receive,
                kind => kind,
            },
            group: collective.group.clone(),
            index: arrival.index,
            count: collective.count,
            dtype: collective.dtype,
            algorithm,
            retry: collective.retry.contains(rank),
            relay: collective.relay.contains(rank),
            span: Span { start: arrival.at, end },
            launch: arrival.launch,
            tasks,
        })
        .collect()
}

/// Members are known by their position in `collective.ranks`.
struct Exchange<'a> {
    collective: &'a Collective,
    arrivals: &'a [Arrival<'a>],
    transfer_time: &'a mut dyn FnMut(&Transfer) -> Ns,
    /// When each member can begin its next round.
    ready: Vec<Ns>,
    tasks: Vec<Vec<SubTask>>,
}

/// One plane of one member, on which tasks run one after another.
struct Plane {
    member: usize,
    id: u16,
    now: Ns,
}

impl Exchange<'_> {
    /// Reduce-scatter within each host, then between hosts; all-gather in the opposite order.
    fn reduce_and_gather(&mut self) -> &'static str {
        let mut by_host: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for (member, arrival) in self.arrivals.iter().enumerate() {
            by_host.entry(arrival.host).or_default().push(member);
        }
        let mut hosts: Vec<Vec<usize>> = by_host.into_values().collect();
        if hosts.iter().any(|host| host.len() != hosts[0].len()) {
            hosts = (0..self.arrivals.len()).map(|member| vec![member]).collect();
        }
        let rails: Vec<Vec<usize>> =
            (0..hosts[0].len()).map(|slot| hosts.iter().map(|host| host[slot]).collect()).collect();
        let kind = self.collective.kind;
        let shares = if kind == CollectiveKind::AllReduce { 1 } else { self.arrivals.len() as u64 };
        let chunk = self.collective.bytes() * shares / rails.len() as u64;

        if kind != CollectiveKind::AllGather {
            hosts.iter().for_each(|host| self.within_host(host, chunk, true));
            rails.iter().for_each(|rail| self.between_hosts(rail, chunk, true));
        }
        if kind != CollectiveKind::ReduceScatter {
            rails.iter().for_each(|rail| self.between_hosts(rail, chunk, false));
            hosts.iter().for_each(|host| self.within_host(host, chunk, false));
        }
        match (self.collective.ring, halves(hosts.len())) {
            (true, false) => "RING-RING",
            (true, true) => "RING-HD",
            (false, false) => "MESH-RING",
            (false, true) => "MESH-HD",
        }
    }

    fn within_host(&mut self, members: &[usize], chunk: u64, reduces: bool) {
        if self.collective.ring {
            (1..members.len()).for_each(|_| self.ring_round(members, chunk, reduces));
        } else {
            self.mesh(members, chunk, reduces);
        }
    }

    fn between_hosts(&mut self, members: &[usize], bytes: u64, reduces: bool) {
        if !halves(members.len()) {
            let chunk = bytes / members.len() as u64;
            return (1..members.len()).for_each(|_| self.ring_round(members, chunk, reduces));
        }
        let rounds = members.len().next_power_of_two().ilog2();
        for round in 0..rounds {
            let bit = if reduces { round } else { rounds - 1 - round };
            for low in (0..members.len()).filter(|low| low >> bit & 1 == 0 && low | 1 << bit < members.len())
            {
                self.mesh(&[members[low], members[low | 1 << bit]], bytes >> (bit + 1), reduces);
            }
        }
    }

    /// Every member exchanges `bytes` with every other at once, one plane for each peer.
    fn mesh(&mut self, members: &[usize], bytes: u64, reduces: bool) {
        let count = members.len();
        let before: Vec<Ns> = members.iter().map(|&member| self.ready[member]).collect();
        for one in 0..count {
            for other in one + 1..count {
                let start = before[one].max(before[other]) + NOTIFY + 3 * TASK_GAP;
                let sides = [(one, other), (other, one)];
                let ends = sides
                    .map(|(from, to)| self.transfer_end(members[from], members[to], bytes, reduces, start));
                for (side, (from, to)) in sides.into_iter().enumerate() {
                    let id = ((to + count - from) % count) as u16;
                    let mut plane = Plane { member: members[from], id, now: before[from] };
                    let peer = members[to];
                    self.notify(&mut plane, peer);
                    self.wait(&mut plane, peer, before[to] + NOTIFY);
                    plane.now = start;
                    self.transfer(&mut plane, (peer, ends[side]), (peer, ends[1 - side]), bytes, reduces);
                }
            }
        }
    }

    /// Every member passes `bytes` to the next, once both of its neighbours are ready.
    fn ring_round(&mut self, members: &[usize], bytes: u64, reduces: bool) {
        let count = members.len();
        let before: Vec<Ns> = members.iter().map(|&member| self.ready[member]).collect();
        let neighbours = |position: usize| ((position + count - 1) % count, (position + 1) % count);
        let mut sent = Vec::with_capacity(count);
        for position in 0..count {
            let (previous, next) = neighbours(position);
            let mut plane = Plane { member: members[position], id: 1, now: before[position] };
            self.notify(&mut plane, members[previous]);
            self.wait(&mut plane, members[next], before[next] + NOTIFY);
            self.wait(&mut plane, members[previous], before[previous] + NOTIFY);
            sent.push((plane.now, self.transfer_end(plane.member, members[next], bytes, reduces, plane.now)));
        }
        for position in 0..count {
            let (previous, next) = neighbours(position);
            let mut plane = Plane { member: members[position], id: 1, now: sent[position].0 };
            let (outgoing, incoming) =
                ((members[next], sent[position].1), (members[previous], sent[previous].1));
            self.transfer(&mut plane, outgoing, incoming, bytes, reduces);
        }
    }

    fn send(&mut self, bytes: u64) {
        let posted = self.ready[1] + NOTIFY;
        let mut sender = Plane { member: 0, id: 1, now: self.ready[0] };
        self.wait(&mut sender, 1, posted);
        let end = self.transfer_end(0, 1, bytes, false, sender.now);
        if self.link(0, 1) == Link::Rdma {
            self.push(&mut sender, SubTaskKind::RdmaPayload, 1, bytes, NOTIFY);
        } else {
            let length = end - sender.now;
            self.push(&mut sender, SubTaskKind::Memcpy, 1, bytes, length);
        }
        self.notify(&mut sender, 1);
        self.wait(&mut sender, 1, end);
        let mut receiver = Plane { member: 1, id: 1, now: self.ready[1] };
        self.notify(&mut receiver, 0);
        self.wait(&mut receiver, 0, end);
        self.notify(&mut receiver, 0);
    }

    /// Sends to one peer and receives from another, each given with the moment its data lands.
    fn transfer(&mut self, plane: &mut Plane, to: (usize, Ns), from: (usize, Ns), bytes: u64, reduces: bool) {
        if self.link(plane.member, to.0) == Link::Rdma {
            self.push(plane, SubTaskKind::RdmaPayload, to.0, bytes, NOTIFY);
            self.notify(plane, to.0);
            self.wait(plane, from.0, from.1);
            self.notify(plane, from.0);
            self.wait(plane, to.0, to.1);
        } else {
            let kind = if reduces { SubTaskKind::ReduceInline } else { SubTaskKind::Memcpy };
            self.push(plane, kind, to.0, bytes, to.1 - plane.now);
            self.notify(plane, to.0);
            self.wait(plane, from.0, from.1);
        }
    }

    /// The on-chip copy with which an op begins and ends.
    fn touch_own_buffers(&mut self, members: &[usize]) {
        let bytes = (self.collective.bytes() / members.len() as u64).min(2 << 20);
        for &member in members {
            let mut plane = Plane { member, id: 0, now: self.ready[member] };
            let end = self.transfer_end(member, member, bytes, false, plane.now);
            let length = end - plane.now;
            self.push(&mut plane, SubTaskKind::Memcpy, member, bytes, length);
        }
    }

    fn transfer_end(&mut self, from: usize, to: usize, bytes: u64, reduces: bool, start: Ns) -> Ns {
        let (link, ranks) = (self.link(from, to), &self.collective.ranks);
        start
            + (self.transfer_time)(&Transfer {
                from: ranks[from],
                to: ranks[to],
                link,
                bytes,
                reduces,
                start,
            })
    }

    fn link(&self, from: usize, to: usize) -> Link {
        match self.collective.link {
            _ if from == to => Link::OnChip,
            Some(link) => link,
            None if self.arrivals[from].host == self.arrivals[to].host => Link::Hccs,
            None => Link::Rdma,
        }
    }

    fn notify(&mut self, plane: &mut Plane, peer: usize) {
        match self.link(plane.member, peer) {
            Link::Rdma => self.push(plane, SubTaskKind::RdmaNotify, peer, 4, NOTIFY),
            _ => self.push(plane, SubTaskKind::NotifyRecord, peer, 0, NOTIFY),
        }
    }

    fn wait(&mut self, plane: &mut Plane, peer: usize, until: Ns) {
        self.push(plane, SubTaskKind::NotifyWait, peer, 0, (until - plane.now).max(20));
    }

    fn push(&mut self, plane: &mut Plane, kind: SubTaskKind, peer: usize, bytes: u64, length: Ns) {
        let span = Span::new(plane.now, length);
        let (link, peer) = (self.link(plane.member, peer), self.collective.ranks[peer]);
        self.tasks[plane.member].push(SubTask { kind, link, plane: plane.id, peer, bytes, span });
        plane.now = span.end + TASK_GAP;
        self.ready[plane.member] = self.ready[plane.member].max(span.end);
    }
}

fn halves(hosts: usize) -> bool {
    hosts > if hosts.is_power_of_two() { LONGEST_RING } else { LONGEST_UNEVEN_RING }
}
