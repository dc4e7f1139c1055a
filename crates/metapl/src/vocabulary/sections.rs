//! The elements that are not statements: the frame of the Code, the System and the Mapping.

use super::Format::{Expression, Keyword, List, Name, Template, Text};
use super::Occurs::{Many, Once};
use super::{AttributeSpec, ElementSpec, PRESET_NAMES, element, optional, required};

const VERSION: AttributeSpec = optional("version", Keyword(&["1"]), "The language's version.");

pub const CODE: &[ElementSpec] = &[
    element("MetaPL", "Describes a parallel program, its machines and what may be chosen.")
        .with(&[VERSION])
        .holding(&[("Code", Once), ("System", Once), ("Mapping", Many)]),
    element("Code", "What the ranks do.")
        .with(&[optional(
            "referenceSpeed",
            Expression,
            "The speed at which the times were taken, in 1e9 flops a second of the gauge's kernel.",
        )])
        .holding(&[
            ("Variable", Many),
            ("MPICommSplit", Many),
            ("Task", Many),
            ("Define", Many),
            ("Include", Many),
        ]),
    element("Task", "The statements that some or all ranks run.")
        .with(&[
            optional("name", Text, "The name by which Spawn, Wait and comm refer to it."),
            optional("when", Expression, "Picks its ranks; by default, those of no other task."),
        ])
        .with_body(),
    element("Define", "A construct of your own, for Call to run.")
        .with(&[required("name", Text, "The name by which Call refers to it.")])
        .with_body()
        .holding(&[("Input", Many)]),
    element("Input", "A value that each Call of a Define gives as an attribute.").with(&[
        required("name", Name, "The name of the attribute, and of the variable that it sets."),
        optional("default", Expression, "Its value when the Call gives none."),
    ]),
    element("Include", "Reads the definitions of a Library file.").with(&[required(
        "file",
        Text,
        "Its path, relative to this file.",
    )]),
    element("Library", "The root of a file for Include.")
        .with(&[VERSION])
        .holding(&[("Define", Many), ("Include", Many)]),
];

const KIND: AttributeSpec =
    optional("kind", Keyword(&PRESET_NAMES), "Presets the network; Ethernet by default.");
const BANDWIDTH: AttributeSpec =
    optional("bandwidth", Expression, "The bandwidth of each link, with a unit, as in 1Gbps.");
const LATENCY: AttributeSpec =
    optional("latency", Expression, "The latency of each link, with a unit, as in 50us.");
const MEDIUM: AttributeSpec = optional(
    "medium",
    Keyword(&["switched", "shared"]),
    "Whether each member has the bandwidth to itself, or all share it.",
);
const CPUS: AttributeSpec = optional("CPUs", Expression, "The cores of a node.");
const SLOTS: AttributeSpec =
    optional("slots", Expression, "How many of the cores to offer; by default, all.");
const MAX_SLOTS: AttributeSpec =
    optional("maxSlots", Expression, "The most ranks on a node, even when oversubscribing.");
const SPEED: AttributeSpec =
    optional("speed", Expression, "A core's speed; 1 is 1e9 flops a second.");
const LOAD: AttributeSpec = optional("load", Expression, "The busy processes of others on a node.");
const MEMORY: AttributeSpec = optional("memory", Expression, "A node's memory, as in 16GiB.");
const PRICE: AttributeSpec = optional("price", Expression, "The price of one core for an hour.");
const RSL: AttributeSpec =
    optional("rsl", Text, "A file of further RSL relations for a node, relative to this file.");
const RELATIONS: AttributeSpec = optional("relations", Text, "Such relations, written in place.");

const CLUSTER: &[AttributeSpec] = &[
    required("name", Text, "Its name, in any letter case. With no Node, also the host's name."),
    optional("HeSSEconfig", Text, "A file that gives what is not written here."),
    KIND,
    BANDWIDTH,
    LATENCY,
    MEDIUM,
    optional("backboneBandwidth", Expression, "A limit on the switch as a whole."),
    optional("backboneLatency", Expression, "The latency of the switch; 0 by default."),
    optional("burst", Expression, "What a shaped link lets through at once after a rest."),
    optional("localBandwidth", Expression, "The bandwidth between two ranks of one node."),
    optional("localLatency", Expression, "The latency between two ranks of one node."),
    optional("contact", Text, "The contact string of its Globus gatekeeper."),
    CPUS,
    SLOTS,
    MAX_SLOTS,
    SPEED,
    LOAD,
    MEMORY,
    PRICE,
    RSL,
    RELATIONS,
];

