//! Reads the worker's JSON with a fraction of the code that a general reader compiles to.
//!
//! The worker writes each struct's fields in the order of their declaration, so they are read by position and
//! no type needs code to recognise its field names. A field that can be left out must have `#[serde(default)]`.

use std::borrow::Cow;
use std::fmt;

use serde::de::value::{StrDeserializer, U32Deserializer};
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, MapAccess, SeqAccess, VariantAccess,
    Visitor,
};

/// `None` if `json` is not a `T` as `serde_json::to_string` writes it.
pub(super) fn decode<T: DeserializeOwned>(json: &str) -> Option<T> {
    let mut reader = Reader { rest: json };
    T::deserialize(&mut reader).ok().filter(|_| reader.rest.is_empty())
}

/// It has no message, which spares the page every type's wording of what it expected.
#[derive(Debug)]
struct Mismatch;

impl fmt::Display for Mismatch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("unexpected JSON")
    }
}

impl std::error::Error for Mismatch {}

impl de::Error for Mismatch {
    fn custom<T>(_: T) -> Self {
        Self
    }
}

type Read<T> = Result<T, Mismatch>;

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Read<()> {
        self.skip(token).then_some(()).ok_or(Mismatch)
    }

    /// Moves to the next item of a list or an object, if there is one.
    fn has_item(&mut self) -> bool {
        self.skip(",") || !self.rest.starts_with([']', '}'])
    }

    /// Moves to the value of the next field, if that is `name`.
    fn has_field(&mut self, name: &str) -> bool {
        let mut ahead = Reader { rest: self.rest };
        let found = ahead.has_item() && ahead.skip("\"") && ahead.skip(name) && ahead.skip("\":");
        if found {
            self.rest = ahead.rest;
        }
        found
    }

    fn number(&mut self) -> &'a str {
        let length = self
            .rest
            .bytes()
            .take_while(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e'))
            .count();
        let (number, rest) = self.rest.split_at(length);
        self.rest = rest;
        number
    }

    fn string(&mut self) -> Read<Cow<'a, str>> {
        self.expect("\"")?;
        let mut text = Cow::Borrowed("");
        loop {
            let length = self.rest.bytes().position(|byte| byte == b'"' || byte == b'\\').ok_or(Mismatch)?;
            let (plain, rest) = self.rest.split_at(length);
            (text, self.rest) = (text + plain, rest);
            if self.skip("\"") {
                return Ok(text);
            }
            text.to_mut().push(self.escaped().ok_or(Mismatch)?);
        }
    }

    /// Only control characters are written as `\u`, so there are no surrogates.
    fn escaped(&mut self) -> Option<char> {
        let (character, length) = match *self.rest.as_bytes().get(1)? {
            b'n' => ('\n', 2),
            b't' => ('\t', 2),
            b'r' => ('\r', 2),
            b'b' => ('\u{8}', 2),
            b'f' => ('\u{c}', 2),
            b'u' => (char::from_u32(u32::from_str_radix(self.rest.get(2..6)?, 16).ok()?)?, 6),
            itself => (char::from(itself), 2),
        };
        self.rest = self.rest.get(length..)?;
        Some(character)
    }
}

