//! Files that are written under a hidden name, and then take their own all together or not at all.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;
use tempfile::{NamedTempFile, TempPath};
use tieout_core::unfinished::Unfinished;
use tieout_core::{Control, Error, Result};

const PREFIX: &str = ".tieout-";

/// An unfinished file beside its destination. Dropping it removes it.
pub struct Staged {
    path: PathBuf,
    unfinished: NamedTempFile,
    _listed: Unfinished,
}

impl Staged {
    /// Checks that a file could be created at `path`, and leaves no trace.
    pub(crate) fn probe(path: &Path) -> Result<()> {
        tempfile::tempfile_in(folder(&destination(path))).map(drop).map_err(|error| failed(path, &error))
    }

    /// Starts the file that will be `path`, and returns a handle to write it through.
    pub fn create(path: &Path) -> Result<(Self, File)> {
        let path = destination(path);
        let mut builder = tempfile::Builder::new();
        // As for any new file, the umask decides; a file that is replaced passes on its own.
        #[cfg(unix)]
        builder.permissions(
            path.metadata()
                .map_or(std::os::unix::fs::PermissionsExt::from_mode(0o666), |old| old.permissions()),
        );
        let unfinished =
            builder.prefix(PREFIX).tempfile_in(folder(&path)).map_err(|error| failed(&path, &error))?;
        let file = unfinished.as_file().try_clone().map_err(|error| failed(&path, &error))?;
        Ok((Self { path, _listed: Unfinished::new(unfinished.path()), unfinished }, file))
    }

    /// Starts the file that will be `path`, with all that it is to hold.
    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let (staged, mut file) = Self::create(path)?;
        io::Write::write_all(&mut file, bytes).map_err(|error| staged.failed(&error))?;
        Ok(staged)
    }

    /// Makes `bytes` the file at `path`, or else leaves that as it was.
    pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
        Self::commit(vec![Self::holding(path, bytes)?], None, &Control::default())
    }

    /// The error for a write that failed.
    pub fn failed(&self, error: &io::Error) -> Error {
        failed(&self.path, error)
    }

    /// Puts every file in place and removes `obsolete`, or else leaves all as it was.
    pub fn commit(files: Vec<Self>, obsolete: Option<&Path>, control: &Control) -> Result<()> {
        for file in &files {
            file.unfinished.as_file().sync_all().map_err(|error| file.failed(&error))?;
            control.check()?;
        }
        let mut undo = Vec::new();
        let outcome = replace(files, obsolete, &mut undo);
        if outcome.is_err() {
            for (path, earlier) in undo.into_iter().rev() {
                match earlier {
                    // What cannot be put back is at least not destroyed.
                    Some(earlier) => drop(earlier.persist(path).map_err(|stuck| stuck.path.keep())),
                    None => drop(fs::remove_file(path)),
                }
            }
        }
        outcome
    }
}

/// Notes in `undo` each path that it touches, and where that path's earlier file went.
fn replace(
    files: Vec<Staged>,
    obsolete: Option<&Path>,
    undo: &mut Vec<(PathBuf, Option<TempPath>)>,
) -> Result<()> {
    if let Some(path) = obsolete {
        undo.extend(set_aside(path)?.map(|earlier| (path.to_owned(), Some(earlier))));
    }
    let mut files = files.into_iter().peekable();
    while let Some(Staged { path, unfinished, _listed }) = files.next() {
        // Nothing can fail after the last rename, so that one needs no way back.
        if files.peek().is_some() {
            undo.push((path.clone(), set_aside(&path)?));
        }
        unfinished.persist(&path).map_err(|stuck| failed(&path, &stuck.error))?;
    }
    Ok(())
}

fn set_aside(path: &Path) -> Result<Option<TempPath>> {
    if !path.is_file() {
        return Ok(None);
    }
    let aside =
        tempfile::Builder::new().prefix(PREFIX).tempfile_in(folder(path)).map(NamedTempFile::into_temp_path);
    aside
        .and_then(|aside| fs::rename(path, &aside).map(|()| Some(aside)))
        .map_err(|error| failed(path, &error))
}

/// Whether `path` is one of `inputs` under any name. `-` is standard input.
pub fn is_among<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> bool {
    // Opening a pipe only to look at it would disturb its writer.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let Some(wanted) = handle(path) else { return false };
    inputs
        .into_iter()
        .filter_map(|input| if input == Path::new("-") { Handle::stdin().ok() } else { handle(input) })
        .any(|input| input == wanted)
}

/// Through a link, it is the file that it leads to that gets replaced.
fn destination(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn failed(path: &Path, error: &io::Error) -> Error {
    Error::io("write the output", error)
        .at(path.display())
        .help("check that its folder exists, can be written to, and has room")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rename_that_fails_undoes_the_others() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("replaced"), "earlier").unwrap();
        fs::write(path("obsolete"), "earlier").unwrap();
        let files = ["replaced", "added", "blocked"].map(|name| Staged::create(&path(name)).unwrap().0);
        fs::create_dir(path("blocked")).unwrap();

        assert!(Staged::commit(files.into(), Some(&path("obsolete")), &Control::default()).is_err());
        assert_eq!(fs::read(path("replaced")).unwrap(), b"earlier");
        assert_eq!(fs::read(path("obsolete")).unwrap(), b"earlier");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
