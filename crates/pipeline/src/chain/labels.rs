//! Finds the input columns that serve only as labels, which scoring must do without.

use std::collections::BTreeSet;

use crate::Plan;
use crate::step::plan::Naming;

/// The inputs that reach a trainer as a label or a weight, and never as a feature.
pub(super) fn label_inputs(plans: impl DoubleEndedIterator<Item = Plan>) -> Vec<String> {
    let (mut labels, mut features) = (BTreeSet::new(), BTreeSet::new());
    for plan in plans.rev() {
        trace_back(&mut labels, &plan);
        trace_back(&mut features, &plan);
        if !plan.labels.is_empty() {
            labels.extend(plan.labels.iter().map(|(name, _)| name.clone()));
            features.extend(plan.inputs().map(str::to_owned));
        }
    }
    labels.difference(&features).cloned().collect()
}

/// Replaces each name that a step writes by those that it is made from.
fn trace_back(names: &mut BTreeSet<String>, plan: &Plan) {
    let written = (0..plan.writes.len()).filter(|&write| names.remove(&plan.writes[write].name));
    let sources: Vec<_> = written.flat_map(|write| &plan.reads[plan.sources_of(write)]).collect();
    names.extend(sources.into_iter().map(|(name, _)| name.clone()));
    if let Some(Naming::Copy { from, to }) = &plan.naming
        && names.remove(to)
    {
        names.insert(from.clone());
    }
}
