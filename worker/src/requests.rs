//! Everything that the page can ask. A new request is an entry here and a line in `session.rs`.

use serde::{Deserialize, Serialize};
use slowstep::report::Report;
use slowstep::{Format, Options};

use crate::{Download, Request};

macro_rules! requests {
    ($($(#[$doc:meta])* $name:ident $fields:tt -> $answer:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Serialize, Deserialize)]
        pub struct $name $fields

        impl Request for $name {
            const NAME: &'static str = stringify!($name);
            type Answer = $answer;
        }
    )*};
}

requests! {
    /// Hands a new worker the call's files. They are read when a later request needs them.
    Adopt { pub options: Options } -> ();
    /// The report under these options.
    Diagnose { pub options: Options } -> Report;
    /// The report as a file.
    SaveReport { pub format: Format } -> Download;
}
