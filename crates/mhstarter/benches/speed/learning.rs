//! How near a learned model comes to runs far beyond its trials, and what recording costs.

use std::fs;
use std::path::Path;
use std::process::Command;

use mh_learn::fit::{Profile, Totals};
use mh_learn::record::{self, FOLDER_VARIABLE, Recording};
use mh_model::figures::median;
use serde_json::Value;

use crate::measure::{Bench, MHSTARTER, heading, predicted};
use crate::testbed::Testbed;

const LAMMPS: &str = "lmp -in in.lammps -var steps";
/// Each of LAMMPS's example inputs, with the fewest steps that it is learned at.
const INPUTS: [(&str, u32); 6] = [
    ("peptide/in.peptide", 20),
    ("shear/in.shear", 100),
    ("melt/in.melt", 100),
    ("crack/in.crack", 250),
    ("indent/in.indent", 1000),
    ("flow/in.flow.couette", 2500),
];
/// It takes the order of its matrix and the shape of its grid from a file.
const HPCC: &str = r#"rows=1
for divisor in 2 3; do [ $(($2 % divisor)) != 0 ] || [ $((divisor * divisor)) -gt "$2" ] || rows=$divisor; done
sed "6s/^[0-9]*/$1/; 11s/^[0-9]*/$rows/; 12s/^[0-9]*/$(($2 / rows))/" /usr/share/doc/hpcc/examples/_hpccinf.txt >input.$$
mv input.$$ hpccinf.txt
exec hpcc
"#;

/// Jacobi is learned on this machine, and then run beside the hand-written model.
pub fn on_the_testbed(_: &Bench) {
    let testbed = Testbed::up(7);
    let learn =
        "learn -o learned.metapl --ranks 1,2,3,4 --vary n=400,600,800 -- ./jacobi {{n}} 10 100";
    testbed.front(MHSTARTER, learn);
    testbed.front(MHSTARTER, "setup learned.metapl --hostfile hosts");
    let run = |model: &str, options: &str| {
        let _ = fs::remove_dir_all(testbed.path("mhstarter/history"));
        testbed.front(
            MHSTARTER,
            &format!("run {model} --hostfile hosts --result result.json {options}"),
        );
        let result: Value =
            serde_json::from_slice(&fs::read(testbed.path("result.json")).unwrap()).unwrap();
        (
            result["ranks"].clone(),
            predicted(&result, "total_s"),
            result["measured"]["total_s"].as_f64().unwrap(),
        )
    };
    heading(&[
        "Load",
        "n",
        "Ranks by hand",
        "Measured",
        "Ranks as learned",
        "Predicted",
        "Measured",
        "Error",
    ]);
    for (processes, hosts, n) in
        [(0, 0, 1600), (4, 2, 1600), (4, 4, 1600), (2, 6, 1600), (2, 6, 500)]
    {
        testbed.verb(&["unload"]);
        (1..=hosts).for_each(|host| {
            _ = testbed.verb(&["load", &format!("h{host}"), &processes.to_string()])
        });
        let [(by_hand, _, reference), (ranks, predicted, measured)] =
            ["jacobi.metapl", "learned.metapl"].map(|model| run(model, &format!("-D n={n}")));
        println!(
            "| {processes} on {hosts} hosts | {n} | {by_hand} | {reference:.1} s | {ranks} \
             | {predicted:.1} s | {measured:.1} s | {} |",
            error(predicted, measured),
        );
    }
}

/// Each is learned on up to 4 ranks, and compared with a recording on 8.
pub fn others_programs(bench: &Bench) {
    heading(&[
        "Program",
        "Learned at",
        "Compared at",
        "Lines",
        "Computing",
        "Error",
        "Bytes sent",
        "Error",
    ]);
    for (input, steps) in INPUTS {
        write_lammps_input(bench, input);
        let values = [steps, 2 * steps, 4 * steps];
        compare(
            bench,
            (&format!("LAMMPS, `{input}`"), &format!("{LAMMPS} {{{{steps}}}}")),
            ("steps", values),
            40 * steps,
        );
    }
    bench.write("hpcc.sh", HPCC);
    compare(bench, ("`hpcc`", "sh hpcc.sh {{n}} {{size}}"), ("n", [500, 700, 1000]), 2000);
}

