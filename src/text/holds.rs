//! What a plain string in a report holds, which decides what redaction does to it.

use serde::{Deserialize, Serialize};

/// Goes on a field as `#[schemars(extend("x-holds" = Holds::Name))]`, and covers the strings in its options, lists
/// and map keys. On a field of structs it takes the place of their `Name`s. A string without it is `Secret`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Holds {
    /// Slowstep's own word, such as a rule's name. It stays.
    Keyword,
    /// The profile's word for a shape, a data type or a device. It stays, less any path or host inside it.
    Word,
    /// An operator, kernel or module name. As `Word`, and replaced when names are redacted too.
    Name,
    /// A file or folder, which gets an alias.
    Path,
    /// A host, address or account. It gets an alias, and is also looked for inside words and names.
    Host,
    /// Anything else, which is removed.
    #[default]
    Secret,
}
