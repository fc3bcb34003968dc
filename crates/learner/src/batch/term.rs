use serde::{Deserialize, Serialize};

/// A run of features with one kind of penalty. The terms of a solver lie end to end, from index 0.
///
/// A penalty is stated as a variance: how far a weight is expected to stray. For the squared loss,
/// it is relative to the variance of the noise.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub(super) parents: Vec<Option<u32>>,
    pub(super) is_one_of: bool,
    /// The variance at each level, from the top. The last one serves all deeper levels too, and a
    /// variance of 0 holds a level's deviations at 0.
    pub variances: Vec<f64>,
    pub(super) least_variance: f64,
}

impl Term {
    /// Features that come in any number and with any values, such as words or scaled numbers.
    pub fn free(size: usize, variance: f64) -> Self {
        Self {
            parents: vec![None; size],
            is_one_of: false,
            variances: vec![variance],
            least_variance: 0.0,
        }
    }

    /// Features of which an example has one, such as categories or bins. Each has the position in
    /// the term of its parent, if any, which must come before it.
    pub fn one_of(parents: Vec<Option<u32>>, variance: f64) -> Self {
        Self { parents, is_one_of: true, variances: vec![variance], least_variance: 0.0 }
    }

    /// Keeps [adapting](super::Solver::adapt) from making a variance less than this.
    #[must_use]
    pub fn at_least(self, least_variance: f64) -> Self {
        Self { least_variance, ..self }
    }

    /// How many features the term has.
    pub fn size(&self) -> usize {
        self.parents.len()
    }
}
