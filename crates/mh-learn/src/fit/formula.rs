//! Short formulas in the rank count and the variables: sums of one or two products of powers and
//! logarithms. Cross-validation chooses among them, and each complication has to earn its place.

use std::collections::BTreeSet;

use super::Trial;

/// The relative scatter below which a better fit means nothing.
#[derive(Clone, Copy)]
pub struct Noise(f64);

impl Noise {
    pub const TIMES: Self = Self(0.02);
    /// Work is divided in whole rows and cells.
    pub const SIZES: Self = Self(0.01);
    pub const COUNTS: Self = Self(0.002);
}

/// A unit of complexity must cut the error by this factor, which is higher where the samples are so
/// few that chance alone would.
const PRICES: [f64; 2] = [1.12, 1.3];
const SECOND_TERM: f64 = 1.5;
/// The same if the two differ only in the rank count, as the serial and the parallel part do.
const SERIAL_PART: f64 = 1.0;
/// The further complexity of a lesser term that would overtake the other as a variable grows.
const OVERTAKING: f64 = 2.0;
/// The same for an input whose effect is accounted for elsewhere, such as the steps of a loop.
const COUNTED_TWICE: f64 = 3.0;
/// So few rank counts are matched by chance, however many runs each has. They get only the shapes
/// up to this complexity, and one of them in a formula.
const FEW_COUNTS: usize = 3;
const PLAIN: f64 = 2.0;
const MOST_TERMS: usize = 3000;
/// A second term is tried beside so many of the simplest terms, and of the best.
const SIMPLEST: usize = 24;
const BEST: usize = 8;
/// The error that a run counts with if the others cannot predict it at all.
const UNPREDICTABLE: f64 = 0.5;

/// A power in sixths, whether a logarithm multiplies it, and the complexity of that.
type Shape = (i8, bool, f64);

