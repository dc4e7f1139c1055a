//! The request for one subjob, in the form that today's `globusrun -s` submits.

use mh_model::ProgramKind;
use mh_source::Diagnostic;

use super::syntax::{Clause, Value};
use super::{CONTACT, Subjob, job_type, merged};

/// A gatekeeper rejects these, which only a multi-request has.
const SUBJOB_ATTRIBUTES: [&str; 4] = [CONTACT, "label", "subjobcommstype", "subjobstarttype"];
/// With a value of the node's own, the script would not run or could not report.
const RESERVED_ATTRIBUTES: [&str; 5] = ["arguments", "executable", "jobtype", "stderr", "stdin"];

/// A script that Globus fetches from this machine, and runs for each rank. Its one argument is a
/// new folder that all ranks share.
#[derive(Clone, Copy, Debug)]
pub struct StagedJob<'a> {
    /// The script's absolute path. It becomes part of a URL.
    pub script: &'a str,
    /// The same for a file that arrives in the shared folder as `input`.
    pub input: &'a str,
    /// Whether MPI must start the script.
    pub kind: ProgramKind,
    /// The working directory, unless the node has its own.
    pub directory: &'a str,
}

/// What `globusrun` needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SingleRequest {
    /// The gatekeeper: the node's own, or else the cluster's.
    pub contact: String,
    /// The RSL.
    pub text: String,
}

/// Writes the request that runs `job` as the whole of `subjob`.
pub fn single_request(subjob: &Subjob, job: &StagedJob) -> Result<SingleRequest, Diagnostic> {
    let has_key_in =
        |clause: &Clause, keys: &[&str]| clause.key().is_some_and(|key| keys.contains(&&*key));
    let mut own = subjob.own_clauses()?;
    if let Some(clause) = own.iter().find(|clause| has_key_in(clause, &RESERVED_ATTRIBUTES)) {
        let host = &subjob.first_host;
        return Err(Diagnostic::error(format!(
            "a launch cannot use {clause} in the RSL of {host}"
        ))
        .help("remove it, and name the program in `<Executable>`"));
    }
    let contact = match own_values(&own, CONTACT) {
        [Value::Text(contact)] => Some(contact.clone()),
        _ => subjob.contact.clone(),
    };
    let contact = contact.ok_or_else(|| {
        Diagnostic::error(format!("the cluster of {} has no Globus gatekeeper", subjob.first_host))
            .help("give its `<Cluster>` a `contact=\"HOST:PORT/jobmanager\"`")
    })?;
    own.retain(|clause| !has_key_in(clause, &SUBJOB_ATTRIBUTES));

    let variable = |name| Value::Variable(vec![Value::text(name)]);
    let within = |name, path| Value::Joined(vec![variable(name), Value::text(path)]);
    let fetched = |path| within("GLOBUSRUN_GASS_URL", path);
    let input = Value::List(vec![fetched(job.input), within("SCRATCH_DIRECTORY", "/input")]);
    let ours = [
        Clause::single("jobType", job_type(job.kind)),
        Clause::single("directory", job.directory),
        // A relative path starts from the place that the site has chosen.
        Clause::single("scratchDir", "."),
        Clause::setting("executable", vec![fetched(job.script)]),
        Clause::setting("arguments", vec![variable("SCRATCH_DIRECTORY")]),
    ];
    let staged = [input].into_iter().chain(own_values(&own, "filestagein").iter().cloned());
    let last =
        [Clause::setting("fileStageIn", staged.collect()), Clause::single("count", subjob.count)];
    let clauses = ours.into_iter().chain(own).chain(last);
    let lines = Vec::from_iter(merged(clauses).iter().map(Clause::to_string));
    Ok(SingleRequest { contact, text: format!("&{}\n", lines.join("\n ")) })
}

fn own_values<'c>(own: &'c [Clause], key: &str) -> &'c [Value] {
    match own.iter().rfind(|clause| clause.key().as_deref() == Some(key)) {
        Some(Clause::Relation { values, .. }) => values,
        _ => &[],
    }
}
