//! Chains that start by loading their data.

use std::fmt;

use crate::{
    Data, EstimatorChain, IntoEstimatorChain, IntoTransformerChain, Result, Shape, Transformer,
    TransformerChain,
};

/// Turns some input, such as a list of files, into [`Data`] of a shape that it knows beforehand.
#[doc(alias = "IDataLoader")]
pub trait Loader: Sized {
    /// What is loaded.
    type Input: ?Sized;

    /// The columns that loading gives.
    ///
    /// # Errors
    ///
    /// If the loader is a chain whose steps do not fit together.
    fn shape(&self) -> Result<Shape>;

    /// The lazy rows of `input`.
    ///
    /// # Errors
    ///
    /// If `input` cannot be opened, or does not have the loader's columns.
    fn load(&self, input: &Self::Input) -> Result<Data>;

    /// With transformers, a [`CompositeDataLoader`]; with estimators, a [`CompositeLoaderEstimator`].
    fn append<Role, Next: AfterLoader<Self, Role>>(self, next: Next) -> Next::Joined {
        next.join(self, TransformerChain::default())
    }
}

/// Settings that become a [`Loader`] once they have seen some input.
#[doc(alias = "IDataLoaderEstimator")]
pub trait LoaderEstimator: Sized {
    /// The fitted loader.
    type Loader: Loader;

    /// Looks at `input`, for instance to find its columns and their kinds.
    ///
    /// # Errors
    ///
    /// If `input` cannot be read.
    fn fit(&self, input: &<Self::Loader as Loader>::Input) -> Result<Self::Loader>;

    /// This, and then the steps of `next`.
    fn append<Next: IntoEstimatorChain>(
        self,
        next: Next,
    ) -> CompositeLoaderEstimator<Self, Next::Last> {
        CompositeLoaderEstimator { loader: self, chain: next.into_chain() }
    }
}

/// A loader where a loader estimator is wanted. Fitting ignores the input.
#[derive(Clone, Debug)]
pub struct TrivialLoaderEstimator<L>(pub L);

impl<L: Loader + Clone> LoaderEstimator for TrivialLoaderEstimator<L> {
    type Loader = L;

    fn fit(&self, _: &L::Input) -> Result<L> {
        Ok(self.0.clone())
    }
}

/// A loader and fitted steps, which together are a loader again.
pub struct CompositeDataLoader<L, Last: ?Sized = dyn Transformer> {
    /// What reads the input.
    pub loader: L,
    /// What is applied to it.
    pub chain: TransformerChain<Last>,
}

impl<L: Loader, Last: ?Sized> CompositeDataLoader<L, Last> {
    /// As [`Loader::append`], but extending this chain rather than nesting it.
    pub fn append<Role, Next: AfterLoader<L, Role>>(self, next: Next) -> Next::Joined {
        next.join(self.loader, self.chain.untyped())
    }
}

impl<L: Loader, Last: ?Sized> Loader for CompositeDataLoader<L, Last> {
    type Input = L::Input;

    fn shape(&self) -> Result<Shape> {
        self.chain.output_shape(&self.loader.shape()?)
    }

    fn load(&self, input: &L::Input) -> Result<Data> {
        self.chain.transform(&self.loader.load(input)?)
    }
}

/// A loader estimator and steps, which are fitted together.
pub struct CompositeLoaderEstimator<E, Last: ?Sized = dyn Transformer> {
    /// What is fitted first, and then reads the input.
    pub loader: E,
    /// What is fitted on its data.
    pub chain: EstimatorChain<Last>,
}

impl<E: LoaderEstimator, Last: ?Sized> CompositeLoaderEstimator<E, Last> {
    /// As [`LoaderEstimator::append`], but extending this chain rather than nesting it.
    pub fn append<Next: IntoEstimatorChain>(
        self,
        next: Next,
    ) -> CompositeLoaderEstimator<E, Next::Last> {
        self.loader.append(self.chain.append(next))
    }

    /// Adds a [cache checkpoint](IntoEstimatorChain::append_cache_checkpoint).
    #[must_use]
    pub fn append_cache_checkpoint(self) -> Self {
        self.loader.append(self.chain.append_cache_checkpoint())
    }
}

impl<L: Loader, Last: ?Sized> CompositeLoaderEstimator<TrivialLoaderEstimator<L>, Last> {
    /// The columns after the last step, worked out with no input.
    ///
    /// # Errors
    ///
    /// If a step would not find a column, or would find another kind there.
    pub fn output_shape(&self) -> Result<Shape> {
        self.chain.output_shape(&self.loader.0.shape()?)
    }
}

impl<E: LoaderEstimator, Last: ?Sized> LoaderEstimator for CompositeLoaderEstimator<E, Last> {
    type Loader = CompositeDataLoader<E::Loader, Last>;

    fn fit(&self, input: &<E::Loader as Loader>::Input) -> Result<Self::Loader> {
        let loader = self.loader.fit(input)?;
        let chain = self.chain.fit(&loader.load(input)?)?;
        Ok(CompositeDataLoader { loader, chain })
    }
}

/// What can follow a loader `L`: transformers or estimators. The compiler infers which `Role`.
pub trait AfterLoader<L, Role> {
    /// The composite of the two.
    type Joined;

    /// Puts this after a loader and the steps that it has already.
    fn join(self, loader: L, steps: TransformerChain) -> Self::Joined;
}

impl<L, Next: IntoTransformerChain> AfterLoader<L, TransformerChain> for Next {
    type Joined = CompositeDataLoader<L, Next::Last>;

    fn join(self, loader: L, steps: TransformerChain) -> Self::Joined {
        CompositeDataLoader { loader, chain: steps.append(self) }
    }
}

impl<L, Next: IntoEstimatorChain> AfterLoader<L, EstimatorChain> for Next {
    type Joined = CompositeLoaderEstimator<TrivialLoaderEstimator<L>, Next::Last>;

    fn join(self, loader: L, steps: TransformerChain) -> Self::Joined {
        let chain = EstimatorChain::from(steps).append(self);
        CompositeLoaderEstimator { loader: TrivialLoaderEstimator(loader), chain }
    }
}

impl<L: Clone, Last: ?Sized> Clone for CompositeDataLoader<L, Last> {
    fn clone(&self) -> Self {
        Self { loader: self.loader.clone(), chain: self.chain.clone() }
    }
}

impl<L: fmt::Debug, Last: ?Sized> fmt::Debug for CompositeDataLoader<L, Last> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CompositeDataLoader").field(&self.loader).field(&self.chain).finish()
    }
}

impl<E: fmt::Debug, Last: ?Sized> fmt::Debug for CompositeLoaderEstimator<E, Last> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("CompositeLoaderEstimator").field(&self.loader).field(&self.chain).finish()
    }
}
