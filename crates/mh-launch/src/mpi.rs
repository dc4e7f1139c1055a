//! Tells which MPI a program was built with, and finds that MPI's starter.

use std::fmt;
use std::fs::File;
use std::path::Path;

use elf::endian::AnyEndian;
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;
use elf::{ElfStream, ParseError, abi};
use mh_model::{Launcher, ProgramKind};

use crate::invocation::Invocation;
use crate::{LaunchError, capture, find_program};

/// A family of MPI libraries. Under the other's starter, each rank takes itself for the only one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MpiLibrary {
    /// Open MPI.
    OpenMpi,
    /// MPICH, and those that share its ABI, such as MVAPICH and Intel MPI.
    Mpich,
}

/// How the names of shared libraries begin. The first that fits decides.
const LIBRARY_NAMES: [(&str, Option<MpiLibrary>); 10] = [
    ("libmpich", Some(MpiLibrary::Mpich)),
    ("libmpi.so.12", Some(MpiLibrary::Mpich)),
    ("libmpifort", Some(MpiLibrary::Mpich)),
    ("libmpicxx", Some(MpiLibrary::Mpich)),
    ("libmpi.so.20", Some(MpiLibrary::OpenMpi)),
    ("libmpi.so.40", Some(MpiLibrary::OpenMpi)),
    ("libmpi_mpifh", Some(MpiLibrary::OpenMpi)),
    ("libmpi_usempi", Some(MpiLibrary::OpenMpi)),
    ("libmpi.", None),
    ("libmpi_", None),
];

impl MpiLibrary {
    /// The library that the executable at `path` links, if it shows.
    pub fn of(path: &Path) -> Option<Self> {
        linked_libraries(&mut open(path)?).ok()?.into_iter().flatten().next()
    }

    /// The library of the `mpirun` in `PATH`, as far as its file tells. Nothing is run.
    pub fn usual() -> Option<Self> {
        Self::behind(&find_program("mpirun", Path::new(".")).ok()?)
    }

    /// The launcher that starts its programs.
    pub fn launcher(self) -> Launcher {
        match self {
            Self::OpenMpi => Launcher::OpenMpi,
            Self::Mpich => Launcher::Mpich,
        }
    }

    /// How the names of its shared libraries begin.
    pub(crate) fn file_names(self) -> impl Iterator<Item = &'static str> {
        LIBRARY_NAMES.into_iter().filter(move |entry| entry.1 == Some(self)).map(|entry| entry.0)
    }

    /// The starter's bare name, since a full path makes Open MPI's put its own folder first in the
    /// ranks' `PATH`. Fails if `program` belongs to the other library.
    pub(crate) fn starter_for(self, program: &Path) -> Result<&'static str, LaunchError> {
        if let Some(library) = Self::of(program).filter(|&library| library != self) {
            return Err(LaunchError::OtherMpi { program: program.to_owned(), library });
        }
        let (names, banner) = match self {
            Self::OpenMpi => (&["mpirun", "mpirun.openmpi"][..], "Open MPI"),
            Self::Mpich => (&["mpirun", "mpiexec.hydra", "mpirun.mpich"][..], "HYDRA"),
        };
        let is_ours = |name: &&str| {
            let Ok(path) = find_program(name, Path::new(".")) else { return false };
            let version = Invocation::new(&path).with(["--version"]);
            Self::behind(&path).map_or_else(
                || capture::ask(&version, &capture::soon()).contains(banner),
                |library| library == self,
            )
        };
        names.iter().copied().find(is_ours).ok_or(LaunchError::StarterMissing(self))
    }

    fn behind(starter: &Path) -> Option<Self> {
        match starter.canonicalize().ok()?.file_name()?.to_str()? {
            "orterun" => Some(Self::OpenMpi),
            "mpiexec.hydra" => Some(Self::Mpich),
            _ => None,
        }
    }
}

