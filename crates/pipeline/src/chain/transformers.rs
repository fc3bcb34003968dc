//! Fitted steps, joined.

use std::any::{Any, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use super::labels::label_inputs;
use crate::run::{Graph, view};
use crate::{Data, Error, Result, RowMapper, Shape, Transformer, TransformerScope};

#[derive(Clone, Debug)]
pub(super) struct Scoped {
    pub(super) transformer: Arc<dyn Transformer>,
    pub(super) scope: TransformerScope,
}

/// Fitted steps, the last of which is a `Last`. Clones share their steps.
///
/// A chain runs the steps of one scope, which is scoring until it is
/// [cut to another](Self::for_scope). Batches, single rows and saved models all follow that scope.
/// Scoring also leaves out the steps that only prepare a label.
pub struct TransformerChain<Last: ?Sized = dyn Transformer> {
    pub(super) steps: Vec<Scoped>,
    pub(super) scope: TransformerScope,
    /// The inputs that are only labels. A cut keeps them, as it may remove the steps that told.
    pub(super) labels: Vec<String>,
    last: PhantomData<Arc<Last>>,
}

impl Default for TransformerChain {
    /// The chain with no steps, which changes nothing.
    fn default() -> Self {
        Self::of(Vec::new())
    }
}

impl<Last: ?Sized> TransformerChain<Last> {
    pub(super) fn of(steps: Vec<Scoped>) -> Self {
        let labels = label_inputs(steps.iter().map(|step| step.transformer.plan()));
        Self { steps, scope: TransformerScope::SCORING, labels, last: PhantomData }
    }

    fn retype<Other: ?Sized>(self) -> TransformerChain<Other> {
        TransformerChain {
            steps: self.steps,
            scope: self.scope,
            labels: self.labels,
            last: PhantomData,
        }
    }

    /// The same chain, without the type of its last step.
    pub fn untyped(self) -> TransformerChain {
        self.retype()
    }

    /// The same chain, typed by its last step.
    ///
    /// # Errors
    ///
    /// If that step is no `T`.
    pub fn typed<T: Transformer>(self) -> Result<TransformerChain<T>> {
        match self.steps.last().and_then(|step| downcast::<T>(step.transformer.as_ref())) {
            Some(_) => Ok(self.retype()),
            None => Err(Error::WrongLastStep { wanted: type_name::<T>() }),
        }
    }

    /// Every step with its scope, in order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = (&dyn Transformer, TransformerScope)> {
        self.steps.iter().map(|step| (step.transformer.as_ref(), step.scope))
    }

    /// The steps of one type, in order.
    pub fn steps_of<T: Transformer>(&self) -> impl Iterator<Item = &T> {
        self.steps().filter_map(|(step, _)| downcast(step))
    }

    /// The chain cut down to the steps that take part in `scope`, and running in that scope.
    #[doc(alias = "GetModelFor")]
    pub fn for_scope(&self, scope: TransformerScope) -> TransformerChain {
        let mut cut = self.clone().untyped();
        cut.steps.retain(|step| step.scope.overlaps(scope));
        TransformerChain { scope, ..cut }
    }

    /// The columns that [`transform`](Self::transform) gives for an input of this shape.
    ///
    /// # Errors
    ///
    /// If `input` lacks a column that an output depends on, or has another kind there.
    #[doc(alias = "GetOutputSchema")]
    pub fn output_shape(&self, input: &Shape) -> Result<Shape> {
        let no_rows = Data::from_batches(Arc::new(input.to_schema()), [])?;
        Ok(self.transform(&no_rows)?.shape())
    }

    /// The lazy output of the chain: the columns of `data`, and those that the steps write.
    ///
    /// # Errors
    ///
    /// If `data` lacks a column that an output depends on, or has another kind there.
    pub fn transform(&self, data: &Data) -> Result<Data> {
        let graph = Arc::new(self.bind(Graph::new(&data.shape())?));
        view(data, &graph, &graph.outputs(), graph.nodes.len())
    }

    /// Some columns of the lazy output. Only what they depend on is needed, read and worked out.
    ///
    /// # Errors
    ///
    /// If there is no such output, or `data` does not have what it depends on.
    pub fn transform_columns(
        &self,
        data: &Data,
        outputs: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Data> {
        let graph = Arc::new(self.bind(Graph::new(&data.shape())?));
        view(data, &graph, &graph.outputs_named(outputs)?, graph.nodes.len())
    }

    /// The single-row path to some output columns.
    ///
    /// # Errors
    ///
    /// If there is no such output.
    #[doc(alias = "CreatePredictionEngine")]
    pub fn row_mapper(&self, outputs: impl IntoIterator<Item: AsRef<str>>) -> Result<RowMapper> {
        let graph = self.bind(Graph::open());
        RowMapper::new(&graph, &graph.outputs_named(outputs)?)
    }

    fn bind(&self, mut graph: Graph) -> Graph {
        if self.scope == TransformerScope::SCORING {
            graph.withhold(&self.labels);
        }
        for Scoped { transformer, .. } in
            self.steps.iter().filter(|step| step.scope.overlaps(self.scope))
        {
            graph.push(transformer.name(), transformer.plan(), Some(Arc::clone(transformer)));
        }
        graph
    }
}

impl<Last: Transformer> TransformerChain<Last> {
    /// The last step, which is usually the model.
    #[doc(alias = "LastTransformer")]
    pub fn last(&self) -> &Last {
        self.steps_of().last().expect("a typed chain ends in a step of that type")
    }

    /// The same chain, with another last step that reads and writes the same columns.
    #[must_use]
    pub fn with_last(mut self, last: Last) -> Self {
        self.steps.last_mut().expect("a typed chain has a step").transformer = Arc::new(last);
        self
    }
}

pub(super) fn downcast<T: Transformer>(step: &dyn Transformer) -> Option<&T> {
    (step as &dyn Any).downcast_ref()
}

impl<Last: ?Sized> Clone for TransformerChain<Last> {
    fn clone(&self) -> Self {
        Self {
            steps: self.steps.clone(),
            scope: self.scope,
            labels: self.labels.clone(),
            last: PhantomData,
        }
    }
}

impl<Last: ?Sized> fmt::Debug for TransformerChain<Last> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.steps().map(|(step, _)| step.name())).finish()
    }
}

