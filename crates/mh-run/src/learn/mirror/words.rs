//! Finds the paths in an argument, which may be `--log=../a.log` or a whole script.

use std::path::{Component, Path};

/// What may stand before or after a path.
const DELIMITERS: &str = " \t\n=,:;@'\"<>()|&";
/// How many of those a path may itself hold.
const MOST_DELIMITERS: usize = 16;

/// Those that may lead out of the folder `home`, each with its place in `word`.
pub fn paths<'a>(word: &'a str, home: &Path) -> Vec<(usize, &'a Path)> {
    let ends = word.match_indices(|letter| DELIMITERS.contains(letter)).map(|(at, _)| at);
    let ends = Vec::from_iter(ends.chain([word.len()]));
    let (mut found, mut taken) = (Vec::new(), 0);
    for (number, &end) in ends.iter().enumerate() {
        let start = number.checked_sub(1).map_or(0, |before| ends[before] + 1);
        let start = start + option_length(&word[start..end]);
        let first = Path::new(&word[start..end]);
        let leads_out =
            first.is_absolute() || first.components().any(|c| c == Component::ParentDir);
        if start < taken || !leads_out {
            continue;
        }
        // Of the readings that get equally far, the last is the shortest.
        let readings = ends[number..].iter().take(MOST_DELIMITERS + 1).rev();
        let readings = readings.map(|&end| Path::new(&word[start..end]));
        let best = readings.map(|path| (existing_length(path, home), path)).max_by_key(|it| it.0);
        // The root alone is no sign of a path: `/` divides, and `/x/` is a pattern.
        if let Some((length, path)) = best.filter(|&(_, path)| has_a_folder(path, home)) {
            found.push((start, path));
            taken = start + length;
        }
    }
    found
}

/// That of the `-o` in `-o/tmp/log`.
fn option_length(piece: &str) -> usize {
    match piece.as_bytes() {
        [b'-', letter, b'/' | b'.', ..] if letter.is_ascii_alphabetic() => 2,
        _ => 0,
    }
}

fn existing_part<'a>(path: &'a Path, home: &Path) -> Option<&'a Path> {
    path.ancestors().find(|part| home.join(part).symlink_metadata().is_ok())
}

fn existing_length(path: &Path, home: &Path) -> usize {
    existing_part(path, home).map_or(0, |part| part.as_os_str().len())
}

fn has_a_folder(path: &Path, home: &Path) -> bool {
    existing_part(path, home).is_some_and(|part| part.parent().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_told_from_other_text() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().join("my work");
        std::fs::create_dir(&home).unwrap();
        let log = format!("{}/new/log", home.display());
        let found = |word: &str| {
            Vec::from_iter(paths(word, &home).iter().map(|it| it.1.display().to_string()))
        };
        for word in [log.clone(), format!("--log={log}"), format!("-o{log}")] {
            assert_eq!(found(&word), [&*log]);
        }
        assert_eq!(found(&format!("cat ../in >'{log}'; echo é")), ["../in", &log]);
        for word in ["", "/", "4 / 2", "s/a/b/", "/pattern/", "https://example.org/", "1..9", "a/b"]
        {
            assert_eq!(found(word), [""; 0], "{word}");
        }
    }
}