impl fmt::Display for MpiLibrary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OpenMpi => "Open MPI",
            Self::Mpich => "MPICH",
        })
    }
}

/// Tells whether the executable at `path` links an MPI library or names `MPI_Init`.
///
/// Gives `None` for a script, and for anything else that is not a readable ELF file. An interpreter
/// that loads MPI as it runs looks plain.
pub fn detect_kind(path: &Path) -> Option<ProgramKind> {
    let mut file = open(path)?;
    let uses_mpi = !linked_libraries(&mut file).ok()?.is_empty()
        || names_mpi_init(file.dynamic_symbol_table().ok()?)
        || names_mpi_init(file.symbol_table().ok()?);
    Some(if uses_mpi { ProgramKind::Mpi } else { ProgramKind::Plain })
}

/// Whether the executable at `path` has MPI's own code within it, and loads no MPI library.
pub fn has_static_mpi(path: &Path) -> bool {
    let is_within = |mut file: ElfFile| {
        let is_alone = linked_libraries(&mut file).ok()?.is_empty();
        let (symbols, names) = file.symbol_table().ok()??;
        let mut defined = symbols.iter().filter(|symbol| !symbol.is_undefined());
        Some(is_alone && defined.any(|it| names.get(it.st_name as usize).is_ok_and(is_mpi_init)))
    };
    open(path).and_then(is_within).unwrap_or(false)
}

type ElfFile = ElfStream<AnyEndian, File>;

fn open(path: &Path) -> Option<ElfFile> {
    ElfFile::open_stream(File::open(path).ok()?).ok()
}

/// For each MPI library that a file needs, its family if that is known.
fn linked_libraries(file: &mut ElfFile) -> Result<Vec<Option<MpiLibrary>>, ParseError> {
    let entries = file.dynamic()?.into_iter().flatten();
    let needed: Vec<u64> =
        entries.filter(|entry| entry.d_tag == abi::DT_NEEDED).map(|entry| entry.d_val()).collect();
    let Some((_, names)) = file.dynamic_symbol_table()? else { return Ok(Vec::new()) };
    Ok(needed.iter().filter_map(|&offset| family(names.get(offset as usize).ok()?)).collect())
}

/// Whether a shared library of this file name is MPI, and then which, if that is known.
pub fn family(library: &str) -> Option<Option<MpiLibrary>> {
    LIBRARY_NAMES.iter().find(|(prefix, _)| library.starts_with(prefix)).map(|&(_, family)| family)
}

fn names_mpi_init(table: Option<(SymbolTable<AnyEndian>, StringTable)>) -> bool {
    table.is_some_and(|(symbols, names)| {
        symbols.iter().any(|symbol| names.get(symbol.st_name as usize).is_ok_and(is_mpi_init))
    })
}

/// Fortran compilers change the case, and append underscores.
fn is_mpi_init(symbol: &str) -> bool {
    let name = symbol.trim_end_matches('_').trim_end_matches("_f08");
    ["MPI_Init", "MPI_Init_thread"].iter().any(|init| name.eq_ignore_ascii_case(init))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_is_plain_and_a_text_file_is_unknown() {
        assert_eq!(detect_kind(Path::new("/bin/sh")), Some(ProgramKind::Plain));
        assert_eq!(detect_kind(Path::new("Cargo.toml")), None);
        assert_eq!(detect_kind(Path::new("absent")), None);
    }

    #[test]
    fn look_alike_names_are_not_mpi() {
        assert_eq!(family("libmpi.so.40"), Some(Some(MpiLibrary::OpenMpi)));
        assert_eq!(family("libmpi.so.12"), Some(Some(MpiLibrary::Mpich)));
        assert_eq!(family("libmpi_cray.so.12"), Some(None));
        assert_eq!(family("libmpir.so.23"), None);
        assert!(is_mpi_init("mpi_init_") && is_mpi_init("mpi_init_thread_f08_"));
        assert!(!is_mpi_init("MPI_Initialized"));
    }
}
