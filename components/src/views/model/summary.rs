//! The model in brief: its largest parts, and how much of the device it uses.

use slowstep::report::{Model, Module};

use super::words::{hue, title};
use crate::prelude::*;

/// For the first screen of a healthy job.
pub(crate) fn summary(model: &Model) -> AnyView {
    let part = |(parent, part): (Option<&Module>, &Module)| {
        let name = parent.into_iter().chain([part]).map(title).collect::<Vec<_>>().join(" › ");
        let share = part.total_us() / model.total_us;
        view! { <span title=name.clone()>{name.clone()}</span>{meter(share, hue(part))}<span>{duration(part.total_us())}</span><b>{percent(share)}</b> }.into_any()
    };
    let more = link("", t!("model.open"), use_shell().route_now().on(Tab::Model).href());
    let why = model.utilisation.basis.first().filter(|_| model.utilisation.mfu.is_none());
    let parts = vec![
        list("main-parts", model.main_parts().into_iter().map(part).collect()),
        subheading(t!("model.near-limit")),
        shares(model),
        why.map(|why| note(&why.text)).into_any(),
        more,
    ];
    card(t!("model.main-parts"), parts)
}

pub(super) fn utilisation(model: &Model) -> Vec<AnyView> {
    vec![shares(model), bullets(&model.utilisation.basis)]
}

fn shares(model: &Model) -> AnyView {
    let own = &model.utilisation;
    let shares = vec![
        ("MFU", own.mfu.map(Value::Ratio)),
        ("TFLOP/s", own.tflops.filter(|_| own.mfu.is_none()).map(Value::Number)),
        (t!("model.bandwidth"), own.bandwidth_use.map(Value::Ratio).or(own.gb_per_s.map(Value::Bandwidth))),
        (t!("model.at-limit"), own.at_limit_share.map(Value::Ratio)),
        (t!("model.unmodelled"), Some(Value::Ratio(own.unmodelled_share))),
    ];
    figures("figures", shares)
}
