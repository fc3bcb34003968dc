//! Fits the steps of a chain in as few scans as their dependencies allow.

use std::any::Any;
use std::sync::Arc;

use itertools::Itertools;

use super::estimators::{Checkpoint, Step};
use super::transformers::Scoped;
use crate::run::{Graph, SlotId, view};
use crate::step::rows::{self, readable};
use crate::step::{Accumulate, Need};
use crate::{
    Cache, Data, Error, Estimator, Fitting, Kind, Plan, Result, Shape, StepError, Transformer,
};

type Fitted = Arc<dyn Transformer>;

/// An [`Estimator`] without the type of its transformer.
pub(super) trait AnyEstimator: Send + Sync {
    fn name(&self) -> &str;
    fn plan(&self) -> Plan;
    fn fitting(&self, input: &Shape) -> Result<Fitting<'_, Fitted>, StepError>;
}

impl<E: Estimator> AnyEstimator for E {
    fn name(&self) -> &str {
        Estimator::name(self)
    }

    fn plan(&self) -> Plan {
        Estimator::plan(self)
    }

    fn fitting(&self, input: &Shape) -> Result<Fitting<'_, Fitted>, StepError> {
        Ok(Estimator::fitting(self, input)?.map(|fitted| Arc::new(fitted) as Fitted))
    }
}

impl AnyEstimator for Fitted {
    fn name(&self) -> &str {
        Transformer::name(self.as_ref())
    }

    fn plan(&self) -> Plan {
        Plan { labels: Vec::new(), ..Transformer::plan(self.as_ref()) }
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, Fitted>, StepError> {
        Ok(Fitting::ready(Arc::clone(self)))
    }
}

/// Checks every name and kind, and gives the shape after the last step.
pub(super) fn check<'a>(
    steps: impl IntoIterator<Item = &'a dyn AnyEstimator>,
    input: &Shape,
) -> Result<Shape> {
    let graph = unfitted(Graph::new(input)?, steps);
    graph.check()?;
    Ok(graph.shape(&graph.outputs()))
}

fn unfitted<'a>(mut graph: Graph, steps: impl IntoIterator<Item = &'a dyn AnyEstimator>) -> Graph {
    steps.into_iter().for_each(|step| graph.push(step.name(), step.plan(), None));
    graph
}

pub(crate) fn fit_alone<E: Estimator>(estimator: &E, data: &Data) -> Result<E::Transformer> {
    check([estimator as &dyn AnyEstimator], &data.shape())?;
    let fitted = Segment::new(vec![estimator], data).fit(|_, _| {})?.0.pop();
    let fitted = fitted.and_then(|fitted| (fitted as Arc<dyn Any + Send + Sync>).downcast().ok());
    Ok(fitted.and_then(Arc::into_inner).expect("nothing else holds a step that was just fitted"))
}

pub(super) fn fit_chain(
    steps: &[Step],
    checkpoints: &[Checkpoint],
    data: &Data,
) -> Result<Vec<Scoped>> {
    let estimators: Vec<_> = steps.iter().map(|step| step.estimator.as_ref()).collect();
    let checkpoints = checkpoints.iter().dedup_by(|a, b| a.steps_before == b.steps_before);
    let ends =
        checkpoints.map(|at| (at.steps_before, Some(at.budget))).chain([(steps.len(), None)]);

    let (mut data, mut fitted) = (data.clone(), Vec::new());
    for (end, budget) in ends {
        let start = fitted.len();
        let announce = |index: usize, step: &dyn Transformer| {
            steps[start + index].on_fit.iter().for_each(|call| call(step))
        };
        let (segment, graph) =
            Segment::new(estimators[start..end].to_vec(), &data).fit(announce)?;
        fitted.extend(segment);
        if let Some(budget) = budget {
            let later = unfitted(Graph::open(), estimators[end..].iter().copied());
            let needed = view(&data, &graph, &graph.outputs_named(later.inputs())?, end - start)?;
            data = Cache::new(&needed, budget).data();
        }
    }
    Ok(fitted
        .into_iter()
        .zip(steps)
        .map(|(transformer, step)| Scoped { transformer, scope: step.scope })
        .collect())
}

/// The steps between two checkpoints, while they are fitted.
struct Segment<'a> {
    estimators: Vec<&'a dyn AnyEstimator>,
    data: &'a Data,
    /// What each step needs, once its input is known. A fitted step needs nothing.
    needs: Vec<Option<Need<'a, Fitted>>>,
}

