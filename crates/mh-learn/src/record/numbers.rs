//! The numbers of which records are made: seven bits a byte, lowest first.

use std::fs::File;
use std::io::{BufReader, Bytes, Read};

use super::error::Flaw;

pub const OUT_OF_RANGE: Flaw = Flaw::Content("a number is out of range");

/// Reads numbers, and hashes their bytes with FNV-1a.
pub struct Numbers {
    bytes: Bytes<BufReader<File>>,
    checksum: u64,
}

impl Numbers {
    pub fn new(file: File) -> Self {
        let bytes = BufReader::with_capacity(1 << 16, file).bytes();
        Self { bytes, checksum: 0xcbf2_9ce4_8422_2325 }
    }

    #[inline]
    pub fn next<T: TryFrom<u64>>(&mut self) -> Result<T, Flaw> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let Some(byte) = self.bytes.next() else { return Err(Flaw::Content("it has no end")) };
            let byte = u64::from(byte.map_err(Flaw::Io)?);
            self.checksum = (self.checksum ^ byte).wrapping_mul(0x100_0000_01b3);
            number |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return T::try_from(number).or(Err(OUT_OF_RANGE));
            }
        }
        Err(OUT_OF_RANGE)
    }

    /// A length of at most `most`, and then so many numbers.
    pub fn list<T: TryFrom<u64>>(&mut self, most: u32) -> Result<Vec<T>, Flaw> {
        match self.next::<u32>()? {
            length if length > most => Err(OUT_OF_RANGE),
            length => (0..length).map(|_| self.next()).collect(),
        }
    }

    /// Checks that nothing follows, and that all so far was as it had been written.
    pub fn finish(&mut self, checksum: u64) -> Result<(), Flaw> {
        match self.checksum == checksum && self.bytes.next().is_none() {
            true => Ok(()),
            false => Err(Flaw::Content("its checksum is wrong")),
        }
    }
}
