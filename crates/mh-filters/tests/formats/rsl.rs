use mh_filters::rsl::{self, Job};
use mh_model::platform::System;
use mh_model::{Command, HostId, Platform, ProgramKind};
use mh_source::Source;
use proptest::prelude::*;

use crate::support::{assert_refused, cluster, flat, seeded};

pub fn request(platform: &Platform, placement: &[HostId], command: &Command) -> String {
    let (job, mut text) =
        (Job { command, kind: ProgramKind::Mpi, directory: Some("/run dir") }, vec![]);
    rsl::write(platform, placement, &job, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

fn command() -> Command {
    Command {
        path: "/bin/jacobi".into(),
        arguments: vec!["840".into(), "say \"hi\"".into(), "".into()],
        environment: vec![("A".into(), "$(x)".into()), ("B".into(), "b".into())],
    }
}

/// The request for one host that has these relations of its own.
pub fn request_with(relations: &str) -> String {
    let mut platform = flat(1);
    platform.hosts[0].rsl = Some(relations.into());
    request(&platform, &[0], &command())
}

/// Texts made of the pieces that RSL is made of.
pub fn near_rsl() -> impl Strategy<Value = String> {
    let pieces =
        r#"(\(|\)|\(a=|\(b=x\)|&|\||\+|=|<|!|"|'|\^|#|\$|\$\(V\)|\(\*|\*\)|"q"|x|é| |\r\n){0,8}"#;
    (pieces, pieces, any::<bool>()).prop_map(|(a, b, loose)| match loose {
        true => a + &b,
        false => format!("(name={a})"),
    })
}

fn values_of<'t>(text: &'t str, attribute: &str) -> Vec<&'t str> {
    let opening = format!("({attribute}=");
    text.lines().filter_map(|line| line.split_once(&opening)?.1.strip_suffix(')')).collect()
}

#[test]
fn a_subjob_holds_the_whole_command() {
    let expected = r#"+
( &(resourceManagerContact="h1")
   (count=3)
   (environment=(GLOBUS_DUROC_SUBJOB_INDEX 0) (A "$(x)") (B "b"))
   (label="subjob 0")
   (jobType="mpi")
   (directory="/run dir")
   (executable="/bin/jacobi")
   (arguments=840 "say ""hi""" "")
)
"#;
    assert_eq!(request(&flat(3), &[1, 2, 1], &command()), expected);
}

#[test]
fn subjobs_follow_the_order_of_the_ranks() {
    let clusters = vec![cluster("east", &["a", "b", "c"]), cluster("west", &["d"])];
    let mut system = System { clusters, ..System::default() };
    system.clusters[1].contact = Some("gate:2119/jobmanager-pbs".into());
    for (host, relations) in system.clusters[0].hosts.iter_mut().zip(["(q=1)", "& (q='1')", ""]) {
        host.rsl = Some(relations.into());
    }
    let text = request(&system.platform(), &[0, 1, 2, 3, 3, 0], &command());
    let contacts = ["\"a\"", "\"c\"", "\"gate:2119/jobmanager-pbs\"", "\"a\""];
    assert_eq!(values_of(&text, "resourceManagerContact"), contacts);
    assert_eq!(values_of(&text, "count"), ["2", "1", "2", "1"]);
    assert!(text.contains("(GLOBUS_DUROC_SUBJOB_INDEX 3)"));
}

#[test]
fn a_nodes_relations_win_over_the_command_but_not_over_the_placement() {
    let text = request_with(
        "\u{feff}(* site *)\r\n&(Job_Type = single)(COUNT=9)(queue=a)(queue=b)(mem>=1)(mem<=2)\r\n\
         (environment=(B new)(C c)(GLOBUS_DUROC_SUBJOB_INDEX 7))\r\n",
    );
    assert_eq!(values_of(&text, "jobType"), ["\"single\""]);
    assert_eq!(values_of(&text, "count"), ["1"]);
    assert_eq!(values_of(&text, "queue"), ["\"b\""]);
    let environment = r#"(GLOBUS_DUROC_SUBJOB_INDEX 0) (A "$(x)") (B "new") (C "c")"#;
    assert_eq!(values_of(&text, "environment"), [environment]);
    assert!(text.ends_with("(mem>=1)\n   (mem<=2)\n)\n") && !text.contains("COUNT"), "{text}");
}

