//! What a mirror holds. No link in it leads to a file that a trial could harm.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, symlink};
use std::path::{self, Component, Path, PathBuf};

use mh_model::units::Bytes;
use mh_source::Diagnostic;
use rustix::fs::Access;

use super::{Copying, below, existing, missing};
use crate::learn::scratch;
use crate::store;

/// Every item counts as this much at least, so that the limit also bounds their number.
const BLOCK: u64 = 4096;
/// As many links as Linux follows in one path.
const MOST_LINKS: u32 = 40;
/// Where executables belong to an installation, even for root.
const INSTALLED: [&str; 4] = ["/bin", "/opt", "/sbin", "/usr"];

enum Item {
    Folder,
    File,
    /// A link to the mirror's item for this path.
    Link(PathBuf),
    /// A link to the real one.
    Original,
}

pub struct Inventory {
    home: PathBuf,
    limit: u64,
    shared: Vec<PathBuf>,
    left_out: Vec<PathBuf>,
    /// By their real paths, and so each folder directly before its content.
    items: BTreeMap<PathBuf, Item>,
    /// Those that have been counted, and gone through if they are folders.
    visited: BTreeSet<PathBuf>,
    total: u64,
    /// The bytes under each name that the user would know.
    shares: BTreeMap<PathBuf, u64>,
}

impl Inventory {
    pub fn new(home: &Path, copying: &Copying) -> Result<Self, Diagnostic> {
        let shared = copying.shared.iter().map(|it| existing(it)).collect::<Result<Vec<_>, _>>()?;
        let left_out = copying.left_out.iter().map(|it| itself(it).map_err(|e| missing(it, &e)));
        let left_out = left_out.collect::<Result<Vec<_>, _>>()?;
        if let Some(path) = shared.iter().chain(&left_out).find(|path| home.starts_with(path)) {
            let error = format!("`{}` holds the working folder, which is copied", path.display());
            return Err(Diagnostic::error(error).help("name only parts of it"));
        }
        let (items, visited, total, shares) = Default::default();
        let (home, limit) = (home.to_owned(), copying.limit);
        Ok(Self { home, limit, shared, left_out, items, visited, total, shares })
    }

    pub fn share(&mut self, real: PathBuf) {
        if let Some(item) = self.items.get_mut(&real) {
            *item = Item::Original;
        }
        self.shared.push(real);
    }

    /// Adds what the absolute `path` names, or as much of the way there as exists. Tells whether a
    /// trial needs to be led to the mirror for it.
    pub fn include(&mut self, path: &Path) -> Result<bool, Diagnostic> {
        let real = self.reach(path, &mut { MOST_LINKS });
        self.fill(&real, &real)?;
        Ok(!self.is_original(&real))
    }

    /// The same, even within a folder that is left out.
    pub fn include_program(&mut self, path: &Path) -> Result<bool, Diagnostic> {
        let left_out = std::mem::take(&mut self.left_out);
        let included = self.include(path);
        self.left_out = left_out;
        included
    }

    pub fn copy_to(&self, root: &Path) -> io::Result<()> {
        fs::create_dir(root)?;
        let mut original: Option<&Path> = None;
        for (path, item) in &self.items {
            // Making anything there would make it among the user's files.
            if original.is_some_and(|folder| path.starts_with(folder)) {
                continue;
            }
            let copy = below(root, path);
            match item {
                Item::Folder => fs::create_dir(copy)?,
                Item::File => copy_file(path, &copy)?,
                Item::Link(target) => symlink(below(root, target), copy)?,
                Item::Original => symlink(*original.insert(path), copy)?,
            }
        }
        Ok(())
    }

    /// Adds the folders and links on the way to `path`, and gives its real path.
    fn reach(&mut self, path: &Path, links_left: &mut u32) -> PathBuf {
        let mut real = PathBuf::from("/");
        for component in path.components() {
            match component {
                Component::ParentDir => drop(real.pop()),
                Component::Normal(name) => {
                    real.push(name);
                    real = self.pass(real, links_left);
                }
                _ => {}
            }
        }
        real
    }

