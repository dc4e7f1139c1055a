use serde_json::Value;

use crate::support::{User, assert_close, assert_mentions, run_time};

const SLEEPER: &str =
    r#"<Mapping><Executable path="sleep"><Argument value="0.4"/></Executable></Mapping>"#;
const RUN: &str = "mhstarter run app.metapl -n 1";
const PLAN: &str = "mhstarter plan app.metapl -n 1";

/// Its probe always finds this machine idle.
fn user(statements: &str, sections: &str) -> User {
    let user = User::with_app(statements, sections);
    user.write(".config/mhstarter/config.toml", r#"probe-command = 'echo "$1" 2 0'"#);
    user
}

fn runs(user: &User, arguments: &str) -> Vec<Value> {
    user.json(&format!("mhstarter history {arguments}"))["runs"].as_array().unwrap().clone()
}

#[test]
fn a_past_run_corrects_the_next_prediction_and_other_sizes() {
    let user = user(r#"<CodeBlock time="n * 0.1s"/>"#, SLEEPER);
    assert_close(run_time(&user.json(PLAN)), 0.1, 1e-9);
    user.gets(RUN);
    let measured = runs(&user, "")[0]["measured"]["total_s"].as_f64().unwrap();

    let plan = user.json(PLAN);
    assert_close(plan["predicted"]["total_s"].as_f64().unwrap(), measured, 1e-3);
    assert_close(run_time(&user.json(&format!("{PLAN} -D n=3"))), 3.0 * run_time(&plan), 1e-9);
    assert_mentions(&user.gets(PLAN), &["Corrected by 1 past run"]);
    assert_close(run_time(&user.json(&format!("{PLAN} --offline"))), 0.1, 1e-9);
    assert!(!user.gets(&format!("{PLAN} -- sleep 9")).contains("Corrected"));
}

#[test]
fn a_run_that_finds_nothing_to_do_misleads_no_plan() {
    let user = user(r#"<CodeBlock time="1h"/>"#, "");
    user.gets(&format!("{RUN} -- true; {RUN} -- true"));
    assert!(!user.gets(&format!("{PLAN} -- true")).contains("Corrected"));
}

#[test]
fn failures_and_assumptions_are_listed_but_teach_nothing() {
    let user = user(r#"<CodeBlock time="100s"/>"#, SLEEPER);
    assert_eq!(user.gets("mhstarter history"), "No run is on record.\n");
    for options in ["--offline", "--load localhost=0", "--timeout 10ms -D n=2", "--dry-run"] {
        user.types(&format!("{RUN} {options}"));
    }
    assert_eq!(user.json(PLAN)["correction"], Value::Null);
    let codes = runs(&user, "").into_iter().map(|run| run["measured"]["exit_code"].clone());
    assert_eq!(Vec::from_iter(codes), [0, 0, 124]);
    assert_eq!(runs(&user, "app.metapl --last 1")[0]["settings"]["n"], "2");
    assert!(runs(&user, "examples/jacobi.metapl").is_empty());
    assert_mentions(&user.gets("mhstarter history"), &["app.metapl -D n=2", "100 s", "124"]);
}

#[test]
fn no_secret_is_kept_and_nobody_else_can_look() {
    let pin = r#"<Mapping><Executable path="true"><Environment name="PIN" value="{{n}}"/></Executable></Mapping>"#;
    let user = user(r#"<CodeBlock time="1s"/>"#, pin);
    user.gets(&format!("KEY=hunter1 {RUN} -D n=4711 -x KEY -x OTHER=hunter2 -- true hunter3"));
    assert_eq!(runs(&user, "")[0]["settings"]["n"], "...");
    assert!(!user.gets("cat .local/state/mhstarter/history/*/*").contains("hunter"));
    assert_eq!(user.gets("stat -c %a .local/state/mhstarter"), "700\n");
}

#[test]
fn a_history_that_cannot_be_written_spoils_no_run() {
    let user = user(r#"<CodeBlock time="1s"/>"#, "");
    user.write(".local/state/mhstarter", "");
    let finished = user.types(&format!("{RUN} -- sh -c 'exit 3'"));
    assert_eq!(finished.code, 3);
    assert_mentions(&finished.errors, &["history"]);
}

#[test]
fn a_run_of_format_1_opens_beside_a_damaged_one() {
    let user = User::new();
    user.write(".local/state/mhstarter/history/a/2.json", r#"{"version":1,"cont"#);
    user.write(
        ".local/state/mhstarter/history/a/1.json",
        r#"{"version":1,"content":{"requested":86400.5,"description":"/w/a.metapl",
        "settings":[["n","5"]],"case":"a","circumstances":"b","launcher":"ssh","ranks":3,"hosts":"h[1-3]","startup":1.0,"running":8.0,
        "basis":{"experience":{"is_calibrated":false,"correction":{"computing":1.0,"startup":1.0},"runs":0},
        "computing":7.0},"measured":{"total":10.0,"exit_code":0,"ended":86411.0},"job":null}}"#,
    );
    let listing = user.gets("TZ=UTC0 mhstarter history");
    let row = Vec::from_iter(listing.lines().nth(1).unwrap().split_whitespace()).join(" ");
    assert_eq!(row, "1970-01-02 00:00:00 a.metapl -D n=5 3 h[1-3] 9.00 s 10.0 s -10% 0");
}
