//! Standard output that is closed or full.

use super::{COMMANDS, command, finish, project};

#[test]
fn a_closed_pipe_changes_neither_the_exit_code_nor_the_files() {
    for (name, code) in COMMANDS.into_iter().zip([1, 1, 0, 1]) {
        let (folder, (reader, writer)) = (project(3), std::io::pipe().unwrap());
        drop(reader);
        let mut closed = command(&folder, name, "--json");
        closed.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(finish(closed).code, Some(code), "{name}");
        let (written, end) = match name {
            "delta" => ("out/b.csv.chgnew", "2,new"),
            "run" => ("out/latest.html", "</html>"),
            _ => ("out/report.html", "</html>"),
        };
        assert!(folder.read(written).trim_end().ends_with(end), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_report_that_cannot_be_printed_is_an_error() {
    for name in COMMANDS {
        let folder = project(3);
        let mut full = command(&folder, name, "--json");
        full.stdout(std::fs::File::options().write(true).open("/dev/full").unwrap());
        super::assert_refused(&finish(full), &["cannot write the report", "in: standard output"]);
    }
}
