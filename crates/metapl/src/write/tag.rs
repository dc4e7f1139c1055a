//! Elements on their way into a file.

use quick_xml::Writer;
use quick_xml::events::{BytesComment, BytesDecl, BytesStart, BytesText, Event};

/// An element to be written. Whatever its values hold stays text.
#[derive(Clone, Debug)]
pub struct Tag {
    /// It is empty for a comment.
    name: &'static str,
    attributes: Vec<(String, String)>,
    pub(super) children: Vec<Tag>,
    text: Option<String>,
}

impl Tag {
    /// An element with nothing in it.
    pub fn new(name: &'static str) -> Self {
        Self { name, attributes: Vec::new(), children: Vec::new(), text: None }
    }

    /// A comment, which cannot hold two hyphens in a row.
    pub fn comment(text: &str) -> Self {
        Self::new("").saying(&format!(" {} ", text.replace("--", "- - ")))
    }

    pub(super) fn saying(self, text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..self }
    }

    /// Sets an attribute. XML has no way to write most control characters: they become U+FFFD.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        let illegal =
            |c: char| (c < ' ' && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
        let value = value.to_string().replace(illegal, "\u{fffd}");
        match self.attributes.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = value,
            None => self.attributes.push((name.to_owned(), value)),
        }
        self
    }

    /// Sets an attribute, if there is a value.
    pub fn maybe(self, name: &str, value: Option<impl ToString>) -> Self {
        value.into_iter().fold(self, |tag, value| tag.with(name, value))
    }

    /// Adds children.
    pub fn holding(mut self, children: impl IntoIterator<Item = Self>) -> Self {
        self.children.extend(children);
        self
    }

    /// How many lines it takes.
    pub fn lines(&self) -> usize {
        1 + usize::from(!self.children.is_empty())
            + self.children.iter().map(Self::lines).sum::<usize>()
    }

    /// A whole file, with this as its root.
    pub fn document(&self) -> String {
        let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
        let declaration = Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None));
        writer
            .write_event(declaration)
            .and_then(|()| self.write(&mut writer))
            .expect("memory takes any bytes");
        String::from_utf8_lossy(&writer.into_inner()).into_owned() + "\n"
    }

    fn write(&self, writer: &mut Writer<Vec<u8>>) -> std::io::Result<()> {
        if let ("", Some(comment)) = (self.name, &self.text) {
            let comment = BytesComment::new(comment).expect("its hyphens are apart");
            return writer.write_event(Event::Comment(comment));
        }
        let attributes =
            self.attributes.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let start = BytesStart::new(self.name).with_attributes(attributes);
        if self.children.is_empty() && self.text.is_none() {
            return writer.write_event(Event::Empty(start));
        }
        writer.write_event(Event::Start(start.borrow()))?;
        if let Some(text) = &self.text {
            writer.write_event(Event::Text(BytesText::from_escaped(
                quick_xml::escape::minimal_escape(text),
            )))?;
        }
        self.children.iter().try_for_each(|child| child.write(writer))?;
        writer.write_event(Event::End(start.to_end()))
    }
}
