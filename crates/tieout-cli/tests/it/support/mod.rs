//! Runs the binary on files in a temporary folder. Arguments are one string, split at spaces.

pub(crate) mod databases;
#[cfg(unix)]
pub(crate) mod faults;
pub(crate) mod project;
pub(crate) mod server;
pub(crate) mod write;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// A file's name and content.
pub(crate) type File = (String, Vec<u8>);

pub(crate) fn file(name: &str, content: impl AsRef<[u8]>) -> File {
    (name.to_owned(), content.as_ref().to_vec())
}

pub(crate) fn fixture(name: &str) -> File {
    file(name, fs::read(tests_folder().join("fixtures").join(name)).unwrap())
}

pub(crate) fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

/// `tieout diff --json` on two files.
pub(crate) fn diff(a: File, b: File, flags: &str) -> Run {
    let arguments = format!("{} {} --json {flags}", a.0, b.0);
    Folder::with([a, b]).diff(&arguments)
}

/// `tieout diff a.csv b.csv --json`.
pub(crate) fn diff_csv(a: impl AsRef<[u8]>, b: impl AsRef<[u8]>, flags: &str) -> Run {
    diff(file("a.csv", a), file("b.csv", b), flags)
}

pub(crate) fn command(folder: &Path) -> Command {
    subcommand(folder, "diff")
}

pub(crate) fn subcommand(folder: &Path, name: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
    command.current_dir(folder).arg(name).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for colour_setting in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE"] {
        command.env_remove(colour_setting);
    }
    command
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn with(files: impl IntoIterator<Item = File>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for (name, content) in files {
            let path = folder.path(&name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        folder
    }

    pub(crate) fn of_csv(a: &str, b: &str) -> Self {
        Self::with([file("a.csv", a), file("b.csv", b)])
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in a subfolder, hidden ones too.
    pub(crate) fn list(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(subfolder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = command(self.0.path());
        command.args(arguments.split_whitespace());
        command
    }

    pub(crate) fn diff(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }
}

#[cfg(unix)]
pub(crate) fn signal(child: &std::process::Child, name: &str) {
    let command = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
}

#[derive(Debug)]
pub(crate) struct Run {
    /// `None` if a signal killed the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        assert!(matches!(self.code, Some(0 | 1)), "{self:#?}");
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// The verdict, the counts that are not 0 and the one-sided columns: `different: 2 same, 1 changed`.
    /// A run that failed gives its message instead, so that an assertion shows it.
    #[track_caller]
    pub(crate) fn outcome(&self) -> String {
        if !matches!(self.code, Some(0 | 1)) {
            return format!("exit {:?}: {}", self.code, self.stderr);
        }
        let report = self.json();
        assert_eq!(self.code == Some(0), report["verdict"] == "same", "{self:#?}");
        let names =
            ["same", "changed", "only_a", "only_b", "duplicate_a", "duplicate_b", "null_key_a", "null_key_b"];
        let counts = names
            .iter()
            .filter(|name| report["rows"][name] != 0)
            .map(|name| format!("{} {name}", report["rows"][name]));
        let columns = items(&report["findings"])
            .filter(|finding| finding["check"] == "column-one-sided")
            .map(|finding| format!("`{}` only in {}", text(&finding["column"]), text(&finding["side"])));
        format!("{}: {}", text(&report["verdict"]), counts.chain(columns).collect::<Vec<_>>().join(", "))
    }

    /// The sampled cells, each as `column: a → b`.
    #[track_caller]
    pub(crate) fn changes(&self) -> Vec<String> {
        let change =
            |cell: &Value| format!("{}: {} → {}", text(&cell["column"]), text(&cell["a"]), text(&cell["b"]));
        items(&self.json()["samples"]["changed"]).map(change).collect()
    }

    #[track_caller]
    pub(crate) fn columns(&self) -> Vec<String> {
        items(&self.json()["columns"]).map(|column| text(&column["name"]).to_owned()).collect()
    }

    /// The findings of one check, each as `severity: message`.
    #[track_caller]
    pub(crate) fn findings(&self, check: &str) -> Vec<String> {
        items(&self.json()["findings"])
            .filter(|finding| finding["check"] == check)
            .map(|finding| format!("{}: {}", text(&finding["severity"]), text(&finding["message"])))
            .collect()
    }

    /// The message of a run that must have been refused.
    #[track_caller]
    pub(crate) fn error(&self) -> &str {
        assert_eq!((self.code, &*self.stdout), (Some(2), ""), "{}", self.stderr);
        &self.stderr
    }
}

pub(crate) fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or("NULL")
}