fn compare(
    bench: &Bench,
    (name, command): (&str, &str),
    (variable, values): (&str, [u32; 3]),
    far: u32,
) {
    let list = values.map(|value| value.to_string()).join(",");
    let options = format!("-o app.metapl --force --ranks 1,2,3,4 --vary {variable}={list}");
    bench.once(&format!(
        "mhstarter learn {options} --leave-out examples --leave-out models -- {command}"
    ));
    let model = bench.read("app.metapl");
    let totals = Totals::of(&model, &[variable.to_owned()], &[far.into()], 8).unwrap();

    let command =
        command.replace(&format!("{{{{{variable}}}}}"), &far.to_string()).replace("{{size}}", "8");
    assert!(mpirun(bench, 8, true, &command).output().unwrap().status.success());
    let (recording, mut profile) =
        (Recording::open(&bench.path("recording")).unwrap(), Profile::new(8));
    (0..8).for_each(|rank| profile.add_rank(rank, 1.0, recording.calls(rank)).unwrap());
    println!(
        "| {name} | {variable} = {} to {} | {far} | {} | {:.2} s | {} | {:.0} MB | {} |",
        values[0],
        values[2],
        model.lines().count(),
        profile.computing(),
        error(totals.computing, profile.computing()),
        profile.bytes() / 1e6,
        error(totals.bytes, profile.bytes()),
    );
}

pub fn costs(bench: &Bench) {
    heading(&["LAMMPS on 2 ranks", "Plain", "Recorded", "Slower"]);
    for (input, steps) in INPUTS {
        write_lammps_input(bench, input);
        let command = format!("{LAMMPS} {}", 10 * steps);
        let pairs = [(); 7]
            .map(|()| [false, true].map(|it| bench.run(&mut mpirun(bench, 2, it, &command)).wall));
        let [plain, recorded] = [0, 1].map(|which| median(pairs.map(|pair| pair[which])).unwrap());
        let ratio = median(pairs.map(|[plain, recorded]| recorded / plain)).unwrap();
        println!("| `{input}` | {plain:.2} s | {recorded:.2} s | {:+.1}% |", (ratio - 1.0) * 100.0);
    }

    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/jacobi.c");
    bench.run(
        Command::new("mpicc.openmpi")
            .arg("-O2")
            .arg(source)
            .arg("-o")
            .arg(bench.path("jacobi"))
            .arg("-lm"),
    );
    println!();
    heading(&["MPI calls", "`learn`", "Peak memory"]);
    for calls in [100_000, 1_000_000, 10_000_000] {
        let options = "-o app.metapl --force --ranks 2 --leave-out examples --leave-out models";
        let cost = bench.time(&format!("mhstarter learn {options} -- ./jacobi 8 {} 1", calls / 2));
        println!("| {calls} | {:.1} s | {:.0} MB |", cost.wall, cost.megabytes);
    }
}

/// The example, with its one or first `run` made to last `steps`.
fn write_lammps_input(bench: &Bench, input: &str) {
    let path = Path::new("/usr/share/lammps/examples").join(input);
    for file in path.parent().unwrap().read_dir().unwrap().flatten() {
        if !file.file_name().to_string_lossy().starts_with("in.") {
            fs::copy(file.path(), bench.path("").join(file.file_name())).unwrap();
        }
    }
    let text = fs::read_to_string(path).unwrap();
    let preparation = Vec::from_iter(text.lines().take_while(|line| !line.starts_with("run")));
    bench.write("in.lammps", &(preparation.join("\n") + "\nrun ${steps}\n"));
}

fn mpirun(bench: &Bench, ranks: u32, is_recorded: bool, command: &str) -> Command {
    let (recorder, folder) = (bench.path("recorder.so"), bench.path("recording"));
    if !recorder.exists() {
        record::compile(Path::new("mpicc.openmpi"), &recorder).unwrap();
    }
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir(&folder).unwrap();
    let mut mpirun = Command::new("mpirun.openmpi");
    mpirun.args(["--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]);
    mpirun
        .args(["-np", &ranks.to_string(), "env", "OMP_NUM_THREADS=1"])
        .current_dir(bench.path(""));
    if is_recorded {
        mpirun.arg(format!("LD_PRELOAD={}", recorder.display()));
        mpirun.arg(format!("{FOLDER_VARIABLE}={}", folder.display()));
    }
    mpirun.args(command.split(' '));
    mpirun
}

fn error(predicted: f64, measured: f64) -> String {
    format!("{:+.0}%", (predicted / measured - 1.0) * 100.0)
}
