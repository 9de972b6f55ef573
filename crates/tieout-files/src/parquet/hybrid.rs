//! Parquet's mix of repeated and bit-packed runs. What is passed over is not unpacked.
//!
//! ```text
//! run = (count × 2):varint  value            | (groups × 2 + 1):varint  8 × groups values of `width` bits
//! ```

use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};
use bytes::Bytes;

pub(super) struct Hybrid {
    bytes: Bytes,
    width: usize,
    run: Run,
    /// Where the next run is in `bytes`.
    next_run: usize,
    /// The positions of the run's first value, and of the next run's.
    start: usize,
    end: usize,
}

#[derive(Clone, Copy)]
enum Run {
    Repeated(u32),
    /// From this byte on.
    Packed(usize),
}

type Unpack = fn(&[u8], &mut [[u16; 8]]);

/// By width.
const UNPACK: [Unpack; 17] = [
    unpack::<0>,
    unpack::<1>,
    unpack::<2>,
    unpack::<3>,
    unpack::<4>,
    unpack::<5>,
    unpack::<6>,
    unpack::<7>,
    unpack::<8>,
    unpack::<9>,
    unpack::<10>,
    unpack::<11>,
    unpack::<12>,
    unpack::<13>,
    unpack::<14>,
    unpack::<15>,
    unpack::<16>,
];

/// In all of these, positions must ascend from call to call.
impl Hybrid {
    pub(super) fn new(bytes: Bytes, width: u8) -> Option<Self> {
        let run = Run::Repeated(0);
        (width <= 32).then_some(Self { bytes, width: width.into(), run, next_run: 0, start: 0, end: 0 })
    }

    /// A page's indices into its dictionary, which start with their width.
    pub(super) fn of_indices(bytes: &Bytes) -> Option<Self> {
        bytes.first().and_then(|&width| Self::new(bytes.slice(1..), width))
    }

    #[inline]
    pub(super) fn get(&mut self, position: usize) -> Option<u32> {
        match self.run_at(position)? {
            Run::Repeated(value) => Some(value),
            Run::Packed(first) => {
                let bit = first * 8 + (position - self.start) * self.width;
                let word = match self.bytes.get(bit / 8..)?.first_chunk() {
                    Some(word) => u64::from_le_bytes(*word),
                    None => little_endian(self.bytes.get(bit / 8..(bit + self.width).div_ceil(8))?),
                };
                Some((word >> (bit % 8) & ((1 << self.width) - 1)) as u32)
            }
        }
    }

    /// Fills `out` with the values from `position` on, if they are at most 16 bits wide.
    pub(super) fn fill(&mut self, mut position: usize, mut out: &mut [u16]) -> Option<()> {
        let unpack = UNPACK.get(self.width)?;
        while !out.is_empty() {
            let run = self.run_at(position)?;
            let (passed, most) = (position - self.start, out.len().min(self.end - position));
            let count = match run {
                Run::Repeated(value) => {
                    out[..most].fill(value as u16);
                    most
                }
                Run::Packed(first)
                    if passed.is_multiple_of(8)
                        && most >= 8
                        && let Some(bytes) = self.bytes.get(first + passed / 8 * self.width..)
                        && bytes.len() >= most / 8 * self.width =>
                {
                    unpack(bytes, out[..most].as_chunks_mut().0);
                    most - most % 8
                }
                Run::Packed(_) => {
                    out[0] = self.get(position)? as u16;
                    1
                }
            };
            (position, out) = (position + count, &mut out[count..]);
        }
        Some(())
    }

    /// The first `count` values, where each is one bit wide.
    pub(super) fn into_bits(mut self, count: usize) -> Option<BooleanBuffer> {
        let mut bits = BooleanBufferBuilder::new(0);
        while bits.len() < count {
            let (run, length) = (self.run_at(bits.len())?, self.end.min(count) - bits.len());
            match run {
                Run::Repeated(value @ (0 | 1)) => bits.append_n(length, value == 1),
                Run::Repeated(_) => return None,
                Run::Packed(first) => {
                    bits.append_packed_range(0..length, self.bytes.get(first..self.next_run)?);
                }
            }
        }
        Some(bits.finish())
    }

