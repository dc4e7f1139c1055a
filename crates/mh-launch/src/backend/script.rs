//! Putting together shell scripts.

use crate::invocation::exports;
use crate::job::Environment;

/// The functions of `source` and of `readiness.sh`, and a `set_environment` for them to call.
pub(super) fn definitions(source: &str, environment: &Environment) -> String {
    let code = [include_str!("readiness.sh"), source].map(without_comments).concat();
    format!("{code}set_environment() {{\n{}:\n}}\n", exports(environment))
}

pub(super) fn without_comments(source: &str) -> String {
    let is_code = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    source.split_inclusive('\n').filter(is_code).collect()
}
