//! Slurm's queue, seen from outside an allocation.
