//! The parts of an RSL request, and their one written form.

use std::fmt;

/// What stands between a pair of parentheses in a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clause {
    Relation {
        attribute: String,
        operator: &'static str,
        values: Vec<Value>,
    },
    /// `&` or `|`, and the clauses that it joins.
    Group(char, Vec<Clause>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    Text(String),
    List(Vec<Value>),
    /// A name and, perhaps, a default.
    Variable(Vec<Value>),
    Joined(Vec<Value>),
}

impl Clause {
    pub fn setting(attribute: &str, values: Vec<Value>) -> Self {
        Self::Relation { attribute: attribute.to_owned(), operator: "=", values }
    }

    pub fn single(attribute: &str, value: impl ToString) -> Self {
        Self::setting(attribute, vec![Value::text(value)])
    }

    /// The attribute that this sets, spelt as Globus compares it.
    pub fn key(&self) -> Option<String> {
        match self {
            Self::Relation { attribute, operator: "=", .. } => {
                Some(attribute.replace('_', "").to_ascii_lowercase())
            }
            _ => None,
        }
    }
}

impl Value {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    pub fn pair(name: &str, value: impl ToString) -> Self {
        Self::List(vec![Self::text(name), Self::text(value)])
    }

    /// The name in a `(NAME value)` pair.
    pub fn pair_name(&self) -> Option<&str> {
        match self {
            Self::List(parts) => match &parts[..] {
                [Self::Text(name), _] => Some(name),
                _ => None,
            },
            _ => None,
        }
    }
}

impl fmt::Display for Clause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(")?;
        match self {
            Self::Relation { attribute, operator, values } => {
                match is_word(attribute) {
                    true => f.write_str(attribute)?,
                    false => quote(f, attribute)?,
                }
                f.write_str(operator)?;
                separate(f, values, " ")?;
            }
            Self::Group(operator, clauses) => {
                write!(f, "{operator}")?;
                clauses.iter().try_for_each(|clause| clause.fmt(f))?;
            }
        }
        f.write_str(")")
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (opening, parts) = match self {
            Self::Text(text) if text.parse::<u32>().is_ok() && is_word(text) => {
                return f.write_str(text);
            }
            Self::Text(text) => return quote(f, text),
            Self::Joined(parts) => return separate(f, parts, " # "),
            Self::List(parts) => ("(", parts),
            Self::Variable(parts) => ("$(", parts),
        };
        f.write_str(opening)?;
        match &parts[..] {
            [Self::Text(name), rest @ ..] if is_word(name) => {
                f.write_str(name)?;
                rest.iter().try_for_each(|value| write!(f, " {value}"))?;
            }
            _ => separate(f, parts, " ")?,
        }
        f.write_str(")")
    }
}

/// Whether `text` is safe without quotes.
fn is_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

fn quote(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    write!(f, "\"{}\"", text.replace('"', "\"\""))
}

fn separate(f: &mut fmt::Formatter<'_>, values: &[Value], separator: &str) -> fmt::Result {
    (0..).zip(values).try_for_each(|(i, value)| match i {
        0 => write!(f, "{value}"),
        _ => write!(f, "{separator}{value}"),
    })
}
