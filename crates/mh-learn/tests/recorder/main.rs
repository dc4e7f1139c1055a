//! The recorder and its reader. The tests that need Open MPI and MPICH are ignored by default.

mod applications;
mod calls;
mod files;
mod languages;
mod processes;
mod support;
