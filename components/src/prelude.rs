//! What the frame and the views are written with. Nothing named here may import it.

pub(crate) use std::sync::Arc;

pub(crate) use leptos::prelude::*;
pub(crate) use slowstep::report::{Report, Value};

pub(crate) use crate::reactive::{effect, live, memo, on_change};
pub(crate) use crate::remote::{Remote, remote};
pub(crate) use crate::route::{Route, Tab};
pub(crate) use crate::selection::Selection;
pub(crate) use crate::shell::{Lasts, Purpose, remembered, use_shell};
pub(crate) use crate::widgets::*;
pub(crate) use crate::words::{
    duration, group_name, path_part_name, percent, phase_name, rank_name, show, signed, step_name, t, word,
};
