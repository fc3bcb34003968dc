//! What holds for every learner. A new one joins by a line in the table at the end.

use mlkit_learner::prediction::Prediction;
use mlkit_learner::{
    Binary, Clip, Crosses, Example, Features, Learner, Linear, LinearSettings, Link, Loss, Model,
    OneAgainstAll, Problem, Scratch, UpdateRule,
};

use crate::allocation;
use crate::common::{assert_close, assert_fails, class_of, linear, random_lines, sign_of, small};
use crate::layers::{Bagging, CountFeature, registry};

/// A problem over single examples whose predictions can be compared.
trait Single: for<'a> Problem<Example<'a> = Example<'a>, Prediction: PartialEq> {}

impl<P: for<'a> Problem<Example<'a> = Example<'a>, Prediction: PartialEq>> Single for P {}

/// An untrained stack with three sub-problems, and its labels.
struct Subject<P: Problem> {
    model: Model<P>,
    label: fn(&Features<'_>) -> P::Label,
}

const SUB_PROBLEMS: usize = 3;

fn numbers(prediction: &impl Prediction) -> Vec<f32> {
    prediction.to_string().split(' ').map(|word| word.parse().unwrap()).collect()
}

impl<P: Single> Subject<P> {
    fn train(&self, model: &mut Model<P>, seed: u64) {
        for features in random_lines(seed, 30).lines().iter() {
            model.learn(&Example::new(features), &(self.label)(&features)).unwrap();
        }
    }

    fn trained(&self) -> Model<P> {
        let mut model = self.model.clone();
        self.train(&mut model, 1);
        model
    }

    fn widened(&self) -> Model<P> {
        let mut model = self.model.clone();
        model.stack_mut().widen(SUB_PROBLEMS).unwrap();
        model
    }

