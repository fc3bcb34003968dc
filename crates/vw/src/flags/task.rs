//! The flags that say what is predicted, unless it is a bandit's action.

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use mlkit_learner::{Link, Pick};

use super::{Shared, unused, usage};
use crate::{ClassOutput, Indexing, LineMethod, Result, Settings, Task};

#[derive(Args)]
#[command(next_help_heading = "Tasks", rename_all = "snake_case")]
#[command(group(ArgGroup::new("task").args(["binary", "oaa", "ect", "csoaa", "csoaa_ldf", "wap_ldf", "multilabel_oaa", "plt", "top"])))]
pub(super) struct TaskFlags {
    /// Predict 1 or -1, and count mistakes as the loss
    #[arg(long)]
    binary: bool,
    /// Predict one of K classes, each against all the others
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    oaa: Option<u32>,
    /// Predict one of K classes, by a tournament between them
    #[arg(long, value_name = "K")]
    ect: Option<u32>,
    /// How many matches of that tournament the winner may lose [default: 0]
    #[arg(long, value_name = "N")]
    error: Option<u32>,
    /// Predict the cheapest of K classes, from labels such as `1:0.5 2:0`
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    csoaa: Option<u32>,
    /// Predict the cheapest line of each event, by learning the costs or which is cheapest
    #[arg(long, value_name = "HOW")]
    csoaa_ldf: Option<LineMode>,
    /// The same, by learning which of each two lines is cheaper
    #[arg(long, value_name = "HOW")]
    wap_ldf: Option<LineMode>,
    /// Give all of an event's lines, cheapest first
    #[arg(long)]
    csoaa_rank: bool,
    /// Predict any of K classes, from labels such as `0,3`
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    multilabel_oaa: Option<u32>,
    /// The same, by a tree over the classes; use the logistic loss
    #[arg(long, value_name = "K")]
    plt: Option<u32>,
    /// How many children each node of that tree has [default: 2]
    #[arg(long, value_name = "N")]
    kary_tree: Option<u32>,
    /// Give the tree's classes whose probability is over this [default: 0.5]
    #[arg(long, value_name = "P")]
    threshold: Option<f32>,
    /// Give the tree's N likeliest classes
    #[arg(long, value_name = "N")]
    top_k: Option<u32>,
    /// Give the N highest-scoring lines of each event
    #[arg(long, value_name = "N")]
    top: Option<u32>,
    /// The number of the first class [default: 1, unless a 0 comes before a K]
    #[arg(long, value_name = "0|1", value_parser = value_parser!(u8).range(0..=1))]
    indexing: Option<u8>,
    /// The names of the classes, such as `cat,dog`
    #[arg(long, value_name = "LIST")]
    named_labels: Option<String>,
    /// Multiply the importance of classes, as in `1:2,-1:0.5`
    #[arg(long, value_name = "LIST", value_delimiter = ',', allow_hyphen_values = true, value_parser = class_weight)]
    classweight: Vec<(i64, f32)>,
    /// Give the probability of each class; use the logistic loss
    #[arg(long)]
    probabilities: bool,
    /// Give the score of each class
    #[arg(long)]
    scores: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum LineMode {
    #[value(alias = "m")]
    Multiline,
    #[value(alias = "mc")]
    MultilineClassifier,
}

impl TaskFlags {
    /// With `is_bandit`, the bandit's flags have chosen the task.
    pub(super) fn apply(
        mut self,
        settings: &mut Settings,
        is_bandit: bool,
        shared: &mut Shared,
    ) -> Result<()> {
        if is_bandit {
            // Vowpal Wabbit's bandits stand on these two.
            (_, self.csoaa_rank) =
                (self.csoaa_ldf.take_if(|mode| *mode == LineMode::Multiline), false);
        }
        match self.named(settings.task) {
            Some(_) if is_bandit => {
                return Err(usage("a bandit's flags cannot be used with those of another task"));
            }
            named => settings.task = named.unwrap_or(settings.task).with_plain_output(),
        }
        self.refine(settings);
        if self.probabilities || self.scores || self.indexing.is_some() {
            return Err(usage(
                "--probabilities, --scores and --indexing need --oaa, or another task that has them",
            ));
        }
        if let Some(names) = &self.named_labels {
            settings.text.named_labels =
                names.split(',').filter(|name| !name.is_empty()).map(String::from).collect();
        }
        if !self.classweight.is_empty() {
            settings.class_weights = std::mem::take(&mut self.classweight);
        }
        unused!(self, shared: error csoaa_rank kary_tree threshold top_k);
        Ok(())
    }

