//! The variables directly under `Code`, which `-D` and `Parameter` may replace.

use mh_model::Parameter;
use mh_model::units::FLOPS_AT_SPEED_ONE;
use mh_source::{Diagnostic, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::parameters::Range;
use crate::code::Statement;
use crate::expression::{
    self, Binding, Measure, Symbol, Syntax, Term, Text, Typed, Unit, VariableId, Varies,
};
use crate::report::alternatives;
use crate::tree::{Attribute, Element};

/// A value that the user gives to a variable.
pub struct Setting {
    pub name: String,
    pub text: Text,
}

#[derive(Default)]
pub(super) struct Globals {
    pub prelude: Vec<Statement>,
    pub parameters: Vec<Parameter>,
    pub parameter_variables: Vec<(VariableId, Unit)>,
    pub settings: Vec<(String, String)>,
}

impl<'d> Checker<'d, '_> {
    pub(super) fn reference_speed(&mut self) -> Option<f64> {
        let attribute = self.document.code()?.attribute("referenceSpeed")?;
        let expression = attribute.expressions().first()?;
        let speed = self.typing(&attribute.text).quantity(expression, Measure::Number)?;
        if speed <= 0.0 {
            self.report.error(attribute.span(), "a speed must be above zero", "leave it out");
        }
        Some(speed * FLOPS_AT_SPEED_ONE)
    }

    pub(super) fn globals(&mut self, settings: &[Setting], ranges: &[Range<'d>]) -> Globals {
        let set: FxHashMap<_, _> = settings.iter().map(|s| (s.name.as_str(), &s.text)).collect();
        let chosen: FxHashMap<_, _> = ranges.iter().map(|r| (r.name.word(), r)).collect();
        let declared = || self.document.in_code("Variable").filter_map(|v| v.word("name"));
        let mut known: FxHashSet<_> = declared().collect();
        let mut globals = Globals::default();
        for range in ranges.iter().filter(|range| known.insert(range.name.word())) {
            let setting = set.get(range.name.word()).copied();
            self.global(range.name, None, setting, Some(range), &mut globals);
        }
        for element in self.document.code().iter().flat_map(|code| &code.children) {
            let name = element.attribute("name").filter(|_| element.name() == "Variable");
            let replaced =
                name.map(|n| (n, set.get(n.word()).copied(), chosen.get(n.word()).copied()));
            match replaced {
                Some((name, setting, range)) => {
                    self.global(name, element.rival(), setting, range, &mut globals);
                }
                None => self.statement(element, &mut globals.prelude),
            }
        }
        for setting in settings.iter().filter(|setting| !known.contains(setting.name.as_str())) {
            self.unknown_setting(&setting.name, &known);
        }
        globals
    }

    fn global(
        &mut self,
        name: &Attribute,
        declared: Option<&Attribute>,
        setting: Option<&Text>,
        range: Option<&Range>,
        globals: &mut Globals,
    ) {
        let binding = match declared.filter(|declared| declared.name == "text") {
            Some(declared) => {
                if let Some(range) = range {
                    let help = "only a variable with a `value` can be chosen";
                    self.report.error(range.name.span(), "this variable is a text", help);
                }
                globals.settings.extend(setting.map(|s| (name.word().to_owned(), s.value.clone())));
                self.text(setting.unwrap_or(&declared.text))
            }
            None => self.number(name.word(), declared, setting, range, globals),
        };
        self.declare(name.word(), name.span(), binding.unwrap_or(Binding::Unknown));
    }

    fn number(
        &mut self,
        name: &str,
        declared: Option<&Attribute>,
        setting: Option<&Text>,
        range: Option<&Range>,
        globals: &mut Globals,
    ) -> Option<Binding> {
        let written = declared.and_then(|declared| self.any_value(declared));
        let mut unit = written.as_ref().and_then(|typed| typed.value.unit);
        if let Some(range) = range {
            unit = self.conform(name, unit, range.unit, range.name.span())?;
        }
        match (setting, range) {
            (Some(text), _) => {
                let syntax = &expression::parse(text).map_err(|e| self.report.push(e)).ok()?;
                let mut typed = self.typing(text).check(syntax)?;
                let given = typed.value.unit;
                typed.value.unit = self.conform(name, unit, given, &text.span)?;
                let rewritten = match given == Some(Unit::BARE) && typed.value.unit != given {
                    true => format!("({}) * 1B", text.value),
                    false => text.value.clone(),
                };
                globals.settings.push((name.to_owned(), rewritten));
                self.hold_global(name, text, syntax, typed, globals)
            }
            (None, Some(range)) => {
                let variable = self.new_variable(name);
                globals
                    .parameters
                    .push(Parameter { name: name.into(), values: range.values.clone() });
                globals.parameter_variables.push((variable, unit.unwrap_or(Unit::BARE)));
                let term = Term::Variable(variable);
                Some(Binding::Number(Symbol { term, unit, varies: Varies::WithChoice }))
            }
            (None, None) => {
                let (text, syntax) = (&declared?.text, declared?.expressions().first()?);
                self.hold_global(name, text, syntax, written?, globals)
            }
        }
    }

    /// No test guards a global constant, so one that has no value is an error at once.
    fn hold_global(
        &mut self,
        name: &str,
        text: &Text,
        syntax: &Syntax,
        typed: Typed,
        globals: &mut Globals,
    ) -> Option<Binding> {
        if typed.value.varies == Varies::Never {
            self.typing(text).constant(syntax, &typed)?;
        }
        Some(self.hold(name, text, typed, &mut globals.prelude))
    }

    /// The unit of a value that replaces one in `declared`. A bare number counts bytes, but it
    /// never stands for a time, where it would be a thousand times off as often as not.
    fn conform(
        &mut self,
        name: &str,
        declared: Option<Unit>,
        given: Option<Unit>,
        span: &Span,
    ) -> Option<Option<Unit>> {
        match (declared, given) {
            (None | Some(Unit::BARE), Some(_)) => Some(given),
            (_, None) | (Some(Unit::SIZE), Some(Unit::BARE)) => Some(declared),
            (Some(declared), Some(given)) if declared != given => {
                let message = format!("`{name}` is {declared}, but is given {given}");
                self.report.error(span, message, format!("write it as in {}", declared.write(5.0)));
                None
            }
            _ => Some(given),
        }
    }

    fn unknown_setting(&mut self, name: &str, known: &FxHashSet<&str>) {
        let mut known = Vec::from_iter(known);
        known.sort_unstable();
        let error = Diagnostic::error(format!("there is no variable `{name}` to set"));
        let local = self.document.code().and_then(|code| find_variable(code, name));
        match (name, local) {
            ("size" | "NumberOfProcesses", _) => {
                self.report.push(error.help("fix the rank count with `-n`"))
            }
            (_, Some(local)) => self.report.push(
                error.at(&local.span, "this one is local").help("move it directly under `<Code>`"),
            ),
            _ if known.is_empty() => self.report.push(error.help("the description declares none")),
            _ => {
                let help = format!("set {}", alternatives(known.iter().take(20)));
                self.report.unknown(error.help(help), name, known);
            }
        }
    }
}

fn find_variable<'e>(element: &'e Element, name: &str) -> Option<&'e Element> {
    match element.name() == "Variable" && element.word("name") == Some(name) {
        true => Some(element),
        false => element.children.iter().find_map(|child| find_variable(child, name)),
    }
}
