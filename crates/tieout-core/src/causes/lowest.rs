//! The few items of lowest key, in whatever order they come.

use crate::plan::Plan;
use crate::value::EncodedRow;

#[derive(Clone)]
pub(crate) struct Lowest<T> {
    limit: usize,
    /// Each with a's key cells. The first `limit` are in order once there are that many.
    items: Vec<(Vec<u8>, T)>,
}

impl<T> Lowest<T> {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, items: Vec::new() }
    }

    /// `item` is called only if it may get in.
    #[inline]
    pub(crate) fn offer(&mut self, plan: &Plan, key: EncodedRow<'_>, item: impl FnOnce() -> T) {
        let Some(last) = self.limit.checked_sub(1) else { return };
        if self.items.get(last).is_some_and(|(highest, _)| plan.key_order(key, EncodedRow(highest)).is_ge()) {
            return;
        }
        self.items.push((key.0.to_vec(), item()));
        if self.items.len() == self.limit || self.items.len() / 2 >= self.limit {
            self.trim(plan);
        }
    }

    pub(crate) fn merge(&mut self, plan: &Plan, other: Self) {
        self.items.extend(other.items);
        self.trim(plan);
    }

    fn trim(&mut self, plan: &Plan) {
        self.items.sort_by(|(x, _), (y, _)| plan.key_order(EncodedRow(x), EncodedRow(y)));
        self.items.truncate(self.limit);
    }

    /// In key order.
    pub(crate) fn into_items(mut self, plan: &Plan) -> impl Iterator<Item = T> + use<T> {
        self.trim(plan);
        self.items.into_iter().map(|(_, item)| item)
    }
}
