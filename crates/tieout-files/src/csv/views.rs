//! Fields as Arrow string views into their chunk, with no copy.

use std::sync::Arc;

use arrow_array::StringViewArray;
use arrow_buffer::Buffer;

use super::split::Span;

/// One column of `spans`, as views into the padded text.
#[allow(unsafe_code)]
pub(super) fn view_column(
    text: &Arc<[Buffer]>,
    spans: &[Span],
    fields: usize,
    column: usize,
) -> StringViewArray {
    // For each length, the bits of a view that hold text: up to twelve bytes, or a prefix of four.
    static KEPT: [u128; 14] = {
        let mut kept = [(u32::MAX as u128) << 32; 14];
        let mut length = 0;
        while length <= 12 {
            kept[length] = ((1 << (8 * length)) - 1) << 32;
            length += 1;
        }
        kept
    };
    let bytes = text[0].as_slice();
    let view = |row: &[Span]| {
        let Span { start, end } = row[column];
        let length = end - start;
        let leading = bytes
            .get(start as usize..start as usize + 16)
            .and_then(<[u8]>::first_chunk)
            .map_or(0, |leading| u128::from_le_bytes(*leading));
        let offset = std::hint::select_unpredictable(length > 12, start, 0);
        u128::from(length) | (leading << 32) & KEPT[length.min(13) as usize] | u128::from(offset) << 96
    };
    let views: Vec<u128> = spans.chunks_exact(fields).map(view).collect();
    // SAFETY: the chunk was checked to be UTF-8 as a whole, and every span lies within it. Each was
    // cut beside an ASCII byte, lost only ASCII bytes to unescaping, and was moved only whole.
    // Checking each field again would cost more than splitting the file does.
    unsafe { StringViewArray::new_unchecked(views.into(), Arc::clone(text), None) }
}
