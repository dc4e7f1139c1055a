//! What `learn` is doing, and what it has found.

use std::path::Path;

use mh_model::units::{Count, Seconds};
use mh_run::learn::{Entry, Findings, Lesson, Progress, Verdict};

use super::table;

pub fn trial_progress(lesson: &Lesson, progress: Progress<'_>) -> Vec<String> {
    vec![match progress {
        Progress::AwaitingInput => {
            "reading stdin to its end; if the program needs none, add `</dev/null`".to_owned()
        }
        Progress::Beginning(trials) => {
            let budget = Seconds(lesson.budget.as_secs_f64());
            format!("{} to run, within {budget}", Count(trials as u64, "trial"))
        }
        Progress::Submitted(id) => format!("waiting for job {id}"),
        Progress::Ended(entry) => return entry.account(),
    }]
}

pub fn findings(lesson: &Lesson, findings: &Findings) -> String {
    let (mut parts, mut next) = (Vec::new(), Vec::new());
    if let Some((path, learned)) = lesson.output.as_ref().zip(findings.learned.as_ref()) {
        let trials = Count(successes(findings).count() as u64, "trial");
        let kind = if findings.subject.is_mpi { "an MPI program" } else { "a program without MPI" };
        parts.push(format!("Wrote {}, from {trials} of {kind}.", path.display()));
        parts.push(learned.notes.join("\n"));
        if !learned.checks.is_empty() {
            let percent = |share: f64| format!("{:+.0}%", 100.0 * share);
            let rows = learned.checks.iter().map(|check| {
                let bytes = check.bytes.map_or("-".to_owned(), percent);
                [check.unseen.clone(), percent(check.computing), bytes]
            });
            let heads = ["", "computing", "bytes sent"].map(String::from);
            let table = table([heads].into_iter().chain(rows), &[1, 2]);
            parts.push(format!("Errors on runs that the fit did not see:\n{table}"));
        }
        let forwarded =
            lesson.launch.forwarded_variables.iter().map(|it| format!(" -x {}", word(it.as_ref())));
        next.push(run_command(path, findings) + &String::from_iter(forwarded));
    }
    parts.push(shortfalls(findings).join("\n"));
    if let Some((folder, setting)) = lesson.trace.as_ref().zip(findings.traced.as_ref()) {
        parts.push(format!("Wrote the traces of {setting} to {}.", folder.display()));
        let [index, platform, hostfile] =
            ["traces.txt", "platform.xml", "hostfile"].map(|name| word(&folder.join(name)));
        next.push(format!("metapl replay {index} --platform {platform} --hostfile {hostfile}"));
    }
    parts.push(format!("Next:\n  {}", next.join("\n  ")));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

/// A sentence for each reason why trials are missing.
fn shortfalls(findings: &Findings) -> Vec<String> {
    let counts = &findings.subject.failing_counts;
    let mut sentences = Vec::new();
    if !counts.is_empty() {
        let list = Vec::from_iter(counts.iter().map(u32::to_string)).join(", ");
        sentences.push(format!(
            "It fails or hangs at these rank counts, which are never chosen: {list}."
        ));
    }
    let values = findings.failing_values.iter();
    sentences.extend(
        values.map(|it| format!("It failed with {} at every count tried.", it.assignments())),
    );
    let is_late = |Entry { setting, verdict, .. }: &&Entry| {
        matches!(verdict, Verdict::Skipped | Verdict::Stopped { .. })
            && !counts.contains(&setting.ranks)
    };
    match findings.entries.iter().filter(is_late).count() as u64 {
        0 => {}
        late => sentences.push(format!(
            "{} did not fit the time that `--budget` or `--timeout` gives.",
            Count(late, "trial")
        )),
    }
    let unusable = findings.entries.iter().filter(|it| matches!(it.verdict, Verdict::Unusable(_)));
    sentences.extend(unusable.map(Entry::to_string));
    sentences
}

fn successes(findings: &Findings) -> impl Iterator<Item = &Entry> {
    findings.entries.iter().filter(|entry| entry.verdict == Verdict::Succeeded)
}

/// With the largest values that worked, for the user to replace.
fn run_command(path: &Path, findings: &Findings) -> String {
    let mut command = format!("mhstarter run {}", word(path));
    for (at, name) in findings.subject.variables.iter().enumerate() {
        let largest = successes(findings).map(|it| it.setting.values[at].1).reduce(f64::max);
        command.extend(largest.map(|value| format!(" -D {name}={value}")));
    }
    command.extend(findings.launcher.map(|launcher| format!(" --launcher {launcher}")));
    command
}

fn word(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).expect("an argument has no NUL").into_owned()
}
