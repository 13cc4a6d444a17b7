//! Why a call has no answer. All refusals are worded, and redacted, in one place.

use std::io;

use serde_json::{Value as Json, json};
use slowstep::Language;
use slowstep::agent::Redaction;
use slowstep::report::FileStatus;

use super::answer::plain;

const MOST_FILES: usize = 10;

pub struct Refusal {
    /// As msprof-mcp names it, where it has a name.
    code: &'static str,
    cause: Cause,
}

enum Cause {
    Engine(slowstep::Error),
    Own { path: Option<String>, english: String, chinese: String },
}

impl Refusal {
    pub fn new(code: &'static str, english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self { code, cause: Cause::Own { path: None, english: english.into(), chinese: chinese.into() } }
    }

    pub fn invalid(english: impl Into<String>, chinese: impl Into<String>) -> Self {
        Self::new("INVALID_PARAMETER", english, chinese)
    }

    pub fn reading(error: &io::Error) -> Self {
        let code = if error.kind() == io::ErrorKind::NotFound { "FILE_NOT_FOUND" } else { "UNREADABLE" };
        Self::new(code, format!("It cannot be read: {error}"), format!("无法读取：{error}"))
    }

    /// Names the path that it is about, which must not be put in the message.
    pub fn at(mut self, given: &str) -> Self {
        if let Cause::Own { path, .. } = &mut self.cause {
            *path = Some(given.to_owned());
        }
        self
    }

    pub fn of_query(error: slowstep::Error) -> Self {
        let code = match error.message.key.as_str() {
            "sql.read-only" => "WRITE_OPERATION_BLOCKED",
            "sql.cannot-write" | "sql.too-large" => "CSV_EXPORT_FAILED",
            _ => "SQL_EXECUTION_FAILED",
        };
        Self { code, cause: Cause::Engine(error) }
    }

    pub fn json(self, redaction: &mut Redaction) -> Json {
        let mut json = json!({ "error": self.code });
        match self.cause {
            Cause::Own { path, english, chinese } => {
                let is_chinese = redaction.language == Language::Zh;
                let subject = path.map(|path| redaction.path(&path) + if is_chinese { "：" } else { ": " });
                let cause = redaction.word(if is_chinese { &chinese } else { &english });
                json["message"] = json!(subject.unwrap_or_default() + &cause);
            }
            Cause::Engine(mut error) => {
                error.files.sort_by_key(|file| file.status != FileStatus::Failed);
                error.files.truncate(MOST_FILES);
                let files = redaction.json(&error.files).unwrap_or_default();
                let message =
                    redaction.json(&*error.message).unwrap_or_else(|refusal| json!(refusal.message));
                json["message"] = plain(message);
                if !error.files.is_empty() {
                    json["files"] = plain(files);
                }
            }
        }
        json
    }
}

impl From<slowstep::Error> for Refusal {
    fn from(error: slowstep::Error) -> Self {
        Self { code: "ANALYSIS_FAILED", cause: Cause::Engine(error) }
    }
}
