//! A cluster, from what is written inline and what its `HeSSEconfig` file says.

use mh_model::hostlist::{self, MAX_HOSTS};
use mh_model::platform::{ClusterSpec, Host, Wire};
use rustc_hash::FxHashMap;

use super::hosts::Traits;
use super::{Domain, Reader};
use crate::expression::Measure;
use crate::limits::MAX_HOST_NAME_BYTES;
use crate::tree::{Attribute, Element, Files};

/// The most digits that a range in a host list stands for.
const RANGE_DIGITS: usize = 20;

/// Hosts that one element describes.
type Nodes = (Vec<String>, Traits);

impl Reader<'_> {
    pub(super) fn cluster(&mut self, inline: &Element) -> ClusterSpec {
        let file = self.configuration(inline);
        let mut cluster = ClusterSpec::new(inline.word("name").unwrap_or(""), Vec::new());
        for layer in file.iter().chain([inline]) {
            self.apply_network(layer, &mut cluster);
        }
        let (filed_traits, filed) = match &file {
            Some(file) => (self.traits(file), self.nodes(file)),
            None => Default::default(),
        };
        let (inline_traits, mut listed) = (self.traits(inline), self.nodes(inline));
        let filed_by_name: FxHashMap<&String, &Traits> = filed
            .iter()
            .flat_map(|(names, traits)| names.iter().map(move |name| (name, traits)))
            .collect();
        if inline.child("Node").is_none() {
            listed = filed.iter().map(|(names, _)| (names.clone(), Traits::default())).collect();
        }
        if file.iter().chain([inline]).all(|layer| layer.child("Node").is_none()) {
            listed.extend(self.sole_host(inline).map(|name| (vec![name], Traits::default())));
        }
        for (names, own) in &listed {
            for name in names {
                let mut host = Host::new(name);
                let layers = [
                    Some(&filed_traits),
                    filed_by_name.get(name).copied(),
                    Some(&inline_traits),
                    Some(own),
                ];
                layers.into_iter().flatten().for_each(|traits| traits.apply(&mut host));
                cluster.hosts.push(host);
            }
        }
        cluster
    }

    fn configuration(&mut self, inline: &Element) -> Option<Element> {
        let attribute = inline.attribute("HeSSEconfig")?;
        if Files::is_missing(attribute, "defaults take its place", self.report) {
            return None;
        }
        let file = self.files.element(attribute, inline.name(), self.report)?;
        if let Some(further) = file.attribute("HeSSEconfig") {
            let message = "a configuration file cannot name another";
            self.report.error(
                further.span(),
                message,
                "copy what the other one says into this one",
            );
        }
        Some(file)
    }

    fn apply_network(&mut self, layer: &Element, cluster: &mut ClusterSpec) {
        cluster.fabric = self.fabric(layer, cluster.fabric);
        let burst = self.quantity(layer, "burst", Measure::Bytes, Domain::FromZero);
        cluster.burst = burst.map_or(cluster.burst, |bytes| bytes as u64);
        cluster.shared_memory =
            self.wire(layer, ["localBandwidth", "localLatency"], cluster.shared_memory);
        let names @ [bandwidth, latency] = ["backboneBandwidth", "backboneLatency"];
        if cluster.backbone.is_some() || layer.attribute(bandwidth).is_some() {
            let base = cluster.backbone.unwrap_or(Wire { latency: 0.0, ..cluster.fabric.wire });
            cluster.backbone = Some(self.wire(layer, names, base));
        } else if let Some(latency) = layer.attribute(latency) {
            self.report.error(
                latency.span(),
                "this backbone has no bandwidth",
                format!("add `{bandwidth}`"),
            );
        }
        if let Some(contact) = layer.word("contact") {
            cluster.contact = Some(contact.to_owned());
        }
    }

    fn nodes(&mut self, cluster: &Element) -> Vec<Nodes> {
        let (mut nodes, mut seen) = (Vec::new(), FxHashMap::default());
        for node in cluster.all("Node") {
            let traits = self.traits(node);
            let Some(list) = node.attribute("name") else { continue };
            let names = self.host_names(list);
            let repeat =
                names.iter().find_map(|name| Some((name, seen.insert(name.clone(), list.span())?)));
            if let Some((name, first)) = repeat {
                let help = "list each host once, and give it `CPUs` for more ranks";
                self.report.repeated(&format!("the host `{name}`"), list.span(), first, help);
            }
            nodes.push((names, traits));
        }
        nodes
    }

    /// A cluster without nodes is one host of its own name.
    fn sole_host(&mut self, cluster: &Element) -> Option<String> {
        let name = cluster.attribute("name")?;
        let host = self.host_names(name).pop()?;
        if host != name.word() {
            let message = format!("`{}` is not the name of one host", name.word());
            self.report.error(name.span(), message, "list a cluster's hosts in `<Node>` elements");
        }
        Some(host)
    }

    fn host_names(&mut self, list: &Attribute) -> Vec<String> {
        if self.host_count > MAX_HOSTS {
            return Vec::new();
        }
        let longest = |item: &str| {
            let stems = item.split(']').map(|part| part.split('[').next().map_or(0, str::len));
            stems.sum::<usize>() + RANGE_DIGITS * item.matches('[').count()
        };
        let items = || hostlist::items(list.word());
        let message = if items().next().is_none() {
            "this names no host".to_owned()
        } else if items().any(|item| longest(item) > MAX_HOST_NAME_BYTES) {
            format!("a host's name may have at most {MAX_HOST_NAME_BYTES} bytes")
        } else if items().any(|item| item.starts_with('-')) {
            "a host's name cannot begin with `-`".to_owned()
        } else {
            match hostlist::expand(list.word()) {
                Ok(names) if self.host_count + names.len() <= MAX_HOSTS => {
                    self.host_count += names.len();
                    return names;
                }
                Ok(_) | Err(hostlist::HostListError::TooMany) => {
                    self.host_count = usize::MAX;
                    format!("the system has more than {MAX_HOSTS} hosts")
                }
                Err(error) => error.to_string(),
            }
        };
        self.report.error(list.span(), message, "write hosts as in `gpu1` or `h[1-7],h09`");
        Vec::new()
    }
}
