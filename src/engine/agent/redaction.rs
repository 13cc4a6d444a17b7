//! Redacts every answer of one conversation with the same aliases. With redaction off it changes nothing.

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::api::{Error, Options};
use crate::import::is_public_name;
use crate::report::redact::Redactor;
use crate::report::rewrite::translated;
use crate::report::{Comparison, Report};
use crate::text::{Holds, Language, text};

pub struct Redaction {
    redactor: Option<Redactor>,
    /// Where names are replaced too, tells those that stay.
    is_public_name: Option<fn(&str) -> bool>,
    pub language: Language,
}

impl Redaction {
    pub fn new(options: &Options) -> Self {
        Self {
            redactor: (options.redact || options.redact_names).then(Redactor::default),
            is_public_name: options.redact_names.then_some(is_public_name),
            language: options.language,
        }
    }

    pub fn is_on(&self) -> bool {
        self.redactor.is_some()
    }

    /// This also learns the hosts and accounts to look for in whatever follows.
    pub fn report(&mut self, report: &Report) -> Result<Json, Error> {
        self.expect_hosts(report.coverage.hosts.is_some());
        self.json(report)
    }

    pub fn comparison(&mut self, comparison: &Comparison) -> Result<Json, Error> {
        self.expect_hosts(comparison.base.identifiers.is_some() && comparison.new.identifiers.is_some());
        self.json(comparison)
    }

    /// The first release saved no list of hosts, so there any custom name may hold one.
    fn expect_hosts(&mut self, are_listed: bool) {
        if !are_listed {
            self.is_public_name = Some(is_public_name);
        }
    }

    /// Any part of a report.
    pub fn json<T>(&mut self, value: &T) -> Result<Json, Error>
    where
        T: Clone + Serialize + DeserializeOwned + JsonSchema,
    {
        let Some(redactor) = &mut self.redactor else { return Ok(json!(value)) };
        // In a list, since a message is told by its type's name, which the root of a schema lacks.
        let redacted = redactor.redact(&vec![value.clone()], self.is_public_name, self.language);
        let refusal = || translated(text!("saved.unredactable").into(), self.language);
        redacted.map(|list| json!(list.first())).ok_or_else(refusal)
    }

    /// This also learns the account and the host that the path gives away.
    pub fn path(&mut self, path: &str) -> String {
        self.string(Holds::Path, path)
    }

    /// Text that stays, less any path or host inside it.
    pub fn word(&mut self, text: &str) -> String {
        self.string(Holds::Word, text)
    }

    pub fn name(&mut self, name: &str) -> String {
        self.string(Holds::Name, name)
    }

    /// Text of unknown kind.
    pub fn secret(&mut self, text: &str) -> String {
        self.string(Holds::Secret, text)
    }

    pub(super) fn string(&mut self, holds: Holds, text: &str) -> String {
        match &mut self.redactor {
            Some(redactor) => redactor.string(holds, text, self.is_public_name),
            None => text.to_owned(),
        }
    }

    /// The name that the caller means, who may know it by its alias.
    pub fn restore(&self, name: &str) -> String {
        self.redactor.as_ref().map_or_else(|| name.to_owned(), |redactor| redactor.restore(name))
    }
}