    /// Adds one step of such a way, and gives where it leads.
    fn pass(&mut self, path: PathBuf, links_left: &mut u32) -> PathBuf {
        let Ok(metadata) = path.symlink_metadata() else { return path };
        if self.is_shared(&path) {
            self.items.insert(path.clone(), Item::Original);
        } else if metadata.is_dir() {
            self.items.insert(path.clone(), Item::Folder);
        } else if let Some(target) = path.read_link().ok().filter(|_| *links_left > 0) {
            *links_left -= 1;
            let target = self.reach(&path.with_file_name("").join(target), links_left);
            self.items.insert(path, Item::Link(target.clone()));
            return target;
        }
        path
    }

    /// Adds `path` and all within it. The way there has been added, and `named` led to it.
    fn fill(&mut self, path: &Path, named: &Path) -> Result<(), Diagnostic> {
        let is_scratch =
            path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(scratch::PREFIX));
        let is_unwanted = is_scratch || self.left_out.iter().any(|it| path.starts_with(it));
        let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
        if is_unwanted || !self.visited.insert(path.to_owned()) {
            return Ok(());
        }
        if self.is_shared(path) || self.is_safe(path, &metadata) {
            self.items.insert(path.to_owned(), Item::Original);
            return self.count(path, named, 0);
        }
        self.count(path, named, if metadata.is_file() { metadata.len() } else { 0 })?;
        if metadata.is_file() {
            self.items.insert(path.to_owned(), Item::File);
        } else if metadata.is_symlink() {
            self.include(path)?;
        } else if metadata.is_dir() {
            self.pass(path.to_owned(), &mut 0);
            store::entries(path).try_for_each(|child| self.fill(&child, named))?;
        }
        Ok(())
    }

    fn count(&mut self, path: &Path, named: &Path, bytes: u64) -> Result<(), Diagnostic> {
        let first = path.strip_prefix(&self.home).ok().and_then(|inner| inner.iter().next());
        *self.shares.entry(first.map_or(named, Path::new).to_owned()).or_default() +=
            bytes.max(BLOCK);
        self.total += bytes.max(BLOCK);
        if self.total <= self.limit {
            return Ok(());
        }
        let (largest, &bytes) = self.shares.iter().max_by_key(|it| it.1).expect("one was added");
        let [limit, bytes] = [self.limit, bytes].map(|bytes| Bytes(bytes as f64));
        Err(Diagnostic::error(format!("each trial would need a copy of more than {limit}"))
            .note(format!("`{}` alone has {bytes} or more", largest.display()))
            .help(
                "name what the program does not need with `--leave-out`, and what it \
                         only reads with `--share`, or raise `--copy-limit`",
            ))
    }

    fn is_shared(&self, path: &Path) -> bool {
        let is_device = path.starts_with("/dev") && !path.starts_with("/dev/shm");
        is_device && path != Path::new("/dev")
            || path.starts_with("/proc")
            || path.starts_with("/sys")
            || self.shared.iter().any(|shared| path.starts_with(shared))
    }

    /// Whether `path` is a file that needs no copy.
    fn is_safe(&self, path: &Path, metadata: &Metadata) -> bool {
        let is_installed = metadata.mode() & 0o111 != 0
            && INSTALLED.iter().any(|it| path.starts_with(it) && !self.home.starts_with(it));
        let is_foreign = || metadata.uid() != rustix::process::geteuid().as_raw();
        metadata.is_file()
            && (is_installed
                || !path.starts_with(&self.home)
                    && is_foreign()
                    && rustix::fs::access(path, Access::WRITE_OK).is_err())
    }

    fn is_original(&self, real: &Path) -> bool {
        real.ancestors().any(|path| matches!(self.items.get(path), Some(Item::Original)))
    }
}

/// The real path of `path`, or of the link if it is one.
fn itself(path: &Path) -> io::Result<PathBuf> {
    let path = PathBuf::from_iter(path::absolute(path)?.components());
    match (path.is_symlink(), path.parent(), path.file_name()) {
        (true, Some(folder), Some(name)) => Ok(folder.canonicalize()?.join(name)),
        _ => path.canonicalize(),
    }
}

/// Keeps the time too, by which programs pick the latest restart file.
fn copy_file(path: &Path, copy: &Path) -> io::Result<()> {
    let mut source = match File::open(path) {
        // The program could not have read it either.
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => {
            return Ok(());
        }
        source => source?,
    };
    let (metadata, mut copy) = (source.metadata()?, File::create_new(copy)?);
    io::copy(&mut source, &mut copy)?;
    copy.set_modified(metadata.modified()?)?;
    copy.set_permissions(metadata.permissions())
}
