//! A partition's rules.

use super::client::field;
use super::{QueueError, TimeLimit};

/// Slurm's unit of memory.
pub(super) const MEBIBYTE: f64 = 1_048_576.0;

/// What a partition allows and assumes.
#[derive(Clone, Debug, PartialEq)]
pub struct Partition {
    /// Its name.
    pub name: String,
    /// The longest that a job may ask for.
    pub max_time: TimeLimit,
    /// What a job gets that asks for no time, if not `max_time`.
    pub default_time: Option<TimeLimit>,
    /// The fewest nodes of a job.
    pub min_nodes: u32,
    /// The most nodes of a job.
    pub max_nodes: Option<u32>,
    /// The most CPUs that its jobs get of one node.
    pub max_cpus: Option<u32>,
    /// The most bytes that a job gets of one node.
    pub max_memory: Option<f64>,
    /// What a job gets that asks for no memory, if not all of it.
    pub default_memory: Option<DefaultMemory>,
    /// Whether a job holds all of each node that it has a part of.
    pub allots_whole_nodes: bool,
}

/// Bytes of memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefaultMemory {
    /// For each CPU of the job.
    PerCpu(f64),
    /// For each of its nodes.
    PerNode(f64),
}

impl Partition {
    /// Picks `wanted`, or else the default, from `scontrol --oneliner show partition`. `config` is
    /// the output of `scontrol show config`.
    pub(super) fn find(list: &str, wanted: Option<&str>, config: &str) -> Result<Self, QueueError> {
        let named = || list.lines().filter_map(|line| Some((field(line, "PartitionName")?, line)));
        let is_wanted = |&(name, line): &(&str, &str)| {
            wanted.map_or(field(line, "Default") == Some("YES"), |wanted| wanted == name)
        };
        let (name, line) = named().find(is_wanted).ok_or_else(|| QueueError::NoPartition {
            wanted: wanted.map(str::to_owned),
            known: named().map(|(name, _)| name.to_owned()).collect(),
        })?;
        let own = |key: &str| positive(field(line, key));
        let sites = |key: &str| positive(setting(config, key));
        let time = |key| field(line, key).and_then(TimeLimit::parse);
        Ok(Self {
            name: name.to_owned(),
            max_time: time("MaxTime").unwrap_or(TimeLimit::Unlimited),
            default_time: time("DefaultTime"),
            min_nodes: own("MinNodes").unwrap_or(1),
            max_nodes: own("MaxNodes"),
            max_cpus: own("MaxCPUsPerNode"),
            max_memory: own("MaxMemPerNode").or(sites("MaxMemPerNode")).map(bytes),
            default_memory: default_memory(own).or(default_memory(sites)),
            allots_whole_nodes: field(line, "OverSubscribe") == Some("EXCLUSIVE")
                || [field(line, "Exclusive"), field(line, "ExclusiveTopo")]
                    .iter()
                    .any(|value| matches!(value, Some("NODE" | "TOPO" | "YES")))
                || setting(config, "SelectType") == Some("select/linear"),
        })
    }
}

fn default_memory(number: impl Fn(&str) -> Option<u32>) -> Option<DefaultMemory> {
    let per_cpu = number("DefMemPerCPU").map(bytes).map(DefaultMemory::PerCpu);
    per_cpu.or(number("DefMemPerNode").map(bytes).map(DefaultMemory::PerNode))
}

pub(super) fn bytes(mebibytes: u32) -> f64 {
    f64::from(mebibytes) * MEBIBYTE
}

/// Both 0 and `UNLIMITED` mean that there is no such limit.
fn positive(text: Option<&str>) -> Option<u32> {
    text?.parse().ok().filter(|&number| number > 0)
}

fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    settings.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: &str = "\
PartitionName=big Default=NO MaxNodes=64 MaxTime=1-00:00:00 MinNodes=2 OverSubscribe=EXCLUSIVE DefMemPerNode=8
PartitionName=all Default=YES DefaultTime=NONE MaxNodes=UNLIMITED MinNodes=0 OverSubscribe=NO DefMemPerNode=UNLIMITED
";

    #[test]
    fn a_partitions_own_rules_come_before_the_sites() {
        let config = "DefMemPerCPU            = 2\nSelectType              = select/cons_tres";
        let big = Partition::find(LIST, Some("big"), config).unwrap();
        assert_eq!((big.min_nodes, big.max_nodes, big.allots_whole_nodes), (2, Some(64), true));
        assert_eq!(big.max_time, TimeLimit::Minutes(1440));
        assert_eq!(big.default_memory, Some(DefaultMemory::PerNode(bytes(8))));
        let all = Partition::find(LIST, None, config).unwrap();
        assert_eq!((all.min_nodes, all.max_nodes, all.allots_whole_nodes), (1, None, false));
        assert_eq!(all.default_memory, Some(DefaultMemory::PerCpu(bytes(2))));
    }

    #[test]
    fn linear_selection_allots_whole_nodes() {
        let partition = Partition::find(LIST, None, "SelectType   = select/linear").unwrap();
        assert!(partition.allots_whole_nodes);
    }

    #[test]
    fn an_unknown_partition_is_met_with_the_known_ones() {
        let error = Partition::find(LIST, Some("bg"), "").unwrap_err().to_string();
        assert!(error.contains("\"bg\"") && error.ends_with("big, all"), "{error}");
    }
}
