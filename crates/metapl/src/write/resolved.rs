//! Writes a description in which nothing is left to choose.

use std::path::Path;

use mh_model::platform::System;
use mh_model::{Choice, hostlist};
use rustc_hash::FxHashMap;

use super::Tag;
use super::system::system_tag;
use crate::Model;
use crate::command::anchor;
use crate::tree::{Element, Value};

impl Model {
    /// The description of one run, which loads from any folder: `choice` and the bound values
    /// are filled in, and included definitions are copied in. `placement` names the host in
    /// `system` of each rank, unless it is empty. `replacement` is as for [`Self::command`].
    pub fn resolved(
        &self,
        choice: &Choice,
        system: &System,
        placement: &[&str],
        replacement: Option<&[String]>,
    ) -> String {
        Tag::new("MetaPL")
            .with("version", 1)
            .holding([self.resolved_code(choice)])
            .holding((!system.clusters.is_empty()).then(|| system_tag(system)))
            .holding([self
                .resolved_mapping(choice, placement)
                .holding(self.resolved_executable(choice, replacement))])
            .document()
    }

    fn resolved_code(&self, choice: &Choice) -> Tag {
        let (code, document) = (&self.code, &self.document);
        let parameters = code.parameters.iter().zip(&code.parameter_variables).zip(&choice.values);
        let chosen =
            parameters.map(|((p, (_, unit)), &value)| (p.name.as_str(), unit.write(value)));
        let set = code.settings.iter().map(|(name, text)| (name.as_str(), text.clone()));
        let mut values: FxHashMap<&str, String> = chosen.chain(set).collect();
        let children = document.code().into_iter().flat_map(|code| &code.children);
        let written = children.filter(|child| !["Include", "Define"].contains(&child.name()));
        let written = Vec::from_iter(written.map(|child| {
            let variable =
                child.word("name").zip(child.rival()).filter(|_| child.name() == "Variable");
            match variable.and_then(|(name, given)| Some((given, values.remove(name)?))) {
                Some((given, value)) => copy(child).with(&given.name, value),
                None => copy(child),
            }
        }));
        let undeclared = document.in_mapping("Parameter").filter_map(|parameter| {
            let name = parameter.rival()?.word();
            Some(Tag::new("Variable").with("name", name).with("value", values.remove(name)?))
        });
        Tag::new("Code")
            .maybe("referenceSpeed", document.code().and_then(|code| code.word("referenceSpeed")))
            .holding(document.definitions().map(copy))
            .holding(undeclared)
            .holding(written)
    }

    fn resolved_mapping(&self, choice: &Choice, placement: &[&str]) -> Tag {
        let kept = ["Require", "Target", "Memory"].map(|name| self.document.in_mapping(name));
        let hosts = (!placement.is_empty()).then(|| hostlist::fold(placement.iter().copied()));
        Tag::new("Mapping")
            .holding([Tag::new("NumberOfProcesses").with("value", choice.ranks)])
            .holding(hosts.map(|hosts| Tag::new("Placement").with("hosts", hosts)))
            .holding(kept.into_iter().flatten().map(copy))
    }

    fn resolved_executable(&self, choice: &Choice, replacement: Option<&[String]>) -> Option<Tag> {
        let written = self.executable();
        // Whether a path is relative may show only once it is expanded.
        let expanded = self.command(choice, replacement).ok().flatten().map(|command| command.path);
        let Some([path, arguments @ ..]) = replacement else {
            let path = written?.attribute("path")?;
            let path =
                expanded.unwrap_or_else(|| anchor(path.word(), path.span().source().folder()));
            return Some(copy(written?).with("path", path));
        };
        let tag = Tag::new("Executable")
            .with("path", anchor(expanded.as_ref().unwrap_or(path), Path::new("")))
            .maybe("kind", written.and_then(|executable| executable.word("kind")))
            .holding(arguments.iter().map(|word| Tag::new("Argument").with("value", word)));
        Some(tag.holding(written.into_iter().flat_map(|e| e.all("Environment")).map(copy)))
    }
}

/// The element in the spelling that the schemas require.
fn copy(element: &Element) -> Tag {
    let tag =
        element.attributes.iter().fold(Tag::new(element.name()), |tag, attribute| match attribute
            .value
        {
            Value::Keyword(keyword) => tag.with(&attribute.name, keyword),
            _ => tag.with(&attribute.name, &attribute.text.value),
        });
    tag.holding(element.children.iter().map(copy))
}
