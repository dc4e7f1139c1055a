//! Slurm from outside an allocation.

use std::fs;

use serde_json::Value;

use crate::support::{Finished, MHSTARTER, User, app, assert_mentions, placement};
use crate::testbed::{Testbed, reported_hosts};

const WORK: &str = r#"<CodeBlock time="n * 1s / size"/>"#;
const CONVERT: &str = "metapl convert app.metapl --to slurm";

#[test]
fn a_script_is_tied_to_nodes_only_by_the_user_or_by_unlike_nodes() {
    let system = r#"<System><Cluster name="c"><Node name="h[1-3]" CPUs="2"/>
        <Node name="old" CPUs="2" speed="0.5"/></Cluster></System>"#;
    let user = User::with_app(WORK, system);
    let script = |options| user.gets(&format!("{CONVERT} {options} -- true"));
    let free = script("-n 3 --exclude h1");
    assert_mentions(&free, &["--nodes=2\n", "--ntasks=3\n", "--exclude=h1,old\n"]);
    assert!(!free.contains("--nodelist") && !free.contains("--time"), "{free}");
    assert_mentions(&script("--place h3,h1,h3"), &["--nodelist=h[3,1]\n", " h3 h1 h3 "]);
    assert_mentions(&script("-n 8"), &["--nodelist=h[1-3],old\n"]);
}

#[test]
fn a_script_without_hosts_asks_only_for_tasks() {
    let user = User::with_app(WORK, "");
    let options = "-n 999 --time 90s --gpus a100:2 --qos 'a #b' --sbatch-arg --constraint=ib";
    let script =
        user.gets(&format!("{CONVERT} {options} -- ./absent >job; bash -n job && cat job"));
    let lines =
        ["--ntasks=999\n", "--time=00:02:00\n", "--gpus-per-task=a100:2\n", "\"--qos=a #b\"\n"];
    assert_mentions(&script, &lines);
    assert_mentions(&script, &["#SBATCH --constraint=ib\n"]);
    assert!(!script.contains("--nodes") && !script.contains("--overcommit"), "{script}");
    user.is_refused(&format!("{CONVERT} --account 'a\n#SBATCH' -- true"), 2, &["control"]);
}