/// Methods that differ only in their names.
macro_rules! alike {
    ($($name:ident)* => |$reader:ident, $visitor:ident| $body:expr) => {$(
        fn $name<V: Visitor<'de>>(self, $visitor: V) -> Read<V::Value> {
            let $reader = self;
            $body
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Reader<'_> {
    type Error = Mismatch;

    /// Flattened fields come this way.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        match self.rest.bytes().next() {
            Some(b'{') => self.deserialize_map(visitor),
            Some(b'[') => self.deserialize_seq(visitor),
            Some(b'"') => self.deserialize_str(visitor),
            Some(b't' | b'f') => self.deserialize_bool(visitor),
            Some(b'n') => self.deserialize_unit(visitor),
            _ => match self.number() {
                number if number.contains(['.', 'e']) => visitor.visit_f64(number.parse().or(Err(Mismatch))?),
                integer => visitor.visit_i64(integer.parse().or(Err(Mismatch))?),
            },
        }
    }

    alike!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 => |reader, visitor| {
        visitor.visit_u64(reader.number().parse().or(Err(Mismatch))?)
    });
    alike!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => |reader, visitor| {
        visitor.visit_i64(reader.number().parse().or(Err(Mismatch))?)
    });
    alike!(deserialize_f32 deserialize_f64 => |reader, visitor| {
        visitor.visit_f64(reader.number().parse().or(Err(Mismatch))?)
    });
    alike!(deserialize_char deserialize_str deserialize_string deserialize_identifier => |reader, visitor| {
        visitor.visit_str(&reader.string()?)
    });
    alike!(deserialize_bool => |reader, visitor| {
        if reader.skip("true") { visitor.visit_bool(true) } else { reader.expect("false").and(visitor.visit_bool(false)) }
    });
    alike!(deserialize_unit => |reader, visitor| reader.expect("null").and(visitor.visit_unit()));
    alike!(deserialize_option => |reader, visitor| {
        if reader.skip("null") { visitor.visit_none() } else { visitor.visit_some(reader) }
    });
    alike!(deserialize_seq => |reader, visitor| {
        reader.expect("[")?;
        let list = visitor.visit_seq(&mut *reader)?;
        reader.expect("]").map(|()| list)
    });
    alike!(deserialize_map => |reader, visitor| {
        reader.expect("{")?;
        let map = visitor.visit_map(&mut *reader)?;
        reader.expect("}").map(|()| map)
    });

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Read<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        self.expect("{")?;
        let value = visitor.visit_seq(Fields { reader: self, names: names.iter() })?;
        self.expect("}").map(|()| value)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Read<V::Value> {
        let has_content = self.skip("{");
        let name = self.string()?;
        let index = names.iter().position(|known| *known == name).ok_or(Mismatch)? as u32;
        self.skip(if has_content { ":" } else { "" });
        let value = visitor.visit_enum(Variant { reader: self, index })?;
        self.expect(if has_content { "}" } else { "" }).map(|()| value)
    }

    serde::forward_to_deserialize_any!(bytes byte_buf unit_struct tuple_struct ignored_any);
}

impl<'de> SeqAccess<'de> for Reader<'_> {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        if self.has_item() { seed.deserialize(self).map(Some) } else { Ok(None) }
    }
}

impl<'de> MapAccess<'de> for Reader<'_> {
    type Error = Mismatch;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        if self.has_item() {
            seed.deserialize(StrDeserializer::new(&self.string()?)).map(Some)
        } else {
            Ok(None)
        }
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Read<V::Value> {
        self.expect(":")?;
        seed.deserialize(self)
    }
}

/// An object as a list. A field that was left out reads as the list's end, and so gets its default.
struct Fields<'r, 'a> {
    reader: &'r mut Reader<'a>,
    names: std::slice::Iter<'static, &'static str>,
}

impl<'de> SeqAccess<'de> for Fields<'_, '_> {
    type Error = Mismatch;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        let is_present = self.names.next().is_some_and(|name| self.reader.has_field(name));
        if is_present { seed.deserialize(&mut *self.reader).map(Some) } else { Ok(None) }
    }
}

struct Variant<'r, 'a> {
    reader: &'r mut Reader<'a>,
    index: u32,
}

impl<'de> EnumAccess<'de> for Variant<'_, '_> {
    type Error = Mismatch;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Read<(V::Value, Self)> {
        Ok((seed.deserialize(U32Deserializer::new(self.index))?, self))
    }
}

impl<'de> VariantAccess<'de> for Variant<'_, '_> {
    type Error = Mismatch;

    fn unit_variant(self) -> Read<()> {
        Ok(())
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Read<T::Value> {
        seed.deserialize(self.reader)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Read<V::Value> {
        self.reader.deserialize_seq(visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: &'static [&'static str], visitor: V) -> Read<V::Value> {
        self.reader.deserialize_struct("", names, visitor)
    }
}
