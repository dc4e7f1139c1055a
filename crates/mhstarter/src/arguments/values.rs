//! Readers of options' values.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mh_model::MAX_RANKS;
use mh_model::units::{self, Dimension, parse_duration};

/// One of `all`, by its name in any letter case.
pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    all: [T; N],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.map(name)).map(move |typed| {
        let named = all.into_iter().find(|&value| name(value).eq_ignore_ascii_case(&typed));
        named.expect("only possible values get here")
    })
}

pub fn count() -> impl TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=i64::from(MAX_RANKS))
}

pub fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write `NAME=VALUE`, as in `n=2000`")?;
    Ok((name.trim().to_owned(), value.to_owned()))
}

pub fn variation(text: &str) -> Result<(String, Vec<String>), &'static str> {
    let (name, values) = setting(text).map_err(|_| "write `NAME=VALUES`, as in `n=400,800`")?;
    Ok((name, values.split(',').map(|value| value.trim().to_owned()).collect()))
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    parse_duration(text).ok_or("write a time with its unit, such as `500ms`, `30s` or `2h`")
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    Ok(Duration::try_from_secs_f64(seconds(text)?).unwrap_or(Duration::MAX))
}

pub fn amount(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok().filter(|amount| (0.0..f64::INFINITY).contains(amount));
    number.ok_or("write a number that is not negative")
}

pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let number = text.trim_end_matches(char::is_alphabetic);
    match (amount(number), units::find(&text[number.len()..])) {
        (Ok(number), Some((Dimension::Size, worth))) => Ok((number * worth) as u64),
        _ => Err("write a size with its unit, such as `500MB` or `4GiB`"),
    }
}

pub fn share(text: &str) -> Result<f64, &'static str> {
    let (number, whole) = text.trim().strip_suffix('%').map_or((text, 1.0), |n| (n, 100.0));
    let share = amount(number).ok().map(|number| number / whole).filter(|&share| share <= 1.0);
    share.ok_or("write a share from 0 to 1, such as `0.7` or `70%`")
}

/// A file, with a time after an `@` or else 0.
pub fn arrival(text: &str) -> Result<(PathBuf, f64), &'static str> {
    match text.rsplit_once('@').filter(|_| !PathBuf::from(text).exists()) {
        Some((path, time)) => Ok((path.into(), seconds(time)?)),
        None => Ok((text.into(), 0.0)),
    }
}
