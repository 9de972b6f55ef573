//! Ways to make a run go wrong that work for any user, and at a known moment.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

/// `command` under these flags of `ulimit`, one to an item. To a program, `-f BLOCKS` is a disk that fills up.
pub(crate) fn under(limits: &[&str], command: &Command) -> Command {
    let limits: String = limits.iter().map(|limit| format!("ulimit {limit}; ")).collect();
    let mut shell = Command::new("sh");
    shell
        .args(["-c", &format!("{limits}exec \"$0\" \"$@\"")])
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => shell.env(name, value),
            None => shell.env_remove(name),
        };
    }
    shell.current_dir(command.get_current_dir().unwrap());
    shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    shell
}

pub(crate) fn make_pipe(path: &Path) {
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
}

/// Returns once the run has opened the pipe, where it waits until this end is dropped. With one thread, it
/// has by then opened the files that come before the pipe in its folder.
pub(crate) fn hold_at(pipe: &Path) -> File {
    let (pipe, (sender, opened)) = (pipe.to_owned(), std::sync::mpsc::channel());
    std::thread::spawn(move || sender.send(File::options().write(true).open(pipe).unwrap()));
    opened.recv_timeout(Duration::from_secs(300)).unwrap()
}

/// Writes other bytes of the same length, and sets the time of modification back.
pub(crate) fn change_by_stealth(path: &Path, bytes: &[u8]) {
    let before = path.metadata().unwrap();
    assert_eq!(before.len(), bytes.len() as u64);
    fs::write(path, bytes).unwrap();
    File::options().write(true).open(path).unwrap().set_modified(before.modified().unwrap()).unwrap();
}

/// Polls until `check` holds.
#[track_caller]
pub(crate) fn wait_until(mut check: impl FnMut() -> bool) {
    for _ in 0..60_000 {
        if check() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("it never happened");
}
