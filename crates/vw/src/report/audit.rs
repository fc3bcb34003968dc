//! Puts names to the terms of a score, for `--audit` and `--invert_hash`.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;

use itertools::{Itertools, izip};
use mlkit_learner::{Features, Linear, LinearSettings, Scratch, Term};

use super::{General, Sink, write_fixed};
use crate::Result;

pub(crate) struct Audit {
    pub(crate) sink: Option<Sink>,
    /// The first name that each row of the table was met under.
    pub(crate) names: Option<HashMap<u32, String>>,
    /// For each sub-problem, the line of the latest example's terms.
    lines: Vec<Vec<u8>>,
    scratch: Scratch,
}

impl Audit {
    pub(crate) fn new(path: Option<&Path>, keeps_names: bool) -> Result<Self> {
        let (sink, names) = (path.map(Sink::create).transpose()?, keeps_names.then(HashMap::new));
        Ok(Self { sink, names, lines: Vec::new(), scratch: Scratch::default() })
    }

    /// Notes an example's terms, before the learner learns from it.
    pub(crate) fn inspect(
        &mut self,
        linear: &Linear,
        features: &Features<'_>,
        names: &[String],
    ) -> mlkit_learner::Result<()> {
        let (settings, width) =
            (linear.linear_settings(), linear.sub_problems().next_power_of_two());
        let term_names = term_names(settings, features, names)?;
        if let Some(known) = self.names.as_mut().filter(|_| !names.is_empty()) {
            for (term, name) in izip!(linear.terms(features, 0, &mut self.scratch)?, &term_names) {
                known.entry((term.slot / width) as u32).or_insert_with(|| name.clone());
            }
        }
        self.lines.clear();
        for sub in (0..linear.sub_problems()).take_while(|_| self.sink.is_some()) {
            let size = |(term, _): &(Term, _)| (term.weight * term.value).abs();
            let terms = izip!(linear.terms(features, sub, &mut self.scratch)?, &term_names);
            let mut line = Vec::new();
            for (term, name) in terms.sorted_by(|a, b| size(b).total_cmp(&size(a))) {
                let Term { index, slot, value, weight } = term;
                write!(line, "\t{name}:{slot}:{}:{}", General(value), General(weight))?;
                if settings.rule.adaptive && !linear.is_predict_only() {
                    let slot = linear.slot(index, sub).unwrap_or_default();
                    write!(line, "@{}", General(slot.squared_gradients))?;
                }
            }
            self.lines.push(line);
        }
        Ok(())
    }

    /// Writes each sub-problem's score, and the terms that were noted.
    pub(crate) fn write(&mut self, tag: &[u8], score: impl Fn(usize) -> f32) -> Result<()> {
        let Some(sink) = &mut self.sink else { return Ok(()) };
        for (sub, line) in self.lines.iter().enumerate() {
            write_fixed(score(sub), &mut sink.buffer);
            sink.end_line(tag)?;
            sink.buffer.extend_from_slice(line);
            sink.end_line(b"")?;
        }
        sink.flush()
    }
}

/// The name of each of [`Linear::terms`], for features that are grouped by namespace. A feature
/// that came from a cache has an empty name.
fn term_names(
    settings: &LinearSettings,
    features: &Features<'_>,
    names: &[String],
) -> mlkit_learner::Result<Vec<String>> {
    let mut all = Vec::new();
    features.try_for_each(|feature| {
        all.push((all.len(), feature, names.get(all.len()).map_or("", String::as_str)));
        Ok(())
    })?;
    let own =
        all.iter().filter(|(_, feature, _)| !settings.crossed_only.contains(&feature.namespace));
    let mut terms = own.map(|(_, _, name)| (*name).to_owned()).collect_vec();
    terms.extend(settings.intercept.map(|_| "Constant".to_owned()));

    let present = all.iter().map(|(_, feature, _)| feature.namespace).collect_vec();
    for cross in settings.crosses.resolve(&present) {
        let members = |&namespace: &u8| {
            all.iter().filter(move |(_, feature, _)| feature.namespace == namespace)
        };
        for picks in cross.iter().map(members).multi_cartesian_product() {
            let is_ordered =
                picks.is_sorted_by(|a, b| a.1.namespace != b.1.namespace || a.0 <= b.0);
            let value: f32 = picks.iter().map(|(_, feature, _)| feature.value).product();
            if (is_ordered || settings.crosses.permutations) && value != 0.0 {
                terms.push(picks.iter().map(|(_, _, name)| name).join("*"));
            }
        }
    }
    Ok(terms)
}
