//! One order for the call sites of all ranks and runs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Trial;
use super::profile::Key;

/// Keeps the order in which each rank first came to the keys, as far as ranks agree. Among keys that
/// no rank orders, such as a master's and a worker's, the earlier in time comes first.
pub fn keys(trials: &[&Trial]) -> Vec<Key> {
    let (mut times, mut keys, mut links) = (FxHashMap::default(), Vec::new(), FxHashSet::default());
    for profile in trials.iter().rev().map(|trial| &trial.profile) {
        let duration = (profile.elapsed / f64::from(profile.ranks())).max(f64::MIN_POSITIVE);
        for sequence in &profile.sequences {
            links.extend(sequence.windows(2).map(|pair| (pair[0], pair[1])));
            for key in sequence {
                times.entry(*key).or_insert_with(|| {
                    keys.push(*key);
                    profile.activities[key].span[0] / duration
                });
            }
        }
    }
    keys.sort_by(|a, b| times[a].total_cmp(&times[b]));
    let (mut awaited, mut followers) =
        (FxHashMap::<Key, u32>::default(), FxHashMap::<Key, Vec<Key>>::default());
    for (before, after) in links {
        *awaited.entry(after).or_default() += 1;
        followers.entry(before).or_default().push(after);
    }
    let mut ordered = Vec::new();
    while !keys.is_empty() {
        let ready = keys.iter().position(|key| awaited.get(key).is_none_or(|&count| count == 0));
        let key = keys.remove(ready.unwrap_or(0));
        for follower in followers.remove(&key).unwrap_or_default() {
            awaited.entry(follower).and_modify(|count| *count -= 1);
        }
        ordered.push(key);
    }
    ordered
}