impl<'a> Segment<'a> {
    fn new(estimators: Vec<&'a dyn AnyEstimator>, data: &'a Data) -> Self {
        Self { needs: estimators.iter().map(|_| None).collect(), estimators, data }
    }

    fn fit(
        mut self,
        announce: impl Fn(usize, &dyn Transformer),
    ) -> Result<(Vec<Fitted>, Arc<Graph>)> {
        let mut done = Vec::new();
        loop {
            while let Some(step) = self.fitted(done.len()) {
                announce(done.len(), step.as_ref());
                done.push(step);
            }
            let graph = Arc::new(self.graph()?);
            let next = done.len();
            if next == self.estimators.len() {
                return Ok((done, graph));
            }
            // A step that needed no rows may have freed others to join the next scan.
            if self.ask_steps(&graph, next)? {
                continue;
            }
            if let Some(Need::Passes(fit)) =
                self.needs[next].take_if(|need| matches!(need, Need::Passes(_)))
            {
                let fitted = fit(&view(self.data, &graph, &inputs(&graph, next), next)?);
                self.needs[next] = Some(Need::Nothing(self.blame(next, fitted)?));
            } else {
                self.shared_scan(&graph, next)?;
            }
        }
    }

    fn fitted(&self, step: usize) -> Option<Fitted> {
        if let Some(Need::Nothing(fitted)) = self.needs.get(step)? {
            Some(Arc::clone(fitted))
        } else {
            None
        }
    }

    fn graph(&self) -> Result<Graph> {
        let mut graph = Graph::new(&self.data.shape())?;
        for (step, estimator) in self.estimators.iter().enumerate() {
            let fitted = self.fitted(step);
            let plan = fitted
                .as_ref()
                .map_or_else(|| estimator.plan(), |fitted| Transformer::plan(fitted.as_ref()));
            graph.push(estimator.name(), plan, fitted);
        }
        Ok(graph)
    }

    /// Asks each step whose input is now known what it needs, and says if any needed nothing.
    fn ask_steps(&mut self, graph: &Graph, first: usize) -> Result<bool> {
        let mut any_fitted = false;
        for step in first..self.estimators.len() {
            if self.needs[step].is_none() && graph.can_fit(step) {
                let fitting = self.estimators[step].fitting(&graph.shape(&inputs(graph, step)));
                self.needs[step] = Some(self.blame(step, fitting)?.0);
                any_fitted |= self.fitted(step).is_some();
            }
        }
        Ok(any_fitted)
    }

    fn shared_scan(&mut self, graph: &Arc<Graph>, first: usize) -> Result<()> {
        // The steps behind a filter see other rows.
        let steps =
            (first..self.needs.len()).take_while_inclusive(|&step| !graph.nodes[step].filters);
        let mut scanners: Vec<(usize, Box<dyn Accumulate<Fitted> + 'a>)> = Vec::new();
        for step in steps {
            if let Some(Need::Scan(scanner)) =
                self.needs[step].take_if(|need| matches!(need, Need::Scan(_)))
            {
                scanners.push((step, scanner));
            }
        }

        let columns: Vec<_> = scanners.iter().flat_map(|&(step, _)| inputs(graph, step)).collect();
        for batch in view(self.data, graph, &columns, first)?.batches()? {
            let batch = batch?;
            let mut columns = batch.schema_ref().fields().iter().zip(batch.columns());
            for (step, scanner) in &mut scanners {
                let plan = &graph.nodes[*step].plan;
                let arrays = plan.reads.iter().chain(&plan.labels).zip(&mut columns);
                let arrays = arrays.map(|(&(_, accept), (field, array))| {
                    readable(array, Kind::of(field), accept).map(Some)
                });
                let arrays: Vec<_> = arrays.try_collect()?;
                self.blame(
                    *step,
                    rows::view(batch.num_rows(), &arrays, |rows| scanner.observe(rows)),
                )?;
            }
        }
        for (step, scanner) in scanners {
            self.needs[step] = Some(Need::Nothing(self.blame(step, scanner.finish())?));
        }
        Ok(())
    }

    fn blame<T>(&self, step: usize, result: Result<T, StepError>) -> Result<T> {
        result.map_err(|source| Error::in_step(self.estimators[step].name(), source))
    }
}

/// The name and slot of each column that fitting a step reads.
fn inputs(graph: &Graph, step: usize) -> Vec<(String, SlotId)> {
    let node = &graph.nodes[step];
    let names = node.plan.reads.iter().chain(&node.plan.labels).map(|(name, _)| name.clone());
    names.zip(node.fitting_slots()).collect()
}
