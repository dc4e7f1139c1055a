//! The model's file and the traces' folder.

use std::path::{Component, Path, PathBuf};

use mh_filters::trace;
use mh_learn::fit::Learned;
use mh_learn::record::{self, Recording};
use mh_model::Command;
use mh_source::{Diagnostic, Diagnostics};

use super::bench::Largest;
use super::mirror::working_folder;
use super::{Lesson, Setting};
use crate::protection::protect_command;
use crate::{Machines, OutputFile, Result};

pub struct Outputs<'a> {
    lesson: &'a Lesson,
    model: Option<OutputFile>,
    /// The working folder, as seen from that of the model.
    way_back: PathBuf,
}

impl<'a> Outputs<'a> {
    /// Fails if they could not be written, so that no time goes into trials for them.
    pub fn open(lesson: &'a Lesson, commands: &[Command]) -> Result<Self> {
        commands.iter().for_each(protect_command);
        let model = lesson.output.as_deref().map(OutputFile::create).transpose()?;
        check_vacant(lesson)?;
        lesson.trace.as_deref().map(check_writable).transpose()?;
        let home = working_folder()?;
        let folder =
            lesson.output.as_ref().and_then(|it| home.join(it).parent()?.canonicalize().ok());
        let way_back = folder.map(|folder| way(&folder, &home)).unwrap_or_default();
        Ok(Self { lesson, model, way_back })
    }

    /// `command`, with its program's path as the model's file must give it.
    pub fn anchored(&self, command: &[String]) -> Vec<String> {
        let mut command = command.to_vec();
        if command[0].contains('/') && self.way_back != Path::new("") {
            let path = Path::new(".").join(&self.way_back).join(&command[0]);
            command[0] = PathBuf::from_iter(path.components()).to_string_lossy().into_owned();
        }
        command
    }

    /// Tells which trial the traces are of.
    pub fn write(
        self,
        learned: Option<&Learned>,
        largest: Option<&Largest>,
        machines: &Machines,
        warnings: &mut Diagnostics,
    ) -> Result<Option<Setting>> {
        if let Some((file, learned)) = self.model.zip(learned) {
            check_vacant(self.lesson)?;
            file.commit_with(learned.text.as_bytes())?;
        }
        let Some(folder) = &self.lesson.trace else { return Ok(None) };
        let Some(largest) = largest else {
            let level = if learned.is_some() { Diagnostic::warning } else { Diagnostic::error };
            let diagnostic = level("there are no traces, as the program makes no MPI call")
                .help("write a model with `-o`, and use `metapl convert --to trace` on that");
            if learned.is_none() {
                return Err(diagnostic.into());
            }
            warnings.push(diagnostic);
            return Ok(None);
        };
        let write = || {
            let recording = Recording::open(&largest.folder)?;
            record::write_traces(&recording, &machines.platform, &largest.placement, folder)
        };
        let notes = mh_launch::tidy_on_signal(|| trace::discard_draft(folder), write);
        let notes = notes.map_err(|error| Diagnostic::error(error.to_string()))?;
        warnings.extend(notes.into_iter().map(Diagnostic::warning));
        Ok(Some(largest.setting.clone()))
    }
}

fn check_vacant(lesson: &Lesson) -> Result<()> {
    let Some(path) = lesson.output.as_ref().filter(|path| !lesson.force && path.is_file()) else {
        return Ok(());
    };
    let error = Diagnostic::error(format!("`{}` exists", path.display()));
    Err(error.help("choose another name, or replace it with `--force`").into())
}

/// The folder need not exist yet.
fn check_writable(folder: &Path) -> Result<()> {
    let path = Path::new(".").join(folder);
    let nearest = path.ancestors().find(|it| it.exists()).unwrap_or(&path);
    tempfile::tempfile_in(nearest).map(drop).map_err(|cause| {
        Diagnostic::error(format!("cannot write traces to `{}`: {cause}", folder.display()))
            .help("name a folder that may be written to")
            .into()
    })
}

/// The path from one folder to another. It is relative if they could be moved together.
fn way(from: &Path, to: &Path) -> PathBuf {
    let common = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if common <= 1 {
        return to.to_owned();
    }
    let up = from.components().skip(common).map(|_| Component::ParentDir);
    up.chain(to.components().skip(common)).collect()
}