#[test]
fn every_form_of_quoting_is_read() {
    let text = request_with(r#"v = 'it''s' ^/a//"b/ "(* c *)" $(HOME)/bin "x" # $(Y 'z') (l (m))"#);
    let expected = r#""it's" "a/""b" "(* c *)" $(HOME) # "/bin" "x" # $(Y "z") (l (m))"#;
    assert_eq!(values_of(&text, "v"), [expected]);
}

#[test]
fn mistakes_in_relations_are_located() {
    let deep = format!("(a={}", "(".repeat(100_000));
    for (text, cause, place) in [
        ("(a=\"x)", "never ends", "\""),
        ("(a=1)(* b", "never ends", "("),
        ("(a=)", "expected a value", ")"),
        ("(a=--n=4)", "expected a value", "="),
        ("(a 1)", "expected `=` after `a`", "1"),
        ("(a=1", "expected `)`", ""),
        ("(a=1) b=2", "in parentheses", "b"),
        ("+(&(a=1))", "multi-request", "+"),
        ("(environment=A)", "only pairs", "environment"),
        (&deep, "nest more than", "("),
    ] {
        assert_refused(rsl::check_relations(&Source::new("node.rsl", text)), cause, place);
    }
}

#[test]
fn nothing_is_written_for_a_text_that_rsl_cannot_hold() {
    let command = Command { path: "a\0b".into(), ..command() };
    let (job, mut text) =
        (Job { command: &command, kind: ProgramKind::Plain, directory: None }, vec![]);
    let error = rsl::write(&flat(1), &[0], &job, &mut text).unwrap_err();
    assert!(error.to_string().contains("NUL") && text.is_empty());
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn any_text_is_refused_at_a_place_or_written_in_a_form_that_reads_back(text in near_rsl()) {
        match rsl::check_relations(&Source::new("node.rsl", &*text)) {
            Err(error) => prop_assert!(error.to_string().contains("node.rsl:")),
            Ok(()) => {
                let written = request_with(&text);
                prop_assert!(rsl::check_relations(&Source::new("again", &written[1..])).is_ok());
            }
        }
    }
}

fn single_request(contact: Option<&str>, relations: &str) -> Result<rsl::SingleRequest, String> {
    let mut platform = flat(2);
    platform.clusters[0].contact = contact.map(String::from);
    platform.hosts[0].rsl = Some(relations.into());
    let job =
        rsl::StagedJob { script: "/s", input: "/i", kind: ProgramKind::Mpi, directory: "/a b" };
    let subjobs = rsl::subjobs(&platform, &[0, 0]).unwrap();
    rsl::single_request(&subjobs[0], &job).map_err(|error| error.to_string())
}

#[test]
fn a_single_request_has_a_nodes_relations_but_none_that_a_gatekeeper_rejects() {
    let own =
        r#"(label=x)(resourceManagerContact=own)(count=9)(queue=long)(file_stage_in=(u $(HOME)))"#;
    let request = single_request(Some("gate"), own).unwrap();
    let expected = r#"&(jobType="mpi")
 (directory="/a b")
 (scratchDir=".")
 (executable=$(GLOBUSRUN_GASS_URL) # "/s")
 (arguments=$(SCRATCH_DIRECTORY))
 (count=2)
 (queue="long")
 (file_stage_in=($(GLOBUSRUN_GASS_URL) # "/i" $(SCRATCH_DIRECTORY) # "/input") (u $(HOME)))
"#;
    assert_eq!((request.contact.as_str(), request.text.as_str()), ("own", expected));
}

#[test]
fn a_single_request_needs_a_contact_and_its_own_executable() {
    assert_eq!(single_request(Some("gate"), "").unwrap().contact, "gate");
    assert!(single_request(None, "").unwrap_err().contains("has no Globus gatekeeper"));
    assert!(single_request(Some("gate"), "(job_type=multiple)").unwrap_err().contains("job_type"));
}
