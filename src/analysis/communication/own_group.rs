//! A group as one rank's digest keeps it.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Group, MOST_RANKS, RankId};
use crate::text::Holds;

/// The fields mean what [`Group`]'s do.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct OwnGroup {
    #[schemars(extend("x-holds" = Holds::Name))]
    pub key: String,
    #[schemars(extend("x-holds" = Holds::Host))]
    pub raw_name: Option<String>,
    #[schemars(extend("x-holds" = Holds::Name))]
    pub label: Option<String>,
    pub members: Members,
    pub seen_members: Members,
    pub size: Option<u32>,
    pub local_rank: Option<u32>,
}

/// Every rank lists the whole job, so lists are shared in memory and written as runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Vec<Run>", into = "Vec<Run>")]
pub(crate) struct Members(pub Arc<[RankId]>);

/// The first rank, the distance to each next one, and their number.
type Run = [u32; 3];

impl From<&Group> for OwnGroup {
    fn from(group: &Group) -> Self {
        let Group { key, raw_name, label, members, seen_members, size, local_rank } = group.clone();
        let [members, seen_members] = [members, seen_members].map(|ranks| Members(ranks.into()));
        Self { key, raw_name, label, members, seen_members, size, local_rank }
    }
}

impl OwnGroup {
    pub fn share_members(&mut self, known: &mut FxHashSet<Members>) {
        for members in [&mut self.members, &mut self.seen_members] {
            match known.get(members) {
                Some(same) => *members = same.clone(),
                None => drop(known.insert(members.clone())),
            }
        }
    }
}

impl From<Members> for Vec<Run> {
    fn from(Members(ranks): Members) -> Self {
        let mut runs: Self = Vec::new();
        for (place, &rank) in ranks.iter().enumerate() {
            let distance = place.checked_sub(1).and_then(|before| rank.checked_sub(ranks[before]));
            match (runs.last_mut(), distance) {
                (Some([_, stride, count]), Some(distance)) if *count == 1 || *stride == distance => {
                    (*stride, *count) = (distance, *count + 1);
                }
                _ => runs.push([rank, 0, 1]),
            }
        }
        runs
    }
}

impl TryFrom<Vec<Run>> for Members {
    type Error = &'static str;

    fn try_from(runs: Vec<Run>) -> Result<Self, Self::Error> {
        if runs.iter().map(|run| u64::from(run[2])).sum::<u64>() > MOST_RANKS.into() {
            return Err("a group has more members than any job");
        }
        let ranks = |[first, stride, count]: Run| {
            (0..count).map(move |nth| first.saturating_add(stride.saturating_mul(nth)))
        };
        Ok(Self(runs.into_iter().flat_map(ranks).collect()))
    }
}

#[test]
fn members_come_back_from_their_runs_in_order() {
    let members = Members([0, 8, 16, 3, 3, 4, 5, 9, 1].into());
    let runs = Vec::<Run>::from(members.clone());
    assert_eq!((runs[0], Members::try_from(runs)), ([0, 8, 3], Ok(members)));
}
