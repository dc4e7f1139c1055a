//! Names for stored files, made from what they are about.

use std::fmt::{Debug, Write};

use xxhash_rust::xxh3::Xxh3;

#[derive(Default)]
pub struct Digest(Xxh3);

impl Digest {
    pub fn add(&mut self, value: impl Debug) {
        write!(self, "{value:?};").expect("hashing never fails");
    }

    pub fn add_text(&mut self, text: &str) {
        self.add(text.len());
        self.0.update(text.as_bytes());
    }

    pub fn finish(&self) -> String {
        format!("{:032x}", self.0.digest128())
    }
}

impl Write for Digest {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.update(text.as_bytes());
        Ok(())
    }
}
