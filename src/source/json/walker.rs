//! Goes through nested objects in one pass, where [`Json::members`] passes over the text again at each level.

use super::Json;
use super::syntax::{Cursor, Fault, Parent};
use crate::source::limits::JSON_DEPTH;

/// Stands at one value. What the caller neither enters nor takes is skipped.
pub(crate) struct Walker<'a> {
    text: &'a str,
    pub(super) cursor: Cursor<'a>,
    depth: usize,
    /// The value has been passed.
    passed: bool,
    /// Ends the walk.
    pub(super) fault: Option<Fault>,
}

impl<'a> Walker<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, cursor: Cursor::new(text.as_bytes(), 0), depth: 0, passed: false, fault: None }
    }

    /// Calls `each` at the value of every member, if this is an object.
    pub(crate) fn enter(&mut self, each: &mut dyn FnMut(&'a str, &mut Self)) {
        if self.passed || self.depth >= JSON_DEPTH || self.cursor.peek() != Ok(b'{') {
            return;
        }
        self.cursor.at += 1;
        self.depth += 1;
        while self.fault.is_none() {
            match self.cursor.next_key() {
                Ok(Some(key)) => {
                    self.passed = false;
                    if self.cursor.peek().is_ok() {
                        each(self.text.get(key).unwrap_or_default(), self);
                    }
                    self.take();
                }
                Ok(None) => break,
                Err(fault) => self.fault = Some(fault),
            }
        }
        self.depth -= 1;
        self.passed = true;
    }

    /// Calls `each` at every item of an array, or once at any other value.
    pub(crate) fn each_item(&mut self, each: &mut dyn FnMut(&mut Self)) {
        if self.passed || self.cursor.peek() != Ok(b'[') {
            return each(self);
        }
        self.cursor.at += 1;
        while self.fault.is_none() {
            match self.cursor.next_item() {
                Ok(true) => {
                    self.passed = false;
                    each(self);
                    self.take();
                }
                Ok(false) => break,
                Err(fault) => self.fault = Some(fault),
            }
        }
        self.passed = true;
    }

    /// The value. Of a container that is cut off or broken, the good part.
    pub(crate) fn take(&mut self) -> Option<Json<'a>> {
        if std::mem::replace(&mut self.passed, true) {
            return None;
        }
        let start = self.cursor.at;
        match self.cursor.value(Parent::Object, self.depth) {
            Ok(extent) => self.text.get(extent).map(Json),
            Err(fault) => {
                self.fault = Some(fault);
                self.text.get(start..).map(Json::parse).filter(|rest| rest.is_object() || rest.is_array())
            }
        }
    }
}
