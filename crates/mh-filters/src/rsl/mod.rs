//! Globus RSL: the requests that start an application on one cluster or on several.

mod parse;
mod single;
mod syntax;

use std::collections::hash_map::Entry;
use std::io::Write;

use mh_model::platform::Host;
use mh_model::{Command, HostId, Platform, ProgramKind};
use mh_source::{Diagnostic, Source};
use rustc_hash::FxHashMap;

pub use parse::MAX_NESTING;
pub use single::{SingleRequest, StagedJob, single_request};

use crate::WriteError;
use syntax::{Clause, Value};

const SUBJOB_INDEX: &str = "GLOBUS_DUROC_SUBJOB_INDEX";
const CONTACT: &str = "resourcemanagercontact";
/// The attributes whose values are `(NAME value)` pairs, and add up.
const PAIR_LISTS: [&str; 2] = ["environment", "rslsubstitution"];

/// A run of ranks that one gatekeeper starts with the same relations.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subjob {
    /// The gatekeeper of its cluster, if it has one.
    pub contact: Option<String>,
    /// The host of its first rank.
    pub first_host: String,
    /// The number of ranks.
    pub count: usize,
    /// The text of its nodes' own relations.
    pub relations: String,
    /// The text of further relations, which win over those.
    pub added_relations: String,
}

impl Subjob {
    fn own_clauses(&self) -> Result<Vec<Clause>, Diagnostic> {
        let mut clauses = relations_of(&self.first_host, &self.relations)?;
        clauses.extend(parse::relations(&Source::new("the added RSL", &*self.added_relations))?);
        Ok(clauses)
    }
}

/// What every subjob starts.
#[derive(Clone, Copy, Debug)]
pub struct Job<'a> {
    /// The executable, its arguments and its environment.
    pub command: &'a Command,
    /// Whether MPI must start it.
    pub kind: ProgramKind,
    /// The working directory. Globus's default is the home folder.
    pub directory: Option<&'a str>,
}

/// Checks the text of a node's own relations, as [`Host::rsl`] holds it.
pub fn check_relations(source: &Source) -> Result<(), Diagnostic> {
    parse::relations(source).map(drop)
}

/// Globus numbers the ranks in the order of the subjobs, so each run of ranks with one cluster and
/// the same relations is a subjob.
pub fn subjobs(platform: &Platform, placement: &[HostId]) -> Result<Vec<Subjob>, Diagnostic> {
    let mut relations = FxHashMap::default();
    for host in placement.iter().map(|&id| platform.host(id)) {
        if let Entry::Vacant(entry) = relations.entry(relations_text(host)) {
            entry.insert(relations_of(&host.name, relations_text(host))?);
        }
    }
    let own = |host: HostId| &relations[relations_text(platform.host(host))];
    let alike = |&a: &HostId, &b: &HostId| {
        a == b || (platform.cluster_of(a) == platform.cluster_of(b) && own(a) == own(b))
    };
    let subjob = |hosts: &[HostId]| Subjob {
        contact: platform.clusters[platform.cluster_of(hosts[0]) as usize].contact.clone(),
        first_host: platform.host(hosts[0]).name.clone(),
        count: hosts.len(),
        relations: relations_text(platform.host(hosts[0])).to_owned(),
        added_relations: String::new(),
    };
    Ok(placement.chunk_by(alike).map(subjob).collect())
}

/// The text of a multi-request.
pub fn multi_request(subjobs: &[Subjob], job: &Job) -> Result<String, Diagnostic> {
    check_texts(subjobs, job)?;
    let mut text = String::from("+\n");
    for (index, subjob) in subjobs.iter().enumerate() {
        let lines = Vec::from_iter(clauses(subjob, index, job)?.iter().map(Clause::to_string));
        text += &format!("( &{}\n)\n", lines.join("\n   "));
    }
    Ok(text)
}

