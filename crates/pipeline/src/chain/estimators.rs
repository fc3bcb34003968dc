//! Steps that are yet to be fitted, joined.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::fit::{AnyEstimator, check, fit_chain};
use super::transformers::downcast;
use crate::{
    DEFAULT_CACHE_BUDGET, Data, Estimator, Result, Shape, Transformer, TransformerChain,
    TransformerScope,
};

type OnFit = Arc<dyn Fn(&dyn Transformer) + Send + Sync>;

#[derive(Clone)]
pub(super) struct Step {
    pub(super) estimator: Arc<dyn AnyEstimator>,
    pub(super) scope: TransformerScope,
    pub(super) on_fit: Vec<OnFit>,
}

/// A place in a chain from which on the steps are fitted on cached data.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    pub(super) steps_before: usize,
    pub(super) budget: usize,
}

/// Steps to fit in turn, the last of which gives a `Last`. Clones share their steps.
pub struct EstimatorChain<Last: ?Sized = dyn Transformer> {
    pub(super) steps: Vec<Step>,
    pub(super) checkpoints: Vec<Checkpoint>,
    last: PhantomData<Arc<Last>>,
}

impl Default for EstimatorChain {
    /// The chain with no steps, which changes nothing.
    fn default() -> Self {
        Self::of(Vec::new())
    }
}

impl<Last: ?Sized> EstimatorChain<Last> {
    fn of(steps: Vec<Step>) -> Self {
        Self { steps, checkpoints: Vec::new(), last: PhantomData }
    }

    /// The same chain without the type of its last step, for building one in a loop.
    pub fn untyped(self) -> EstimatorChain {
        EstimatorChain { checkpoints: self.checkpoints, ..EstimatorChain::of(self.steps) }
    }

    /// The name of every step, in order.
    pub fn step_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.steps.iter().map(|step| step.estimator.name())
    }

    /// The names and kinds of the columns after the last step. No row is read.
    ///
    /// # Errors
    ///
    /// If a step would not find a column, or would find another kind there.
    #[doc(alias = "GetOutputSchema")]
    pub fn output_shape(&self, input: &Shape) -> Result<Shape> {
        check(self.steps.iter().map(|step| step.estimator.as_ref()), input)
    }

    /// Fits each step, whatever its scope, on the output of those before it.
    ///
    /// Steps that need one look at the rows, and do not depend on each other, share a scan.
    ///
    /// # Errors
    ///
    /// If [`output_shape`](Self::output_shape) fails, which is known before any row is read; if the
    /// data cannot be read; or if a step fails.
    pub fn fit(&self, data: &Data) -> Result<TransformerChain<Last>> {
        self.output_shape(&data.shape())?;
        Ok(TransformerChain::of(fit_chain(&self.steps, &self.checkpoints, data)?))
    }
}

impl<Last: ?Sized> Clone for EstimatorChain<Last> {
    fn clone(&self) -> Self {
        Self { checkpoints: self.checkpoints.clone(), ..Self::of(self.steps.clone()) }
    }
}

impl<Last: ?Sized> fmt::Debug for EstimatorChain<Last> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.step_names()).finish()
    }
}

/// Steps that are fitted already, and stay as they are when the chain is fitted.
impl<Last: ?Sized> From<TransformerChain<Last>> for EstimatorChain<Last> {
    fn from(fitted: TransformerChain<Last>) -> Self {
        let steps = fitted.steps.into_iter();
        Self::of(
            steps
                .map(|step| Step {
                    estimator: Arc::new(step.transformer),
                    scope: step.scope,
                    on_fit: Vec::new(),
                })
                .collect(),
        )
    }
}

/// An [`Estimator`] or a chain of them, and the ways to join them.
pub trait IntoEstimatorChain: Sized {
    /// The type that the last step has once it is fitted.
    type Last: ?Sized;

    /// This, as a chain.
    fn into_chain(self) -> EstimatorChain<Self::Last>;

    /// One flat chain of these steps and then those of `next`, with their checkpoints.
    fn append<Next: IntoEstimatorChain>(self, next: Next) -> EstimatorChain<Next::Last> {
        let (EstimatorChain { mut steps, mut checkpoints, .. }, next) =
            (self.into_chain(), next.into_chain());
        for checkpoint in next.checkpoints {
            checkpoints.push(Checkpoint {
                steps_before: steps.len() + checkpoint.steps_before,
                ..checkpoint
            });
        }
        steps.extend(next.steps);
        EstimatorChain { checkpoints, ..EstimatorChain::of(steps) }
    }

    /// Gives these steps a scope, which they keep in the fitted chain.
    fn with_scope(self, scope: TransformerScope) -> EstimatorChain<Self::Last> {
        let mut chain = self.into_chain();
        chain.steps.iter_mut().for_each(|step| step.scope = scope);
        chain
    }

    /// Has later steps fitted on a [`Cache`](crate::Cache) of the columns that they read, so that these steps run
    /// once however many passes follow. It holds [`DEFAULT_CACHE_BUDGET`] bytes in memory, and is no
    /// part of the fitted chain.
    #[doc(alias = "AppendCacheCheckpoint")]
    fn append_cache_checkpoint(self) -> EstimatorChain<Self::Last> {
        self.append_cache_checkpoint_within(DEFAULT_CACHE_BUDGET)
    }

    /// A [cache checkpoint](Self::append_cache_checkpoint) that spills to disk past `budget` bytes.
    fn append_cache_checkpoint_within(self, budget: usize) -> EstimatorChain<Self::Last> {
        let mut chain = self.into_chain();
        chain.checkpoints.push(Checkpoint { steps_before: chain.steps.len(), budget });
        chain
    }

    /// Calls back with the last of these steps each time that it is fitted, in the order of the chain.
    #[doc(alias = "WithOnFitDelegate")]
    fn with_on_fit(
        self,
        callback: impl Fn(&Self::Last) + Send + Sync + 'static,
    ) -> EstimatorChain<Self::Last>
    where
        Self::Last: Transformer + Sized,
    {
        let mut chain = self.into_chain();
        let last = chain.steps.last_mut().expect("a typed chain has a last step");
        last.on_fit.push(Arc::new(move |fitted| {
            callback(downcast(fitted).expect("the step has the chain's type"))
        }));
        chain
    }
}

impl<E: Estimator> IntoEstimatorChain for E {
    type Last = E::Transformer;

    fn into_chain(self) -> EstimatorChain<E::Transformer> {
        let scope = TransformerScope::EVERYTHING;
        EstimatorChain::of(vec![Step { estimator: Arc::new(self), scope, on_fit: Vec::new() }])
    }
}

impl<Last: ?Sized> IntoEstimatorChain for EstimatorChain<Last> {
    type Last = Last;

    fn into_chain(self) -> Self {
        self
    }
}
