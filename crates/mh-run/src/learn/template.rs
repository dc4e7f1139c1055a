//! The user's command, and the variables in it.

use metapl::{Description, Model};
use mh_model::{Choice, Command};
use mh_source::{Diagnostic, Diagnostics, Source};

use super::Setting;
use crate::Result;

/// A name, and the values to try in rising order.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub values: Vec<f64>,
}

pub struct Template<'a> {
    words: &'a [String],
    pub variables: Vec<Variable>,
}

impl<'a> Template<'a> {
    pub fn new(words: &'a [String], given: &[(String, Vec<String>)]) -> Result<Self> {
        let mut variables: Vec<Variable> = Vec::new();
        for (name, texts) in given {
            if variables.iter().any(|earlier| earlier.name == *name) {
                let error = Diagnostic::error(format!("`{name}` is given twice"));
                return Err(error.help("list all of its values in one `--vary`").into());
            }
            variables.push(Variable::new(name, texts)?);
        }
        let least = variables.iter().map(|it| (it.name.clone(), it.values[0]));
        let least = Vec::from_iter(least);
        let (template, choice) = (Self { words, variables }, Choice { ranks: 1, values: vec![] });
        for (name, _) in &least {
            let others = Vec::from_iter(least.iter().filter(|it| it.0 != *name).cloned());
            if model(&others)?.command(&choice, Some(words)).is_ok() {
                let error = Diagnostic::error(format!("the command does not use `{name}`"));
                return Err(error.help(format!("write `{{{{{name}}}}}` where it belongs")).into());
            }
        }
        Ok(template)
    }

    /// The command with every `{{expression}}` expanded, as `run` will expand it.
    pub fn command(&self, Setting { ranks, values }: &Setting) -> Result<Command> {
        let choice = Choice { ranks: *ranks, values: Vec::new() };
        let command = model(values)?.command(&choice, Some(self.words)).map_err(|errors| {
            let remedy = "give a variable its values with `--vary NAME=A,B,C`, or one with `-D`";
            let mend = |error: Diagnostic| {
                if error.message.contains("variable") { error.help(remedy) } else { error }
            };
            Diagnostics::from_iter(errors.into_iter().map(mend))
        })?;
        Ok(command.expect("a program is required"))
    }
}

impl Variable {
    fn new(name: &str, texts: &[String]) -> Result<Self> {
        let is_word = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        if !is_word || model(&[(name.to_owned(), 1.0)]).is_err() {
            let error = Diagnostic::error(format!("`{name}` cannot name a variable"));
            let remedy = "use letters, digits and `_`; `--ranks` gives the values of `size`";
            return Err(error.help(remedy).into());
        }
        let number = |text: &String| {
            metapl::evaluate(text).map_err(|_| {
                Diagnostic::error(format!("`{text}`, a value of `{name}`, is not a number"))
                    .help("give numbers, and write any other text into the command itself")
            })
        };
        let mut values = texts.iter().map(number).collect::<std::result::Result<Vec<_>, _>>()?;
        values.sort_by(f64::total_cmp);
        values.dedup();
        Ok(Self { name: name.to_owned(), values })
    }
}

/// One that has nothing but these variables.
fn model(values: &[(String, f64)]) -> Result<Model> {
    let declare =
        |(name, value): &(String, f64)| format!(r#"<Variable name="{name}" value="{value:e}"/>"#);
    let variables = String::from_iter(values.iter().map(declare));
    let text = format!("<MetaPL><Code>{variables}<Task/></Code></MetaPL>");
    Description::parse(Source::new("the command line", text))?.bind(&[])
}
