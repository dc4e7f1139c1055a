//! Copies of the user's files, each at its own absolute path below a root.
//!
//! So a relative path leads where it did, `../` included, and an absolute one only needs a prefix.

mod inventory;
mod words;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, io};

use mh_model::Command;
use mh_source::Diagnostic;

use self::inventory::Inventory;
use super::during;

/// What each trial gets a copy of, beside the working folder and what the arguments name.
#[derive(Clone, Debug)]
pub struct Copying {
    /// The most bytes to copy.
    pub limit: u64,
    /// Further files and folders.
    pub copied: Vec<PathBuf>,
    /// Those that trials use as they are, and so could change.
    pub shared: Vec<PathBuf>,
    /// Those that trials do without.
    pub left_out: Vec<PathBuf>,
    /// Where the copies go, if that is not left to be found out.
    pub scratch: Option<PathBuf>,
}

pub struct Mirror {
    root: PathBuf,
    /// The user's working folder, with no link in its path.
    home: PathBuf,
    inventory: Inventory,
}

impl Mirror {
    /// Finds out what to copy. `root` is plain text to any shell.
    pub fn new(root: PathBuf, copying: &Copying) -> Result<Self, Diagnostic> {
        let home = working_folder()?;
        let mut inventory = Inventory::new(&home, copying)?;
        inventory.include(&home)?;
        for path in &copying.copied {
            existing(path)?;
            inventory.include(&home.join(path))?;
        }
        Ok(Self { root, home, inventory })
    }

    /// The copy of the working folder.
    pub fn directory(&self) -> PathBuf {
        below(&self.root, &self.home)
    }

    /// Makes the copies. The root's folder must exist, and the root must not.
    pub fn build(&self) -> Result<(), Diagnostic> {
        self.inventory.copy_to(&self.root).map_err(during("copy the working folder"))
    }

    /// The same command, on the copies.
    pub fn command(&mut self, command: &Command) -> Result<Command, Diagnostic> {
        let path = self.program(&command.path)?;
        let arguments = command.arguments.iter().map(|word| self.word(word));
        Ok(Command { path, arguments: arguments.collect::<Result<_, _>>()?, environment: vec![] })
    }

    /// Includes what the paths in `word` name, and leads the absolute ones to the copies.
    fn word(&mut self, word: &str) -> Result<String, Diagnostic> {
        let (mut led, mut done) = (String::new(), 0);
        for (start, path) in words::paths(word, &self.home) {
            if self.inventory.include(&self.home.join(path))? && path.is_absolute() {
                led += &word[done..start];
                led += &self.root.to_string_lossy();
                done = start;
            }
        }
        Ok(led + &word[done..])
    }

    /// The same for a variable as `-x` takes it.
    pub fn variable(&mut self, given: &str) -> Result<String, Diagnostic> {
        let own = given.split_once('=').map(|(name, value)| (name, value.to_owned()));
        match own.or_else(|| Some((given, env::var(given).ok()?))) {
            Some((name, value)) if is_only_read(name) => Ok(format!("{name}={value}")),
            Some((name, value)) => Ok(format!("{name}={}", self.word(&value)?)),
            None => Ok(given.to_owned()),
        }
    }

    /// Our variables that lead into the working folder, as `SLURM_SUBMIT_DIR` does, led to the copy.
    pub fn environment(&self) -> Vec<(String, String)> {
        let led = |(name, value): (String, String)| {
            let folders = Path::new(&value).ancestors().take_while(|it| it.is_absolute());
            let home =
                folders.filter(|it| it.canonicalize().is_ok_and(|it| it == self.home)).last();
            let rest = Path::new(&value).strip_prefix(home?).ok()?;
            let copy = PathBuf::from_iter(self.directory().join(rest).components());
            Some((name, copy.to_str()?.to_owned()))
        };
        let ours = env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()))
            .filter(|(name, _)| mh_launch::check_variable_name(name).is_ok())
            .filter(|(name, _)| !is_only_read(name));
        let directory = ("PWD".to_owned(), self.directory().to_string_lossy().into_owned());
        ours.filter_map(led).chain([directory]).collect()
    }

    /// A script may write beside itself, so one that is near is copied. A binary from elsewhere
    /// stays with its libraries.
    fn program(&mut self, path: &str) -> Result<String, Diagnostic> {
        let Ok(found) = mh_launch::find_program(path, &self.home) else { return Ok(path.into()) };
        let real = existing(&found)?;
        let is_inside = real.starts_with(&self.home);
        if !is_inside && is_binary(&real) {
            self.inventory.share(real);
        }
        let is_near = is_inside || found.starts_with(&self.home);
        Ok(match is_near && self.inventory.include_program(&found)? {
            true => below(&self.root, &found).to_string_lossy().into_owned(),
            false if path.contains('/') || is_near => found.to_string_lossy().into_owned(),
            false => path.to_owned(),
        })
    }
}

pub fn working_folder() -> Result<PathBuf, Diagnostic> {
    env::current_dir().map_err(|cause| {
        Diagnostic::error(format!("cannot find the working folder: {cause}"))
            .help("change to the folder in which the program runs")
    })
}

/// Whether the variable `name` says where programs and libraries are.
fn is_only_read(name: &str) -> bool {
    ["_", "PATH", "PYTHONPATH", "CLASSPATH"].contains(&name) || name.starts_with("LD_")
}

fn existing(path: &Path) -> Result<PathBuf, Diagnostic> {
    path.canonicalize().map_err(|cause| missing(path, &cause))
}

fn missing(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot find `{}`: {cause}", path.display()))
        .help("name a file or folder that exists")
}

/// Where the copy of the absolute `path` is.
fn below(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

fn is_binary(program: &Path) -> bool {
    let mut start = [0; 4];
    File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"\x7fELF"
}
