//! docs/commands.md, from the definitions that `--help` prints.

use clap::{Arg, ArgAction, Command};

use super::{GENERATED, check_current, row};

#[test]
fn every_command_and_flag_is_listed() {
    let mut program = tieout_cli::command().disable_help_subcommand(true);
    program.build();
    let mut page = format!("# Commands and flags\n\n{GENERATED}\n\n| Command | Does |\n|---|---|\n");
    for command in program.get_subcommands() {
        let name = command.get_name();
        let has_section = flags(command).any(|flag| !flag.is_global_set());
        let label = if has_section { format!("[`{name}`](#tieout-{name})") } else { format!("`{name}`") };
        page += &row([&label, &command.get_about().unwrap().to_string()]);
    }
    page += "\nEvery command takes `--help`, and these:\n\n";
    page += &(HEAD.to_owned() + &flags(&program).map(line).collect::<String>());

    // Each group of flags is listed once, under the first command that has it.
    let mut listed: Vec<(String, &str)> = Vec::new();
    for command in program.get_subcommands() {
        let (name, mut groups) = (command.get_name(), Vec::<(Option<&str>, String)>::new());
        for flag in flags(command).filter(|flag| !flag.is_global_set()) {
            match groups.iter_mut().find(|group| group.0 == flag.get_help_heading()) {
                Some(group) => group.1 += &line(flag),
                None => groups.push((flag.get_help_heading(), line(flag))),
            }
        }
        if groups.is_empty() {
            continue;
        }
        let usage = command.clone().render_usage().to_string();
        page += &format!("\n## `tieout {name}`\n\n`{}`\n", usage.trim_start_matches("Usage: "));
        for (heading, rows) in groups {
            let label = heading.map(|heading| format!("**{heading}**")).unwrap_or_default();
            match listed.iter().find(|(earlier, _)| *earlier == rows && rows.lines().count() > 1) {
                Some((_, first)) => {
                    page += &format!(
                        "\n{}: as for [`{first}`](#tieout-{first}).\n",
                        if label.is_empty() { "Arguments" } else { &label }
                    );
                }
                None => {
                    page +=
                        &format!("\n{}{rows}", HEAD.replace("Flag", heading.unwrap_or("Argument or flag")));
                    listed.push((rows, name));
                }
            }
        }
        if let Some(notes) = command.get_after_help() {
            page += &format!("\n{}\n", notes.to_string().replace("\n  ", "\n    "));
        }
    }
    check_current("docs/commands.md", &page);
}

const HEAD: &str = "| Flag | Meaning |\n|---|---|\n";

fn flags(command: &Command) -> impl Iterator<Item = &Arg> {
    let is_built_in = |flag: &Arg| matches!(flag.get_action(), ArgAction::Help | ArgAction::Version);
    let mut flags: Vec<_> =
        command.get_arguments().filter(|flag| !flag.is_hide_set() && !is_built_in(flag)).collect();
    flags.sort_by_key(|flag| (!flag.is_positional(), flag.get_display_order()));
    flags.into_iter()
}

fn line(flag: &Arg) -> String {
    let mut names: Vec<_> = flag.get_short().map(|letter| format!("`-{letter}`")).into_iter().collect();
    names.push(format!("`{}`", flag.to_string().replace(['<', '>'], "")));
    names.extend(flag.get_visible_aliases().into_iter().flatten().map(|alias| format!("`--{alias}`")));

    let mut meaning = flag.get_help().unwrap_or_else(|| panic!("{flag} has no help")).to_string();
    if flag.get_action().takes_values() {
        let values: Vec<_> =
            flag.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
        if !values.is_empty() && !flag.is_hide_possible_values_set() {
            meaning += &format!(" [values: {}]", values.join(", "));
        }
        if let [default] = flag.get_default_values() {
            meaning += &format!(" [default: {}]", default.display());
        }
    }
    if matches!(flag.get_action(), ArgAction::Append) && !flag.is_positional() {
        meaning += " [repeatable]";
    }
    row([&names.join(", "), &meaning])
}
