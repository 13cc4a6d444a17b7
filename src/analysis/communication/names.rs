//! The names of a rank's collectives, in one allocation.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(super) struct Names {
    text: String,
    ends: Vec<u32>,
}

impl Names {
    /// Growing by steps would leave holes in a browser's memory.
    pub fn with_room_for<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Self {
        Self { ends: Vec::with_capacity(names.len()), text: String::with_capacity(names.map(str::len).sum()) }
    }

    pub fn push(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len() as u32);
        self.ends.len() as u32 - 1
    }

    pub fn get(&self, place: u32) -> Option<&str> {
        let end = *self.ends.get(place as usize)?;
        let start = place.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        self.text.get(start as usize..end as usize)
    }
}

impl From<Vec<String>> for Names {
    fn from(all: Vec<String>) -> Self {
        let mut names = Self::with_room_for(all.iter().map(String::as_str));
        all.iter().for_each(|name| _ = names.push(name));
        names
    }
}

impl From<Names> for Vec<String> {
    fn from(names: Names) -> Self {
        (0..).map_while(|place| names.get(place)).map(str::to_owned).collect()
    }
}
