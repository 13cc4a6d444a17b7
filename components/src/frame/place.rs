//! Keeps the user's place while the view is built anew: how far the page is scrolled, and what has the focus.

use std::time::Duration;

use leptos::ev::FocusEvent;
use leptos::html::Main;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};

use crate::prelude::*;
use crate::shell::is_embedded;

/// By then the rows and charts that a view asks the worker for have usually come.
const SECOND_LOOK: Duration = Duration::from_millis(400);

#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub(crate) main: NodeRef<Main>,
    /// The view that is on screen.
    tab: StoredValue<Option<Tab>>,
    /// The name of its control that last had the focus.
    focused: StoredValue<Option<String>>,
}

impl Place {
    pub(crate) fn new() -> Self {
        let (shell, (main, tab, focused)) = (use_shell(), Default::default());
        let place = Self { main, tab, focused };
        let shown = memo(move || (shell.route.read().tab, shell.state.get()));
        let track = move || {
            shown.get();
            shell.report.get();
        };
        on_change(track, move || request_animation_frame(move || _ = place.find_lost_focus()));
        place
    }

    /// Call it before the view is replaced. The same view again starts out empty, and the page must not shrink
    /// under the reader meanwhile.
    pub(crate) fn hold(self, tab: Option<Tab>) {
        let is_same = tab.is_some() && self.tab.get_value() == tab;
        self.tab.set_value(tab);
        if !is_same {
            self.focused.set_value(None);
        }
        let Some(main) = self.main.get_untracked() else { return };
        let is_scrolled = is_same && window().scroll_y().is_ok_and(|y| y > 0.0);
        let least = if is_scrolled { main.offset_height() } else { 0 };
        let _ = HtmlElement::style(&main).set_property("min-height", &format!("{least}px"));
    }

    pub(crate) fn note_focus(self, event: &FocusEvent) {
        let target: Element = event_target(event);
        if target.tag_name() != "MAIN" {
            self.focused.set_value(Some(name_of(&target)));
        }
    }

    /// It goes to the control of the same name in the new view, or else to the view's start.
    fn find_lost_focus(self) -> Option<()> {
        let main = self.main.try_get_untracked()??;
        // A frame must not take the focus from the page around it.
        let may_take = !is_embedded() || document().has_focus().ok()?;
        if has_focus("BODY") && may_take {
            focus(&self.successor().unwrap_or(main));
            let again = move || self.successor().filter(|_| has_focus("MAIN")).iter().for_each(focus);
            set_timeout(again, SECOND_LOOK);
        }
        Some(())
    }

    fn successor(self) -> Option<HtmlElement> {
        let (name, main) = (self.focused.try_get_value()??, self.main.get_untracked()?);
        let controls =
            main.query_selector_all("a, button, input, select, summary, textarea, [tabindex]").ok()?;
        let mut controls = (0..controls.length()).filter_map(|index| controls.get(index)?.dyn_into().ok());
        controls.find(|control: &HtmlElement| name_of(control) == name)
    }
}

fn name_of(control: &Element) -> String {
    control.tag_name()
        + &control.get_attribute("aria-label").or_else(|| control.text_content()).unwrap_or_default()
}

fn has_focus(tag: &str) -> bool {
    document().active_element().is_some_and(|active| active.tag_name() == tag)
}

/// Without scrolling to it.
fn focus(element: &HtmlElement) {
    let y = window().scroll_y().unwrap_or_default();
    let _ = element.focus();
    window().scroll_to_with_x_and_y(0.0, y);
}
