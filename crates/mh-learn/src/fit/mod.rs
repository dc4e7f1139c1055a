//! Fits a model to recordings.

use crate::Call;

/// What is kept of one run, in memory that does not grow with its length.
#[derive(Clone, Debug)]
pub struct Profile {
    ranks: u32,
}

impl Profile {
    /// A run of so many ranks, none of which has been added yet.
    pub fn new(ranks: u32) -> Self {
        Self { ranks }
    }

    /// Adds what `rank` did on a host of `speed`, where the machine that learns has 1.
    pub fn add_rank<E>(
        &mut self,
        _rank: u32,
        _speed: f64,
        mut calls: impl Iterator<Item = Result<Call, E>>,
    ) -> Result<(), E> {
        calls.try_for_each(|call| call.map(drop))
    }

    /// The rank count.
    pub fn ranks(&self) -> u32 {
        self.ranks
    }
}

/// A run that succeeded.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The value of each of the subject's variables.
    pub values: Vec<f64>,
    /// What the ranks did.
    pub profile: Profile,
}

/// The program that is learned.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    /// The names of the variables. The model gives each the largest value that was tried.
    pub variables: Vec<String>,
    /// The `Executable`'s path and then its arguments, as templates.
    pub command: Vec<String>,
    /// Whether it uses MPI.
    pub is_mpi: bool,
    /// The rank counts at which it failed.
    pub failing_counts: Vec<u32>,
    /// The flops a second of the machine that learns, by the gauge's kernel.
    pub reference: f64,
}

/// A model, and how far it can be trusted.
#[derive(Clone, Debug, Default)]
pub struct Learned {
    /// The MetaPL file.
    pub text: String,
    /// Sentences on what it leaves out or simplifies.
    pub notes: Vec<String>,
    /// How well it predicts runs that were kept from the fit.
    pub checks: Vec<Check>,
}

/// Predictions for runs that a fit did not see. Each error is the worst, as a signed share.
#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// Which runs, such as `8 ranks` or `n=800`.
    pub unseen: String,
    /// Of the time that ranks compute.
    pub computing: f64,
    /// Of the bytes that they send, if they send any.
    pub bytes: Option<f64>,
}

/// Writes the model of `subject`, from one trial at least.
pub fn learn(_subject: &Subject, _trials: &[Trial]) -> Learned {
    Learned::default()
}
