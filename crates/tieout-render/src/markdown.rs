//! The report for a pull request or a wiki, in GitHub's Markdown.
//!
//! Whatever comes from the data or a language model goes through `text` or `code`.

mod suite;

use tieout_core::words::{counted, listed, shorten, thousands};
use tieout_core::{Comparison, Report, Severity};

use crate::differences::{Entry, Subject, causes, entries, examples, extent, row_samples};
use crate::figures::size;
use crate::headline::{
    Headline, SEVERITIES, column_of, findings, key_in_words, message, plain_diff, row_counts, run_in_words,
    share_same, tally,
};
use crate::legible::{excerpts, key_text, one_line, quote_for, visible, visible_change};
use crate::notes;

pub use suite::suite;

/// Of one value, in characters.
const VALUE_LIMIT: usize = 80;
/// Further columns would make a table too wide to read.
const ROW_SAMPLE_COLUMNS: usize = 8;

pub fn comparison(comparison: &Comparison) -> tieout_core::Result<String> {
    let mut blocks = heading(comparison);
    blocks.extend(SEVERITIES.into_iter().flat_map(|severity| graded(comparison, severity)));
    blocks.extend(comparison.diff.iter().flat_map(differences));
    let notes: Vec<_> = notes::of_comparison(comparison)
        .iter()
        .flat_map(|group| {
            group.sentences.iter().map(|sentence| format!("- **{}:** {}", group.label, text(sentence)))
        })
        .collect();
    if !notes.is_empty() {
        blocks.extend(["## Notes".to_owned(), notes.join("\n")]);
    }
    let layers = listed(&comparison.layers_run, usize::MAX);
    let layers = if layers.is_empty() { layers } else { format!(" Layers: {layers}.") };
    blocks.push(format!("Compared by tieout {}.{layers}", run_in_words(comparison)));
    Ok(blocks.join("\n\n") + "\n")
}

fn heading(comparison: &Comparison) -> Vec<String> {
    let headline = Headline::of(comparison);
    let (a, b) = (&comparison.file_a, &comparison.file_b);
    let files = [("a", a), ("b", b)].map(|(side, file)| {
        vec![side.to_owned(), code(&file.path), text(&file.format), thousands(file.rows), size(file.size_mb)]
    });
    let mut blocks = vec![
        format!("# {} → {}", text(&a.path), text(&b.path)),
        format!("**{}**: {}", headline.word, headline.sentence),
        table(["Side", "Dataset", "Format", "Rows", "Size"], files),
    ];
    if plain_diff(comparison).is_none() {
        blocks.push(
            SEVERITIES
                .map(|severity| format!("{} {}", label(severity).0, tally(comparison, severity)))
                .join(" · "),
        );
    }
    blocks
}

fn label(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::Critical => ("🔴", "Critical"),
        Severity::Warning => ("🟡", "Warning"),
        Severity::Info => ("🔵", "Info"),
        _ => ("💡", "Suggestion"),
    }
}

fn graded(comparison: &Comparison, severity: Severity) -> Vec<String> {
    // Ungraded, these would only repeat the section on rows.
    let repeated: &[&str] = match plain_diff(comparison) {
        Some(_) => &["missing-rows", "new-rows", "value-differences", "no-key"],
        None => &[],
    };
    let found: Vec<_> =
        findings(comparison, severity).filter(|anomaly| !repeated.contains(&&*anomaly.check)).collect();
    if found.is_empty() {
        return Vec::new();
    }
    let explained = found.iter().any(|anomaly| anomaly.explanation.is_some() || anomaly.remedy.is_some());
    let width = if explained { 5 } else { 3 };
    let prose = |prose: &Option<String>| text(&one_line(prose.as_deref().unwrap_or_default()));
    let rows = found.iter().map(|anomaly| {
        let column = column_of(anomaly).map_or("*whole file*".to_owned(), code);
        [
            anomaly.layer.to_string(),
            column,
            text(&message(anomaly)),
            prose(&anomaly.explanation),
            prose(&anomaly.remedy),
        ][..width]
            .to_vec()
    });
    let (icon, name) = label(severity);
    let header = ["Layer", "Column", "Message", "Explanation (language model)", "Remedy"];
    vec![format!("## {icon} {name} ({})", found.len()), table(header.into_iter().take(width), rows)]
}

fn differences(report: &Report) -> Vec<String> {
    let mut counts: Vec<_> =
        row_counts(report).iter().map(|(count, what, _)| format!("{} {what}", thousands(*count))).collect();
    if let Some((same, share)) = counts.first_mut().zip(share_same(report)) {
        *same += &format!(" ({share})");
    }
    let mut blocks =
        vec!["## Rows".to_owned(), format!("{} · {}", counts.join(" · "), text(&key_in_words(report)))];
    blocks.extend(entries(report).into_iter().flat_map(|each| entry(report, each, "###", "a → b")));
    blocks
}

