//! Users' text made safe and legible on a terminal: nothing in it is obeyed, and nothing hides.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::legible::{around_change, quote_for, visible, visible_change};

pub(super) const PLAIN: Style = Style::new();
pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const RED: Style = AnsiColor::Red.on_default();
pub(super) const GREEN: Style = AnsiColor::Green.on_default();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(super) const MAGENTA: Style = AnsiColor::Magenta.on_default();
pub(super) const CYAN: Style = AnsiColor::Cyan.on_default();

/// Coloured text that knows how wide it is.
#[derive(Debug, Clone, Default)]
pub(super) struct Styled {
    pub ansi: String,
    pub width: usize,
}

impl Styled {
    pub(super) fn new(style: Style, text: &str) -> Self {
        Self::default().and(style, text)
    }

    pub(super) fn and(mut self, style: Style, text: &str) -> Self {
        let text = visible(text);
        if !text.is_empty() {
            let _ = write!(self.ansi, "{style}{text}{style:#}");
            self.width += text.width();
        }
        self
    }

    pub(super) fn then(self, more: &Self) -> Self {
        Self { ansi: self.ansi + &more.ansi, width: self.width + more.width }
    }

    pub(super) fn padded_to(self, width: usize) -> Self {
        let padding = " ".repeat(width.saturating_sub(self.width));
        self.and(PLAIN, &padding)
    }
}

/// The start of `text` in at most `width` columns, ending in `…` if it was cut.
pub(super) fn head(text: &str, width: usize) -> String {
    fitting(text.chars(), width).into_iter().collect()
}

/// Likewise its end.
pub(super) fn tail(text: &str, width: usize) -> String {
    fitting(text.chars().rev(), width).into_iter().rev().collect()
}

fn fitting(chars: impl Iterator<Item = char>, width: usize) -> Vec<char> {
    let (mut kept, mut used) = (Vec::new(), 0);
    for c in chars {
        used += c.width().unwrap_or(2).max(1);
        if used > width.max(1) {
            kept.pop();
            kept.push('…');
            break;
        }
        kept.push(c);
    }
    kept
}

pub(super) fn value(value: Option<&str>, width: usize) -> Styled {
    let Some(text) = value else { return Styled::new(DIM, "NULL") };
    let quote = quote_for(text);
    Styled::new(PLAIN, &format!("{quote}{}{quote}", head(&visible(text), width)))
}

/// `old → new`, with the part that differs coloured and, in long values, kept in view.
pub(super) fn change(a: Option<&str>, b: Option<&str>, width: usize) -> Styled {
    let each = (width.saturating_sub(7) / 2).max(12);
    let (Some(a), Some(b)) = (a, b) else { return value(a, each).and(DIM, " → ").then(&value(b, each)) };
    let (start, middles, end) = around_change(a, b);
    let side = |text: &str, middle: &str, colour: Style| {
        let (start, middle, end) = (visible(start), visible_change(middle), visible(end));
        let start = tail(&start, each.saturating_sub(middle.width() + end.width()).max(each / 3));
        let middle = head(&middle, each.saturating_sub(start.width() + end.width().min(4)).max(4));
        let end = head(&end, each.saturating_sub(start.width() + middle.width()));
        Styled::new(PLAIN, quote_for(text))
            .and(PLAIN, &start)
            .and(colour, &middle)
            .and(PLAIN, &end)
            .and(PLAIN, quote_for(text))
    };
    side(a, middles[0], RED).and(DIM, " → ").then(&side(b, middles[1], GREEN))
}

/// Joins pieces with `gap`, starting a new line where one would pass `width`.
pub(super) fn flow(pieces: impl IntoIterator<Item = Styled>, gap: &str, width: usize) -> Vec<Styled> {
    let mut lines: Vec<Styled> = Vec::new();
    for piece in pieces {
        match lines.pop_if(|line| line.width + gap.len() + piece.width <= width) {
            Some(line) => lines.push(line.and(PLAIN, gap).then(&piece)),
            None => lines.push(piece),
        }
    }
    lines
}

pub(super) fn wrap(style: Style, sentence: &str, width: usize) -> Vec<Styled> {
    flow(sentence.split(' ').map(|word| Styled::new(style, word)), " ", width)
}
