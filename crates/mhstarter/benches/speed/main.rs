//! Measures the real binaries, beside SimGrid and `mpirun`. `docs/speed.md` has the figures.
//!
//! `cargo bench -p mhstarter` runs every part, and `cargo bench -p mhstarter -- NAME` one of them.

mod launch;
mod learning;
mod measure;
mod planning;
mod replay;
mod scale;
#[path = "../../tests/peers/simgrid.rs"]
mod simgrid;
mod systems;
#[path = "../../tests/peers/testbed.rs"]
mod testbed;

use measure::Bench;

type Part = fn(&Bench);

const PARTS: [(&str, Part); 12] = [
    ("replay", replay::beside_simgrid),
    ("simulate", replay::descriptions_beside_simgrid),
    ("skipping", scale::iterations),
    ("ranks", scale::ranks),
    ("elements", scale::elements),
    ("plan", planning::beside_simgrid),
    ("threads", planning::threads),
    ("setup", planning::after_setup),
    ("launch", launch::beside_mpirun),
    ("learn", learning::on_the_testbed),
    ("programs", learning::others_programs),
    ("recorder", learning::costs),
];

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let names = PARTS.map(|(name, _)| name);
    for name in &wanted {
        assert!(names.contains(&name.as_str()), "the parts are {}", names.join(", "));
    }
    for (name, part) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("\n## {name}\n");
            part(&Bench::new());
        }
    }
}
