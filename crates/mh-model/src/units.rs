//! Units of time, size and bandwidth: their spellings, and how quantities are shown.

use std::fmt;

/// What a core of speed 1 computes in a second.
pub const FLOPS_AT_SPEED_ONE: f64 = 1e9;

/// What a quantity measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    /// Seconds.
    Time,
    /// Bytes.
    Size,
    /// Bytes a second.
    Bandwidth,
}

const TIMES: [(&str, f64); 9] = [
    ("ns", 1e-9),
    ("us", 1e-6),
    ("\u{b5}s", 1e-6),
    ("\u{3bc}s", 1e-6),
    ("ms", 1e-3),
    ("s", 1.0),
    ("min", 60.0),
    ("h", 3600.0),
    ("d", 86400.0),
];

const PREFIXES: [(&str, f64); 10] = [
    ("", 1.0),
    ("k", 1e3),
    ("K", 1e3),
    ("M", 1e6),
    ("G", 1e9),
    ("T", 1e12),
    ("Ki", 1024.0),
    ("Mi", 1024.0 * 1024.0),
    ("Gi", 1024.0 * 1024.0 * 1024.0),
    ("Ti", 1024.0 * 1024.0 * 1024.0 * 1024.0),
];

const PREFIXED: [(&str, Dimension, f64); 5] = [
    ("B", Dimension::Size, 1.0),
    ("Bps", Dimension::Bandwidth, 1.0),
    ("B/s", Dimension::Bandwidth, 1.0),
    ("bps", Dimension::Bandwidth, 0.125),
    ("bit/s", Dimension::Bandwidth, 0.125),
];

/// Every unit: its spelling, what it measures, and its worth in the base unit.
pub fn all() -> impl Iterator<Item = (String, Dimension, f64)> {
    let times = TIMES.iter().map(|&(name, worth)| (name.to_owned(), Dimension::Time, worth));
    let prefixed = PREFIXED.iter().flat_map(|&(base, dimension, worth)| {
        PREFIXES.iter().map(move |(prefix, by)| (format!("{prefix}{base}"), dimension, worth * by))
    });
    times.chain(prefixed)
}

/// What the unit spelt `name` measures, and its worth in the base unit.
pub fn find(name: &str) -> Option<(Dimension, f64)> {
    if let Some(&(_, worth)) = TIMES.iter().find(|(spelling, _)| *spelling == name) {
        return Some((Dimension::Time, worth));
    }
    PREFIXED.iter().find_map(|&(base, dimension, worth)| {
        let prefix = name.strip_suffix(base)?;
        let (_, by) = PREFIXES.iter().find(|(spelling, _)| *spelling == prefix)?;
        Some((dimension, worth * by))
    })
}

/// Reads a duration such as `30s`, `1.5 min` or Slurm's `2-01:30:00`. A bare number is none.
pub fn parse_duration(text: &str) -> Option<f64> {
    let text = text.trim();
    let (days, clock) = text.split_once('-').unwrap_or(("0", text));
    if let [hours, minutes, seconds] = Vec::from_iter(clock.split(':'))[..] {
        let parts = [(days, 86400.0), (hours, 3600.0), (minutes, 60.0), (seconds, 1.0)];
        return parts
            .iter()
            .map(|(it, worth)| Some(f64::from(it.parse::<u32>().ok()?) * worth))
            .sum();
    }
    let number = text.trim_end_matches(char::is_alphabetic);
    let (Dimension::Time, worth) = find(&text[number.len()..])? else { return None };
    let seconds = number.trim_end().parse::<f64>().ok()? * worth;
    (seconds.is_finite() && seconds >= 0.0).then_some(seconds)
}

/// Shows seconds to three digits, in a unit that suits them.
#[derive(Clone, Copy, Debug)]
pub struct Seconds(pub f64);

impl fmt::Display for Seconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (worth, unit) = match self.0 {
            0.0 => (1.0, "s"),
            ..0.9995e-3 => (1e-6, "us"),
            ..0.9995 => (1e-3, "ms"),
            ..600.0 => (1.0, "s"),
            ..7200.0 => (60.0, "min"),
            ..360_000.0 => (3600.0, "h"),
            _ => (86400.0, "d"),
        };
        three_digits(f, self.0 / worth, unit)
    }
}

/// Shows bytes to three digits, in a unit that suits them.
#[derive(Clone, Copy, Debug)]
pub struct Bytes(pub f64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
        match units.into_iter().find(|(worth, _)| self.0 >= worth * 0.9995) {
            Some((worth, unit)) => three_digits(f, self.0 / worth, unit),
            None => f.pad(&format!("{:.0} B", self.0)),
        }
    }
}

/// Shows a number of things, whose name takes an `s` in the plural.
#[derive(Clone, Copy, Debug)]
pub struct Count(pub u64, pub &'static str);

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}{}", self.0, self.1, if self.0 == 1 { "" } else { "s" })
    }
}

fn three_digits(f: &mut fmt::Formatter<'_>, value: f64, unit: &str) -> fmt::Result {
    let decimals = match value {
        0.0 | 99.95.. => 0,
        9.995.. => 1,
        _ => 2,
    };
    f.pad(&format!("{value:.decimals$} {unit}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_unit_is_found() {
        for (name, dimension, worth) in all() {
            assert_eq!(find(&name), Some((dimension, worth)), "{name}");
        }
        assert_eq!(find("Gbps"), Some((Dimension::Bandwidth, 125e6)));
        assert_eq!(find("mB"), None);
    }

    #[test]
    fn durations_need_a_unit_of_time() {
        assert_eq!(parse_duration(" 1.5 min"), Some(90.0));
        assert_eq!(parse_duration("2e3ms"), Some(2.0));
        assert_eq!(["01:30:00", "2-00:00:05"].map(parse_duration), [Some(5400.0), Some(172_805.0)]);
        for text in ["30", "1:30", "3MB", "-1s", "s", "infs", ""] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }

    #[test]
    fn quantities_show_three_digits() {
        let shown = [0.0, 1.234e-5, 0.9996, 12.34, 900.0].map(|s| Seconds(s).to_string());
        assert_eq!(shown, ["0 s", "12.3 us", "1.00 s", "12.3 s", "15.0 min"]);
        assert_eq!([8.0, 6720.0].map(|b| Bytes(b).to_string()), ["8 B", "6.72 kB"]);
    }
}
