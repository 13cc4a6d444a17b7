//! Language and theme: the embedder's wish, else the user's stored choice, else the browser's setting.

use leptos::prelude::*;
use slowstep::Language;
use wasm_bindgen::prelude::*;

use crate::reactive::{effect, memo};
use crate::shell::{Shell, Theme};

const LANGUAGE_KEY: &str = "slowstep.language";
const THEME_KEY: &str = "slowstep.theme";

#[derive(Clone, Copy)]
pub(crate) struct Preferences {
    pub(crate) language: Memo<Language>,
    pub(crate) theme: Memo<Theme>,
    shell: Shell,
}

impl Preferences {
    pub(crate) fn switch_language(self) {
        let other = if self.language.get_untracked() == Language::Zh { Language::En } else { Language::Zh };
        store(LANGUAGE_KEY, language_tag(other));
        self.shell.presentation.update(|presentation| presentation.language = Some(other));
    }

    pub(crate) fn switch_theme(self) {
        let other = if self.theme.get_untracked() == Theme::Dark { Theme::Light } else { Theme::Dark };
        store(THEME_KEY, theme_name(other));
        self.shell.presentation.update(|presentation| presentation.theme = Some(other));
    }
}

pub(crate) fn provide_preferences(shell: Shell) -> Preferences {
    let language = memo(move || {
        shell.presentation.read().language.unwrap_or_else(|| {
            let tag = stored(LANGUAGE_KEY).or_else(|| window().navigator().language()).unwrap_or_default();
            if tag.starts_with("zh") { Language::Zh } else { Language::En }
        })
    });
    let system_is_dark = system_is_dark();
    let theme = memo(move || {
        shell.presentation.read().theme.unwrap_or_else(|| {
            let is_dark =
                stored(THEME_KEY).map_or(system_is_dark.get(), |name| name == theme_name(Theme::Dark));
            if is_dark { Theme::Dark } else { Theme::Light }
        })
    });
    let apply_language = move |language| {
        set_on_root("lang", language_tag(language));
        shell.select(|options| options.language = language);
    };
    apply_language(language.get_untracked());
    effect(move || apply_language(language.get()));
    // At once, so that charts which redraw for the new theme find its colours.
    let theme = memo(move || {
        let theme = theme.get();
        set_on_root("data-theme", theme_name(theme));
        theme
    });
    effect(move || theme.with(|_| ()));
    let preferences = Preferences { language, theme, shell };
    provide_context(preferences);
    preferences
}

pub(crate) fn use_preferences() -> Preferences {
    expect_context()
}

fn system_is_dark() -> RwSignal<bool> {
    let is_dark = RwSignal::new(false);
    if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
        is_dark.set(query.matches());
        let watched = query.clone();
        let listener = Closure::<dyn Fn()>::new(move || is_dark.set(watched.matches()));
        query.set_onchange(Some(listener.into_js_value().unchecked_ref()));
    }
    is_dark
}

fn language_tag(language: Language) -> &'static str {
    if language == Language::Zh { "zh-CN" } else { "en" }
}

fn theme_name(theme: Theme) -> &'static str {
    if theme == Theme::Dark { "dark" } else { "light" }
}

fn set_on_root(name: &str, value: &str) {
    if let Some(root) = document().document_element() {
        let _ = root.set_attribute(name, value);
    }
}

fn stored(key: &str) -> Option<String> {
    window().local_storage().ok()??.get_item(key).ok()?
}

/// A sandboxed frame has no storage. The choice then lasts as long as the page.
fn store(key: &str, value: &str) {
    if let Ok(Some(storage)) = window().local_storage() {
        let _ = storage.set_item(key, value);
    }
}