#[test]
fn a_script_asks_for_the_threads_and_the_memory_of_its_ranks() {
    let threads = format!(r#"<OMPParallel threads="2">{WORK}</OMPParallel>"#);
    let user = User::with_app(&threads, r#"<Mapping><Memory value="1GiB"/></Mapping>"#);
    let script = user.gets(&format!("{CONVERT} -n 2 --host a:4 -- true"));
    assert_mentions(&script, &["--cpus-per-task=2\n", "--mem=3584M\n", "OMP_NUM_THREADS=2\n"]);

    let nodes = r#"<Node name="a" memory="8GiB"/><Node name="b" memory="1GiB"/>"#;
    user.write("unlike.metapl", format!(r#"<Cluster name="c" CPUs="4">{nodes}</Cluster>"#));
    let script = user.gets(&format!("{CONVERT} --system unlike.metapl --place a,a,b -- true"));
    assert_mentions(&script, &["--mem=0M\n", "--exclusive\n"]);
}

#[test]
fn no_host_is_probed_in_place_of_asking_slurm() {
    let user = User::with_app(WORK, "");
    user.write(".config/mhstarter/config.toml", "launcher = 'slurm'\ngpus = 1\ntime = '2h'");
    for command in ["status", "plan app.metapl"] {
        user.is_refused(&format!("PATH= {MHSTARTER} {command}"), 2, &["`scontrol`", "login node"]);
    }
    let plan = user.json(&format!("PATH= {MHSTARTER} plan app.metapl --offline --host a:2"));
    assert_eq!((placement(&plan), &plan["queue"]), ("a,a".to_owned(), &Value::Null));
}

#[test]
fn a_mistake_in_the_queues_settings_is_shown_at_its_line() {
    let user = User::new();
    for (setting, remedy) in [("time = '90'", "with its unit"), ("gpus = 0", "a100:2")] {
        user.write(".config/mhstarter/config.toml", format!("qos = 'a'\n{setting}"));
        user.is_refused("mhstarter status", 2, &["config.toml:2", remedy]);
    }
}

/// A user on the front end of a testbed, whose nodes have two CPUs each.
struct Cluster {
    testbed: Testbed,
}

impl Cluster {
    fn up(nodes: u32) -> Self {
        let cluster = Self { testbed: Testbed::up(nodes) };
        cluster.testbed.verb(&["slurm"]);
        cluster.write("app.metapl", &app(WORK, ""));
        cluster.write("mhstarter/config.toml", "launcher = 'slurm'");
        cluster
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.testbed.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn types(&self, line: &str) -> Finished {
        let script = format!(
            "PATH=$(dirname {MHSTARTER}):$PATH; timeout 150 bash -c \"$0\" >/run/output 2>/run/errors; \
             printf '%s\\0' $? \"$(</run/output)\" \"$(</run/errors)\""
        );
        let answer = self.testbed.verb(&["front", "bash", "-c", &script, line]);
        let [code, output, errors] =
            [0, 1, 2].map(|at| answer.split('\0').nth(at).unwrap().to_owned());
        Finished { code: code.parse().unwrap(), output, errors }
    }

    #[track_caller]
    fn gets(&self, line: &str) -> String {
        let finished = self.types(line);
        assert_eq!(finished.code, 0, "{line}\n{finished:?}");
        finished.output
    }

    #[track_caller]
    fn plan(&self, options: &str) -> Value {
        let line = format!("mhstarter plan app.metapl -D n=80 --json {options}");
        serde_json::from_str(&self.gets(&line)).unwrap()
    }

    #[track_caller]
    fn script(&self, options: &str) -> String {
        self.gets(&format!("mhstarter run app.metapl -D n=80 --dry-run {options} -- true"))
    }

    #[track_caller]
    fn is_refused(&self, line: &str, code: i32, words: &[&str]) {
        let finished = self.types(line);
        assert_eq!(finished.code, code, "{line}\n{finished:?}");
        assert_mentions(&finished.errors, words);
    }

    fn awaits(&self, condition: &str) {
        self.gets(&format!("until {condition}; do sleep 0.2; done"));
    }
}

const RUN: &str = "mhstarter run app.metapl";
const NO_JOBS: &str = r#"[ -z "$(squeue -h)" ]"#;

#[test]
#[ignore = "needs root, cgroup v1, Open MPI and Slurm"]
fn the_size_follows_the_queue_and_the_partitions_rules() {
    let cluster = Cluster::up(4);
    assert_eq!(cluster.plan("")["ranks"], 8);
    assert_eq!(cluster.plan("--max-cores 3")["cores"], 3);
    assert_eq!(cluster.plan("--target CoreSeconds")["cores"], 1);
    assert_mentions(&cluster.script("--host h[2-4] --exclude h3"), &["--exclude=h[1,3]\n"]);
    cluster.is_refused("mhstarter status --host h9", 2, &["`h9` is no node", "h[1-4]"]);
    cluster.is_refused("mhstarter status --partition al", 2, &["--partition`: all"]);
    cluster.is_refused(&format!("{RUN} --sbatch-arg --constraint=x -- true"), 125, &["feature"]);

    cluster.gets("sbatch --output=/dev/null --nodes=3 --exclusive --time=30 --wrap 'sleep 1800'");
    cluster.awaits("squeue -h -t running | grep -q .");
    assert_mentions(&cluster.gets("mhstarter status --json"), &[r#""load": 2"#, r#""load": 0"#]);
    let output = cluster.gets(&format!("{RUN} -D n=80 --result plan.json -- hostname"));
    assert_eq!(output, "h4\nh4");
    let result: Value = serde_json::from_str(&cluster.gets("cat plan.json")).unwrap();
    let (queue, full_size) = (&result["queue"], &result["queue"]["sizes"][0]);
    assert_eq!((&queue["ranks"], &full_size["ranks"]), (&2.into(), &8.into()));
    assert!(queue["end_s"].as_f64() < full_size["wait_s"].as_f64(), "{queue}");
    assert_eq!(cluster.plan("-D n=80000")["ranks"], 8, "a long job is worth the wait");
    let late = "mhstarter plan app.metapl -n 4 --deadline 5min";
    cluster.is_refused(late, 2, &["deadline", "with its wait"]);
    cluster.gets("scancel --name=wrap");
    cluster.awaits(NO_JOBS);

    cluster.gets("scontrol update NodeName=h2 State=drain Reason=test");
    assert_eq!(cluster.plan("")["ranks"], 6);
    cluster.is_refused(&format!("{RUN} --place h2 -- true"), 125, &["drained"]);
    cluster.gets("scontrol update PartitionName=all MaxNodes=2 MaxTime=60 DefaultTime=1");
    assert_mentions(&cluster.script(""), &["--nodes=2\n", "--time=01:00:00\n"]);
    assert_mentions(&cluster.script("--time 5min"), &["--time=00:05:00\n"]);
    cluster.is_refused(&format!("{RUN} --time 2h -- true"), 125, &["allows 01:00:00"]);
    cluster.is_refused("mhstarter plan app.metapl -D n=80000", 0, &["may stop the job"]);
    cluster.gets("scontrol update PartitionName=all OverSubscribe=EXCLUSIVE");
    assert_eq!(cluster.plan("-n 1")["cores"], 2);
    let cheapest = cluster.plan("--target Cost");
    assert_eq!((&cheapest["ranks"], &cheapest["queue"]["nodes"]), (&2.into(), &1.into()));
}

#[test]
#[ignore = "needs root, cgroup v1, MPICH, Open MPI and Slurm"]
fn submitted_ranks_get_their_places_arguments_and_input() {
    let cluster = Cluster::up(3);
    let report =
        r#"sh -c 'echo $MHSTARTER_RANK/$MHSTARTER_SIZE $(hostname) $MHSTARTER_HOSTS $(cat)'"#;
    let output = cluster.gets(&format!("echo word | {RUN} --place h3,h1,h3 -- {report} | sort"));
    assert_eq!(output, "0/3 h3 h3,h1,h3 word\n1/3 h1 h3,h1,h3\n2/3 h3 h3,h1,h3");

    let arguments = r#"'x;y' "it's" '$HOME' '' : $'a\r\n#PBS -q b'"#;
    let echo = r#"sh -c 'printf "[%s]" "$TAGS" "$LOADED" "$SLURM_JOB_NAME" "$@"' sh"#;
    let output = cluster.gets(&format!(
        r#"mkdir 'a%j \b' && cd a%* && cp ../app.metapl "it's #1 hetjob.metapl" &&
        SBATCH_JOB_NAME=other mhstarter run *.metapl -n 1 -x 'TAGS=red green' \
        --prologue 'echo noise; export LOADED=yes' -- {echo} {arguments}"#
    ));
    assert_eq!(output, "[red green][yes][it's #1 hetjob][x;y][it's][$HOME][][:][a\r\n#PBS -q b]");

    for compiler in ["mpicc.openmpi", "mpicc.mpich"] {
        cluster.testbed.build_jacobi(compiler);
        for (options, hosts) in
            [("--place h3,h1,h3", "h3,h1,h3"), ("-n 4 --exclude h1", "h2,h2,h3,h3")]
        {
            let line = format!("mhstarter run jacobi.metapl -D repeat=1 --timeout 30s {options}");
            let Finished { code, output, errors } = cluster.types(&line);
            // MPICH 4.0 can hang as it ends, after its output.
            assert!(code == 0 || (code, compiler) == (124, "mpicc.mpich"), "{code}: {errors}");
            let mut found = reported_hosts(&output);
            if options.starts_with("-n") {
                found.sort_unstable();
            }
            assert_eq!((&*found.join(","), output.matches("loop").count()), (hosts, 1), "{output}");
        }
    }

    let script = format!("{CONVERT} -n 5 -- {report} | PATH=/usr/bin:/bin sbatch --parsable");
    let id = cluster.gets(&script);
    cluster.awaits(&format!("[ -e slurm-{id}.end ]"));
    assert_eq!(
        cluster.gets(&format!("cut -d ' ' -f 1 slurm-{id}.out | sort | xargs")),
        "0/5 1/5 2/5 3/5 4/5"
    );
    assert_eq!(cluster.gets("find . -name 'slurm-*.in' -o -name '*.new'"), "");
}

#[test]
#[ignore = "needs root, cgroup v1, Open MPI and Slurm"]
fn a_job_outlives_us_and_leaves_no_rank_when_it_ends() {
    let cluster = Cluster::up(3);
    let run = format!("{RUN} --place h1,h2");
    let assert_no_rank_is_left = || {
        cluster.awaits(NO_JOBS);
        for host in ["h1", "h2"] {
            let processes = cluster.testbed.verb(&["exec", host, "ps", "-e", "-o", "args"]);
            assert!(!processes.contains("sleep 999"), "{processes}");
        }
    };
    let one_fails = "sh -c '[ $MHSTARTER_RANK = 0 ] && touch up && exec sleep 999
        until [ -e up ]; do sleep 0.2; done; echo oops >&2; exit 7'";
    cluster.is_refused(&format!("{run} -- {one_fails}"), 7, &["oops"]);
    assert_no_rank_is_left();
    cluster.is_refused(
        &format!("{run} --timeout 3s -- sh -c 'sleep 999 & wait'"),
        124,
        &["--timeout"],
    );
    assert_no_rank_is_left();
    cluster.is_refused(&format!("{run} --prologue 'false; true' -- true"), 125, &["prologue"]);
    cluster.is_refused(&format!("{run} -- ./absent"), 125, &["cannot find the program"]);

    // Job control lets a background process take SIGINT.
    let once_running = |program: &str, action: &str| {
        format!(
            "rm -f slurm-* seen; set -m; {run} -- sh -c 'echo early; {program}' >seen &
            until grep -qs early seen; do sleep 0.2; done; {action}; wait $!"
        )
    };
    let interrupted =
        once_running("until [ -e go ]; do sleep 0.2; done; echo late", "kill -INT $!");
    cluster.is_refused(&interrupted, 130, &["goes on", "scancel"]);
    cluster.awaits("touch go; [ -e slurm-*.end ]");
    assert_eq!(
        cluster.gets("sort slurm-*.out; cut -d ' ' -f 1,3 slurm-*.end"),
        "early\nearly\nlate\nlate\n0 ranks"
    );

    cluster.is_refused(&once_running("sleep 999", "scancel --name=app"), 143, &["Slurm stopped"]);
    assert_no_rank_is_left();
    let never_started = format!(
        "echo word | {run} --sbatch-arg --hold -- true &
        until squeue -h | grep -q .; do sleep 0.2; done; scancel --name=app; wait $!"
    );
    cluster.is_refused(&never_started, 125, &["CANCELLED"]);
    assert_eq!(cluster.gets("find . -name 'slurm-*.in'"), "");
}

#[test]
#[ignore = "needs root, cgroup v1, Open MPI and Slurm"]
fn detached_jobs_enter_the_history_and_three_true_predictions_earn_a_limit() {
    let cluster = Cluster::up(1);
    cluster.write("app.metapl", &app(r#"<CodeBlock time="5s"/>"#, ""));
    cluster.write("input", "5");
    let job = "-n 1 -- sh -c 'echo begun; sleep $(cat $0)' input";
    let script = |prefix: &str| cluster.gets(&format!("{prefix} {RUN} --dry-run {job}"));
    assert_eq!(cluster.gets(&format!("{RUN} --detach {job}")), "1");
    cluster.awaits("mhstarter history --json | grep -q exit_code");
    assert_eq!(cluster.gets("mhstarter follow 1"), "begun");
    assert!(!script("").contains("--time="));

    // Each run corrects the next prediction, so only a very unsteady machine needs many.
    cluster.awaits(&format!("{RUN} {job} && {RUN} --dry-run {job} | grep -q -- --time=00:11:00"));
    assert!(!script("echo more |").contains("--time="));
    assert!(!cluster.gets(&format!("{RUN} --dry-run -x STEPS=9 {job}")).contains("--time="));
    assert!(
        !script(
            "mkdir ../$$ && cp -p app.metapl input ../$$ && trap 'rm -r $PWD' EXIT && cd ../$$ &&"
        )
        .contains("--time=")
    );
    cluster.write("input", "600");
    assert!(!script("").contains("--time="));

    cluster.gets(&format!("{RUN} --detach {job}"));
    assert_mentions(&cluster.gets("mhstarter cancel 2"), &["is cancelled"]);
    cluster.awaits(NO_JOBS);
    assert_mentions(&cluster.gets("mhstarter cancel 2"), &["had ended"]);
}
