//! Numbers as profilers write them and as spreadsheets write them back.

/// A start time read from a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timestamp {
    Nanos(i64),
    /// A spreadsheet kept only the leading digits, as in `1.73641E+15`.
    Destroyed,
    Missing,
}

/// Decimal microseconds as nanoseconds, without the loss that `f64` has at the scale of Unix time.
pub(crate) fn micros_to_ns(text: &str) -> Option<i64> {
    nanoseconds(text.trim_ascii().as_bytes())
}

pub(super) fn nanoseconds(micros: &[u8]) -> Option<i64> {
    Decimal::parse(micros)?.scaled(3)
}

/// A whole number, which may be written `12.0` or `1.2E+3`.
pub(super) fn integer(text: &[u8]) -> Option<i64> {
    let decimal = Decimal::parse(text)?;
    if decimal.exponent == 0 {
        return decimal.signed(decimal.digits);
    }
    let whole = match u32::try_from(-decimal.exponent) {
        Ok(0) | Err(_) => true,
        Ok(places) => {
            10_u64.checked_pow(places).map_or(decimal.digits == 0, |unit| decimal.digits % unit == 0)
        }
    };
    whole.then(|| decimal.scaled(0))?
}

/// A finite float: `inf` and `nan` are not measurements.
pub(super) fn float(text: &[u8]) -> Option<f64> {
    fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite())
}

pub(super) fn timestamp(text: &[u8]) -> Option<Timestamp> {
    let decimal = Decimal::parse(text)?;
    if decimal.exponent > 0 && decimal.digits != 0 {
        return Some(Timestamp::Destroyed);
    }
    decimal.scaled(3).map(Timestamp::Nanos)
}

/// `digits` times ten to the `exponent`, keeping the first 19 significant digits.
struct Decimal {
    negative: bool,
    digits: u64,
    exponent: i32,
}

impl Decimal {
    const LONGEST: usize = 400;

    fn parse(text: &[u8]) -> Option<Self> {
        let negative = text.first() == Some(&b'-');
        let text = if negative || text.first() == Some(&b'+') { &text[1..] } else { text };
        if text.len() > Self::LONGEST {
            return None;
        }
        let (mut digits, mut exponent, mut seen_digit, mut seen_point) = (0_u64, 0, false, false);
        for (index, &byte) in text.iter().enumerate() {
            match byte {
                b'0'..=b'9' if digits < 1_000_000_000_000_000_000 => {
                    digits = digits * 10 + u64::from(byte - b'0');
                    exponent -= i32::from(seen_point);
                    seen_digit = true;
                }
                b'0'..=b'9' => exponent += i32::from(!seen_point),
                b'.' if !seen_point => seen_point = true,
                b'e' | b'E' => {
                    exponent += i32::from(str::from_utf8(&text[index + 1..]).ok()?.parse::<i16>().ok()?);
                    break;
                }
                _ => return None,
            }
        }
        seen_digit.then_some(Self { negative, digits, exponent })
    }

    /// The value times ten to the `places`, rounded to the nearest integer.
    fn scaled(&self, places: i32) -> Option<i64> {
        let power = self.exponent + places;
        let unit = 10_u64.checked_pow(power.unsigned_abs());
        let magnitude = match power {
            0 => self.digits,
            1.. => self.digits.checked_mul(unit?)?,
            _ => unit.map_or(0, |unit| (self.digits + unit / 2) / unit),
        };
        self.signed(magnitude)
    }

    fn signed(&self, magnitude: u64) -> Option<i64> {
        let magnitude = i64::try_from(magnitude).ok()?;
        Some(if self.negative { -magnitude } else { magnitude })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn microseconds_keep_every_nanosecond() {
        assert_eq!(micros_to_ns("1778655624745710.730\t"), Some(1_778_655_624_745_710_730));
        assert_eq!(micros_to_ns("0.0005"), Some(1));
        assert_eq!(micros_to_ns("-1.5e2"), Some(-150_000));
        assert_eq!(micros_to_ns("1e-300"), Some(0));
        for bad in ["", ".", "e5", "N/A", "1e300", "99999999999999999999", "1.2.3"] {
            assert_eq!(micros_to_ns(bad), None, "{bad}");
        }
    }

    #[test]
    fn integers_may_look_like_floats() {
        assert_eq!(integer(b"12.0"), Some(12));
        assert_eq!(integer(b"1.2E+3"), Some(1200));
        assert_eq!(integer(b"9223372036854775807"), Some(i64::MAX));
        assert_eq!(integer(b"1.5"), None);
    }

    #[test]
    fn a_timestamp_without_its_last_digits_is_destroyed() {
        assert_eq!(timestamp(b"1.73641E+15"), Some(Timestamp::Destroyed));
        assert_eq!(timestamp(b"1.7364088837046432e+15"), Some(Timestamp::Nanos(1_736_408_883_704_643_200)));
    }
}
