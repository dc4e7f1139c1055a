//! Slurm's queue, seen from outside an allocation.
//!
//! [`Site::read`] tells what a partition has. A [`Batch`] is a job with its script: Slurm can say
//! how long it would wait, or take it. That gives a [`Submitted`] job, which outlives us.

mod batch;
mod client;
mod error;
mod follow;
mod limit;
mod options;
mod partition;
mod quoting;
mod script;
mod site;
mod submitted;

pub use batch::{Batch, Resources, Seating};
pub use error::QueueError;
pub use limit::TimeLimit;
pub use options::{Gpus, QueueOptions};
pub use partition::{DefaultMemory, Partition};
pub use site::{Node, Site, Switch};
pub use submitted::{Cause, JobEnd, Submitted};
