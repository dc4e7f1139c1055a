//! The nodes of a partition, and the switches that they hang on.

use mh_model::hostlist;

use super::client::{ask, field};
use super::partition::bytes;
use super::{Gpus, Partition, QueueError};

/// A width of 0 cuts nothing short.
const NODE_FORMAT: &str =
    "--Format=NodeList:0|,StateLong:0|,CPUsState:0|,Memory:0|,AllocMem:0|,Gres:0";

/// The states in which a node runs jobs, now or once others have ended.
const WORKING_STATES: [&str; 6] =
    ["idle", "mixed", "allocated", "completing", "planned", "reserved"];

/// One partition of a cluster, as it is now.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    /// Its rules.
    pub partition: Partition,
    /// Its nodes.
    pub nodes: Vec<Node>,
    /// The cluster's leaf switches, if Slurm knows them.
    pub switches: Vec<Switch>,
}

/// One of Slurm's nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// Slurm's name for it.
    pub name: String,
    /// Its state, if that keeps it from running jobs.
    pub outage: Option<String>,
    /// The CPUs that Slurm allots.
    pub cpus: u32,
    /// Those that no job holds.
    pub free_cpus: u32,
    /// Its bytes of memory, if Slurm has been told.
    pub memory: Option<f64>,
    /// The bytes that jobs hold.
    pub held_memory: f64,
    /// Its GPUs, by type.
    pub gpus: Vec<Gpus>,
}

/// A switch, or a block, that nodes are attached to directly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Switch {
    /// Its name.
    pub name: String,
    /// The names of its nodes, in any partition.
    pub nodes: Vec<String>,
}

impl Site {
    /// Asks the controller about `partition`, or else the default one. No node is contacted.
    pub fn read(partition: Option<&str>) -> Result<Self, QueueError> {
        let partitions = ask("scontrol", &["--all", "--oneliner", "show", "partition"])?;
        let config = ask("scontrol", &["show", "config"])?;
        let partition = Partition::find(&partitions, partition, &config)?;
        let only = format!("--partition={}", partition.name);
        let nodes = nodes(&ask("sinfo", &["--noheader", "--Node", &only, NODE_FORMAT])?)?;
        // Without a topology plugin, this is an error.
        let topology = ask("scontrol", &["show", "topology"]).unwrap_or_default();
        Ok(Self { partition, nodes, switches: leaves(&topology) })
    }
}

impl Node {
    /// How many ranks can each have `wanted`.
    pub fn ranks_with(&self, wanted: &Gpus) -> u32 {
        let suits = |own: &&Gpus| wanted.model.is_none() || own.model == wanted.model;
        self.gpus.iter().filter(suits).map(|own| own.count.get()).sum::<u32>() / wanted.count
    }

    fn parse(line: &str) -> Option<Self> {
        let fields = Vec::from_iter(line.split('|').map(str::trim));
        let [name, state, cpus, memory, held_memory, resources] = fields[..] else { return None };
        let cpus = Vec::from_iter(cpus.split('/').map(|count| count.parse().ok()));
        let [_, Some(idle), _, Some(cpus)] = cpus[..] else { return None };
        // Marks follow the state. `*` is for no response, and `$` for maintenance.
        let plain_state = state.trim_end_matches(|mark: char| !mark.is_ascii_alphabetic());
        let works = WORKING_STATES.contains(&plain_state) && !state.contains(['*', '$']);
        Some(Self {
            name: name.to_owned(),
            outage: (!works).then(|| state.to_owned()),
            cpus,
            free_cpus: if works && plain_state != "reserved" { idle } else { 0 },
            // `RealMemory` is 1 until somebody sets it.
            memory: Some(memory.parse().ok()?).filter(|&memory| memory > 1).map(bytes),
            held_memory: held_memory.parse().map_or(0.0, bytes),
            gpus: resources.split(',').filter_map(gpus).collect(),
        })
    }
}

fn nodes(table: &str) -> Result<Vec<Node>, QueueError> {
    let unreadable = |line| QueueError::NoAnswer {
        command: "sinfo",
        cause: format!("cannot make sense of its line {line:?}"),
    };
    table.lines().map(|line| Node::parse(line).ok_or_else(|| unreadable(line))).collect()
}

/// Reads a resource such as `gpu:a100:4(S:0-1)`.
fn gpus(resource: &str) -> Option<Gpus> {
    resource.strip_prefix("gpu:")?.split('(').next()?.parse().ok()
}

fn leaves(topology: &str) -> Vec<Switch> {
    let leaf = |line| {
        let switch = field(line, "SwitchName").filter(|_| field(line, "Level") == Some("0"));
        let name = switch.or(field(line, "BlockName"))?.to_owned();
        Some(Switch { name, nodes: hostlist::expand(field(line, "Nodes")?).ok()? })
    };
    topology.lines().filter_map(leaf).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn busy_and_sleeping_nodes_work_but_drained_and_silent_ones_do_not() {
        let works =
            |state| nodes(&format!("n|{state}|0/2/0/2|1|0|(null)")).unwrap()[0].outage.is_none();
        assert_eq!(["idle~", "allocated+", "mixed-", "planned"].map(works), [true; 4]);
        assert_eq!(["idle*", "idle$", "draining", "drained", "down~"].map(works), [false; 5]);
    }

    #[test]
    fn a_node_has_cpus_memory_and_gpus() {
        let table = "g1|mixed|8/56/0/64|2048|512|gpu:a100:4(S:0,1),gpu:t4:1,mps:100\n\
                     c1|idle|0/2/0/2|1|0|gpu:2\n";
        let [big, small] = &nodes(table).unwrap()[..] else { panic!("two lines are two nodes") };
        assert_eq!((big.cpus, big.free_cpus, big.memory), (64, 56, Some(bytes(2048))));
        let ranks =
            |node: &Node| ["1", "a100:2", "t4:2"].map(|n| node.ranks_with(&n.parse().unwrap()));
        assert_eq!((ranks(big), ranks(small), small.memory), ([5, 2, 0], [2, 0, 0], None));
        assert!(nodes("c1|idle").is_err());
    }

    #[test]
    fn only_leaves_hold_nodes() {
        let found = leaves(
            "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=h[1-2]\n\
             SwitchName=top Level=1 LinkSpeed=1 Nodes=h[1-3] Switches=s[0-1]\n\
             BlockName=b1 BlockIndex=0 Nodes=h3 BlockSize=1\n",
        );
        let found = found.iter().map(|leaf| format!("{} {}", leaf.name, leaf.nodes.join(",")));
        assert_eq!(Vec::from_iter(found), ["s0 h1,h2", "b1 h3"]);
    }
}
