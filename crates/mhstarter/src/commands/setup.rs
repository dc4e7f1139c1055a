//! `mhstarter setup`.

use std::env;

use mh_model::units::Count;
use mh_run::{Config, Scenario};
use mh_source::Diagnostics;

use super::plan::{observe, probe_command, read_queue};
use crate::arguments::launcher::{Probing, Setup};
use crate::output::{Console, Result, Spinner, text};

type Settings = Vec<(String, String)>;

pub fn setup(arguments: &Setup, console: &mut Console) -> Result<()> {
    let (observed, config) = (&arguments.observed, Config::load()?);
    let mut common = observed.scenario.request(&observed.program);
    read_queue(&mut common.machines, (&observed.probing, &observed.queue), &config, console)?;
    console.show_warnings();
    // All are loaded first, so that a mistake in the last value shows before any work is done.
    let mut scenarios = Vec::new();
    for varied in combinations(&arguments.vary) {
        let mut request = common.clone();
        let mut label = request.description.display().to_string();
        label.extend(varied.iter().map(|(name, value)| format!(" -D {name}={value}")));
        request.settings.extend(varied);
        // The files are the same each time, and so are their warnings.
        console.warnings = Diagnostics::new();
        scenarios.push((label, Scenario::load(&request, &config, &mut console.warnings)?));
    }
    observe(&mut scenarios[0].1.machines, &observed.probing, None, console)?;
    if !observed.probing.offline {
        calibrate(&scenarios[0].1, &observed.probing, console)?;
    }
    let machines = scenarios[0].1.machines.clone();
    for (label, mut scenario) in scenarios {
        scenario.machines.clone_from(&machines);
        if !observed.probing.offline {
            scenario.recall();
        }
        let simulations = Count(scenario.prepare()?.simulations(), "simulation");
        console.print(&format!("{label}: stored the results of {simulations}"))?;
    }
    Ok(())
}

fn calibrate(scenario: &Scenario, probing: &Probing, console: &mut Console) -> Result<()> {
    if scenario.machines.queue.is_some() {
        console.remark("to measure Slurm's nodes, run this within `salloc` too");
    } else if probe_command(probing)?.is_some() && env::var_os("SLURM_JOB_ID").is_none() {
        console.remark("hosts that only a probe command reaches are not measured");
    } else {
        console.show_warnings();
        let progress = Spinner::new(console);
        let calibration = scenario.calibrate(&|step| progress.step(step), &mut console.warnings)?;
        drop(progress);
        let mut measured = scenario.clone();
        measured.recall();
        console.print(&text::calibration(&measured, &calibration))?;
    }
    Ok(())
}

fn combinations(variations: &[(String, Vec<String>)]) -> Vec<Settings> {
    variations.iter().fold(vec![Settings::new()], |so_far, (name, values)| {
        let extended = |settings: &Settings, value: &String| {
            [&settings[..], &[(name.clone(), value.clone())]].concat()
        };
        so_far.iter().flat_map(|s| values.iter().map(move |value| extended(s, value))).collect()
    })
}
