use crate::support::{User, assert_mentions};

const DETACH: &str = "mhstarter run app.metapl --offline -n 1 --detach";
/// Says that it has begun, and ends once the file `go` exists.
const WAITER: &str = "-- sh -c 'echo $$ >rank; cat; until [ -e go ]; do sleep 0.02; done; exit 7'";
const BEGUN: &str = "until [ -s rank ]; do sleep 0.02; done";
const GONE: &str = "while grep -qs ') [RSD] ' /proc/$(cat rank)/stat; do sleep 0.02; done";

fn user() -> User {
    User::with_app(r#"<CodeBlock time="1s"/>"#, "")
}

#[test]
fn a_run_outlives_its_session_and_can_be_followed_twice() {
    let user = user();
    user.write("login", format!("echo hello | {DETACH} {WAITER} >number; kill -s HUP 0"));
    user.types("setsid -w sh login");
    assert_eq!(user.read("number"), "1\n");
    for line in ["(sleep 0.2; touch go) & mhstarter follow 1", "mhstarter follow"] {
        let finished = user.types(line);
        assert_eq!((finished.code, &*finished.output), (7, "hello\n"));
    }
    assert_eq!(user.json("mhstarter history")["runs"][0]["measured"]["exit_code"], 7);
    assert_mentions(&user.gets("mhstarter cancel 1"), &["had ended"]);
}

#[test]
fn cancelling_stops_the_ranks_of_that_run_alone() {
    let user = user();
    user.gets(&format!("{DETACH} {WAITER}; {BEGUN}; mv rank first; {DETACH} {WAITER}; {BEGUN}"));
    user.gets("mhstarter cancel 1 && ! kill -0 $(cat first) && kill -0 $(cat rank) && touch go");
    assert_eq!(["1", "2"].map(|run| user.types(&format!("mhstarter follow {run}")).code), [143, 7]);
}

#[test]
fn a_killed_supervisor_takes_its_ranks_along_and_is_reported() {
    let user = user();
    user.gets(&format!("{DETACH} {WAITER}; {BEGUN}"));
    user.gets("until mhstarter history | grep -q app; do sleep 0.02; done");
    user.gets(&format!("kill -s KILL $(cut -d ' ' -f 4 /proc/$(cat rank)/stat); {GONE}"));
    user.is_refused("mhstarter follow", 125, &["was killed"]);
    assert_eq!(user.json("mhstarter history")["runs"][0]["ranks"], 1);
}

#[test]
fn a_mistake_shows_at_once_and_leaves_no_run() {
    let user = user();
    user.is_refused(&format!("{DETACH} -- ./missing"), 125, &["missing"]);
    user.is_refused("mhstarter follow", 125, &["no run has been detached"]);
    user.gets(&format!("{DETACH} -- true && mhstarter follow"));
    user.is_refused("mhstarter cancel 5", 2, &["no run 5", "latest is 1"]);
}
