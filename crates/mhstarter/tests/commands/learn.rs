//! `mhstarter learn`: its trials, and what they must not harm.

use std::fs;

use crate::support::{Finished, MHSTARTER, User, assert_mentions, repository};
use crate::testbed::Testbed;

/// Trials run in `work` and below `tmp`, and may report to the file `$SEEN`, which is outside both.
const SURROUNDINGS: &str = "export TMPDIR=~/tmp SEEN=~/seen; cd work";
const LEARN: &str = "mhstarter learn -o app.metapl";

/// A user whose working folder has the script `app`.
struct Learner(User);

impl Learner {
    fn new(script: &str) -> Self {
        let user = User::new();
        user.write("work/app", format!("#!/bin/sh\n{script}\n"));
        user.gets("chmod +x work/app; mkdir tmp; : >seen");
        Self(user)
    }

    fn types(&self, line: &str) -> Finished {
        self.0.types(&format!("{SURROUNDINGS}; {line}"))
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> Finished {
        let finished = self.types(line);
        assert_eq!(finished.code, 0, "{line}\n{}", finished.errors);
        self.assert_tidy();
        finished
    }

    #[track_caller]
    fn is_refused(&self, line: &str, words: &[&str]) {
        self.0.is_refused(&format!("{SURROUNDINGS}; {line}"), 2, words);
        self.assert_tidy();
    }

    #[track_caller]
    fn assert_tidy(&self) {
        assert_eq!(self.0.gets("ls -A tmp | grep trials; true"), "");
    }

    /// What the trials have reported, in sorted lines.
    fn seen(&self) -> String {
        self.0.gets("sort seen")
    }
}

#[test]
fn every_count_and_value_is_tried_quietly() {
    let script =
        r#"echo noise; [ "$MHSTARTER_RANK" != 0 ] || echo "$* $OMP_NUM_THREADS" >>"$SEEN""#;
    let learner = Learner::new(script);
    let options = "--ranks 3,1 --vary n=20,10 -D k=2 -- ./app {{size}} '{{n * k}}'";
    let Finished { output, errors, .. } = learner.succeeds(&format!("{LEARN} {options}"));
    assert_eq!(learner.seen(), "1 20 1\n1 40 1\n3 20 1\n3 40 1\n");
    assert_mentions(&errors, &["4 trials to run", "3 ranks with n=20 k=2: "]);
    assert_mentions(&output, &["4 trials", "without MPI", "mhstarter run app.metapl -D n=20"]);
    assert!(!(output + &errors).contains("noise"));
    assert_eq!(learner.0.json("mhstarter history")["runs"].as_array().unwrap().len(), 0);

    let again = format!("{LEARN} --force -q -n 1 -x OMP_NUM_THREADS=5 -- ./app again");
    assert_eq!(learner.succeeds(&again).errors, "");
    assert_mentions(&learner.seen(), &["again 5\n"]);
}

#[test]
fn no_way_leads_a_trial_to_the_users_files() {
    let script = r#"set -e
        for file in log hard soft absolute out/old "$PWD/log" "$(dirname "$0")/own" "$INSIDE" "$GIVEN" \
            "$1" "$2" "${3#--log=}"; do
            grep -q precious "$file"
            echo ruined >>"$file"
        done
        [ "$(grep -c ruined ../beside)" = 1 ]
        touch new dangling ../new "$4"
        mkdir -p locked/in; chmod 0 locked/in locked"#;
    let learner = Learner::new(script);
    let files = "work/log work/own work/third beside far/old far/a far/b far/c far/d far/e";
    learner.0.gets(&format!(
        "mkdir far; for file in {files}; do echo precious >$file; done; cd work; ln ../far/a hard; \
         ln -s ../far/b soft; ln -s ~/far/c absolute; ln -s ../far out; ln -s ~/far/new dangling; \
         ln -s loop loop; mkfifo pipe"
    ));
    let state = "find work far beside ! -name app.metapl ! -type d -printf '%p %s %T@\\n' | sort";
    let before = learner.0.gets(state);
    let arguments = "../beside $PWD/third --log=$HOME/far/d $HOME/far/fresh";
    let line = format!("INSIDE=$PWD/log {LEARN} -n 1 --vary n=1,2 -x GIVEN=$HOME/far/e");
    let finished = learner.succeeds(&format!("{line} -- $PWD/app {arguments} {{{{n}}}}"));
    assert_mentions(&finished.output, &["2 trials"]);
    assert_eq!(learner.0.gets(state), before);
    assert!(!learner.0.path("new").exists());
}

#[test]
fn a_large_folder_is_refused_until_it_is_left_out_or_shared() {
    let learner = Learner::new(r#"[ -e big/data ] && echo there >>"$SEEN"; cat ../input"#);
    learner.succeeds("mkdir big; truncate -s 2G big/data; cp app big; echo 1 >../input");
    let line = format!("{LEARN} --force -n 1");
    learner.is_refused(&format!("{line} -- ./app"), &["1.00 GB", "`big`", "--leave-out"]);
    learner.is_refused(&format!("{line} --leave-out big -- ./app"), &["../input", "--copy`"]);
    learner.succeeds(&format!("{line} --leave-out big --copy ../input -- big/app"));
    assert_eq!(learner.seen(), "");
    learner.succeeds(&format!("{line} --share big --copy ../input -- ./app"));
    assert_eq!(learner.seen(), "there\n");
    assert!(learner.0.path("work/big/data").exists());
    learner.is_refused(&format!("{line} --share big --copy-limit 1kB -- ./app"), &["1.00 kB"]);
    learner.is_refused(&format!("{line} --share .. -- ./app"), &["holds the working folder"]);
}

#[test]
fn every_trial_gets_all_of_stdin() {
    let learner = Learner::new(r#"wc -l >>"$SEEN""#);
    learner.succeeds(&format!("seq 50000 | {LEARN} -n 1,2 -- ./app"));
    assert_eq!(learner.seen(), "0\n50000\n50000\n");
    let endless = format!("yes | {LEARN} --force --copy-limit 1MB -- ./app");
    learner.is_refused(&endless, &["stdin has more than 1.00 MB"]);
}

#[test]
fn failing_counts_are_told_from_failing_values() {
    let script = "case $MHSTARTER_SIZE,$1 in 1,*) echo too few; exit 3;; 4,*) sleep 600;; *,20) exit 1; esac";
    let line = format!("{LEARN} -n 1,2,3,4 --vary n=10,20 -- ./app {{{{n}}}}");
    let Finished { output, errors, .. } = Learner::new(script).succeeds(&line);
    assert_mentions(
        &output,
        &["never chosen: 1, 4.", "failed with n=20 at every count", "-D n=10"],
    );
    assert_mentions(&errors, &["1 rank with n=10: failed with status 3", "> too few"]);
}

#[test]
fn a_count_that_bows_out_with_status_0_is_never_chosen() {
    // The limit on CPU time makes the work the same on any machine.
    let learner = Learner::new(
        r#"[ "$MHSTARTER_SIZE" = 1 ] || sh -c 'ulimit -t 1; while :; do :; done'; true"#,
    );
    let Finished { output, errors, .. } =
        learner.succeeds(&format!("{LEARN} -n 1,2 -x A=b -- ./app"));
    assert_mentions(&errors, &["1 rank: gave up"]);
    assert_mentions(&output, &["never chosen: 1.", "run app.metapl -x 'A=b'"]);
    learner.is_refused("mhstarter learn -o b.metapl -- mpirun -np 2 ./app", &["only the program"]);
    learner.is_refused("mhstarter learn -o b.metapl -- ./app {{n}}", &["--vary"]);
}

#[test]
fn a_trial_beyond_the_budget_is_no_failure() {
    let line = format!("{LEARN} -n 1 --budget 6s --vary n=0,600,700 -- sleep {{{{n}}}}");
    let Finished { output, errors, .. } = Learner::new("").succeeds(&line);
    assert_mentions(&errors, &["n=600: stopped after", "n=700: skipped"]);
    assert_mentions(&output, &["from 1 trial ", "2 trials did not fit"]);
    assert!(!output.contains("fail"), "{output}");
}

#[test]
fn nothing_is_written_if_nothing_works() {
    let learner = Learner::new("echo bad input >&2; exit 7");
    learner.is_refused(&format!("{LEARN} -q -n 1,2 -- ./app"), &["status 7", "bad input"]);
    learner.is_refused("mhstarter learn --trace out -- true", &["no MPI call"]);
    assert_eq!(learner.0.gets("ls -A work"), "app\n");
}

#[test]
fn mistakes_show_before_any_trial() {
    let learner = Learner::new(r#"echo ran >>"$SEEN""#);
    learner.0.write("work/old.metapl", "mine");
    learner.0.write("work/hosts", "localhost slots=1 max_slots=2");
    for (options, words) in [
        ("-o a --vary n=1,2 -- ./app", "does not use `n`"),
        ("-o a --vary n=1,2 -- ./app {{n}} {{m}}", "`m`"),
        ("-o a --vary n=1,big -- ./app {{n}}", "not a number"),
        ("-o a --vary size=1,2 -- ./app {{size}}", "--ranks"),
        ("-o a --vary n=1 -D n=2 -- ./app {{n}}", "twice"),
        ("-o a -- ./absent", "cannot find the program"),
        ("-o a --mpicc absent -- ./app", "--mpicc"),
        ("-o a --scratch absent -- ./app", "cannot run trials in"),
        ("-o a --hostfile hosts -n 3,4 -- ./app", "no trial of 3 ranks"),
        ("-o absent/a -- ./app", "cannot write"),
        ("-o old.metapl -- ./app", "--force"),
        ("-o app --force -- ./app", "would replace an input"),
        ("--trace app/traces -- ./app", "cannot write traces"),
        ("-- ./app", "--output"),
    ] {
        learner.is_refused(&format!("mhstarter learn {options}"), &[words]);
    }
    assert_eq!((learner.seen(), learner.0.read("work/old.metapl")), (String::new(), "mine".into()));
}

#[test]
fn a_signal_leaves_nothing_behind() {
    for (signal, status) in [("TERM", 143), ("KILL", 137)] {
        let learner = Learner::new(r#"echo ran >>"$SEEN"; sleep 600"#);
        let finished = learner.types(&format!(
            "{LEARN} -- ./app & until [ -s $SEEN ]; do sleep 0.1; done; kill -{signal} $!; wait $!; \
             status=$?; timeout 60 sh -c 'while ls -A ~/tmp | grep -q trials; do sleep 0.1; done'; \
             exit $status"
        ));
        assert_eq!((finished.code, learner.seen()), (status, "ran\n".into()));
        learner.assert_tidy();
        assert_eq!(learner.0.gets("ls -A work"), "app\n");
    }
}

#[test]
fn the_model_finds_its_program_from_another_folder() {
    let learner = Learner::new(r#"echo "$1" >>"$SEEN""#);
    let line =
        "mkdir ../models; mhstarter learn -o ../models/app.metapl -n 1 -D n=1 -- ./app {{n}}";
    learner.succeeds(line);
    learner.succeeds("cd ..; mhstarter run models/app.metapl -n 1 -D n=5");
    assert_eq!(learner.seen(), "1\n5\n");
}

#[test]
#[ignore = "needs Open MPI and MPICH"]
fn jacobi_is_learned_under_either_mpi_and_behind_a_script() {
    for library in ["openmpi", "mpich"] {
        let learner = Learner::new(r#"echo "$LD_PRELOAD" >>"$SEEN"; exec ./jacobi "$@""#);
        let source = repository("examples/jacobi.c");
        learner.succeeds(&format!("mpicc.{library} -O2 '{}' -o jacobi -lm", source.display()));
        let line = format!("{LEARN} --force -n 1,2 --vary n=200,400");
        let output =
            learner.succeeds(&format!("{line} --trace out -- ./jacobi {{{{n}}}} 5 9")).output;
        assert_mentions(&output, &["4 trials of an MPI program", "traces of 2 ranks with n=400"]);
        learner.succeeds(output.lines().last().unwrap());
        learner.succeeds("mhstarter run app.metapl -n 2 -D n=500");

        let wrapped = format!("{line} -x LD_PRELOAD=libm.so.6 -- ./app {{{{n}}}} 5 9");
        assert_mentions(&learner.succeeds(&wrapped).output, &["4 trials of an MPI program"]);
        assert_mentions(&learner.seen(), &["recorder.so:libm.so.6\n"]);
        assert_eq!(learner.0.gets("ls .cache/mhstarter/recorders | wc -l"), "1\n");
        let without = format!("PATH= {MHSTARTER} learn -o other --offline -- ./jacobi 9 1 1");
        learner.is_refused(&without, &["cannot find the `mpicc`"]);
    }
}

#[test]
#[ignore = "needs a C compiler and Open MPI"]
fn only_calls_to_a_shared_mpi_count() {
    let learner = Learner::new("exec ./idle");
    learner.0.write(
        "work/own.c",
        "int MPI_Init(void) { return 0; } int main(void) { return MPI_Init(); }",
    );
    learner.0.write("work/idle.c", "int main(void) { return 0; }");
    learner.succeeds("cc own.c -o own && mpicc.openmpi -Wl,--no-as-needed idle.c -o idle");
    learner.is_refused(&format!("{LEARN} -- ./own"), &["linked statically"]);
    learner.is_refused(&format!("{LEARN} -- ./idle"), &["no rank called `MPI_Init`"]);
    assert_mentions(&learner.succeeds(&format!("{LEARN} -n 1 -- ./app")).output, &["without MPI"]);
}

#[test]
#[ignore = "needs root, cgroup v1, OpenSSH, Open MPI and Slurm"]
fn trials_go_over_ssh_and_through_slurm() {
    let testbed = Testbed::up(2);
    let types = |line: &str| testbed.verb(&["front", "timeout", "300", "bash", "-c", line]);
    let learn = format!("{MHSTARTER} learn -o app.metapl --force -n 1,3");
    let check = |prefix: &str, options: &str| {
        let output = types(&format!("{prefix} {learn} {options} -- ./jacobi 200 5 1"));
        assert_mentions(&output, &["2 trials of an MPI program"]);
        let plain = r#"sh -c 'echo ruined >hosts; [ $MHSTARTER_RANK != 0 ] || grep -q word'"#;
        let output = types(&format!("echo word | {prefix} {learn} {options} -- {plain}"));
        assert_mentions(&output, &["2 trials of a program without MPI"]);
    };
    check("", "--hostfile hosts");
    testbed.verb(&["slurm"]);
    check("salloc -N2", "");
    check("", "--launcher slurm");

    let cancelled = types(&format!(
        "{learn} --launcher slurm -- sleep 600 & until squeue -ht R | grep -q .; do sleep 0.2; done; \
         kill $!; wait $!; echo $?; squeue -ht R,PD; \
         while ls -A | grep -q trials; do sleep 0.2; done; ls | grep slurm-; cat hosts"
    ));
    assert_eq!(cancelled, "143\nh1\nh2\n");
    assert!(fs::exists(testbed.path("app.metapl")).unwrap());
}
