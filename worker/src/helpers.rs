//! Reads many ranks on several cores: more workers open the same files and hand back digests.

use slowstep::Options;
use slowstep::requests::{AnyRequest, Call, DigestRanks, Open};
use slowstep_worker::{Message, PickedFile};

use crate::host;

/// See `Observer::share_ranks`. A worker that cannot wait for promises could not hear its helpers, and has none.
pub(crate) fn share(
    files: &[PickedFile],
    capture: usize,
    ranks: &[u32],
    each: &mut dyn FnMut(u32, Option<String>),
) {
    if !host::CAN_WAIT.with(|can| *can) {
        return;
    }
    let mut options = Options::default();
    options.capture = Some(capture);
    let call = |request: AnyRequest| Message::Call(Call::json(request, options.clone()));
    let digest = |ranks: &[u32]| call(DigestRanks { ranks: ranks.to_vec() }.into());
    // A helper takes no rank until it has surveyed the files, so a slow start holds nothing up.
    let opening = [Message::Files(files.to_vec()), call(Open {}.into()), digest(&[])];
    let calls: Vec<Message> = ranks.chunks(1).map(digest).collect();
    let messages = |list: &[Message]| serde_wasm_bindgen::to_value(list).expect("messages are plain data");
    host::share_calls(messages(&opening), messages(&calls));
    let next =
        || serde_wasm_bindgen::from_value::<(usize, Option<String>)>(host::wait_for(&host::next_shared()));
    while let Ok((place, answer)) = next() {
        each(ranks[place], answer.and_then(|json| serde_json::from_str::<Vec<String>>(&json).ok()?.pop()));
    }
}
