//! A checked description: names resolved, values in base units, and every `Call` expanded.

use std::sync::Arc;

use mh_model::program::{CollectiveKind, Completion, Expr, Label, Role};
use mh_model::{Choice, Parameter, RankCounts, Site, Target};
use mh_source::Span;

use crate::expression::{Part, Scope, Symbol, Term, Unit, VariableId};

pub const RANK: VariableId = 0;
pub const SIZE: VariableId = 1;

/// An index into [`Code::tasks`].
pub type TaskId = usize;

#[derive(Debug)]
pub struct Code {
    /// What every rank runs before its task.
    pub prelude: Vec<Statement>,
    pub tasks: Vec<Task>,
    /// The name of each variable.
    pub variables: Vec<String>,
    /// How many of them, from the first, belong to the prelude.
    pub global_count: usize,
    /// The global names.
    pub scope: Scope,
    /// Indexed by [`Site`]. The first stands for the whole description.
    pub places: Vec<Place>,
    pub split_count: usize,
    /// Whether a statement uses its task's communicator.
    pub groups_tasks: bool,
    pub parameters: Vec<Parameter>,
    /// The variable and the unit of each of `parameters`.
    pub parameter_variables: Vec<(VariableId, Unit)>,
    /// The variables that the user has set, each with the text that would give it that value.
    pub settings: Vec<(String, String)>,
    pub reference_speed: Option<f64>,
    pub mapping: Mapping,
}

#[derive(Debug)]
pub struct Mapping {
    pub rank_counts: RankCounts,
    pub target: Target,
    pub requirements: Vec<Located>,
    pub memory: Option<Located>,
}

/// A value that has a site to itself.
#[derive(Debug)]
pub struct Located {
    pub site: Site,
    pub term: Term,
}

#[derive(Debug)]
pub struct Task {
    pub name: String,
    pub site: Site,
    pub when: Option<Term>,
    pub body: Vec<Statement>,
    /// The task that starts it, if it does not start by itself.
    pub spawner: Option<TaskId>,
    /// Whether its spawner waits for its end.
    pub awaited: bool,
}

#[derive(Debug)]
pub struct Statement {
    pub site: Site,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Define {
        variable: VariableId,
        value: Term,
    },
    Compute {
        flops: Term,
        region: Arc<str>,
    },
    Sleep(Term),
    Print(Vec<Part>),
    Loop {
        count: Term,
        counter: VariableId,
        body: Vec<Statement>,
    },
    Break,
    /// Runs the first arm whose test holds.
    Branch {
        arms: Vec<(Located, Vec<Statement>)>,
        otherwise: Vec<Statement>,
    },
    Exit,
    Message(MessageKind),
    Parallel {
        threads: Term,
        thread: VariableId,
        region: Arc<str>,
        body: Vec<Statement>,
    },
    Shared(Box<SharedLoop>),
    Critical {
        lock: u32,
        body: Vec<Statement>,
    },
    ThreadBarrier,
}

#[derive(Debug)]
pub enum MessageKind {
    Send {
        to: Term,
        tag: Term,
        bytes: Term,
        comm: CommRef,
        completion: Completion,
    },
    /// `None` stands for any.
    Receive {
        from: Option<Term>,
        tag: Option<Term>,
        comm: CommRef,
        completion: Completion,
    },
    /// Names the source and the tag of the message just received.
    Received {
        variables: [VariableId; 2],
        comm: CommRef,
    },
    Wait(Option<Label>),
    WaitAll,
    Collective {
        kind: CollectiveKind,
        root: Term,
        bytes: Term,
        comm: CommRef,
    },
    Split {
        index: usize,
        parent: CommRef,
        color: Term,
        key: Term,
    },
    /// Names the rank within its group, and the group's size.
    Group {
        variables: [VariableId; 2],
        comm: CommRef,
    },
    Multicast {
        task: Option<TaskId>,
        tag: Term,
        bytes: Term,
    },
    Spawn {
        task: TaskId,
        bytes: Term,
    },
    /// Waits for one spawned task, or for all.
    Join(Option<TaskId>),
}

#[derive(Debug)]
pub struct SharedLoop {
    pub count: Term,
    pub counter: VariableId,
    pub dynamic: bool,
    pub chunk: Option<Located>,
    pub body: Vec<Statement>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommRef {
    World,
    /// The ranks that run the same task.
    Task,
    Split(usize),
}

/// Where a statement was written.
#[derive(Debug)]
pub struct Place {
    pub span: Span,
    pub operands: Vec<Operand>,
    /// The `Call` that it was expanded for.
    pub call: Option<Site>,
}

/// Where one of a statement's values was written, and which variables it names.
#[derive(Debug)]
pub struct Operand {
    pub role: Role,
    pub span: Span,
    pub reads: Vec<(String, Symbol)>,
}

impl Code {
    /// The tasks in the order in which they pick ranks: that without a `when` comes last.
    pub fn tasks_in_order(&self) -> impl DoubleEndedIterator<Item = (TaskId, &Task)> {
        let all = || self.tasks.iter().enumerate();
        let with = |when| all().filter(move |(_, task)| task.when.is_some() == when);
        with(true).chain(with(false))
    }

    /// The task that `rank` runs, if any.
    pub fn task_of(&self, choice: &Choice, rank: u32) -> Option<TaskId> {
        let values = self.global_values(choice, Some(rank));
        let picks = |task: &Task| {
            task.when.as_ref().is_none_or(|when| when.lower(&values).constant() != Some(0.0))
        };
        self.tasks_in_order().find(|(_, task)| picks(task)).map(|(id, _)| id)
    }

    /// Room for `count` variables, with those set that the choice itself gives.
    pub fn initial_values(&self, choice: &Choice, rank: Expr, count: usize) -> Vec<Expr> {
        let mut values = vec![Expr::Number(f64::NAN); count];
        (values[RANK], values[SIZE]) = (rank, choice.ranks.into());
        for (&(variable, _), &value) in self.parameter_variables.iter().zip(&choice.values) {
            values[variable] = value.into();
        }
        values
    }

    /// The global variables as numbers. Those that need a rank are NaN if none is given.
    pub fn global_values(&self, choice: &Choice, rank: Option<u32>) -> Vec<Expr> {
        let rank = rank.map_or(f64::NAN, f64::from).into();
        let mut values = self.initial_values(choice, rank, self.global_count);
        for statement in &self.prelude {
            if let Kind::Define { variable, value } = &statement.kind {
                values[*variable] = value.lower(&values).constant().unwrap_or(f64::NAN).into();
            }
        }
        values
    }
}
