//! The job's collectives and links.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The job's communication over the selected steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Communication {}
