//! The lines below the differences, each group behind its label.

use super::style;
use super::text::{PLAIN, Styled, wrap};
use crate::notes::Notes;

const LABEL_WIDTH: usize = 10;

pub(super) fn lines(groups: &[Notes], width: usize) -> Vec<Styled> {
    let mut lines = Vec::new();
    for group in groups {
        let label = format!("{}:", group.label);
        let wrapped = group.sentences.iter().flat_map(|sentence| {
            let lines = wrap(PLAIN, sentence, width - LABEL_WIDTH - 2).into_iter().enumerate();
            lines
                .map(|(position, line)| Styled::new(PLAIN, if position == 0 { "" } else { "  " }).then(&line))
        });
        lines.extend(wrapped.enumerate().map(|(position, line)| {
            Styled::new(style(group.tone), if position == 0 { &label } else { "" })
                .padded_to(LABEL_WIDTH)
                .then(&line)
        }));
    }
    lines
}
