//! Counts of small whole numbers, in an array, so that each distinct one is looked at only once.

pub(super) struct SmallCounts {
    /// Numbers this far from zero, or further, do not fit.
    limit: u64,
    /// From 0 up, and from −1 down.
    counts: [Vec<u32>; 2],
    total: u64,
}

impl SmallCounts {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit: limit as u64, counts: Default::default(), total: 0 }
    }

    /// Counts all of the numbers or none, and says which.
    pub(super) fn add(&mut self, numbers: &[i64]) -> bool {
        let place = |number: i64| (number ^ number >> 63) as u64;
        // At least the highest place, and less than twice that.
        let reach = numbers.iter().fold(0, |reach, &number| reach | place(number));
        if reach >= self.limit || self.total + numbers.len() as u64 > u32::MAX.into() {
            return false;
        }
        self.total += numbers.len() as u64;
        let has_negatives = numbers.iter().fold(0, |signs, number| signs | number) < 0;
        for counts in &mut self.counts[..=usize::from(has_negatives)] {
            counts.resize(counts.len().max(reach as usize + 1), 0);
        }
        let [up, down] = self.counts.each_mut().map(Vec::as_mut_slice);
        for &number in numbers {
            if number < 0 { down[!number as usize] += 1 } else { up[number as usize] += 1 }
        }
        true
    }

    /// Each number that occurred, and how often.
    pub(super) fn take(&mut self) -> impl Iterator<Item = (i64, u32)> + use<> {
        let [up, down] = std::mem::take(&mut self.counts);
        let down = (0i64..).map(|place| !place).zip(down);
        down.chain((0..).zip(up)).filter(|(_, times)| *times > 0)
    }
}
