//! Putting together the shell scripts that run on other hosts.

use crate::invocation::exports;
use crate::job::Environment;

/// The functions of `source` and of `readiness.sh`, and a `set_environment` for them to call.
pub(super) fn definitions(source: &str, environment: &Environment) -> String {
    let code: String = [include_str!("readiness.sh"), source]
        .iter()
        .flat_map(|source| source.split_inclusive('\n'))
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .collect();
    format!("{code}set_environment() {{\n{}:\n}}\n", exports(environment))
}