pub const SYSTEM: &[ElementSpec] = &[
    element("System", "The machines.").holding(&[
        ("Cluster", Many),
        ("Network", Many),
        ("Client", Once),
    ]),
    element("Cluster", "Nodes on one switch. What it says of a node holds for all of them.")
        .with(CLUSTER)
        .not_both(["rsl", "relations"])
        .holding(&[("Node", Many)]),
    element("Node", "One machine, or several that are alike.")
        .with(&[
            required("name", Text, "A host name, or a list such as h[1-7],gpu."),
            CPUS,
            SLOTS,
            MAX_SLOTS,
            SPEED,
            LOAD,
            MEMORY,
            PRICE,
            RSL,
            RELATIONS,
        ])
        .not_both(["rsl", "relations"])
        .holding(&[("Load", Many)]),
    element("Load", "Further busy processes, which may end.").with(&[
        required("processes", Expression, "How many."),
        optional("until", Expression, "When they end, with a unit; by default, never."),
    ]),
    element("Network", "Joins clusters.")
        .with(&[
            optional("name", Text, "The name that summaries show."),
            KIND,
            BANDWIDTH,
            LATENCY,
            MEDIUM,
        ])
        .holding(&[("ClusterRef", Many)]),
    element("ClusterRef", "A member of a Network.")
        .with(&[
            optional("name", Text, "A Cluster or the Client."),
            optional("target", Text, "The same as name."),
        ])
        .one_of(["name", "target"]),
    element("Client", "The machine that requests come from. It takes no ranks.")
        .with(CLUSTER)
        .not_both(["rsl", "relations"])
        .holding(&[("Load", Many)]),
];

const AIMS: &[&str] = &["ApplicationTime", "CoreSeconds", "Cost"];

pub const MAPPING: &[ElementSpec] =
    &[
        element("Mapping", "What may be chosen, to what end, and what to start.").holding(&[
            ("Parameter", Many),
            ("Require", Many),
            ("NumberOfProcesses", Once),
            ("Placement", Once),
            ("Target", Once),
            ("Memory", Once),
            ("Executable", Once),
        ]),
        element("NumberOfProcesses", "The rank count. Without it, any count may be chosen.")
            .with(&[required("value", Expression, "A count, or Parameter to have it chosen.")]),
        element("Placement", "Fixes the host of each rank, and so the rank count.")
            .with(&[required("hosts", Text, "A list in rank order, such as h3,h[1-2],h3.")]),
        element("Parameter", "A value for the search to choose.")
            .with(&[
                optional("name", Name, "NumberOfProcesses, or the name of a variable."),
                optional("value", Name, "The same as name."),
                optional("min", Expression, "The least value."),
                optional("max", Expression, "The greatest value."),
                optional("step", Expression, "The distance between values; 1 by default."),
                optional("values", List, "The values, with commas, in place of min and max."),
            ])
            .one_of(["name", "value"]),
        element("Require", "Rules out some choices.").with(&[required(
            "test",
            Expression,
            "What must hold of size and the parameters.",
        )]),
        element("Target", "What the search minimises.")
            .with(&[
                optional("name", Keyword(AIMS), "The quantity; ApplicationTime by default."),
                optional("value", Keyword(AIMS), "The same as name."),
                optional("deadline", Expression, "The longest acceptable time, with a unit."),
                optional("budget", Expression, "The highest acceptable cost."),
                optional("efficiency", Expression, "The lowest acceptable efficiency, up to 1."),
            ])
            .not_both(["name", "value"]),
        element("Memory", "The memory that each rank needs.").with(&[required(
            "value",
            Expression,
            "A size. A bare number is bytes.",
        )]),
        element("Executable", "The program to start.")
            .with(&[
                required("path", Template, "A name in PATH, or a path relative to this file."),
                optional("kind", Keyword(&["mpi", "plain"]), "Whether it needs MPI to start it."),
            ])
            .holding(&[("Argument", Many), ("Environment", Many)]),
        element("Argument", "One argument of the program.").with(&[required(
            "value",
            Template,
            "The text, with {{expression}} for values.",
        )]),
        element("Environment", "An environment variable for every rank.").with(&[
            required("name", Text, "Its name."),
            required("value", Template, "The text, with {{expression}} for values."),
        ]),
    ];
