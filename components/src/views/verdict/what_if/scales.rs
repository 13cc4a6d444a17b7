//! Multiplies the time of a kernel, a module, a link or a rank by a factor.

use leptos::html::Select;
use slowstep::requests::ListScalable;
use slowstep::what_if::{Scalable, Scaled};

use crate::prelude::*;

/// Twice as fast, so that adding a row shows something.
const FIRST_FACTOR: f64 = 0.5;
/// GPU kernel names run to thousands of characters.
const LONGEST_NAME: usize = 80;

/// The list takes a pass over the kernels, so it is asked for only once the fold is opened.
pub(super) fn section() -> AnyView {
    let is_used = !use_shell().scenario.read_untracked().scales.is_empty();
    let content = || remote(|| Some(ListScalable {})).view(|listed| controls(listed.clone()));
    fold_from(is_used, t!("scale.title").to_owned(), content)
}

fn controls(listed: Arc<Vec<Scalable>>) -> AnyView {
    if listed.is_empty() {
        return note(t!("scale.none"));
    }
    let (shell, select) = (use_shell(), NodeRef::<Select>::new());
    let places: Vec<_> = listed.iter().enumerate().collect();
    let group = |same: &[(usize, &Scalable)]| {
        let option = |&(place, one): &(usize, &Scalable)| {
            let time = one.us.map(|us| format!(" · {}", duration(us))).unwrap_or_default();
            view! { <option value=place.to_string()>{name(one) + &time}</option> }
        };
        view! { <optgroup label=kind(&same[0].1.what)>{Vec::from_iter(same.iter().map(option))}</optgroup> }
    };
    let groups: Vec<_> = places.chunk_by(|a, b| kind(&a.1.what) == kind(&b.1.what)).map(group).collect();
    let all = listed.clone();
    let add = move || {
        let place = select.get_untracked().and_then(|select| select.value().parse::<usize>().ok());
        let Some(Scalable { what, .. }) = place.and_then(|place| all.get(place)) else { return };
        if shell.scenario.read_untracked().scales.iter().all(|(other, _)| other != what) {
            shell.change_scenario(|scenario| scenario.scales.push((what.clone(), FIRST_FACTOR)));
        }
    };
    // Without the factors, so that a slider is not replaced while it is dragged.
    let chosen =
        memo(move || Vec::from_iter(shell.scenario.read().scales.iter().map(|(what, _)| what.clone())));
    let rows = live(move || {
        let find = |what: Scaled| listed.iter().find(|one| one.what == what);
        let chosen = chosen.get();
        untrack(|| Vec::from_iter(chosen.into_iter().filter_map(find).map(|one| factor(one, select))))
    });
    let chooser = view! { <select aria-label=t!("scale.what") node_ref=select>{groups}</select> }.into_any();
    block(
        "stack close",
        vec![note(t!("scale.about")), row(vec![chooser, button("", t!("scale.add"), add)]), rows],
    )
}

/// `chooser` takes the focus when the row goes.
fn factor(one: &Scalable, chooser: NodeRef<Select>) -> AnyView {
    let (shell, what, name) = (use_shell(), StoredValue::new(one.what.clone()), name(one));
    let is_own = move |scale: &(Scaled, f64)| scale.0 == *what.read_value();
    let present = shell.scenario.read().scales.iter().find(|scale| is_own(scale)).map(|scale| scale.1);
    let text = RwSignal::new(present.unwrap_or(FIRST_FACTOR).to_string());
    let parsed = memo(move || text.read().trim().parse::<f64>().ok().filter(|factor| factor.is_finite()));
    let changed = move |event| {
        text.set(event_target_value(&event));
        if let Some(factor) = parsed.get_untracked() {
            shell.change_scenario(|scenario| {
                scenario.scales.iter_mut().filter(|scale| is_own(scale)).for_each(|scale| scale.1 = factor);
            });
        }
    };
    let remove = move |_| {
        chooser.get_untracked().and_then(|chooser| chooser.focus().ok());
        shell.change_scenario(|scenario| scenario.scales.retain(|scale| !is_own(scale)));
    };
    view! {
        <div class="scale">
            <span title=name.clone()>{name.clone()}</span>
            <input
                type="range"
                min="0"
                max="2"
                step="0.05"
                aria-label=t!("scale.slider", name = word(&name))
                prop:value=move || text.get()
                on:input=changed
            />
            <span aria-hidden="true">"×"</span>
            <input
                type="text"
                inputmode="decimal"
                aria-label=t!("scale.factor", name = word(&name))
                aria-invalid=move || parsed.get().is_none().to_string()
                prop:value=move || text.get()
                on:input=changed
            />
            <button class="quiet" aria-label=t!("scale.remove", name = word(&name)) on:click=remove>"✕"</button>
            {live(move || parsed.get().is_none().then(|| invalid(t!("scale.bad"))))}
        </div>
    }
    .into_any()
}

fn kind(what: &Scaled) -> &'static str {
    match what {
        Scaled::Kernel(_) => t!("scale.kernels"),
        Scaled::Module(_) => t!("scale.modules"),
        Scaled::Link(_) => t!("scale.links"),
        Scaled::Rank(_) => t!("scale.ranks"),
    }
}

fn name(one: &Scalable) -> String {
    match one.what {
        Scaled::Link(_) => t!("scale.link", group = one.label.clone()).replace('`', ""),
        Scaled::Rank(rank) => rank_name(rank),
        _ => show(&one.label).chars().take(LONGEST_NAME).collect(),
    }
}
