//! Lines up two stretches of key hashes, outwards from a row that they share.

use std::ops::Range;

/// How many rows, on both sides together, may be passed over to get back in step.
const REACH: usize = 32;

/// Rows that pair one after another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::kernel) struct Run {
    pub starts: [u32; 2],
    pub length: u32,
}

impl Run {
    pub(super) fn pairs(self) -> impl Iterator<Item = [u32; 2]> {
        (0..self.length).map(move |step| self.starts.map(|start| start + step))
    }

    pub(super) fn rows(self, side: usize) -> Range<usize> {
        self.starts[side] as usize..(self.starts[side] + self.length) as usize
    }
}

pub(in crate::kernel) struct Aligned {
    /// In a's order.
    pub runs: Vec<Run>,
    /// Every row here is in one run, or is unpaired.
    pub covered: [Range<usize>; 2],
    pub unpaired: [Vec<u32>; 2],
}

/// The hashes `at` these rows are equal.
pub(in crate::kernel) fn align(keys: [&[u64]; 2], within: [Range<usize>; 2], at: [usize; 2]) -> Aligned {
    let mut runs = Vec::new();
    let before = [0, 1].map(|side| &keys[side][within[side].start..at[side]]);
    let backwards = |side: usize, step: usize| before[side][before[side].len() - 1 - step];
    let back = follow(before.map(<[u64]>::len), backwards, |steps, length| {
        runs.push(Run {
            starts: [0, 1].map(|side| (at[side] - steps[side] - length) as u32),
            length: length as u32,
        });
    });
    runs.reverse();
    let after = [0, 1].map(|side| &keys[side][at[side]..within[side].end]);
    let forth = follow(
        after.map(<[u64]>::len),
        |side, step| after[side][step],
        |steps, length| {
            runs.push(Run {
                starts: [0, 1].map(|side| (at[side] + steps[side]) as u32),
                length: length as u32,
            });
        },
    );
    let covered = [0, 1].map(|side| at[side] - back[side]..at[side] + forth[side]);
    let passed_over = [0, 1].map(|side| {
        let gaps = runs.windows(2).map(|runs| runs[0].rows(side).end..runs[1].rows(side).start);
        let is_leading = |row: &usize| runs.first().is_some_and(|run| *row < run.rows(side).start);
        covered[side].clone().take_while(is_leading).chain(gaps.flatten()).map(|row| row as u32).collect()
    });
    let unpaired = pair_out_of_step(keys, passed_over, &mut runs);
    Aligned { runs, covered, unpaired }
}

/// Finds runs from the first step on, and returns the steps at which the last one ends.
#[inline]
fn follow(
    lengths: [usize; 2],
    key: impl Fn(usize, usize) -> u64,
    mut found: impl FnMut([usize; 2], usize),
) -> [usize; 2] {
    let mut ends = [0, 0];
    loop {
        let mut nearest_first = (0..=REACH).flat_map(|both| (0..=both).map(move |in_a| (in_a, both - in_a)));
        let agree = |a: usize, b: usize| a < lengths[0] && b < lengths[1] && key(0, a) == key(1, b);
        let may_go_on = ends[0] < lengths[0] && ends[1] < lengths[1];
        let next = may_go_on.then(|| nearest_first.find(|(a, b)| agree(ends[0] + a, ends[1] + b)));
        let Some((a, b)) = next.flatten().map(|(a, b)| (ends[0] + a, ends[1] + b)) else { return ends };
        let most = (lengths[0] - a).min(lengths[1] - b);
        let length = (0..most).find(|step| key(0, a + step) != key(1, b + step)).unwrap_or(most);
        found([a, b], length);
        ends = [a + length, b + length];
    }
}

/// Pairs rows that only traded places with their neighbours, and returns the others.
fn pair_out_of_step(keys: [&[u64]; 2], mut rows: [Vec<u32>; 2], runs: &mut Vec<Run>) -> [Vec<u32>; 2] {
    if rows.iter().any(Vec::is_empty) {
        return rows;
    }
    let key = |side: usize, row: u32| keys[side][row as usize];
    (0..2).for_each(|side| rows[side].sort_unstable_by_key(|&row| key(side, row)));
    let [in_a, mut in_b] = rows.map(|rows| rows.into_iter().peekable());
    let mut unpaired = [Vec::new(), Vec::new()];
    for a in in_a {
        unpaired[1].extend(std::iter::from_fn(|| in_b.next_if(|&b| key(1, b) < key(0, a))));
        match in_b.next_if(|&b| key(1, b) == key(0, a)) {
            Some(b) => runs.push(Run { starts: [a, b], length: 1 }),
            None => unpaired[0].push(a),
        }
    }
    unpaired[1].extend(in_b);
    runs.sort_unstable_by_key(|run| run.starts);
    unpaired
}

#[test]
fn every_covered_row_is_paired_with_its_key_or_left_over_once() {
    for seed in 0..2000 {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let a: Vec<_> = (0..rng.usize(1..200)).map(|_| rng.u64(..300)).collect();
        let mut b: Vec<_> = a.iter().copied().filter(|_| rng.u8(..8) > 0).chain([a[0]]).collect();
        for _ in 0..rng.usize(..20) {
            let from = b.remove(rng.usize(..b.len()));
            b.insert(rng.usize(..=b.len()), from);
        }
        let in_b = rng.usize(..b.len());
        let at = [a.iter().position(|&key| key == b[in_b]).unwrap(), in_b];
        let aligned = align([&a, &b], [0..a.len(), 0..b.len()], at);
        let pairs: Vec<_> = aligned.runs.iter().flat_map(|run| run.pairs()).collect();
        assert!(
            pairs.iter().all(|&[x, y]| a[x as usize] == b[y as usize]) && pairs.is_sorted(),
            "seed {seed}"
        );
        for side in 0..2 {
            let paired = pairs.iter().map(|pair| pair[side]);
            let mut rows: Vec<_> =
                paired.chain(aligned.unpaired[side].clone()).map(|row| row as usize).collect();
            rows.sort_unstable();
            assert_eq!(rows, aligned.covered[side].clone().collect::<Vec<_>>(), "seed {seed}");
            assert!(aligned.covered[side].contains(&at[side]), "seed {seed}");
        }
    }
}
