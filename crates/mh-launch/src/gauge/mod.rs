//! What measuring a host takes: a shell there, and the files of its MPI.

use std::path::Path;
use std::process::Command;

use crate::invocation::Invocation;
use crate::{LaunchError, MpiLibrary, capture, find_program, host, ssh};

/// A POSIX shell on `host`, which reads its script from stdin. Slurm's hosts are reached by `srun`.
pub fn shell_on(host: &str, is_slurms: bool) -> Result<Command, LaunchError> {
    let shell = if !host::is_valid_name(host) {
        return Err(LaunchError::InvalidHost(host.to_owned()));
    } else if is_slurms {
        let step = ["--nodes=1", "--ntasks=1", "--overlap", "--mpi=none", "--unbuffered"];
        Invocation::new("srun").with(step).with([&format!("--nodelist={host}"), "/bin/sh"])
    } else if host::is_this_machine(host) {
        Invocation::new("/bin/sh")
    } else {
        ssh::shell(host, &[], &capture::soon())
    };
    let mut shell = shell.command();
    // It would describe our own login, where the gauge looks for the host's address.
    shell.env_remove("SSH_CONNECTION");
    Ok(shell)
}

/// Where `library` may be loaded from: beside its starter, or wherever the system looks.
pub fn library_files(library: MpiLibrary) -> Vec<String> {
    let names: &[&str] = match library {
        MpiLibrary::OpenMpi => &["libmpi.so.40", "libmpi.so.20"],
        MpiLibrary::Mpich => &["libmpich.so.12", "libmpi.so.12"],
    };
    let starter = find_program("mpirun", Path::new(".")).ok().and_then(|it| it.canonicalize().ok());
    let prefix = starter.as_deref().and_then(|starter| starter.ancestors().nth(2));
    let beside = prefix.into_iter().flat_map(|prefix| ["lib", "lib64"].map(|it| prefix.join(it)));
    let files = beside.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    let files = files.filter(|file| file.exists()).map(|file| file.to_string_lossy().into_owned());
    files.chain(names.iter().map(|&name| name.to_owned())).collect()
}
