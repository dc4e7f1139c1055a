//! MetaPL, the language that describes a parallel program, its machines and what may be chosen.
//!
//! A [`Description`] is a checked file. Binding its variables gives a [`Model`], which lowers to
//! a [`Program`](mh_model::Program) for any choice of rank count and parameters.
//!
//! ```
//! use metapl::Description;
//! use mh_model::program::Action;
//! use mh_model::{Application, Choice};
//! use mh_source::Source;
//!
//! let text = r#"<MetaPL><Code>
//!   <Variable name="work" value="1s"/>
//!   <Task><CodeBlock time="work / size"/></Task>
//! </Code></MetaPL>"#;
//! let model = Description::parse(Source::new("app.metapl", text))?.bind(&[("work", "8s")])?;
//! let program = model.program(&Choice { ranks: 4, values: vec![] })?;
//! let first = program.walk(0, &[]).next().unwrap()?;
//! assert_eq!(first, Action::Compute { flops: 2e9, threads: 1, region: 0 });
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The phases are modules. `tree` reads XML against the `vocabulary` and parses each
//! `expression`, `check` resolves names and units into `code`, and `lower` builds the program.

mod check;
mod code;
mod command;
mod description;
mod explain;
mod expression;
mod library;
pub mod limits;
mod lower;
mod model;
mod report;
mod system;
mod tree;
mod vocabulary;
mod write;

pub use description::Description;
pub use expression::evaluate;
pub use model::Model;
pub use write::{Tag, schemas, write_system};
