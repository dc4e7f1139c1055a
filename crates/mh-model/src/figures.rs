//! Sums measurements up.

/// The middle one of `values`, or the mean of the middle two.
pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

/// `value` to so many significant digits.
pub fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_and_digits_are_as_by_hand() {
        assert_eq!(
            [median([9.0, 1.0, 2.0]), median([4.0, 1.0]), median([])],
            [Some(2.0), Some(2.5), None]
        );
        assert_eq!([rounded(12_345.0, 3), rounded(0.001_26, 2)], [12_300.0, 0.0013]);
    }
}