/// A difference's causes and samples, under a heading of that `level`. `sides` heads the changed cells.
fn entry(report: &Report, (label, count, subject): Entry<'_>, level: &str, sides: &str) -> Vec<String> {
    let (title, extent, samples) = match subject {
        Subject::Rows(status) => {
            let shown = report.columns.iter().take(ROW_SAMPLE_COLUMNS).map(|column| code(&column.name));
            let rows: Vec<_> = row_samples(report, status)
                .map(|row| {
                    row.values.iter().take(ROW_SAMPLE_COLUMNS).map(|cell| value(cell.as_deref())).collect()
                })
                .collect();
            (
                format!("{} {label}", counted(count, "row")),
                None,
                (!rows.is_empty()).then(|| table(shown, rows)),
            )
        }
        Subject::Column(column) => {
            let rows: Vec<_> = examples(report, column)
                .iter()
                .map(|sample| {
                    let [a, b] = change(sample.a.as_deref(), sample.b.as_deref());
                    vec![code(&shorten(&key_text(&sample.key), VALUE_LIMIT)), format!("{a} → {b}")]
                })
                .collect();
            let samples = (!rows.is_empty()).then(|| table(["Key", sides], rows));
            (format!("{} in {}", counted(count, "changed cell"), text(label)), extent(column), samples)
        }
    };
    let causes = causes(report, &subject).into_iter().map(|(count, detail, accept)| {
        let accept = accept.map(|flag| format!("; accept with {}", code(flag))).unwrap_or_default();
        format!("- {}: {}{accept}", thousands(count), text(detail))
    });
    let points: Vec<_> = causes.chain(extent.map(|extent| format!("- {}", text(&extent)))).collect();
    if points.is_empty() && samples.is_none() {
        return Vec::new();
    }
    let mut blocks = vec![format!("{level} {title}")];
    blocks.extend((!points.is_empty()).then(|| points.join("\n")));
    blocks.extend(samples);
    blocks
}

fn value(value: Option<&str>) -> String {
    let Some(text) = value else { return "*NULL*".to_owned() };
    code(&format!("{quote}{}{quote}", shorten(text, VALUE_LIMIT), quote = quote_for(text)))
}

fn change(a: Option<&str>, b: Option<&str>) -> [String; 2] {
    let (Some(a), Some(b)) = (a, b) else { return [a, b].map(value) };
    let (start, [old, new], end) = excerpts(a, b, VALUE_LIMIT);
    [(a, old), (b, new)].map(|(whole, middle)| {
        code(&format!("{quote}{start}{}{end}{quote}", visible_change(&middle), quote = quote_for(whole)))
    })
}

/// Pipes are escaped here and only here: in a table they end a cell even inside a code span.
fn table<H: Into<String>>(
    header: impl IntoIterator<Item = H>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let header: Vec<String> = header.into_iter().map(Into::into).collect();
    let rule = vec!["---".to_owned(); header.len()];
    let line = |cells: Vec<String>| {
        format!("| {} |", cells.iter().map(|cell| cell.replace('|', "\\|")).collect::<Vec<_>>().join(" | "))
    };
    [header, rule].into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
}

/// Prose that renders as itself. Words that a forge would turn into links or mentions become code.
fn text(prose: &str) -> String {
    let prose = visible(prose);
    // Our own sentences set names and flags in backticks.
    let balanced = prose.matches('`').count().is_multiple_of(2) && !prose.contains("``");
    let parts: Vec<_> = if balanced { prose.split('`').collect() } else { vec![&prose] };
    let plain = |part: &str| part.split(' ').map(word).collect::<Vec<_>>().join(" ");
    let mut out = String::new();
    for (position, part) in parts.into_iter().enumerate() {
        let part = if position % 2 == 1 { code(part) } else { plain(part) };
        // Two spans that touch would read as one longer run of backticks.
        out.extend((out.ends_with('`') && part.starts_with('`')).then_some(' '));
        out += &part;
    }
    out
}

fn word(word: &str) -> String {
    if word.contains("://") || word.contains(['@', '#']) || word.to_lowercase().contains("www.") {
        return code(word);
    }
    let chars: Vec<_> = word.chars().collect();
    let is_letter = |at: usize| chars.get(at).is_some_and(|c| c.is_alphanumeric());
    let mut escaped = String::new();
    for (at, &c) in chars.iter().enumerate() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '_' if is_letter(at.wrapping_sub(1)) && is_letter(at + 1) => escaped.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '$' => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A code span, fenced by more backticks than it holds.
fn code(text: &str) -> String {
    let text = visible(text);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 || text.is_empty() || text.starts_with(' ') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_prose_stays_text() {
        assert_eq!(text("<b>[x](y) *a* _b_ c_d &lt;\n"), r"&lt;b&gt;\[x\](y) \*a\* \_b\_ c_d &amp;lt;\\n");
        assert_eq!(text("ask @all at https://example.com"), "ask `@all` at `https://example.com`");
        assert_eq!(text("`a<b` or `c`@d"), "`a<b` or `c` `@d`");
        assert_eq!(text("one ` only"), r"one \` only");
    }

    #[test]
    fn a_cell_cannot_end_its_span_or_its_column() {
        assert_eq!(table(["x"], [vec![code("`a|b``")]]), "| x |\n| --- |\n| ``` `a\\|b`` ``` |");
    }
}
