//! A model as text, laid out as Vowpal Wabbit's is.

use std::collections::HashMap;
use std::io::{self, Write};

use mlkit_learner::{Ftrl, Layer, Linear, LinearState};

use crate::report::{Counters, General};
use crate::{Settings, flags};

/// The version of Vowpal Wabbit whose layout this is.
const VERSION: &str = "9.11.9";

/// Writes a header, then `slot:weight` and any accumulators for each weight that is not zero,
/// after its feature's name if `names` has one for its row.
pub(crate) fn write(
    out: &mut dyn Write,
    stack: &dyn Layer,
    (settings, counters): (&Settings, &Counters),
    names: Option<&HashMap<u32, String>>,
) -> io::Result<()> {
    let (linear, ftrl) = (stack.find::<Linear>(), stack.find::<Ftrl>());
    let Some(state) = linear.map(Linear::state).or(ftrl.map(Ftrl::state)) else { return Ok(()) };
    let LinearState { min_score, max_score, penalties, .. } = *state;
    let (min, max, bits) = (General(min_score), General(max_score), settings.linear.bits);
    writeln!(out, "Version {VERSION}\nId \nMin label:{min}\nMax label:{max}\nbits:{bits}\nlda:0")?;
    for (name, counts) in [("ngram", &settings.text.ngrams), ("skip", &settings.text.skips)] {
        let spelled: String = counts.iter().map(|each| flags::spell_count(*each) + " ").collect();
        writeln!(out, "{} {name}:{spelled}", counts.len())?;
    }
    let options = flags::spell(settings);
    writeln!(out, "options:{options}\nChecksum: {}", crc32fast::hash(options.as_bytes()))?;
    let Some(linear) = linear else {
        writeln!(out, ":0")?;
        let mut weights = ftrl.into_iter().flat_map(Ftrl::weights);
        return weights.try_for_each(|(slot, weight)| writeln!(out, "{slot}:{}", General(weight)));
    };
    let resumes = !linear.is_predict_only();
    writeln!(out, ":{}", u8::from(resumes))?;
    if resumes {
        write_state(out, linear, counters)?;
    }

    let (rule, width) = (settings.linear.rule, linear.sub_problems().next_power_of_two());
    for (index, sub, slot) in linear.slots() {
        let weight = if resumes { slot.weight } else { penalties.applied_to(slot.weight) };
        if weight == 0.0 {
            continue;
        }
        match names.and_then(|names| names.get(&index)) {
            Some(name) if sub > 0 => write!(out, "{name}[{sub}]:")?,
            Some(name) => write!(out, "{name}:")?,
            None => {}
        }
        write!(out, "{}:{}", index as usize * width + sub, General(weight))?;
        for (kept, value) in
            [(rule.adaptive, slot.squared_gradients), (rule.normalized, slot.scale)]
        {
            if resumes && kept {
                write!(out, " {}", General(value))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}

fn write_state(out: &mut dyn Write, linear: &Linear, counters: &Counters) -> io::Result<()> {
    let (state, seen) = (linear.state(), counters.seen);
    let (norms, initial_t) = (state.norms[0], f64::from(linear.linear_settings().initial_t));
    let lines = [
        ("initial_t", initial_t),
        ("norm normalizer", norms.norm),
        ("t", initial_t + state.importance),
        ("sum_loss", seen.loss),
        ("sum_loss_since_last_dump", 0.0),
        ("dump_interval", counters.next_row),
        ("min_label", state.min_score.into()),
        ("max_label", state.max_score.into()),
        ("weighted_labeled_examples", seen.labelled_importance),
        ("weighted_labels", counters.label_sum),
        ("weighted_unlabeled_examples", seen.importance - seen.labelled_importance),
    ];
    let write = |out: &mut dyn Write, (name, value): (&str, f64)| {
        writeln!(out, "{name} {}", General(value as f32))
    };
    lines.into_iter().try_for_each(|line| write(out, line))?;
    writeln!(out, "example_number {}\ntotal_features {}", seen.examples, seen.features)?;
    write(out, ("total_weight", norms.importance))?;
    write(out, ("sd::oec.weighted_labeled_examples", seen.labelled_importance))?;
    writeln!(out, "current_pass {}", counters.passes)?;
    write(out, ("l1_state", state.penalties.threshold))?;
    write(out, ("l2_state", state.penalties.shrink))
}