/// Writes the multi-request for a placement. After an error in the input, nothing has been written.
pub fn write(
    platform: &Platform,
    placement: &[HostId],
    job: &Job,
    mut out: impl Write,
) -> Result<(), WriteError> {
    Ok(out.write_all(multi_request(&subjobs(platform, placement)?, job)?.as_bytes())?)
}

fn relations_text(host: &Host) -> &str {
    host.rsl.as_deref().unwrap_or("")
}

fn relations_of(host: &str, text: &str) -> Result<Vec<Clause>, Diagnostic> {
    parse::relations(&Source::new(format!("the RSL of {host}"), text))
}

fn check_texts(subjobs: &[Subjob], job: &Job) -> Result<(), Diagnostic> {
    let Command { path, arguments, environment } = job.command;
    let texts = [path].into_iter().chain(arguments);
    let texts = texts.chain(environment.iter().flat_map(|(name, value)| [name, value]));
    let texts = texts.chain(subjobs.iter().flat_map(|subjob| &subjob.contact));
    match texts.map(String::as_str).chain(job.directory).find(|text| text.contains('\0')) {
        Some(text) => Err(Diagnostic::error(format!("RSL cannot hold the NUL in {text:?}"))
            .help("remove that character")),
        None => Ok(()),
    }
}

fn job_type(kind: ProgramKind) -> &'static str {
    if kind == ProgramKind::Mpi { "mpi" } else { "multiple" }
}

/// The node's own relations win over the job's, but the placement wins over both.
fn clauses(subjob: &Subjob, index: usize, job: &Job) -> Result<Vec<Clause>, Diagnostic> {
    let contact = subjob.contact.as_ref().unwrap_or(&subjob.first_host);
    let placed = [
        Clause::single("count", subjob.count),
        Clause::setting("environment", vec![Value::pair(SUBJOB_INDEX, index)]),
    ];
    let Command { path, arguments, environment } = job.command;
    let variables = environment.iter().map(|(name, value)| Value::pair(name, value));

    let mut clauses = vec![Clause::single("resourceManagerContact", contact)];
    // Here the two only take their places in the text.
    clauses.extend(placed.clone());
    clauses.extend([
        Clause::single("label", format!("subjob {index}")),
        Clause::single("jobType", job_type(job.kind)),
        Clause::setting("environment", variables.collect()),
    ]);
    clauses.extend(job.directory.map(|directory| Clause::single("directory", directory)));
    clauses.push(Clause::single("executable", path));
    if !arguments.is_empty() {
        clauses.push(Clause::setting("arguments", arguments.iter().map(Value::text).collect()));
    }
    Ok(merged(clauses.into_iter().chain(subjob.own_clauses()?).chain(placed)))
}

/// Sets each attribute once, and each name within a list of pairs: to the last value given.
fn merged(clauses: impl Iterator<Item = Clause>) -> Vec<Clause> {
    let mut merged: Vec<Clause> = Vec::new();
    let (mut places, mut pair_places) = (FxHashMap::default(), FxHashMap::default());
    for clause in clauses {
        let (key, newer) = match (clause.key(), clause) {
            (Some(key), Clause::Relation { attribute, values, .. }) => {
                places.entry(key.clone()).or_insert_with(|| {
                    merged.push(Clause::setting(&attribute, Vec::new()));
                    merged.len() - 1
                });
                (key, values)
            }
            (_, condition) => {
                merged.push(condition);
                continue;
            }
        };
        let place = places[&key];
        let Clause::Relation { values, .. } = &mut merged[place] else { continue };
        if !PAIR_LISTS.contains(&key.as_str()) {
            *values = newer;
            continue;
        }
        for pair in newer {
            match pair_places.entry((place, pair.pair_name().map(str::to_owned))) {
                Entry::Occupied(known) => values[*known.get()] = pair,
                Entry::Vacant(unknown) => {
                    unknown.insert(values.len());
                    values.push(pair);
                }
            }
        }
    }
    merged
}