/// A [`Transformer`] or a chain of them, and the ways to join them.
pub trait IntoTransformerChain: Sized {
    /// The type of the last step.
    type Last: ?Sized;

    /// This, as a chain.
    fn into_chain(self) -> TransformerChain<Self::Last>;

    /// One flat chain of these steps and then those of `next`, running in the scope of the first.
    fn append<Next: IntoTransformerChain>(self, next: Next) -> TransformerChain<Next::Last> {
        let (first, next) = (self.into_chain(), next.into_chain());
        let mut joined = TransformerChain::of([first.steps, next.steps].concat());
        let forgotten = first.labels.into_iter().filter(|label| !joined.labels.contains(label));
        joined.labels.extend(forgotten.collect::<Vec<_>>());
        TransformerChain { scope: first.scope, ..joined }
    }

    /// Gives these steps a scope.
    fn with_scope(self, scope: TransformerScope) -> TransformerChain<Self::Last> {
        let mut chain = self.into_chain();
        chain.steps.iter_mut().for_each(|step| step.scope = scope);
        chain
    }
}

impl<T: Transformer> IntoTransformerChain for T {
    type Last = T;

    fn into_chain(self) -> TransformerChain<T> {
        TransformerChain::of(vec![Scoped {
            transformer: Arc::new(self),
            scope: TransformerScope::EVERYTHING,
        }])
    }
}

impl<Last: ?Sized> IntoTransformerChain for TransformerChain<Last> {
    type Last = Last;

    fn into_chain(self) -> Self {
        self
    }
}
