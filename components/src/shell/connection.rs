//! A set of files and the worker that reads them. The worker can be ended at any time: the next call starts
//! another and hands it the files again.

use std::cell::RefCell;

use slowstep::Options;
use slowstep::requests::{AnyRequest, Call, Open, OpenOther};
use slowstep_worker::PickedFile;

use super::client::{Answer, Client, OnInterim};
use crate::failure::Failure;

thread_local! {
    static SPARE: RefCell<Option<Client>> = RefCell::default();
}

/// Starts the next worker now, while the user looks for files.
pub(super) fn prepare_worker() {
    SPARE.with_borrow_mut(|spare| _ = spare.get_or_insert_with(Client::start));
}

#[derive(Default)]
pub(super) struct Connection {
    pub(super) files: Vec<PickedFile>,
    /// The run to compare with.
    pub(super) other_files: RefCell<Vec<PickedFile>>,
    client: RefCell<Option<Client>>,
}

impl Connection {
    pub(super) fn new(files: Vec<PickedFile>, other_files: Vec<PickedFile>) -> Self {
        Self { files, other_files: other_files.into(), client: RefCell::default() }
    }

    /// Unanswered calls end as cancelled.
    pub(super) fn stop(&self) {
        self.client.take();
    }

    pub(super) fn call(
        &self,
        request: AnyRequest,
        options: Options,
        files: &[PickedFile],
        on_interim: OnInterim,
    ) -> impl Future<Output = Result<Answer, Failure>> + use<> {
        let client = self.client.take().filter(Client::is_alive).unwrap_or_else(|| {
            let client = SPARE.take().filter(Client::is_alive).unwrap_or_else(Client::start);
            // These read nothing. If they fail, so does the call after them.
            let hand_over = |request, files| {
                drop(client.call(Call::json(request, Options::default()), files, on_interim.clone()));
            };
            let other_files = self.other_files.borrow();
            hand_over(Open {}.into(), &self.files);
            if !other_files.is_empty() {
                hand_over(OpenOther { lazy: true }.into(), &other_files);
            }
            client
        });
        let answer = client.call(Call::json(request, options), files, on_interim);
        self.client.replace(Some(client));
        answer
    }
}
