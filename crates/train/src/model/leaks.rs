//! Finds the columns that give the label away.

use arrow_array::RecordBatch;
use itertools::Itertools;
use mlkit_pipeline::metrics::BinaryMetrics;
use mlkit_pipeline::steps::Moments;
use mlkit_pipeline::{Accept, TransformerScope, Value, with_rows};

use super::effects::Contributions;
use crate::auto::LABEL;
use crate::step::first_highest;
use crate::{Model, Result, Task};

/// An AUC, accuracy or R² from which on a prediction is too good to be true.
const SUSPECT: f64 = 0.995;
/// Only the columns that matter most can be at fault.
const SUSPECTS: usize = 5;

impl Model {
    pub(crate) fn leaks(&self, sample: &RecordBatch) -> Result<Vec<String>> {
        // On its own training rows, a column of many values can merely have been learned by heart.
        let held_back = self.summary.quality.as_ref().and_then(|quality| quality.measures[0].value);
        if held_back < Some(SUSPECT - 0.005)
            || self.inputs().count() < 2
            || self.summary.task == Task::Multilabel
        {
            return Ok(Vec::new());
        }
        let all = Contributions::of(&self.chain, &self.explainer, sample)?;
        let labels = self
            .chain
            .for_scope(TransformerScope::TESTING)
            .transform_columns(&all.rows.clone().into(), [LABEL])?
            .collect()?;
        let number =
            |label: Value<'_>| label.number().or(label.key().map(f64::from)).unwrap_or_default();
        let labels =
            with_rows(&labels, Accept::Any, |rows| rows.column(0).map(number).collect_vec())?;

        let suspects = self
            .summary
            .by_importance()
            .into_iter()
            .take(SUSPECTS)
            .map(|column| column.name.as_str())
            .collect_vec();
        let mut leaks = Vec::new();
        for (index, name) in self.inputs().enumerate().filter(|(_, name)| suspects.contains(name)) {
            let rows = all.column(index).zip(labels.iter().copied());
            let alone = match self.classes().len() {
                0 => {
                    correlation(&rows.map(|(parts, label)| (parts[0].into(), label)).collect_vec())
                        .powi(2)
                }
                2 => auc(rows)?,
                _ => accuracy(rows, &all.bases),
            };
            leaks.extend((alone >= SUSPECT).then(|| name.to_owned()));
        }
        Ok(leaks)
    }
}

fn correlation(pairs: &[(f64, f64)]) -> f64 {
    let (x, y): (Moments, Moments) =
        (pairs.iter().map(|pair| pair.0).collect(), pairs.iter().map(|pair| pair.1).collect());
    let products: Moments = pairs.iter().map(|(a, b)| (a - x.mean()) * (b - y.mean())).collect();
    products.mean() / (x.deviation() * y.deviation())
}

fn auc<'a>(mut rows: impl Iterator<Item = (&'a [f32], f64)>) -> Result<f64> {
    let mut metrics = BinaryMetrics::new();
    rows.try_for_each(|(parts, label)| metrics.add(label == 1.0, parts[0].into()))?;
    Ok(metrics.report().auc.unwrap_or_default())
}

fn accuracy<'a>(rows: impl Iterator<Item = (&'a [f32], f64)>, bases: &[f32]) -> f64 {
    let class = |parts: &[f32]| {
        first_highest(&parts.iter().zip(bases).map(|(part, base)| part + base).collect_vec())
    };
    rows.map(|(parts, label)| f64::from(u8::from(class(parts) == label as usize)))
        .collect::<Moments>()
        .mean()
}
