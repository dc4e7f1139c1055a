//! How the system's `ssh` is called, and how its connections are shared.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::capture::{self, Deadline};
use crate::invocation::Invocation;
use crate::{runtime_folder, scratch};

/// Makes ssh fail where it would ask for a password or about a host key.
pub(crate) const NEVER_PROMPT: &str = "-oBatchMode=yes";

/// Gives up on a host after five silent minutes. A shorter outage must not end a long run.
const KEEP_ALIVE: [&str; 2] = ["-oServerAliveInterval=30", "-oServerAliveCountMax=10"];

/// A socket's path holds 107 bytes. ssh turns `%C` into 40, and adds 17 while it binds.
const LONGEST_CONTROL_PATH: usize = 107 - 17 - 40 + "%C".len();

/// The command that runs a POSIX shell on `host`, which reads its script from stdin. The login
/// shell, of whatever dialect, sees only two plain words.
pub(crate) fn shell(host: &str, extra_arguments: &[String], deadline: Deadline) -> Invocation {
    // For each option ssh keeps the first value, so the user's come first.
    Invocation::new("ssh")
        .with(extra_arguments)
        .with(["-T"])
        .with(options(&[host], deadline))
        .with(["--", host, "exec sh"])
}

/// The options that suit all of `hosts`. None of them holds a space.
pub(crate) fn options(hosts: &[&str], deadline: Deadline) -> Vec<String> {
    static CONTROL_PATH: LazyLock<Option<String>> = LazyLock::new(control_path);
    let mut options = vec![NEVER_PROMPT.to_owned()];
    let own = Vec::from_iter(hosts.iter().map(|host| OwnSettings::of(host, deadline)));
    if !own.iter().any(|own| own.has_keep_alive) {
        options.extend(KEEP_ALIVE.map(String::from));
    }
    if let Some(path) = &*CONTROL_PATH
        && !own.iter().any(|own| own.has_control_path)
    {
        options.extend([
            "-oControlMaster=auto".to_owned(),
            format!("-oControlPath={path}"),
            "-oControlPersist=600".to_owned(),
        ]);
    }
    options
}

/// What the user's configuration says about a host, which our options would override.
#[derive(Clone, Copy)]
struct OwnSettings {
    has_control_path: bool,
    has_keep_alive: bool,
}

impl OwnSettings {
    fn of(host: &str, deadline: Deadline) -> Self {
        static ANSWERS: Mutex<BTreeMap<String, OwnSettings>> = Mutex::new(BTreeMap::new());
        let answers = || ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&known) = answers().get(host) {
            return known;
        }
        let settings = capture::ask(&Invocation::new("ssh").with(["-G", "--", host]), deadline);
        let value = |key: &str| settings.lines().find_map(|line| line.strip_prefix(key));
        let answer = Self {
            has_control_path: value("controlpath ").is_some(),
            // Debian's ssh reports 300 under `BatchMode`, where nobody has set anything.
            has_keep_alive: value("serveraliveinterval ")
                .is_some_and(|it| it != "0" && it != "300"),
        };
        answers().insert(host.to_owned(), answer);
        answer
    }
}

fn control_path() -> Option<String> {
    runtime_folder::bases().find_map(|base| control_path_in(&base))
}

fn control_path_in(base: &Path) -> Option<String> {
    let folder = runtime_folder::within(base)?;
    let path = format!("{}/{}-%C", folder.display(), runtime_folder::network());
    (scratch::is_plain(&folder) && path.len() <= LONGEST_CONTROL_PATH).then_some(path)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};

    use super::*;

    #[test]
    fn sockets_go_only_into_a_private_folder() {
        let base = tempfile::tempdir_in("/tmp").unwrap();
        let path = control_path_in(base.path()).unwrap();
        let folder = Path::new(&path).parent().unwrap();
        assert_eq!(fs::metadata(folder).unwrap().mode() & 0o777, 0o700);
        fs::set_permissions(folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert_eq!(control_path_in(base.path()), None);
    }

    #[test]
    fn a_long_or_odd_folder_is_passed_over() {
        let base = tempfile::tempdir_in("/tmp").unwrap();
        for name in ["a b", "%h", &"x".repeat(40)] {
            fs::create_dir(base.path().join(name)).unwrap();
            assert_eq!(control_path_in(&base.path().join(name)), None, "{name}");
        }
    }
}
