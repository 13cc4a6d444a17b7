//! A Python pickle, read as data. Nothing in it is run, and one that names a class or function is refused.

mod admission;

use std::sync::mpsc::{Sender, channel};

use deser_core::de::{DeserializeDriver, Layer, LayerEvent, Next, SinkHandle};
use deser_core::{Atom, Error, ErrorKind, Event};
use deser_pickle::{Deserializer, DeserializerConfig, take_shared_id};

use self::admission::admit;
use super::limits::{JSON_DEPTH, PICKLE_BYTES, pickle_repeats, pickle_values};
use super::stream::Stream;
use super::{InputFile, SourceError};

pub(crate) enum Scalar<'a> {
    Integer(i64),
    Text(&'a str),
    Flag(bool),
}

/// Is told of a pickle's values in order. A `key` is one of [`Self::KEYS`], or empty outside a dictionary.
pub(crate) trait PickleVisitor: Default + Send + 'static {
    /// What a dictionary holds under any other key is passed over.
    const KEYS: &[&str];

    /// A list or a dictionary begins; returns whether to go into it. One that the pickle refers to several times
    /// has the same `shared` each time, so that it need be read only once.
    fn open(&mut self, key: &'static str, shared: Option<u64>) -> bool;

    fn scalar(&mut self, key: &'static str, value: Scalar);

    /// The end of what was last gone into.
    fn close(&mut self);
}

/// Protocols 2 to 5, which is all that PyTorch writes.
pub(super) fn is_pickle(head: &[u8]) -> bool {
    matches!(head, [0x80, 2..=5, ..])
}

pub(crate) fn read_pickle<V: PickleVisitor>(file: &InputFile) -> Result<V, SourceError> {
    let bytes = whole(file)?;
    admit(&bytes, pickle_values(file.stored_size()))?;
    let repeats = pickle_repeats(file.stored_size(), bytes.len() as u64);
    let config = DeserializerConfig::builder().max_shared_events(repeats).build();
    let (done, visited) = channel();
    let mut driver = DeserializeDriver::from_fn(|_| SinkHandle::null());
    driver.push_layer(Walk { visitor: V::default(), open: Vec::new(), key: None, skipped: 0, done });
    Deserializer::from_slice_with_config(&bytes, config).drive(&mut driver).map_err(|error| {
        match error.kind() {
            ErrorKind::LimitExceeded => SourceError::PickleExpands,
            _ => SourceError::BrokenPickle { offset: error.offset().unwrap_or(0) as u64 },
        }
    })?;
    Ok(visited.try_recv().unwrap_or_default())
}

fn whole(file: &InputFile) -> Result<Vec<u8>, SourceError> {
    let too_large = SourceError::TooLarge { limit: PICKLE_BYTES };
    if file.size() > PICKLE_BYTES {
        return Err(too_large);
    }
    let mut stream = Stream::open(file)?;
    stream.reserve(file.size() as usize);
    while stream.extend() {
        if stream.unread().len() as u64 > PICKLE_BYTES {
            return Err(too_large);
        }
    }
    stream.stopped().map_or_else(|| Ok(stream.into_unread()), Err)
}

struct Walk<V> {
    visitor: V,
    /// Whether each container that was gone into is a dictionary.
    open: Vec<bool>,
    /// In a dictionary whose next item is a value: its key, if the visitor knows it.
    key: Option<Option<&'static str>>,
    /// How deep it is in a container that is passed over.
    skipped: usize,
    /// A layer cannot borrow, so the visitor is sent back when the outermost container ends.
    done: Sender<V>,
}

impl<V: PickleVisitor> Walk<V> {
    /// The key of the item that begins now. `None` for one to pass over, and for a key itself, which is `text`.
    fn place(&mut self, text: Option<&str>) -> Option<&'static str> {
        if self.open.last() != Some(&true) {
            return Some("");
        }
        let key = self.key.take();
        if key.is_none() {
            self.key = Some(V::KEYS.iter().copied().find(|known| Some(*known) == text));
        }
        key?
    }

    fn atom(&mut self, atom: &Atom) {
        let value = match atom {
            Atom::Str(text) => Some(Scalar::Text(text.as_str())),
            Atom::U64(number) => i64::try_from(*number).ok().map(Scalar::Integer),
            Atom::I64(number) => Some(Scalar::Integer(*number)),
            Atom::Bool(flag) => Some(Scalar::Flag(*flag)),
            _ => None,
        };
        let text = if let Some(Scalar::Text(text)) = value { Some(text) } else { None };
        if let Some((key, value)) = self.place(text).zip(value) {
            self.visitor.scalar(key, value);
        }
    }
}

impl<V: PickleVisitor> Layer for Walk<V> {
    fn event<'de>(&mut self, event: LayerEvent<'_, 'de>, next: &mut Next<'_, 'de>) -> Result<(), Error> {
        match event.event() {
            Event::Atom(_) if self.skipped > 0 => {}
            Event::Atom(atom) => self.atom(atom),
            Event::MapEnd | Event::SeqEnd if self.skipped > 0 => self.skipped -= 1,
            Event::MapEnd | Event::SeqEnd => {
                self.open.pop();
                self.visitor.close();
                if self.open.is_empty() {
                    let _ = self.done.send(std::mem::take(&mut self.visitor));
                }
            }
            _ if self.open.len() + self.skipped >= JSON_DEPTH => {
                return Err(Error::new(ErrorKind::LimitExceeded, "too deep"));
            }
            _ if self.skipped > 0 => self.skipped += 1,
            start => match self.place(None) {
                Some(key) if self.visitor.open(key, take_shared_id(next.state_mut())) => {
                    self.open.push(matches!(start, Event::MapStart(_)));
                }
                _ => self.skipped = 1,
            },
        }
        Ok(())
    }
}
