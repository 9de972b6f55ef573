//! Completions, in a real bash, and the man pages.

use std::process::Command;

use crate::support::{Folder, Run, file, subcommand};

/// What bash offers for the last word of `line`.
fn offered(line: &str) -> String {
    let script = r#"
        source <("$0" completions bash)
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _tieout tieout "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[*]}""#;
    let folder = Folder::with([file("orders.yml", "")]);
    let mut bash = Command::new("bash");
    bash.current_dir(folder.path("")).args(["-c", script, env!("CARGO_BIN_EXE_tieout")]);
    Run::from(bash.args(line.split(' ')).output().unwrap()).stdout.trim().to_owned()
}

#[test]
fn bash_completes_commands_flags_and_values() {
    assert_eq!(offered("tieout d"), "diff delta drivers");
    assert_eq!(offered("tieout diff a b --tol"), "--tolerance");
    assert_eq!(offered("tieout diff a b --sheet"), "--sheet --sheet-a --sheet-b");
    assert_eq!(offered("tieout compare a b --report m"), "markdown");
    assert_eq!(offered("tieout run -c or"), "orders.yml");
    assert_eq!(offered("tieout diff a b --key or"), "or");
}

#[test]
fn every_shell_gets_a_script() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let run = Run::from(subcommand(".".as_ref(), "completions").arg(shell).output().unwrap());
        assert!(run.code == Some(0) && run.stdout.contains("tolerance"), "{shell}: {}", run.stderr);
    }
}

#[test]
fn every_command_has_a_man_page_with_its_flags() {
    let folder = Folder::with([file("taken", "")]);
    let man = |to: &str| Run::from(subcommand(&folder.path(""), "man").arg(to).output().unwrap());
    assert_eq!(man("man/man1").code, Some(0));
    let page = |name: &str| folder.read(&format!("man/man1/{name}.1")).replace("\\-", "-");
    for command in tieout_cli::command().get_subcommands() {
        let name = format!("tieout-{}", command.get_name());
        assert!(page("tieout").contains(&format!("{name}(1)")), "{name}");
        for flag in
            command.get_arguments().filter(|flag| !flag.is_hide_set()).filter_map(|flag| flag.get_long())
        {
            assert!(page(&name).contains(&format!("--{flag}")), "{name} --{flag}");
        }
    }
    assert!(man("taken").error().contains("create the folder for man pages"));
}
