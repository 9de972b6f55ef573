//! Arrow's string views, read directly. The parsers take only plain forms, and leave the rest to `spelling`.
//!
//! ```text
//! view = length:u32  text, zero-padded            up to 12 bytes
//!      | length:u32  first four bytes  buffer:u32  start:u32
//! ```

use arrow_buffer::Buffer;

use crate::value::POWERS_OF_TEN;
use crate::value::time::days_from_date;

pub(super) const INLINE_BYTES: usize = 12;

/// The text of a view that is not inline. The view under a NULL may point anywhere.
#[inline]
pub(super) fn long_text(view: u128, buffers: &[Buffer]) -> Option<&[u8]> {
    let start = (view >> 96) as usize;
    buffers.get((view >> 64) as u32 as usize)?.get(start..start + view as u32 as usize)
}

/// An inline text such as `-12.5`, of at most `places` decimals, times `10^scale`.
///
/// All twelve bytes are worked on at once, because a loop over digits mispredicts its end.
#[inline]
pub(super) fn scaled_from_view(view: u128, places: u8, scale: u8) -> Option<i128> {
    const ONES: u128 = u128::MAX / 0xFF;
    if let Some(whole) = short_whole_number(view) {
        return Some(i128::from(whole) * i128::from(POWERS_OF_TEN[usize::from(scale)] as i64));
    }
    let negative = (view >> 32) as u8 == b'-';
    let length = (view as u32).wrapping_sub(negative.into());
    if length == 0 || view as u32 as usize > INLINE_BYTES {
        return None;
    }
    let text = view >> if negative { 40 } else { 32 };
    if text as u8 == b'0' && ((text >> 8) as u8).is_ascii_digit() {
        return None;
    }
    // Right-aligned in sixteen bytes, with each digit as its value.
    let values = (text ^ (ONES * b'0' as u128)) << (128 - 8 * length);
    let others = (((values & (ONES * 0x7F)) + ONES * 0x76) | values) & (ONES * 0x80);
    let (values, decimals) = if others == 0 {
        (values, 0)
    } else {
        let point = others.trailing_zeros() - 7;
        let decimals = 15 - point / 8;
        if !others.is_power_of_two()
            || (values >> point) as u8 != b'.' ^ b'0'
            || !(1..length - 1).contains(&decimals)
        {
            return None;
        }
        ((values & ((1 << point) - 1)) << 8 | values >> (point + 8) << (point + 8), decimals)
    };
    let digits = eight_digits(values as u64) * 100_000_000 + eight_digits((values >> 64) as u64);
    if decimals > places.into() || (negative && digits == 0) {
        return None;
    }
    let factor = POWERS_OF_TEN[usize::from(scale) - decimals as usize] as i64;
    Some(i128::from(if negative { -digits } else { digits }) * i128::from(factor))
}

/// Up to eight digits with no sign and no leading zero, as most keys are.
#[inline]
fn short_whole_number(view: u128) -> Option<i64> {
    const ONES: u64 = u64::MAX / 0xFF;
    let (length, text) = (view as u32, (view >> 32) as u64);
    if !(1..=8).contains(&length) {
        return None;
    }
    let values = (text ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
    let are_digits = (((values & (ONES * 0x7F)) + ONES * 0x76) | values) & (ONES * 0x80) == 0;
    (are_digits && (text as u8 != b'0' || length == 1)).then(|| eight_digits(values))
}

/// Each byte is a digit's value, the first digit's lowest.
#[inline]
fn eight_digits(values: u64) -> i64 {
    let pairs = (values.wrapping_mul(10) + (values >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    i64::from((fours.wrapping_mul(10_000) + (fours >> 32)) as u32)
}

/// An inline `2024-03-01`.
#[inline]
pub(super) fn days_from_view(view: u128) -> Option<i32> {
    let [10, 0, 0, 0, y1, y2, y3, y4, b'-', m1, m2, b'-', d1, d2, ..] = view.to_le_bytes() else {
        return None;
    };
    let digits = [y1, y2, y3, y4, m1, m2, d1, d2].map(|byte| u32::from(byte.wrapping_sub(b'0')));
    let pair = |at: usize| digits[at] * 10 + digits[at + 1];
    digits
        .iter()
        .fold(true, |all, &digit| all & (digit < 10))
        .then(|| days_from_date(pair(0) * 100 + pair(2), pair(4), pair(6)))?
}
