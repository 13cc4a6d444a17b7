//! The `postMessage` interface for a page that holds Slowstep in a frame. `docs/hosting.md` specifies it.

use std::future::ready;

use js_sys::{JSON, Object, Reflect};
use leptos::ev::{self, MessageEvent};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use slowstep::{Format, Language};
use slowstep_worker::{PickedFile, SaveReport};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{ResizeObserver, UrlSearchParams, Window};

use super::client::{call_for, message_of};
use super::{Failure, Purpose, Shell, State, Theme, fetching, session};

const VERSION: u32 = 1;
/// For messages that say nothing of a profile.
const ANY_ORIGIN: &str = "*";

#[derive(Deserialize)]
struct Open {
    files: Vec<SuppliedFile>,
}

#[derive(Deserialize)]
struct SuppliedFile {
    path: String,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    data: JsValue,
}

#[derive(Deserialize)]
struct Show {
    view: Option<String>,
    rank: Option<u32>,
    step: Option<u32>,
    theme: Option<Theme>,
    lang: Option<Language>,
    compact: Option<bool>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Notice {
    Ready,
    Height {
        height: f64,
    },
    State {
        state: &'static str,
    },
    Report {
        #[serde(with = "serde_wasm_bindgen::preserve")]
        report: JsValue,
    },
    Error {
        message: String,
    },
}

#[derive(Clone, Copy)]
struct Bridge {
    shell: Shell,
    /// The set of files that the user was last asked about, and the answer. A page cannot nag.
    consent: StoredValue<Option<(u64, String, bool)>>,
}

fn parent() -> Option<Window> {
    window().parent().ok().flatten().filter(|parent| !Object::is(parent, &window()))
}

pub(super) fn listen(shell: Shell) {
    let Some(parent) = parent() else { return };
    let bridge = Bridge { shell, consent: StoredValue::default() };
    window_event_listener(ev::message, move |event| {
        if event.source().is_some_and(|source| Object::is(&source, &parent))
            && let Err(error) = bridge.obey(&event)
        {
            tell(&Notice::Error { message: message_of(&error) }, ANY_ORIGIN);
        }
    });
    Effect::new(move || {
        let state = shell.state.get();
        tell(&Notice::State { state: state.name() }, ANY_ORIGIN);
        let supplier = shell.session.read_value().supplier.clone();
        match (supplier, state, shell.failure.get_untracked()) {
            (Some(origin), State::Ready, _) => bridge.send_report(origin),
            (Some(origin), State::Failed, Some(Failure::Refused(error))) => {
                tell(&Notice::Error { message: error.to_string() }, &origin);
            }
            _ => {}
        }
    });
    report_height();
    tell(&Notice::Ready, ANY_ORIGIN);
}

impl Bridge {
    fn obey(self, event: &MessageEvent) -> Result<(), JsValue> {
        let message = event.data();
        let field = |name: &str| Reflect::get(&message, &name.into()).unwrap_or_default();
        // Other scripts post to frames too.
        let Some(version) = field("slowstep").as_f64() else { return Ok(()) };
        if version != f64::from(VERSION) {
            return Err(
                format!("this Slowstep speaks version {VERSION} of the interface, not {version}").into()
            );
        }
        match field("type").as_string().unwrap_or_default().as_str() {
            "ping" => tell(&Notice::Ready, ANY_ORIGIN),
            "open" => {
                let Open { files } = serde_wasm_bindgen::from_value(message)?;
                let files = files.iter().map(|file| fetching::file_from(&file.path, &file.data));
                let files = files.collect::<Result<Vec<PickedFile>, _>>()?;
                self.shell.open(ready(Ok(files)), Purpose::Open, Some(event.origin()));
            }
            "show" => self.show(serde_wasm_bindgen::from_value(message)?)?,
            "get-report" if self.shell.state.get_untracked() != State::Ready => {
                return Err("there is no report".into());
            }
            "get-report" if self.may_read(&event.origin()) => self.send_report(event.origin()),
            "get-report" => return Err("the user did not agree to share the report".into()),
            unknown => return Err(format!("unknown message type \"{unknown}\"").into()),
        }
        Ok(())
    }

    fn show(self, show: Show) -> Result<(), JsValue> {
        self.shell.presentation.update(|presentation| {
            presentation.compact = show.compact.unwrap_or(presentation.compact);
            presentation.theme = show.theme.or(presentation.theme);
            presentation.language = show.lang.or(presentation.language);
        });
        let Some(view) = show.view else { return Ok(()) };
        let hash = UrlSearchParams::new()?;
        hash.set("view", &view);
        for (name, number) in [("rank", show.rank), ("step", show.step)] {
            number.inspect(|number| hash.set(name, &number.to_string()));
        }
        window().location().replace(&format!("#{}", String::from(hash.to_string())))
    }

    /// The browser's own dialog asks, because the embedding page could cover or disguise one of ours.
    fn may_read(self, origin: &str) -> bool {
        let (supplier, generation) = self.shell.session.with_value(|s| (s.supplier.clone(), s.generation));
        if supplier.as_deref() == Some(origin) {
            return true;
        }
        let earlier =
            self.consent.get_value().filter(|(files, asker, _)| *files == generation && asker == origin);
        let agreed = earlier.map_or_else(|| self.ask_user(origin), |(.., agreed)| agreed);
        self.consent.set_value(Some((generation, origin.to_owned(), agreed)));
        agreed
    }

    fn ask_user(self, origin: &str) -> bool {
        let question = match self.shell.options.read_untracked().language {
            Language::Zh => {
                format!("{origin} 请求读取这份报告，其中包含文件路径、算子名称和耗时。是否同意？")
            }
            _ => format!(
                "{origin} asks for this report, with its file paths, operator names and timings. Share it?"
            ),
        };
        window().confirm_with_message(&question).unwrap_or(false)
    }

    /// The worker that is asked holds the files of this moment: others get a new one, and this call is cancelled.
    fn send_report(self, origin: String) {
        let answer = self.shell.call(call_for(&SaveReport { format: Format::Json }, Vec::new()), None);
        spawn_local(async move {
            let Ok(file) = answer.await.and_then(session::file) else { return };
            if let Ok(report) = JSON::parse(&String::from_utf8_lossy(&file.bytes.to_vec())) {
                tell(&Notice::Report { report }, &origin);
            }
        });
    }
}

fn report_height() {
    let Some(body) = document().body() else { return };
    let measure = Closure::<dyn Fn()>::new(|| {
        if let Some(root) = document().document_element() {
            tell(&Notice::Height { height: root.get_bounding_client_rect().height().ceil() }, ANY_ORIGIN);
        }
    });
    if let Ok(observer) = ResizeObserver::new(measure.into_js_value().unchecked_ref()) {
        observer.observe(&body);
    }
}

fn tell(notice: &Notice, origin: &str) {
    let (Some(parent), Ok(message)) = (parent(), serde_wasm_bindgen::to_value(notice)) else { return };
    // A page on disk has no origin to address. A frame's parent never changes, so nobody else can get this.
    let origin = if origin == "null" || origin == "file://" { ANY_ORIGIN } else { origin };
    // Nothing is left to do about a parent that cannot be told.
    let _ = Reflect::set(&message, &"slowstep".into(), &VERSION.into())
        .and_then(|_| parent.post_message(&message, origin));
}
