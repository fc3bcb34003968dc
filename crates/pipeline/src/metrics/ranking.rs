//! The weight of either class at each score, in bounded memory.
//!
//! When there are too many distinct scores, all of them lose their lowest bits. How many they lose
//! depends on the set of scores alone, and not on their order or on how rankings were merged.

/// How many distinct scores are ranked exactly unless told otherwise: 4,194,304, in 144 MiB.
pub const DEFAULT_SCORE_LIMIT: usize = 1 << 22;

/// Above the count of scores that are left when only signs and exponents are.
const LOWEST_LIMIT: usize = 1 << 13;

/// The rows that have one score.
#[derive(Clone, Copy, Debug)]
pub(super) struct Level {
    pub(super) score: f64,
    pub(super) positive: f64,
    pub(super) negative: f64,
}

#[derive(Clone, Debug)]
pub(super) struct Ranking {
    levels: Vec<Level>,
    limit: usize,
    /// The length at which `levels` is next sorted and equal scores are joined.
    settle_at: usize,
    lost_bits: u32,
}

impl Ranking {
    pub(super) fn new(limit: usize) -> Self {
        let limit = limit.max(LOWEST_LIMIT);
        Self { levels: Vec::new(), limit, settle_at: LOWEST_LIMIT, lost_bits: 0 }
    }

    #[inline]
    pub(super) fn add(&mut self, level: Level) {
        self.levels.push(Level { score: round(level.score, self.lost_bits), ..level });
        if self.levels.len() >= self.settle_at {
            self.settle();
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        if other.lost_bits > self.lost_bits {
            self.lose_bits(other.lost_bits);
        }
        other.levels.iter().for_each(|&level| self.add(level));
    }

    /// Each distinct score once, from the highest down.
    pub(super) fn levels(&mut self) -> &[Level] {
        self.settle();
        &self.levels
    }

    /// Whether no score has been rounded. Ask after [`levels`](Self::levels).
    pub(super) fn is_exact(&self) -> bool {
        self.lost_bits == 0
    }

    fn settle(&mut self) {
        self.levels.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        self.join_ties();
        while self.levels.len() > self.limit {
            self.lose_bits(self.lost_bits + 1);
        }
        let most = self.limit.saturating_add(self.limit / 2);
        self.settle_at = (self.levels.len() * 4).clamp(LOWEST_LIMIT, most);
    }

    fn lose_bits(&mut self, bits: u32) {
        self.lost_bits = bits;
        self.levels.iter_mut().for_each(|level| level.score = round(level.score, bits));
        self.join_ties();
    }

    fn join_ties(&mut self) {
        self.levels.dedup_by(|next, kept| {
            let tied = next.score == kept.score;
            if tied {
                kept.positive += next.positive;
                kept.negative += next.negative;
            }
            tied
        });
    }
}

/// Drops low bits, which keeps the order of scores and their side of one half.
#[inline]
fn round(score: f64, bits: u32) -> f64 {
    let truncate = |value: f64| f64::from_bits(value.to_bits() >> bits << bits);
    // Confident models crowd their scores next to 1, where only the distance tells them apart.
    if (0.5..1.0).contains(&score) { 1.0 - truncate(1.0 - score) } else { truncate(score) }
}
