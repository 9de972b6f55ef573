//! Advice in a front end's own words. Errors, findings and causes name `diff`'s flags, which a suite or
//! an assistant does not have.

use tieout_core::Report;

/// What a front end calls the flags of `diff`.
pub struct Vocabulary {
    /// Each flag as it stands in a sentence, and what takes its place. They are replaced in this order.
    pub names: &'static [(&'static str, &'static str)],
    /// The setting that does exactly what a flag does with this value, if there is one.
    pub setting: fn(flag: &str, value: &str) -> Option<String>,
}

impl Vocabulary {
    pub fn reworded(&self, text: &str) -> String {
        // Only `diff` has `--text`.
        let text = text.split("; or compare them as written").next().unwrap_or(text);
        self.names.iter().fold(text.to_owned(), |text, (flag, name)| text.replace(flag, name))
    }

    pub fn reword_report(&self, report: &mut Report) {
        report.findings.iter_mut().for_each(|finding| finding.message = self.reworded(&finding.message));
        let causes = report.columns.iter_mut().flat_map(|column| &mut column.causes);
        let of_rows = report.row_causes.iter_mut().map(|cause| &mut cause.accept);
        for accept in causes.map(|cause| &mut cause.accept).chain(of_rows) {
            *accept = accept.take().and_then(|written| {
                let (flag, value) = written.split_once([' ', '=']).unwrap_or((&written, ""));
                (self.setting)(flag, &unquoted(value))
            });
        }
    }
}

/// Undoes [`shell_word`](tieout_core::words::shell_word).
fn unquoted(word: &str) -> String {
    let inside = word.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    inside.map_or_else(|| word.to_owned(), |inside| inside.replace(r"'\''", "'"))
}