    fn teach(&self, model: &mut Model<P>, sub: usize) {
        let (mut out, mut scratch) = Default::default();
        for features in random_lines(sub as u64, 30).lines().iter() {
            let (example, label) = (Example::new(features), (self.label)(&features));
            model.stack_mut().learn(&example, &label, sub, &mut out, &mut scratch).unwrap();
        }
    }
}

fn predictions<P: Single>(model: &Model<P>, sub: usize) -> Vec<P::Prediction> {
    let mut scratch = Scratch::default();
    let predict = |features| {
        let mut out = P::Prediction::default();
        model.stack().predict(&Example::new(features), sub, &mut out, &mut scratch).unwrap();
        out
    };
    random_lines(9, 10).lines().iter().map(predict).collect()
}

fn learning_changes_predictions<P: Single>(subject: &Subject<P>) {
    assert_ne!(predictions(&subject.trained(), 0), predictions(&subject.model, 0));
}

fn predicting_and_sensitivity_change_nothing<P: Single>(subject: &Subject<P>) {
    let (model, mut scratch) = (subject.trained(), Scratch::default());
    let before = model.to_bytes().unwrap();
    for features in random_lines(2, 10).lines().iter() {
        let example = Example::new(features);
        model.predict(&example, &mut Default::default(), &mut scratch).unwrap();
        assert!(model.stack().sensitivity(&example, 0.5, 0.0, 0, &mut scratch).unwrap() > 0.0);
    }
    assert_eq!(model.to_bytes().unwrap(), before);
}

fn learn_gives_the_prediction_from_before<P: Single>(subject: &Subject<P>) {
    let mut model = subject.trained();
    for features in random_lines(2, 10).lines().iter() {
        let example = Example::new(features);
        let before = model.predict_mut(&example).unwrap().clone();
        assert_eq!(*model.learn(&example, &(subject.label)(&features)).unwrap(), before);
    }
}

fn saving_or_cloning_mid_stream_changes_nothing<P: Single>(subject: &Subject<P>) {
    let mut original = subject.trained();
    original.end_pass();
    let loaded = Model::from_bytes(&original.to_bytes().unwrap(), &registry()).unwrap();
    let [original, loaded, cloned] = [original.clone(), loaded, original].map(|mut model| {
        subject.train(&mut model, 2);
        model.to_bytes().unwrap()
    });
    assert!(loaded == original && cloned == original);
}

fn the_predict_only_form_predicts_the_same<P: Single>(subject: &Subject<P>) {
    let full = subject.trained();
    let bytes = full.clone().into_predict_only().unwrap().to_bytes().unwrap();
    assert!(bytes.len() < full.to_bytes().unwrap().len());

    let mut compact = Model::<P>::from_bytes(&bytes, &registry()).unwrap();
    assert_eq!(predictions(&compact, 0), predictions(&full, 0));
    let empty = Features::default();
    assert_fails(compact.learn(&Example::new(empty), &(subject.label)(&empty)), "can only predict");
}

fn sub_problems_do_not_disturb_each_other<P: Single>(subject: &Subject<P>) {
    let mut model = subject.widened();
    // Only the weights are each sub-problem's own: a reduction's state is not.
    let slots = |model: &Model<P>| model.layer::<Linear>().unwrap().slots().collect::<Vec<_>>();
    subject.teach(&mut model, 1);
    let middle = slots(&model);
    subject.teach(&mut model, 0);
    subject.teach(&mut model, 2);

    let stride = subject.model.layer::<Linear>().unwrap().sub_problems();
    let (kept, added): (Vec<_>, Vec<_>) =
        slots(&model).into_iter().partition(|slot| slot.1 / stride == 1);
    assert!(!added.is_empty());
    assert_eq!(kept, middle);
}

fn multipredict_equals_repeated_predict<P: Single>(subject: &Subject<P>) {
    let mut model = subject.widened();
    (0..SUB_PROBLEMS).for_each(|sub| subject.teach(&mut model, sub));
    let (mut run, mut scratch) = (vec![P::Prediction::default(); 2], Scratch::default());
    let singly = [predictions(&model, 1), predictions(&model, 2)];
    for (line, features) in random_lines(9, 10).lines().iter().enumerate() {
        model.stack().multipredict(&Example::new(features), 1, &mut run, &mut scratch).unwrap();
        let want = singly.iter().flat_map(|predictions| numbers(&predictions[line]));
        run.iter().flat_map(numbers).zip(want).for_each(|(got, want)| assert_close(got, want));
    }
}

fn update_equals_learn<P: Single>(subject: &Subject<P>) {
    let (mut learned, mut updated) = (subject.trained(), subject.trained());
    let (mut out, mut learning, mut updating) = Default::default();
    for features in random_lines(2, 10).lines().iter() {
        let (example, label) = (Example::new(features), (subject.label)(&features));
        learned.stack_mut().learn(&example, &label, 0, &mut out, &mut learning).unwrap();
        updated.stack_mut().update(&example, &label, 0, &out, &mut updating).unwrap();
    }
    assert_eq!(updated.to_bytes().unwrap(), learned.to_bytes().unwrap());
}

fn the_steady_state_allocates_nothing<P: Single>(subject: &Subject<P>) {
    let (mut model, lines) = (subject.trained(), random_lines(2, 10));
    let (mut out, mut scratch) = Default::default();
    let allocations = allocation::in_steady_state(|| {
        for features in lines.lines().iter() {
            let example = Example::new(features.followed_by(&features));
            model.predict(&example, &mut out, &mut scratch).unwrap();
            model.learn(&example, &(subject.label)(&features)).unwrap();
        }
    });
    assert_eq!(allocations, 0);
}

fn threads_share_one_model<P: Single>(subject: &Subject<P>) {
    let model = subject.trained();
    std::thread::scope(|scope| {
        for thread in [(); 3].map(|()| scope.spawn(|| predictions(&model, 0))) {
            assert_eq!(thread.join().unwrap(), predictions(&model, 0));
        }
    });
}

fn linear_with(change: impl FnOnce(&mut LinearSettings)) -> Linear {
    let mut settings = small();
    change(&mut settings);
    Linear::new(settings).unwrap()
}

fn crossed_logistic() -> Linear {
    linear_with(|it| {
        (it.loss, it.link, it.crosses) = (Loss::Logistic, Link::Logistic, Crosses::new(["::"]))
    })
}

fn penalized_plain() -> Linear {
    linear_with(|it| {
        (it.rule, it.learning_rate, it.decay_learning_rate) = (UpdateRule::PLAIN, 0.05, 0.5);
        (it.l1, it.l2, it.clip) = (1e-3, 1e-2, Clip::Off);
    })
}

fn of_three(features: &Features<'_>) -> u32 {
    class_of(features, 3)
}

fn of_eleven(features: &Features<'_>) -> u32 {
    class_of(features, 11)
}

macro_rules! suite {
    ($($name:ident: $stack:expr, $label:ident;)*) => {$(
        mod $name {
            use super::*;

            suite!(@each $stack, $label:
                learning_changes_predictions
                predicting_and_sensitivity_change_nothing
                learn_gives_the_prediction_from_before
                saving_or_cloning_mid_stream_changes_nothing
                the_predict_only_form_predicts_the_same
                sub_problems_do_not_disturb_each_other
                multipredict_equals_repeated_predict
                update_equals_learn
                the_steady_state_allocates_nothing
                threads_share_one_model
            );
        }
    )*};
    (@each $stack:expr, $label:ident: $($property:ident)*) => {$(
        #[test]
        fn $property() -> mlkit_learner::Result<()> {
            super::$property(&Subject { model: Model::new($stack), label: $label });
            Ok(())
        }
    )*};
}

suite! {
    default_linear: linear(), sign_of;
    large_table: linear_with(|it| it.bits = 17), sign_of;
    crosses: crossed_logistic(), sign_of;
    plain_rule: penalized_plain(), sign_of;
    binary: linear().then(Binary)?, sign_of;
    few_classes: linear().then(OneAgainstAll::new(3))?, of_three;
    many_scores: penalized_plain().then(OneAgainstAll::new(11).scores())?, of_eleven;
    many_probabilities: crossed_logistic().then(OneAgainstAll::new(11).probabilities())?, of_eleven;
    added_features: linear().then(CountFeature::default())?, sign_of;
    nested: linear().then(Bagging { members: 2 })?.then(OneAgainstAll::new(3).scores())?, of_three;
}
