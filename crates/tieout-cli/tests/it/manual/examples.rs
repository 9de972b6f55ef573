//! The commands that the manual shows. A page's blocks are taken in order, in a folder that has `examples/`.
//!
//! A block is run only if it asks to be, since any other may name a host. CONTRIBUTING.md lists the ways to ask.

use std::collections::BTreeMap;
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::{events, files, pages, read, top};
use crate::support::databases::Db;
use crate::support::{Folder, Run, file};

/// Each block's opening words and its text.
fn blocks(page: &str) -> Vec<(String, String)> {
    let (mut blocks, mut events) = (Vec::new(), events(page));
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(opening))) = event {
            let lines = events.by_ref().map_while(|event| match event {
                Event::Text(text) => Some(text.into_string()),
                _ => None,
            });
            blocks.push((opening.into_string(), lines.collect()));
        }
    }
    blocks
}

/// The arguments of each `tieout` command in a block of shell.
fn commands(block: &str) -> Vec<Vec<String>> {
    let (mut commands, mut line) = (Vec::new(), String::new());
    for part in block.replace("\\\n", " ").split_inclusive('\n') {
        line += part;
        // A quote may be open until a later line.
        if let Some(words) = shlex::split(&line) {
            commands.extend(arguments(&words));
            line.clear();
        }
    }
    assert_eq!(line, "", "a quote is left open");
    commands
}

fn arguments(words: &[String]) -> Option<Vec<String>> {
    let words: Vec<_> = words.iter().map(String::as_str).skip_while(|word| word.contains('=')).collect();
    let before = match words[..] {
        ["tieout", ..] | ["docker", "run", ..] => "tieout",
        ["cargo", "run", ..] => "--",
        _ => return None,
    };
    let own = words.into_iter().skip_while(|word| *word != before).skip(1);
    Some(own.take_while(|word| ![">", ">>", "|", "||", "&", "&&"].contains(word)).map(String::from).collect())
}

#[test]
fn every_command_parses() {
    let (mut count, mut refused) = (0, Vec::new());
    for (name, page) in pages() {
        for (_, block) in blocks(&page).iter().filter(|(opening, _)| opening.split(' ').next() == Some("sh"))
        {
            for arguments in commands(block) {
                count += 1;
                let parsed = tieout_cli::command().no_binary_name(true).try_get_matches_from(&arguments);
                let error = parsed.err().filter(clap::Error::use_stderr);
                refused.extend(error.map(|error| format!("{name}: {}\n{error}", arguments.join(" "))));
            }
        }
    }
    assert!(refused.is_empty() && count > 30, "of {count} commands:\n{}", refused.join("\n"));
}

#[test]
fn commands_on_the_examples_do_what_their_pages_say() {
    let old = Db::postgres(&read("examples/migration/postgres.sql"));
    let new = Db::mariadb(&read("examples/migration/mariadb.sql"));
    let variables = BTreeMap::from([("OLD", &*old.url), ("NEW", &*new.url)]);
    let mut count = 0;
    for (name, page) in pages() {
        let copy = |name: &String| file(name, std::fs::read(top().join(name)).unwrap());
        let folder = Folder::with(files("examples").iter().map(copy));
        let mut printed = String::new();
        for (opening, block) in blocks(&page) {
            if let Some(file) = opening.strip_prefix("yaml file=") {
                std::fs::write(folder.path(file), block).unwrap();
            } else if let Some(codes) = opening.strip_prefix("sh exit=") {
                let (commands, codes) = (commands(&block), codes.split(',').collect::<Vec<_>>());
                assert_eq!(commands.len(), codes.len(), "{name}: {block}");
                for (arguments, code) in commands.iter().zip(codes) {
                    let run = run(&folder, arguments, &variables);
                    assert_eq!(run.code, code.parse().ok(), "{name}: {arguments:?}\n{run:#?}");
                    // The one name that the pages cannot know.
                    printed = (run.stdout + &run.stderr).replace(&new.name, "shop");
                    count += 1;
                }
            } else if opening == "text output" {
                let mut lines = printed.lines().map(words);
                for shown in block.lines().filter(|line| !line.is_empty()) {
                    assert!(lines.any(|line| line == words(shown)), "{name} shows\n{shown}\nfor\n{printed}");
                }
            }
        }
    }
    assert!(count > 20, "only {count} commands ran");
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// No shell is involved, and nothing of the tester's environment is passed on.
fn run(folder: &Folder, arguments: &[String], variables: &BTreeMap<&str, &str>) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tieout"));
    command.current_dir(folder.path("")).env_clear().envs(variables);
    command.env("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true");
    for argument in arguments {
        let is_local = !argument.contains("://") || argument.starts_with("csv://examples/");
        assert!(is_local && !argument.starts_with('/'), "{argument} is outside the page's folder");
        command.arg(argument.strip_prefix('$').map_or(&**argument, |name| variables[name]));
    }
    command.output().unwrap().into()
}
