//! Unpacks a gzip file from start to end.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use flate2::bufread::DeflateDecoder;
use wide::u8x16;

use super::archive::gzip;
use super::file::FileCursor;
use super::{InputFile, SourceError};

/// A general decoder spends as long on the checksum as on unpacking in a browser, which has no instruction for it.
pub(super) struct Gunzip {
    file: InputFile,
    decoder: DeflateDecoder<BufReader<FileCursor>>,
    /// Where the current member's data starts. `None` after the last.
    member: Option<u64>,
    checksum: u32,
}

impl Gunzip {
    pub(super) fn open(file: &InputFile) -> io::Result<Self> {
        let decoder = DeflateDecoder::new(BufReader::with_capacity(64 << 10, file.cursor()));
        let mut gunzip = Self { file: file.clone(), decoder, member: None, checksum: 0 };
        gunzip.start_member(0)?;
        gunzip.member.map(|_| gunzip).ok_or_else(|| SourceError::Truncated.into())
    }

    pub(super) fn share_read(&self) -> f64 {
        self.member.map_or(1.0, |start| (start + self.decoder.total_in()) as f64 / self.file.size() as f64)
    }

    fn start_member(&mut self, offset: u64) -> io::Result<()> {
        (self.member, self.checksum) = (gzip::data_start(&self.file, offset)?, 0);
        self.decoder.reset_data();
        self.decoder.get_mut().seek(SeekFrom::Start(self.member.unwrap_or(offset))).map(drop)
    }
}

impl Read for Gunzip {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(start) = self.member {
            let count = self.decoder.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                self.checksum = extend_checksum(self.checksum, &buffer[..count]);
                return Ok(count);
            }
            let (stated, end) = gzip::trailer(&self.file, start + self.decoder.total_in())?;
            if stated != self.checksum {
                return Err(SourceError::CorruptCompression.into());
            }
            self.start_member(end)?;
        }
        Ok(0)
    }
}

/// The CRC-32 polynomial divides x^300 + x^155 + x^117 + x^89 + 1, and so the same in units of sixteen bytes.
/// A unit can therefore be cleared by adding it to four later ones, which leaves only the last 300 to be summed.
fn extend_checksum(checksum: u32, bytes: &[u8]) -> u32 {
    const SPAN: usize = 300;
    const RING: usize = 512;
    let sum = |checksum: u32, bytes: &[u8]| {
        let mut hasher = crc32fast::Hasher::new_with_initial(checksum);
        hasher.update(bytes);
        hasher.finalize()
    };
    let (units, rest) = bytes.as_chunks::<16>();
    let Some(cleared) = units.len().checked_sub(SPAN).filter(|&cleared| cleared > SPAN) else {
        return sum(checksum, bytes);
    };
    let mut ring = [u8x16::ZERO; RING];
    let mut carried = u8x16::from_array(u128::from(!checksum).to_le_bytes());
    let mut left = Vec::with_capacity(SPAN * 16 + rest.len());
    for (index, &unit) in units.iter().enumerate() {
        let earlier = |distance: usize| ring[index.wrapping_sub(distance) % RING];
        let value =
            u8x16::from_array(unit) ^ carried ^ earlier(145) ^ earlier(183) ^ earlier(211) ^ earlier(SPAN);
        (carried, ring[index % RING]) = (u8x16::ZERO, if index < cleared { value } else { u8x16::ZERO });
        if index >= cleared {
            left.extend_from_slice(&value.to_array());
        }
    }
    left.extend_from_slice(rest);
    sum(u32::MAX, &left)
}

#[cfg(test)]
mod tests {
    use super::extend_checksum;

    #[test]
    fn the_checksum_is_crc_32_however_the_bytes_are_cut() {
        let bytes: Vec<u8> =
            (0..100_000_u32).map(|index| (index.wrapping_mul(2_654_435_761) >> 13) as u8).collect();
        for cut in [0, 7, 9_600, 9_616, 50_001] {
            let (first, second) = bytes.split_at(cut);
            assert_eq!(extend_checksum(extend_checksum(0, first), second), crc32fast::hash(&bytes), "{cut}");
        }
    }
}