    #[inline]
    fn run_at(&mut self, position: usize) -> Option<Run> {
        while position >= self.end {
            let rest = self.bytes.get(self.next_run..)?;
            let header = &rest[..=rest.iter().take(4).position(|&byte| byte < 0x80)?];
            let first = self.next_run + header.len();
            let header = header.iter().rev().fold(0, |header, &byte| header << 7 | usize::from(byte & 0x7F));
            let count = Some(header >> 1).filter(|&count| count > 0)?;
            self.start = self.end;
            // Some writers leave out the padding of the last group, so packed bytes are checked as they are read.
            (self.run, self.next_run, self.end) = if header & 1 == 1 {
                (Run::Packed(first), first + count * self.width, self.end + count * 8)
            } else {
                let value = self.bytes.get(first..first + self.width.div_ceil(8))?;
                (Run::Repeated(little_endian(value) as u32), first + value.len(), self.end + count)
            };
        }
        Some(self.run)
    }
}

/// `bytes` holds all the groups.
fn unpack<const WIDTH: usize>(bytes: &[u8], groups: &mut [[u16; 8]]) {
    for (nth, group) in groups.iter_mut().enumerate() {
        let bytes = &bytes[nth * WIDTH..];
        let word = match bytes.first_chunk() {
            Some(word) => u128::from_le_bytes(*word),
            None => bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte)),
        };
        // Four values move to their lanes in two steps.
        let spread = |four: u64| {
            let (two, one) = ((1u64 << (2 * WIDTH)) - 1, ((1u64 << WIDTH) - 1) * (1 << 32 | 1));
            let pairs = four & two | (four >> (2 * WIDTH) & two) << 32;
            pairs & one | (pairs >> WIDTH & one) << 16
        };
        let lanes = [spread(word as u64), spread((word >> (4 * WIDTH)) as u64)];
        *group = std::array::from_fn(|at| (lanes[at / 4] >> (at % 4 * 16)) as u16);
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[test]
fn values_of_every_width_come_back() {
    for (width, seed) in (0..=32_usize).flat_map(|width| (0..20).map(move |seed| (width, seed))) {
        let (rng, mut values, mut bytes) = (&mut fastrand::Rng::with_seed(seed), Vec::new(), Vec::new());
        for _ in 0..6 {
            let (count, is_packed) = (rng.usize(1..12), rng.bool());
            let mut next = || rng.u64(..1 << width) as u32;
            bytes.push((count * 2 + usize::from(is_packed)) as u8);
            if is_packed {
                let run: Vec<_> = (0..count * 8).map(|_| next()).collect();
                let bits = BooleanBuffer::collect_bool(run.len() * width, |bit| {
                    run[bit / width] >> (bit % width) & 1 == 1
                });
                bytes.extend(&bits.values()[..count * width]);
                values.extend(run);
            } else {
                let value = next();
                bytes.extend(&value.to_le_bytes()[..width.div_ceil(8)]);
                values.extend(std::iter::repeat_n(value, count));
            }
        }
        let open = || Hybrid::new(bytes.clone().into(), width as u8).unwrap();
        let mut runs = open();
        assert!((0..values.len()).step_by(3).all(|at| runs.get(at) == Some(values[at])));
        assert_eq!(runs.get(values.len()), None);
        let (mut runs, mut out, step) = (open(), vec![0; values.len()], rng.usize(1..40));
        let is_filled =
            out.chunks_mut(step).enumerate().all(|(nth, out)| runs.fill(nth * step, out).is_some());
        assert_eq!(is_filled && out.into_iter().map(u32::from).eq(values), width <= 16, "width {width}");
    }
}