    /// The task that a flag names, with what it keeps of a saved one.
    fn named(&self, saved: Task) -> Option<Task> {
        let (indexing, probabilities) = (saved.indexing(), false);
        let errors = if let Task::Tournament { errors, .. } = saved { errors } else { 0 };
        let arity = if let Task::LabelTree { arity, .. } = saved { arity } else { 2 };
        let output =
            if let Task::Lines { output, .. } = saved { output } else { ClassOutput::Class };
        let method = |mode| {
            if mode == LineMode::Multiline {
                LineMethod::Regression
            } else {
                LineMethod::Classification
            }
        };
        let named = [
            self.binary.then_some(Task::Binary),
            self.oaa.map(|classes| Task::OneAgainstAll { classes, indexing, output }),
            self.ect.map(|classes| Task::Tournament { classes, errors }),
            self.csoaa.map(|classes| Task::CostSensitive { classes, indexing }),
            self.csoaa_ldf.map(|mode| Task::Lines { method: method(mode), output }),
            self.wap_ldf.map(|_| Task::Lines { method: LineMethod::AllPairs, output }),
            self.multilabel_oaa.map(|classes| Task::Multilabel { classes, probabilities }),
            self.plt.map(|classes| Task::LabelTree {
                classes,
                arity,
                pick: Pick::default(),
                probabilities,
            }),
            self.top.map(|count| Task::Top { count }),
        ];
        named.into_iter().flatten().next()
    }

    /// Takes the flags that the task has a use for.
    fn refine(&mut self, Settings { task, linear, .. }: &mut Settings) {
        use std::mem::take;
        if let Some((indexing, first)) =
            task.indexing_mut().and_then(|it| Some(it).zip(self.indexing.take()))
        {
            *indexing = Some(if first == 0 { Indexing::Zero } else { Indexing::One });
        }
        match task {
            Task::Binary if take(&mut self.probabilities) => *task = Task::Probability,
            Task::OneAgainstAll { output, .. } => {
                match (take(&mut self.probabilities), take(&mut self.scores)) {
                    (true, _) => {
                        (*output, linear.link) = (ClassOutput::Probabilities, Link::Identity)
                    }
                    (_, true) => *output = ClassOutput::Scores,
                    _ => {}
                }
            }
            Task::Lines { output, .. } => {
                match (take(&mut self.csoaa_rank), take(&mut self.probabilities)) {
                    (true, _) => *output = ClassOutput::Scores,
                    (_, true) => *output = ClassOutput::Probabilities,
                    _ => {}
                }
            }
            Task::Tournament { errors, .. } => *errors = self.error.take().unwrap_or(*errors),
            Task::Multilabel { probabilities, .. } => {
                *probabilities = take(&mut self.probabilities)
            }
            Task::LabelTree { arity, pick, probabilities, .. } => {
                (*arity, *probabilities) =
                    (self.kary_tree.take().unwrap_or(*arity), take(&mut self.probabilities));
                let top = self.top_k.take().filter(|&count| count > 0).map(Pick::Top);
                *pick = top.or_else(|| self.threshold.take().map(Pick::Over)).unwrap_or_default();
            }
            _ => {}
        }
    }
}

fn class_weight(text: &str) -> Result<(i64, f32), &'static str> {
    let pair = text
        .split_once(':')
        .and_then(|(class, weight)| class.parse().ok().zip(weight.parse().ok()));
    pair.ok_or("give a class and its weight, such as `1:2.5`")
}
