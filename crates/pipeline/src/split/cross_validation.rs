//! Fits a chain once for each fold.

use std::fmt;

use super::{Split, TrainTest};
use crate::{Data, Error, EstimatorChain, Result, TransformerChain, TransformerScope};

/// A chain that was fitted on one fold's training rows, and its output for that fold's test rows.
#[doc(alias = "CrossValidationResult")]
#[non_exhaustive]
pub struct Fold<Last: ?Sized> {
    /// The fitted chain.
    pub model: TransformerChain<Last>,
    /// Its lazy output in the testing scope, ready for an [`Evaluator`](crate::metrics::Evaluator).
    pub scored: Data,
}

impl<Last: ?Sized> EstimatorChain<Last> {
    /// Fits the whole chain on the training rows of each of [`Split::folds`], so that no step learns
    /// anything from the rows that it is tested on.
    ///
    /// ```
    /// use mlkit_pipeline::metrics::Evaluator;
    /// use mlkit_pipeline::split::Split;
    /// use mlkit_pipeline::{Data, EstimatorChain, Result};
    ///
    /// fn auc_of_each_fold(chain: &EstimatorChain, data: &Data) -> Result<Vec<Option<f64>>> {
    ///     let evaluator = Evaluator::new("label", "probability");
    ///     let folds = chain.cross_validate(data, &Split::by_group("user"), 5)?;
    ///     folds.iter().map(|fold| Ok(evaluator.binary(&fold.scored)?.auc)).collect()
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// If the chain does not suit the data, which is known before any row is read; if the data cannot
    /// be split; or if fitting fails on a fold, which the error names.
    #[doc(alias = "CrossValidate")]
    pub fn cross_validate(
        &self,
        data: &Data,
        split: &Split,
        folds: usize,
    ) -> Result<Vec<Fold<Last>>> {
        self.output_shape(&data.shape())?;
        let numbered = split.folds(data, folds)?.into_iter().zip(1..);
        let fit = |(rows, fold)| {
            self.fit_fold(&rows).map_err(|source| Error::Fold { fold, source: Box::new(source) })
        };
        numbered.map(fit).collect()
    }

    fn fit_fold(&self, rows: &TrainTest) -> Result<Fold<Last>> {
        let model = self.fit(&rows.train)?;
        let scored = model.for_scope(TransformerScope::TESTING).transform(&rows.test)?;
        Ok(Fold { model, scored })
    }
}

impl<Last: ?Sized> fmt::Debug for Fold<Last> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fold").field("model", &self.model).field("scored", &self.scored).finish()
    }
}
