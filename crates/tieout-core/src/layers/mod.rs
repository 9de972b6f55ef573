//! Graded findings.

pub(crate) fn reference(_check: &str) -> &'static str {
    ""
}
