//! A description with its variables bound.

use std::path::Path;
use std::sync::Arc;

use mh_model::program::Role;
use mh_model::{Application, Choice, Fault, Parameter, Program, RankCounts, Site, Target};
use mh_source::Span;

use crate::check::Document;
use crate::code::{Code, Located};
use crate::lower;

/// The family of programs that a [`Description`](crate::Description) stands for.
/// Clones share everything.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) document: Arc<Document>,
    pub(crate) code: Arc<Code>,
}

impl Model {
    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        self.document.root.span.source().path()
    }

    /// The host list of the `Placement`, if there is one, and where it is written.
    pub fn placement(&self) -> Option<(&str, &Span)> {
        let hosts = self.document.in_mapping("Placement").next()?.attribute("hosts")?;
        Some((hosts.word(), hosts.span()))
    }

    /// The flops a second, by the gauge's kernel, of the machine on which its times were taken.
    pub fn reference_speed(&self) -> Option<f64> {
        self.code.reference_speed
    }

    /// The text of each file that the programs depend on.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let files = [&self.document.root].into_iter().chain(&self.document.libraries);
        files.map(|root| root.span.source().text())
    }

    /// The names and values that are bound.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.code.settings.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl Application for Model {
    fn rank_counts(&self) -> &RankCounts {
        &self.code.mapping.rank_counts
    }

    fn parameters(&self) -> &[Parameter] {
        &self.code.parameters
    }

    fn target(&self) -> Target {
        self.code.mapping.target
    }

    fn unmet_requirement(&self, choice: &Choice) -> Result<Option<Site>, Fault> {
        let values = self.code.global_values(choice, None);
        for Located { site, term } in &self.code.mapping.requirements {
            if lower::constant(term, &values, Role::Test, *site)? == 0.0 {
                return Ok(Some(*site));
            }
        }
        Ok(None)
    }

    fn program(&self, choice: &Choice) -> Result<Program, Fault> {
        lower::program(&self.code, choice)
    }
}
