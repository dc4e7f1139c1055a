//! Gets the recorder that suits a program's MPI.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use mh_launch::{MpiLibrary, find_program};
use mh_learn::record;
use mh_source::Diagnostic;
use tempfile::NamedTempFile;

use crate::store::{self, Digest};

/// The compiler that the user has `named`, or else that of `library`.
pub fn find_compiler(
    named: Option<&str>,
    library: Option<MpiLibrary>,
) -> Result<PathBuf, Diagnostic> {
    let find = |name: &str| find_program(name, Path::new("."));
    if let Some(name) = named {
        return find(name).map_err(|error| Diagnostic::error(format!("in `--mpicc`, {error}")));
    }
    let usual = MpiLibrary::usual();
    let library = library.or(usual);
    // Debian has both side by side, and its bare `mpicc` need not belong to its bare `mpirun`.
    let suffixed = library.map(|library| format!("mpicc.{}", library.launcher()));
    let bare = (usual.is_none() || usual == library).then(|| "mpicc".to_owned());
    let names = Vec::from_iter(suffixed.into_iter().chain(bare));
    let starter = find("mpirun").ok();
    let beside = starter.iter().flat_map(|it| names.iter().map(|name| it.with_file_name(name)));
    let mut candidates = beside.chain(names.iter().map(PathBuf::from));
    candidates.find_map(|path| find(path.to_str()?).ok()).ok_or_else(|| {
        let library = library.map_or("the program's MPI".to_owned(), |it| it.to_string());
        Diagnostic::error(format!("cannot find the `mpicc` of {library}"))
            .note("it compiles the small library that records the program's calls")
            .help("install that MPI's development files or load its module, or give `--mpicc`")
    })
}

/// Puts the recorder at `path`, from the cache if it has been compiled before.
pub fn provide(compiler: &Path, path: &Path) -> Result<(), Diagnostic> {
    let cached = store::cache_folder("recorders").map(|folder| folder.join(file_name(compiler)));
    if cached.as_ref().is_some_and(|cached| fs::copy(cached, path).is_ok()) {
        return Ok(());
    }
    record::compile(compiler, path).map_err(|error| {
        Diagnostic::error(error.to_string())
            .help("name the compiler of the program's MPI with `--mpicc`")
    })?;
    // Without a cache, the next command only takes longer.
    let _ = cached.map(|cached| keep(path, &cached));
    Ok(())
}

fn keep(path: &Path, cached: &Path) -> io::Result<()> {
    let folder = cached.with_file_name("");
    store::make_folder(&folder)?;
    let draft = NamedTempFile::new_in(folder)?;
    fs::copy(path, &draft)?;
    Ok(draft.into_temp_path().persist(cached)?)
}

/// A wrapper acts by the name that it is called by, and an upgrade replaces its file.
fn file_name(compiler: &Path) -> String {
    let mut digest = Digest::default();
    digest.add((record::SOURCES, env::consts::ARCH, compiler, compiler.canonicalize().ok()));
    digest.add(compiler.metadata().ok().map(|file| (file.len(), file.modified().ok())));
    digest.finish() + ".so"
}