const OF_SIZE: [Shape; 11] = [
    (-6, false, 0.5),
    (0, true, 1.5),
    (6, false, 2.0),
    (-12, false, 2.0),
    (-6, true, 2.5),
    (-3, false, 2.5),
    (-4, false, 2.5),
    (-2, false, 3.0),
    (3, false, 3.5),
    (6, true, 3.5),
    (12, false, 3.5),
];
/// The second is only for counts, as of the passes round a ring. Times and sizes fit it by chance.
const OF_WORKERS: [Shape; 2] = [(-6, false, 2.0), (6, false, 2.0)];
const OF_VARIABLE: [Shape; 13] = [
    (6, false, 1.0),
    (12, false, 1.0),
    (18, false, 1.25),
    (6, true, 2.0),
    (-6, false, 2.0),
    (12, true, 2.5),
    (9, false, 2.5),
    (3, false, 2.5),
    (0, true, 2.5),
    (-12, false, 2.5),
    (4, false, 3.0),
    (24, false, 3.0),
    (18, true, 3.0),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Input {
    Variable(usize),
    Size,
    /// All ranks but a master.
    Workers,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Factor {
    pub input: Input,
    pub sixths: i8,
    pub has_logarithm: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub coefficient: f64,
    pub factors: Vec<Factor>,
}

/// A sum, which is 0 if it is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Formula {
    pub terms: Vec<Term>,
}

/// A formula, with its cross-validated error weighted by its complexity.
pub struct Fit {
    pub formula: Formula,
    pub score: f64,
}

impl Input {
    fn at(self, trial: &Trial) -> f64 {
        match self {
            Self::Variable(index) => trial.values[index],
            Self::Size => trial.profile.ranks().into(),
            Self::Workers => (trial.profile.ranks() - 1).into(),
        }
    }
}

fn product(factors: &[Factor], trial: &Trial) -> f64 {
    let value = |factor: &Factor| {
        let x = factor.input.at(trial);
        x.powf(f64::from(factor.sixths) / 6.0) * if factor.has_logarithm { x.log2() } else { 1.0 }
    };
    factors.iter().map(value).product()
}

impl Formula {
    pub fn constant(coefficient: f64) -> Self {
        Self { terms: vec![Term { coefficient, factors: Vec::new() }] }
    }

    pub fn at(&self, trial: &Trial) -> f64 {
        self.terms.iter().map(|term| term.coefficient * product(&term.factors, trial)).sum()
    }

    pub fn is_constant(&self) -> bool {
        self.terms.iter().all(|term| term.factors.is_empty())
    }

    pub fn variables(&self) -> Vec<Input> {
        let inputs = self.terms.iter().flat_map(|term| &term.factors).map(|factor| factor.input);
        inputs.filter(|input| matches!(input, Input::Variable(_))).collect()
    }

    pub fn times(mut self, factor: f64) -> Self {
        self.terms.iter_mut().for_each(|term| term.coefficient *= factor);
        self
    }
}

/// A product, with its complexity and its value in each sample.
struct Candidate {
    factors: Vec<Factor>,
    complexity: f64,
    values: Vec<f64>,
}

impl Candidate {
    fn sum(&self) -> f64 {
        self.values.iter().sum()
    }

    /// Its factor in the rank count.
    fn of_count(&self) -> Option<Factor> {
        self.factors.last().copied().filter(|it| !matches!(it.input, Input::Variable(_)))
    }

    fn is_serial_part_of(&self, other: &Self) -> bool {
        let divided = Factor { input: Input::Size, sixths: -6, has_logarithm: false };
        other.factors.split_last() == Some((&divided, &self.factors))
    }

    /// Whether it grows faster than `other` in some variable.
    fn outgrows(&self, other: &Self) -> bool {
        let growth = |of: &Self, input: Input| {
            let factor = of.factors.iter().find(|factor| factor.input == input);
            factor.map_or((0, false), |factor| (factor.sixths, factor.has_logarithm))
        };
        let mut variables = self.factors.iter().filter(|it| matches!(it.input, Input::Variable(_)));
        variables.any(|it| growth(self, it.input) > growth(other, it.input))
    }
}

/// The formula that best explains a value in each trial. No coefficient is negative, so that it
/// stays positive however far it is taken.
pub fn fit(samples: &[(&Trial, f64)], noise: Noise) -> Fit {
    fit_beside(&[], samples, noise)
}

/// The same, where the `counted` inputs have had their say and are not expected to have more.
pub fn fit_beside(counted: &[Input], samples: &[(&Trial, f64)], Noise(noise): Noise) -> Fit {
    let largest = samples.iter().map(|sample| sample.1).fold(0.0, f64::max);
    if largest == 0.0 {
        return Fit { formula: Formula::default(), score: 0.0 };
    }
    // Errors are relative, but a value of next to nothing must not rule the fit.
    let scale = |value: f64| if value > 0.0 { value.max(largest * 1e-2) } else { largest };
    let weights = Vec::from_iter(samples.iter().map(|sample| 1.0 / scale(sample.1)));
    let targets = Vec::from_iter(samples.iter().zip(&weights).map(|(sample, w)| sample.1 * w));
    let has_few_counts =
        BTreeSet::from_iter(samples.iter().map(|it| it.0.profile.ranks())).len() <= FEW_COUNTS;
    let mut candidates = candidates(samples, &weights, counted);
    let is_plain = |factor: Factor| {
        OF_SIZE
            .iter()
            .any(|it| (it.0, it.1) == (factor.sixths, factor.has_logarithm) && it.2 <= PLAIN)
    };
    let is_for_counts = |factor: Factor| factor.input == Input::Workers && factor.sixths > 0;
    candidates.retain(|it| noise == Noise::COUNTS.0 || !it.of_count().is_some_and(is_for_counts));
    candidates.retain(|it| !has_few_counts || it.of_count().is_none_or(is_plain));
    let price = (2.0 / samples.len() as f64).exp().clamp(PRICES[0], PRICES[1]);
    let judge = |chosen: &[&Candidate]| {
        let (coefficients, error) = cross_validate(chosen, &targets)?;
        let mut complexity = chosen.iter().map(|it| it.complexity).sum::<f64>();
        if let [a, b] = chosen {
            if has_few_counts && a.of_count().zip(b.of_count()).is_some_and(|(a, b)| a != b) {
                return None;
            }
            let is_lesser = coefficients[0] * a.sum() < coefficients[1] * b.sum();
            let overtakes = if is_lesser { a.outgrows(b) } else { b.outgrows(a) };
            complexity = match a.is_serial_part_of(b) || b.is_serial_part_of(a) {
                true => a.complexity.max(b.complexity) + SERIAL_PART,
                false => complexity + SECOND_TERM + if overtakes { OVERTAKING } else { 0.0 },
            };
        }
        Some(((error + noise) * price.powf(complexity), coefficients))
    };

    let singles = candidates.iter().filter_map(|it| Some((judge(&[it])?, vec![it])));
    let mut singles = Vec::from_iter(singles);
    singles.sort_by(|a, b| a.0.0.total_cmp(&b.0.0));
    let mut best = singles[0].clone();
    let firsts =
        candidates.iter().take(SIMPLEST).chain(singles.iter().take(BEST).map(|it| it.1[0]));
    // Three samples leave room for a constant beside one term, and for no more.
    for first in firsts.filter(|it| samples.len() > 2 + usize::from(!it.factors.is_empty())) {
        for second in &candidates {
            let least = noise * price.powf(first.complexity.max(second.complexity));
            if least >= best.0.0 {
                break;
            }
            if let Some(judged) = judge(&[first, second]).filter(|judged| judged.0 < best.0.0) {
                best = (judged, vec![first, second]);
            }
        }
    }
    let ((score, coefficients), chosen) = best;
    let term =
        |(it, coefficient): (&&Candidate, f64)| Term { coefficient, factors: it.factors.clone() };
    let mut terms = Vec::from_iter(chosen.iter().zip(coefficients).map(term));
    terms.sort_by_key(|term| std::cmp::Reverse(term.factors.len()));
    // Relative errors favour too little, and the largest runs are the nearest to real ones.
    let formula = Formula { terms };
    let fitted = samples.iter().map(|sample| formula.at(sample.0)).sum::<f64>();
    Fit {
        formula: formula.times(samples.iter().map(|sample| sample.1).sum::<f64>() / fitted),
        score,
    }
}

/// The simplest products of the inputs that vary, the constant first.
fn candidates(samples: &[(&Trial, f64)], weights: &[f64], counted: &[Input]) -> Vec<Candidate> {
    let first = samples[0].0;
    let variables = (0..first.values.len()).map(|it| vec![(Input::Variable(it), &OF_VARIABLE[..])]);
    let mut counts = vec![(Input::Size, &OF_SIZE[..])];
    if samples.iter().all(|sample| sample.0.profile.ranks() > 1) {
        counts.push((Input::Workers, &OF_WORKERS));
    }
    let mut all =
        vec![Candidate { factors: Vec::new(), complexity: 0.0, values: weights.to_vec() }];
    for alternatives in variables.chain([counts]) {
        let mut more = Vec::new();
        for (input, shapes) in alternatives {
            let varies = samples.iter().any(|sample| input.at(sample.0) != input.at(first));
            for &(sixths, has_logarithm, complexity) in shapes.iter().filter(|_| varies) {
                let is_counted = counted.contains(&input);
                let complexity = complexity + if is_counted { COUNTED_TWICE } else { 0.0 };
                let factor = [Factor { input, sixths, has_logarithm }];
                let values = Vec::from_iter(samples.iter().map(|it| product(&factor, it.0)));
                if values.iter().all(|value| (0.0..f64::INFINITY).contains(value)) {
                    more.extend(all.iter().map(|it| Candidate {
                        factors: [&it.factors[..], &factor].concat(),
                        complexity: it.complexity + complexity,
                        values: it.values.iter().zip(&values).map(|(a, b)| a * b).collect(),
                    }));
                }
            }
        }
        all.append(&mut more);
        all.sort_by(|a, b| a.complexity.total_cmp(&b.complexity));
        all.truncate(MOST_TERMS);
    }
    all
}

/// Least squares on one or two columns, with the root mean square of the errors that result from
/// leaving out each sample in turn. Leverages give those without fitting again.
fn cross_validate(columns: &[&Candidate], targets: &[f64]) -> Option<([f64; 2], f64)> {
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (u, v) = (&columns[0].values, columns.get(1).map(|it| &it.values));
    let (uu, ut) = (dot(u, u), dot(u, targets));
    let (uv, vv, vt) = v.map_or((0.0, 1.0, 0.0), |v| (dot(u, v), dot(v, v), dot(v, targets)));
    let determinant = uu * vv - uv * uv;
    let [a, b] = [ut * vv - vt * uv, vt * uu - ut * uv].map(|it| it / determinant);
    let is_sound = determinant > 1e-9 * uu * vv && a > 0.0 && (b > 0.0 || v.is_none());
    let squares = targets.iter().enumerate().map(|(row, target)| {
        let (u, v) = (u[row], v.map_or(0.0, |v| v[row]));
        let freedom = 1.0 - (u * u * vv - 2.0 * u * v * uv + v * v * uu) / determinant;
        if freedom < 1e-6 { UNPREDICTABLE } else { (target - a * u - b * v) / freedom }.powi(2)
    });
    is_sound.then(|| ([a, b], (squares.sum::<f64>() / targets.len() as f64).sqrt()))
}
