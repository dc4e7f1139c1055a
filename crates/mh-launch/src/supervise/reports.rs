//! Our side of `gram_rank.sh`: the exit status that `globusrun` loses, read from the job's stderr.

use std::io::{self, BufRead, BufReader, Read, Write};

use crate::LaunchError;
use crate::launch::Submission;

/// Copies `errors` to `sink`, but for the reports that follow `token`, which it returns.
pub(super) fn extract(errors: impl Read, token: &str, mut sink: impl Write) -> Vec<String> {
    let (mut errors, mut line, mut reports) = (BufReader::new(errors), Vec::new(), Vec::new());
    while errors.read_until(b'\n', &mut line).is_ok_and(|count| count > 0) {
        // The program's last line may have no end.
        if let Some(start) = line.windows(token.len()).position(|word| word == token.as_bytes()) {
            let report = line.split_off(start);
            reports.push(String::from_utf8_lossy(&report[token.len()..]).trim_end().to_owned());
        }
        // The reports count even if nobody reads our stderr.
        let _: io::Result<()> = sink.write_all(&line);
        line.clear();
    }
    reports
}

/// The application's exit code, given that of `globusrun`.
pub(super) fn exit_code(
    submission: &Submission,
    reports: &[String],
    globusrun: u8,
) -> Result<u8, LaunchError> {
    let (contact, program) = (submission.contact.clone(), submission.program.clone());
    let mut codes: Vec<u8> = Vec::new();
    for report in reports {
        let (word, code) = report.split_once(' ').unwrap_or((report, ""));
        match (word, code.parse()) {
            ("failed", Ok(code)) => codes.insert(0, code),
            ("ended", Ok(code)) => codes.push(code),
            ("other-mpi", _) => return Err(LaunchError::OtherMpiAtSite { program, contact }),
            ("no-shared-folder", _) => return Err(LaunchError::NoSharedFolder(contact)),
            _ => LaunchError::check_program_verdict(word, &program, &contact)?,
        }
    }
    match codes.iter().find(|&&code| code != 0) {
        _ if globusrun != 0 => Err(LaunchError::GlobusFailed { contact, code: globusrun }),
        Some(&failure) => Ok(failure),
        None if codes.len() == submission.ranks => Ok(0),
        None => Err(LaunchError::StatusLost(contact)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exit_code_of(reports: &[&str], globusrun: u8) -> Result<u8, LaunchError> {
        let (contact, program, token) = ("gate".into(), "app".into(), String::new());
        let reports = Vec::from_iter(reports.iter().map(|&report| report.to_owned()));
        exit_code(&Submission { contact, program, ranks: 2, token }, &reports, globusrun)
    }

    #[test]
    fn reports_are_taken_out_of_the_errors_even_within_a_line() {
        let mut passed = Vec::new();
        let reports = extract(&b"a\nT ended 0\n\xffbT failed 7\nc"[..], "T ", &mut passed);
        assert_eq!(reports, ["ended 0", "failed 7"]);
        assert_eq!(passed, b"a\n\xffbc");
    }

    #[test]
    fn the_first_failure_decides_and_success_needs_every_rank() {
        assert_eq!(exit_code_of(&["ended 143", "failed 7"], 0).unwrap(), 7);
        assert_eq!(exit_code_of(&["ended 0", "ended 0"], 0).unwrap(), 0);
        assert!(matches!(exit_code_of(&["ended 0"], 0), Err(LaunchError::StatusLost(_))));
        assert!(matches!(exit_code_of(&[], 12), Err(LaunchError::GlobusFailed { code: 12, .. })));
    }
}
