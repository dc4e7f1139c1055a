//! The user's configuration file.

use std::path::{Path, PathBuf};
use std::time::Duration;

use etcetera::BaseStrategy;
use mh_launch::queue::{Gpus, QueueOptions};
use mh_model::Launcher;
use mh_model::units::parse_duration;
use mh_source::{Diagnostic, Source};
use serde::Deserialize;
use toml::Spanned;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Defaults for what a request leaves open.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// A host list, as `--host` takes it.
    pub hosts: Option<String>,
    /// A host file.
    pub hostfile: Option<PathBuf>,
    /// A MetaPL file with a `System`.
    pub system: Option<PathBuf>,
    /// What starts the ranks.
    pub launcher: Option<Launcher>,
    /// A shell command that asks the site's monitor about the hosts.
    pub probe_command: Option<String>,
    /// What jobs ask of Slurm's queue.
    pub queue: QueueOptions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Written {
    hosts: Option<String>,
    hostfile: Option<PathBuf>,
    system: Option<PathBuf>,
    launcher: Option<Spanned<String>>,
    probe_command: Option<String>,
    account: Option<String>,
    partition: Option<String>,
    qos: Option<String>,
    gpus: Option<Spanned<toml::Value>>,
    prologue: Option<String>,
    time: Option<Spanned<String>>,
    #[serde(default)]
    sbatch_args: Vec<String>,
}

impl Config {
    /// Reads `mhstarter/config.toml` in the user's configuration folder, if it is there.
    pub fn load() -> Result<Self, Diagnostic> {
        let folder = etcetera::choose_base_strategy().map(|folders| folders.config_dir());
        match folder.map(|folder| folder.join("mhstarter/config.toml")) {
            Ok(path) if path.exists() => Self::read(&path),
            _ => Ok(Self::default()),
        }
    }

    fn read(path: &Path) -> Result<Self, Diagnostic> {
        let source = mh_source::read_text(path, MAX_FILE_BYTES)?;
        let written: Written = toml::from_str(source.text()).map_err(|error| {
            Diagnostic::error(error.message().trim())
                .at(&source.span(error.span().unwrap_or_default()), "")
                .help("write one setting a line, as in `hosts = \"h[1-4]\"`")
        })?;
        let beside = |path: PathBuf| source.folder().join(path);
        Ok(Self {
            hosts: written.hosts,
            probe_command: written.probe_command,
            hostfile: written.hostfile.map(beside),
            system: written.system.map(beside),
            launcher: written.launcher.map(|name| launcher(&source, &name)).transpose()?,
            queue: QueueOptions {
                account: written.account,
                partition: written.partition,
                qos: written.qos,
                gpus: written.gpus.map(|value| gpus(&source, &value)).transpose()?,
                prologue: written.prologue,
                time: written.time.map(|text| time(&source, &text)).transpose()?,
                sbatch_arguments: written.sbatch_args,
            },
        })
    }
}

fn launcher(source: &Source, name: &Spanned<String>) -> Result<Launcher, Diagnostic> {
    let named = |launcher: &Launcher| launcher.name().eq_ignore_ascii_case(name.get_ref());
    Launcher::ALL.into_iter().find(named).ok_or_else(|| {
        Diagnostic::error(format!("there is no launcher named `{name}`"))
            .at(&source.span(name.span()), "")
            .help(format!("write one of {}", Launcher::ALL.map(Launcher::name).join(", ")))
    })
}

fn gpus(source: &Source, value: &Spanned<toml::Value>) -> Result<Gpus, Diagnostic> {
    let count = value.get_ref().as_integer().map(|count| count.to_string());
    let text = count.as_deref().or(value.get_ref().as_str()).unwrap_or_default();
    text.parse().map_err(|remedy: &str| {
        Diagnostic::error("these are no GPUs").at(&source.span(value.span()), "").help(remedy)
    })
}

fn time(source: &Source, text: &Spanned<String>) -> Result<Duration, Diagnostic> {
    let seconds = parse_duration(text.get_ref()).ok_or_else(|| {
        Diagnostic::error(format!("`{text}` is not a time"))
            .at(&source.span(text.span()), "")
            .help("write a time with its unit, such as `30min` or `2h`")
    })?;
    Ok(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
}
