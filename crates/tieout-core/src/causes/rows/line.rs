//! One column's sampled values in order: those of one-sided rows, and those of rows that paired.

use std::cmp::Ordering;

use crate::value::Value;

pub(super) struct Line {
    /// Encoded values, which sort as the values do.
    bytes: Vec<u8>,
    points: Vec<Point>,
}

struct Point {
    /// The value's first bytes, which mostly decide its place.
    head: u128,
    start: usize,
    end: usize,
    /// Its one-sided row, or `None` if it paired.
    row: Option<u32>,
}

impl Line {
    pub(super) fn new<'a>(values: impl Iterator<Item = (Value<'a>, Option<u32>)>) -> Self {
        let mut bytes = Vec::new();
        let point = |(value, row): (Value<'_>, _)| {
            let (start, mut head) = (bytes.len(), [0; 16]);
            value.encode(&mut bytes);
            head.iter_mut().zip(&bytes[start..]).for_each(|(head, &byte)| *head = byte);
            Point { head: u128::from_be_bytes(head), start, end: bytes.len(), row }
        };
        let mut points: Vec<_> = values.map(point).collect();
        points.sort_unstable_by(|x, y| x.order(y, &bytes));
        Self { bytes, points }
    }

    /// Each distinct value, with its rows.
    pub(super) fn values(
        &self,
    ) -> impl Iterator<Item = (&[u8], impl Iterator<Item = Option<usize>> + Clone)> {
        self.points.chunk_by(|x, y| x.order(y, &self.bytes).is_eq()).map(|points| {
            (
                &self.bytes[points[0].start..points[0].end],
                points.iter().map(|point| Some(point.row? as usize)),
            )
        })
    }
}

impl Point {
    #[inline]
    fn order(&self, other: &Self, bytes: &[u8]) -> Ordering {
        let lengths = [self.end - self.start, other.end - other.start];
        self.head.cmp(&other.head).then_with(|| match lengths {
            [..=16, _] | [_, ..=16] => lengths[0].cmp(&lengths[1]),
            _ => bytes[self.start..self.end].cmp(&bytes[other.start..other.end]),
        })
    }
}
