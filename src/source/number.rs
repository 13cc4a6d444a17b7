//! Numbers as profilers write them and as spreadsheets write them back.

/// The powers of ten that fit.
const POWERS: [u64; 20] = {
    let (mut powers, mut index) = ([1; 20], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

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
    Decimal::parse(text.trim_ascii().as_bytes())?.scaled(3)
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
    // Both numbers are exact as floats, so their quotient is rounded as a full parser would round it.
    if let Some(Decimal { digits: digits @ ..0x20_0000_0000_0000, exponent, .. }) = Decimal::plain(text) {
        return Some(digits as i64 as f64 / POWERS[-exponent as usize] as i64 as f64);
    }
    fast_float2::parse::<f64, _>(text).ok().filter(|value| value.is_finite())
}

pub(super) fn timestamp(text: &[u8]) -> Option<Timestamp> {
    let decimal = Decimal::parse(text)?;
    if decimal.exponent > 0 && decimal.digits != 0 {
        return Some(Timestamp::Destroyed);
    }
    decimal.scaled(3).map(Timestamp::Nanos)
}

/// A number of up to eight characters, digits with at most a point after the first, read without a branch for each.
#[derive(Clone, Copy)]
pub(super) struct Short {
    digits: u32,
    decimals: u32,
}

impl Short {
    /// `word` is the eight bytes that end with the text, little-endian.
    #[inline(always)]
    pub(super) fn parse(word: u64, length: u32) -> Option<Self> {
        const ONES: u64 = u64::MAX / 255;
        let in_text = u64::MAX << (8 * 8_u32.checked_sub(length).filter(|&spare| spare < 8)?);
        let values = (word ^ (ONES * u64::from(b'0'))) & in_text;
        // The top bit of each byte that is no digit. One may be a point, which is then 0x1E.
        let other = (values.wrapping_add(ONES * 0x76) | values) & (ONES * 0x80);
        let point = other >> 7;
        let is_first = point & in_text.wrapping_neg() != 0;
        if other & other.wrapping_sub(1) != 0
            || values & point.wrapping_mul(0xFF) != point.wrapping_mul(0x1E)
            || is_first
        {
            return None;
        }
        let before = point.saturating_sub(1);
        let digits = (values & before) << 8 | values & !(before | point.wrapping_mul(0xFF));
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        Some(Self {
            digits: (fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32,
            decimals: other.leading_zeros() / 8 % 8,
        })
    }

    #[inline(always)]
    pub(super) fn float(self) -> f64 {
        f64::from(self.digits) / POWERS[self.decimals as usize] as i64 as f64
    }

    /// The value times ten to the `places`, if that needs no rounding.
    #[inline(always)]
    pub(super) fn scaled(self, places: u32) -> Option<i64> {
        Some(i64::from(self.digits) * *POWERS.get(places.checked_sub(self.decimals)? as usize)? as i64)
    }
}

/// `digits` times ten to the `exponent`, keeping the first 19 significant digits.
pub(super) struct Decimal {
    negative: bool,
    digits: u64,
    exponent: i32,
}

impl Decimal {
    const LONGEST: usize = 400;

    #[inline(always)]
    pub(super) fn parse(text: &[u8]) -> Option<Self> {
        Self::plain(text).or_else(|| Self::general(text))
    }

    /// Up to 19 digits, with at most a point among them.
    #[inline(always)]
    fn plain(text: &[u8]) -> Option<Self> {
        let (mut digits, mut point) = (0_u64, usize::MAX);
        if text.len() > POWERS.len() {
            return None;
        }
        let mut index = 0;
        while index < text.len() {
            match text[index].wrapping_sub(b'0') {
                digit @ 0..=9 => digits = digits.wrapping_mul(10).wrapping_add(digit.into()),
                _ if text[index] == b'.' && point == usize::MAX && index > 0 => point = index,
                _ => return None,
            }
            index += 1;
        }
        match point {
            usize::MAX => {
                (1..POWERS.len()).contains(&index).then_some(Self { negative: false, digits, exponent: 0 })
            }
            _ => Some(Self { negative: false, digits, exponent: (point + 1) as i32 - index as i32 }),
        }
    }

    #[inline(never)]
    fn general(text: &[u8]) -> Option<Self> {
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
    pub(super) fn scaled(&self, places: i32) -> Option<i64> {
        let power = self.exponent + places;
        let unit = POWERS.get(power.unsigned_abs() as usize).copied();
        let magnitude = if (0..=3).contains(&power) && (power == 0 || self.digits < POWERS[16]) {
            // Checking for overflow takes a call in WebAssembly.
            self.digits * unit?
        } else if power > 0 {
            self.digits.checked_mul(unit?)?
        } else {
            unit.map_or(0, |unit| (self.digits + unit / 2) / unit)
        };
        self.signed(magnitude)
    }

    #[inline(always)]
    fn signed(&self, magnitude: u64) -> Option<i64> {
        let magnitude = i64::try_from(magnitude).ok()?;
        Some(if self.negative { -magnitude } else { magnitude })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_word_is_read_as_its_text_is(word in r"[0-9]{8}|[0-9.]{8}|[0-9]{3}[ -~][0-9]{4}|[0-9]{6}[é.\t]{1,2}[0-9]", length in 0..=9_usize) {
            let word = *word.as_bytes().last_chunk::<8>().unwrap();
            let text = word.get(8_usize.wrapping_sub(length)..).unwrap_or_default();
            let short = Short::parse(u64::from_le_bytes(word), length as u32);
            prop_assert_eq!(short.map(Short::float), Decimal::plain(text).and_then(|_| float(text)));
        }

        #[test]
        fn the_short_way_reads_what_the_general_one_does(text in r"[0-9]{0,21}\.?[0-9]{0,21}|[0-9.]{0,6}") {
            prop_assert_eq!(float(text.as_bytes()), text.parse().ok());
            let general = Decimal::general(text.as_bytes());
            prop_assert_eq!(micros_to_ns(&text), general.and_then(|decimal| decimal.scaled(3)));
        }
    }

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
