//! A sampled value in pieces, so that the page can mark what changed and what would not show.

use serde::Serialize;
use tieout_core::words::shorten;

use crate::legible::{excerpts, hides, hides_in_change};

/// In characters: of a changed value, and of one among the many in a row.
const LIMIT: usize = 160;
const BRIEF_LIMIT: usize = 48;

/// `None` is NULL.
pub(super) type Cell = Option<Parts>;

#[derive(Default, Serialize)]
pub(super) struct Parts {
    start: Vec<Piece>,
    changed: Vec<Piece>,
    end: Vec<Piece>,
}

#[derive(Serialize)]
struct Piece {
    text: String,
    /// The text names a character; the value does not hold it as written.
    stands_in: bool,
}

pub(super) fn brief(value: Option<&str>) -> Cell {
    whole(value, BRIEF_LIMIT)
}

fn whole(value: Option<&str>, limit: usize) -> Cell {
    Some(Parts { start: pieces(&shorten(value?, limit), [true, true], hides), ..Parts::default() })
}

pub(super) fn change(a: Option<&str>, b: Option<&str>) -> [Cell; 2] {
    let (Some(a), Some(b)) = (a, b) else {
        return [a, b]
            .map(|side| whole(side, LIMIT).map(|parts| Parts { changed: parts.start, ..Parts::default() }));
    };
    let (start, middles, end) = excerpts(a, b, LIMIT);
    middles.map(|middle| {
        Some(Parts {
            start: pieces(&start, [true, false], hides),
            changed: pieces(&middle, [true, true], |c| hides_in_change(c, &middle)),
            end: pieces(&end, [false, true], hides),
        })
    })
}

/// `edges` says at which of its ends a space would go unseen.
fn pieces(text: &str, edges: [bool; 2], hidden: impl Fn(char) -> bool) -> Vec<Piece> {
    let from = if edges[0] { text.len() - text.trim_start_matches(' ').len() } else { 0 };
    let to = if edges[1] { text.trim_end_matches(' ').len() } else { text.len() };
    let mut pieces: Vec<Piece> = Vec::new();
    for (at, c) in text.char_indices() {
        match (c, pieces.last_mut()) {
            (' ', _) if !(from..to).contains(&at) => {
                pieces.push(Piece { text: "·".to_owned(), stands_in: true })
            }
            ('\n' | '\r' | '\t', _) => {
                pieces.push(Piece { text: c.escape_default().to_string(), stands_in: true })
            }
            _ if hidden(c) => pieces.push(Piece { text: format!("U+{:04X}", u32::from(c)), stands_in: true }),
            (_, Some(last)) if !last.stands_in => last.text.push(c),
            _ => pieces.push(Piece { text: c.to_string(), stands_in: false }),
        }
    }
    pieces
}
