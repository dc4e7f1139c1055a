//! Formulas as MetaPL writes them, and names that hide none of the user's.

use mh_model::figures;
use rustc_hash::FxHashSet;

use super::formula::{Factor, Formula, Input, Term};

pub struct Notation<'a> {
    variables: &'a [String],
    taken: FxHashSet<String>,
}

impl<'a> Notation<'a> {
    pub fn new(variables: &'a [String]) -> Self {
        Self { variables, taken: variables.iter().cloned().collect() }
    }

    /// `wish`, with a number if it has been used.
    pub fn fresh(&mut self, wish: &str) -> String {
        let names =
            [wish.to_owned()].into_iter().chain((2..).map(|number| format!("{wish}{number}")));
        names.into_iter().find(|name| self.taken.insert(name.clone())).expect("numbers never end")
    }

    /// Seconds, each coefficient in a unit that suits it.
    pub fn time(&self, formula: &Formula) -> String {
        self.sum(formula, |seconds| {
            let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
            let (worth, unit) =
                units.into_iter().find(|it| seconds >= it.0).unwrap_or((1e-9, "ns"));
            format!("{}{unit}", number(seconds / worth, 3))
        })
    }

    pub fn bytes(&self, formula: &Formula) -> String {
        match &formula.terms[..] {
            [term] if formula.is_constant() => term.coefficient.round().to_string(),
            _ => self.sum(formula, |bytes| number(bytes, 3)),
        }
    }

    /// A whole number above 0.
    pub fn count(&self, formula: &Formula) -> String {
        let text = self.sum(formula, |count| number(count, 4));
        match &formula.terms[..] {
            [term] if formula.is_constant() => whole(term.coefficient).to_string(),
            _ => format!("max(1, round({text}))"),
        }
    }

    fn sum(&self, formula: &Formula, coefficient: impl Fn(f64) -> String) -> String {
        let term = |Term { coefficient: value, factors }: &Term| {
            let mut text = coefficient(*value);
            factors.iter().for_each(|&factor| text += &self.factor(factor));
            text.strip_prefix("1 * ").map_or(text.clone(), str::to_owned)
        };
        let terms = Vec::from_iter(formula.terms.iter().map(term));
        if terms.is_empty() { "0".to_owned() } else { terms.join(" + ") }
    }

    /// With the operator that joins it to what comes before.
    fn factor(&self, Factor { input, sixths, has_logarithm }: Factor) -> String {
        let base = match input {
            Input::Variable(index) => &self.variables[index],
            Input::Size => "size",
            Input::Workers => "(size - 1)",
        };
        let operator = if sixths < 0 { '/' } else { '*' };
        let power = match sixths.abs() {
            0 => String::new(),
            3 => format!(" {operator} sqrt({base})"),
            6 => format!(" {operator} {base}"),
            sixths if sixths % 3 == 0 => format!(" {operator} {base}^{}", f64::from(sixths) / 6.0),
            sixths if sixths % 2 == 0 => format!(" {operator} {base}^({}/3)", sixths / 2),
            sixths => format!(" {operator} {base}^({sixths}/6)"),
        };
        if has_logarithm { format!("{power} * log2({base})") } else { power }
    }
}

/// What a count comes to in a model.
pub fn whole(count: f64) -> f64 {
    count.round().max(1.0)
}

/// `value` to so many significant digits.
pub fn number(value: f64, digits: usize) -> String {
    let rounded = figures::rounded(value, digits);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}
