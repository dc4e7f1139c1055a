//! The rank counts that a model allows.

use std::collections::BTreeSet;

/// A family of counts: its name, its test in MetaPL and in Rust, and whether trying only such
/// counts shows that they are needed.
type Family = (&'static str, &'static str, fn(u32) -> bool, bool);

const FAMILIES: [Family; 4] = [
    ("even", "size == 1 or size % 2 == 0", |n| n == 1 || n % 2 == 0, false),
    ("powers of two", "log2(size) % 1 == 0", u32::is_power_of_two, false),
    ("squares", "sqrt(size) % 1 == 0", |n| n.isqrt().pow(2) == n, true),
    (
        "cubes",
        "round(cbrt(size))^3 == size",
        |n| f64::from(n).cbrt().round().powi(3) == f64::from(n),
        true,
    ),
];

/// Tests for `Require`, each with its reason. Where failures follow a rule, so do the tests.
pub fn requirements(working: &BTreeSet<u32>, failing: &[u32]) -> Vec<(String, String)> {
    // A count that failed at some values is not to be chosen either, while there is any other.
    let reliable = BTreeSet::from_iter(working.iter().copied().filter(|it| !failing.contains(it)));
    let working = if reliable.is_empty() { working } else { &reliable };
    let (least, most) =
        (working.first().copied().unwrap_or(1), working.last().copied().unwrap_or(1));
    if least == most {
        let reason = "Only this count gave a run, which shows nothing of others.".to_owned();
        return vec![(format!("size == {most}"), reason)];
    }
    let (mut tests, mut unexplained) = (Vec::new(), BTreeSet::from_iter(failing.iter().copied()));
    if least > 1 {
        let reason = format!("The smallest run that worked had {least} ranks.");
        let bound = if unexplained.first().is_some_and(|&count| count < least) { least } else { 2 };
        tests.push((format!("size ge {bound}"), reason));
        unexplained.retain(|&count| count > least);
    }
    let suits = |&&(_, _, has, is_telling): &&Family| {
        let is_shown = is_telling && working.iter().filter(|&&count| count > 1).count() > 1;
        working.iter().all(|&count| has(count))
            && (is_shown || unexplained.iter().any(|&it| !has(it)))
    };
    // Of those that explain as much, the last is the narrowest.
    let explained =
        |family: &&Family| unexplained.iter().filter(|&&count| !family.2(count)).count();
    if let Some(&(name, test, has, _)) = FAMILIES.iter().filter(suits).max_by_key(explained) {
        tests.push((test.to_owned(), format!("The counts that worked are all {name}.")));
        unexplained.retain(|&count| has(count));
    }
    if let Some(above) = unexplained.iter().find(|&&count| count > most) {
        tests.push((
            format!("size le {most}"),
            format!("It failed on {above} ranks, and no more worked."),
        ));
    }
    let between = unexplained.iter().filter(|&&count| count < most);
    tests.extend(
        between.map(|count| (format!("size != {count}"), format!("It failed on {count} ranks."))),
    );
    tests
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tests(working: &[u32], failing: &[u32]) -> String {
        let tests = requirements(&working.iter().copied().collect(), failing);
        Vec::from_iter(tests.into_iter().map(|test| test.0)).join("; ")
    }

    #[test]
    fn failures_are_taken_for_a_rule_where_they_follow_one() {
        assert_eq!(tests(&[1, 2, 4, 8], &[]), "");
        assert_eq!(tests(&[1, 2, 4, 8], &[3, 6]), "log2(size) % 1 == 0");
        assert_eq!(tests(&[2, 4, 6, 8], &[1, 3]), "size ge 2; size == 1 or size % 2 == 0");
        assert_eq!(tests(&[1, 8], &[2, 3, 4, 6]), "round(cbrt(size))^3 == size");
        assert_eq!(tests(&[1, 4], &[2, 3, 6, 8]), "sqrt(size) % 1 == 0");
        assert_eq!(tests(&[1, 8, 27], &[]), "round(cbrt(size))^3 == size");
        assert_eq!(tests(&[1, 2, 3, 4], &[6, 8]), "size le 4");
        assert_eq!(tests(&[1, 2, 3, 6], &[4]), "size != 4");
        assert_eq!(tests(&[1, 2, 3], &[3]), "log2(size) % 1 == 0");
        assert_eq!(tests(&[4], &[2]), "size == 4");
    }
}
