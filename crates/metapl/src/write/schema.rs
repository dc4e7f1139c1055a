//! Writes the vocabulary as XML Schema 1.0.
//!
//! Only roots are global elements. Every element has a group of its own name, through which its
//! parents refer to it.

use super::Tag;
use crate::vocabulary::{
    AttributeSpec, EXTENSIONS, ElementSpec, Extension, Format, Occurs, ROOTS, Rivals,
};

/// The name and the text of each schema file. The first, `metapl.xsd`, includes the others.
pub fn schemas() -> Vec<(String, String)> {
    let file = |extension: &Extension| format!("{}.xsd", extension.name);
    let includes =
        EXTENSIONS.iter().map(|e| Tag::new("xs:include").with("schemaLocation", file(e)));
    let statements = EXTENSIONS.iter().map(|e| reference(&format!("{}.statement", e.name)));
    let whole = schema("MetaPL with all its extensions. Generated from the parser's vocabulary.")
        .holding(includes)
        .holding([group("statement", Tag::new("xs:choice").holding(statements))]);
    let parts = EXTENSIONS.iter().map(|extension| (file(extension), extension_schema(extension)));
    let all = [("metapl.xsd".to_owned(), whole)].into_iter().chain(parts);
    all.map(|(name, schema)| (name, schema.document())).collect()
}

fn schema(doc: &'static str) -> Tag {
    documented("xs:schema", doc).with("xmlns:xs", "http://www.w3.org/2001/XMLSchema")
}

fn extension_schema(extension: &Extension) -> Tag {
    let statements = extension.elements().filter(|spec| spec.construct.is_some());
    let statements = Tag::new("xs:choice").holding(statements.map(|spec| reference(spec.name)));
    let mut parts = vec![group(&format!("{}.statement", extension.name), statements)];
    for spec in extension.elements() {
        let mut member = element(spec);
        if ROOTS.contains(&spec.name) {
            parts.push(std::mem::replace(
                &mut member,
                Tag::new("xs:element").with("ref", spec.name),
            ));
        }
        parts.push(group(spec.name, Tag::new("xs:sequence").holding([member])));
        let singles = children(spec, Occurs::Once).count();
        parts.extend((1..1 << singles).map(|left| group(&state(spec, left), content(spec, left))));
    }
    schema(extension.doc).holding(parts)
}

fn element(spec: &ElementSpec) -> Tag {
    let body = match children(spec, Occurs::Once).count() {
        0 => content(spec, 0),
        singles => reference(&state(spec, (1 << singles) - 1)),
    };
    let inputs = spec.takes_inputs().then(|| {
        Tag::new("xs:anyAttribute").with("namespace", "##local").with("processContents", "skip")
    });
    let kind = Tag::new("xs:complexType")
        .holding([body])
        .holding(spec.attributes.iter().map(attribute))
        .holding(inputs);
    documented("xs:element", spec.doc)
        .with("name", spec.name)
        .holding([kind])
        .holding(spec.rivals.map(|rivals| exclusion(spec, rivals)))
}

fn children(spec: &ElementSpec, occurs: Occurs) -> impl Iterator<Item = &'static str> {
    spec.children.iter().filter(move |child| child.1 == occurs).map(|child| child.0)
}

/// Names the content that may follow while the single children in the bit set `left` are unused.
fn state(spec: &ElementSpec, left: u32) -> String {
    format!("{}.content.{left}", spec.name)
}

/// Schema 1.0 cannot mix single and repeated children in any order, so each order is spelt out.
fn content(spec: &ElementSpec, left: u32) -> Tag {
    let optional = |tag: Tag| tag.with("minOccurs", 0);
    let choice = |options: Vec<Tag>| {
        (!options.is_empty()).then(|| optional(Tag::new("xs:choice")).holding(options))
    };
    let repeated = children(spec, Occurs::Many).chain(spec.holds_statements.then_some("statement"));
    let repeated = choice(repeated.map(reference).collect());
    let singles = children(spec, Occurs::Once).zip(0..).filter(|(_, bit)| left >> bit & 1 == 1);
    let singles = singles.map(|(name, bit)| {
        let rest = match left & !(1 << bit) {
            0 => content(spec, 0),
            left => reference(&state(spec, left)),
        };
        Tag::new("xs:sequence").holding([reference(name), rest])
    });
    let sequence = Tag::new("xs:sequence")
        .holding(repeated.map(|choice| choice.with("maxOccurs", "unbounded")))
        .holding(choice(singles.collect()))
        .holding(children(spec, Occurs::Last).map(|name| optional(reference(name))));
    // An empty inner sequence keeps white space legal between the tags of an empty element.
    match sequence.children.is_empty() {
        true => sequence.holding([optional(Tag::new("xs:sequence"))]),
        false => sequence,
    }
}

fn attribute(spec: &AttributeSpec) -> Tag {
    let tag = documented("xs:attribute", spec.doc)
        .with("name", spec.name)
        .maybe("use", spec.required.then_some("required"));
    let Format::Keyword(keywords) = spec.format else { return tag.with("type", "xs:string") };
    let values = keywords.iter().map(|keyword| Tag::new("xs:enumeration").with("value", keyword));
    let restriction = Tag::new("xs:restriction").with("base", "xs:token").holding(values);
    tag.holding([Tag::new("xs:simpleType").holding([restriction])])
}

/// A field of an identity constraint may match only one attribute, and that of a key must.
fn exclusion(spec: &ElementSpec, Rivals { names: [a, b], required }: Rivals) -> Tag {
    Tag::new(if required { "xs:key" } else { "xs:unique" })
        .with("name", format!("{}.{a}-or-{b}", spec.name))
        .holding([Tag::new("xs:selector").with("xpath", ".")])
        .holding([Tag::new("xs:field").with("xpath", format!("@{a}|@{b}"))])
}

fn documented(name: &'static str, doc: &'static str) -> Tag {
    let documentation = Tag::new("xs:documentation").saying(doc);
    Tag::new(name).holding([Tag::new("xs:annotation").holding([documentation])])
}

fn group(name: &str, model: Tag) -> Tag {
    Tag::new("xs:group").with("name", name).holding([model])
}

fn reference(name: &str) -> Tag {
    Tag::new("xs:group").with("ref", name)
}
