//! Each kind of cause's reference text, which lives beside its logic.

use super::{cells, rows};
use crate::{CauseKind, RowCauseKind};

impl CauseKind {
    /// What this kind of cause is, how it is recognised, and where it usually comes from.
    pub fn reference(self) -> &'static str {
        cells::reference(self)
    }
}

impl RowCauseKind {
    /// What this kind of cause is, how it is recognised, and where it usually comes from.
    pub fn reference(self) -> &'static str {
        rows::reference(self)
    }
}
