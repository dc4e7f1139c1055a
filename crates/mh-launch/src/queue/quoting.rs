//! Keeps a user's text from meaning anything in a batch script.

use super::QueueError;
use crate::invocation::quote;

/// Makes `text` one word of bash, on one line. `sbatch` refuses a script with CR LF, and looks
/// for `#PBS` at the start of lines, inside quotes or not.
pub(super) fn word(text: &str) -> String {
    let line = |line: &str| Vec::from_iter(line.split('\r').map(quote)).join(r"$'\r'");
    Vec::from_iter(text.split('\n').map(line)).join(r"$'\n'")
}

/// Makes `text` one word of an `#SBATCH` line.
pub(super) fn directive(text: &str) -> Result<String, QueueError> {
    if text.contains(char::is_control) {
        return Err(QueueError::NotOneLine(text.to_owned()));
    }
    let mut word = String::new();
    for (at, letter) in text.char_indices() {
        // `hetjob` and `packjob` begin another job, wherever they stand in the line.
        let splits = letter.eq_ignore_ascii_case(&'j')
            && ["het", "pack"].iter().any(|start| text[..at].to_lowercase().ends_with(start));
        if splits || matches!(letter, '"' | '\\') {
            word.push('\\');
        }
        word.push(letter);
    }
    // A backslash does not keep a space within the word.
    Ok(if word.contains([' ', '\'', '#']) { format!("\"{word}\"") } else { word })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_stays_on_its_line() {
        assert_eq!(word("a b\r\n#PBS"), r"'a b'$'\r'''$'\n''#PBS'");
        assert_eq!(word(""), "''");
    }

    #[test]
    fn a_directive_is_one_word_or_refused() {
        assert_eq!(directive("--x=it's #1 HetJob").unwrap(), r#""--x=it's #1 Het\Job""#);
        assert!(directive("--account=a\n#SBATCH --qos=b").is_err());
    }
}
