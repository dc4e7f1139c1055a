//! Resolves the names and checks the units of a description's Code and Mapping.
//!
//! Checking goes on after an error, with a placeholder for what was faulty, so its result means
//! something only if nothing was reported.

mod calls;
mod globals;
mod least_count;
mod mapping;
mod messages;
mod parameters;
mod statements;
mod tasks;
mod threads;
mod values;

use mh_model::Site;
use mh_source::Span;
use rustc_hash::FxHashMap;

pub use self::globals::Setting;
use self::{calls::Calls, messages::Requests, tasks::Spawning, threads::Within};
use crate::code::{Code, CommRef, Place, Task, TaskId};
use crate::expression::{Scope, Varies};
use crate::report::Report;
use crate::tree::Element;

/// A description's elements, and those of the files that it includes.
#[derive(Debug)]
pub struct Document {
    pub root: Element,
    pub libraries: Vec<Element>,
}

impl Document {
    /// The element that holds the variables, tasks and definitions.
    pub fn code(&self) -> Option<&Element> {
        self.root.child("Code").or((self.root.name() == "Library").then_some(&self.root))
    }

    /// The children of that name in the Code.
    pub fn in_code(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.code().into_iter().flat_map(move |code| code.all(name))
    }

    /// The children of that name in every Mapping.
    pub fn in_mapping(&self, name: &str) -> impl Iterator<Item = &Element> {
        self.root.all("Mapping").flat_map(move |mapping| mapping.all(name))
    }

    pub fn definitions(&self) -> impl Iterator<Item = &Element> {
        let included = self.libraries.iter().flat_map(|library| library.all("Define"));
        included.chain(self.in_code("Define"))
    }
}

/// What surrounds a statement.
#[derive(Clone, Copy)]
struct Context {
    task: Option<TaskId>,
    /// The communicator of statements that name none.
    comm: CommRef,
    /// Whether there is a loop for `Break` to leave.
    breakable: bool,
    repeated: bool,
    within: Within,
    depth: usize,
    call: Option<Site>,
    /// Whether this is a definition that nothing calls, so that the surroundings are unknown.
    uncalled: bool,
}

struct Checker<'d, 'r> {
    document: &'d Document,
    report: &'r mut Report,
    scope: Scope,
    context: Context,
    places: Vec<Place>,
    variables: Vec<String>,
    tasks: Vec<Task>,
    spawning: Spawning,
    calls: Calls<'d>,
    requests: Requests,
    /// The visible communicators, the newest last.
    comms: Vec<(&'d str, CommRef)>,
    split_count: usize,
    groups_tasks: bool,
    locks: FxHashMap<&'d str, u32>,
}

pub fn check(document: &Document, settings: &[Setting], report: &mut Report) -> Code {
    let ranges = parameters::ranges(document, settings, report);
    let mut checker = Checker::new(document, report);
    let reference_speed = checker.reference_speed();
    let globals = checker.globals(settings, &ranges.variables);
    let global_count = checker.variables.len();
    let mapping = checker.mapping(ranges.rank_counts);
    checker.collect_definitions();
    checker.tasks();
    checker.check_requests();
    let (split_count, groups_tasks) = (checker.split_count, checker.groups_tasks);
    checker.check_uncalled_definitions();
    checker.check_parameters_are_used(&ranges.variables);
    let Checker { scope, places, variables, tasks, .. } = checker;
    let mut code = Code {
        prelude: globals.prelude,
        tasks,
        variables,
        global_count,
        reference_speed,
        scope,
        places,
        split_count,
        groups_tasks,
        parameters: globals.parameters,
        parameter_variables: globals.parameter_variables,
        settings: globals.settings,
        mapping,
    };
    if !ranges.states_least_count && !report.has_errors() {
        least_count::raise(&mut code);
    }
    code
}

impl<'d, 'r> Checker<'d, 'r> {
    fn new(document: &'d Document, report: &'r mut Report) -> Self {
        let context = Context {
            task: None,
            comm: CommRef::World,
            breakable: false,
            repeated: false,
            within: Within::Rank,
            depth: 0,
            call: None,
            uncalled: false,
        };
        let mut checker = Self {
            document,
            report,
            scope: Scope::default(),
            context,
            places: Vec::new(),
            variables: Vec::new(),
            tasks: Vec::new(),
            spawning: Spawning::default(),
            calls: Calls::default(),
            requests: Requests::default(),
            comms: Vec::new(),
            split_count: 0,
            groups_tasks: false,
            locks: FxHashMap::default(),
        };
        checker.site(&document.code().unwrap_or(&document.root).span);
        checker.predefine("rank", Varies::WithRank);
        checker.predefine("size", Varies::WithChoice);
        checker
    }

    fn site(&mut self, span: &Span) -> Site {
        let call = self.context.call;
        self.places.push(Place { span: span.clone(), operands: Vec::new(), call });
        Site(self.places.len() as u32 - 1)
    }

    /// Runs `check` one level deeper, and then forgets its names and its changes to the context.
    fn nested<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let (mark, context, comms) = (self.scope.mark(), self.context, self.comms.len());
        self.context.depth += 1;
        let result = check(self);
        self.scope.restore(mark);
        self.context = context;
        self.comms.truncate(comms);
        result
    }
}
