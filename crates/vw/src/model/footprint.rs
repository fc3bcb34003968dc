//! Which tasks can share a model.

use mlkit_learner::bandit::Estimator;

use crate::{Bandit, BanditForm, Exploration, Strategy, Task};

/// A task whose weights mean what those of `task` do. Tasks that share it may share a model.
pub(super) fn footprint(task: Task) -> Task {
    let mut task = task.with_plain_output();
    task.indexing_mut().into_iter().for_each(|indexing| *indexing = None);
    match task {
        Task::Binary | Task::Top { .. } => Task::Regression,
        Task::Lines { .. } => Task::Bandit(Bandit::default()),
        Task::Bandit(Bandit { form, estimator, exploration, .. }) => {
            let strategy = match exploration.map(|exploration| exploration.strategy) {
                Some(Strategy::Bag { members, .. }) => {
                    Some(Strategy::Bag { members, greedify: false })
                }
                Some(Strategy::Cover { members, .. }) => {
                    Some(Strategy::Cover { members, psi: 0.0, members_only: false })
                }
                _ => None,
            };
            let keeps_guesses = estimator == Estimator::DoublyRobust
                || matches!(strategy, Some(Strategy::Cover { .. }));
            Task::Bandit(Bandit {
                form: form.actions().map_or(BanditForm::Events, BanditForm::Fixed),
                estimator: if keeps_guesses { estimator } else { Estimator::default() },
                exploration: strategy
                    .map(|strategy| Exploration { strategy, ..Exploration::default() }),
                ..Bandit::default()
            })
        }
        task => task,
    }
}
