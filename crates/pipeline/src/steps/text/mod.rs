mod grams;

use std::ops::RangeInclusive;

use foldhash::fast::RandomState;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use self::grams::{Buffers, Grams, is_words};
use super::encode::check_size;
use super::tally::Tally;
use crate::{
    Accept, Column, ColumnWriter, Estimator, Fitting, Kind, Layout, Output, Part, Plan, Rows,
    Shape, StepError, Transformer, to_json,
};

pub(super) const NAME: &str = "text features";

/// Turns text in any script into the tf-idf weights of its word and character n-grams.
///
/// A term that occurs `n` times in a row, and in `d` of the `r` training rows, weighs
/// `(1 + ln n) * (1 + ln((1 + r) / (1 + d)))`. The word terms of a row are then scaled to length 1,
/// and so are its character terms. Case is ignored, as are terms that fitting did not keep.
#[doc(alias = "FeaturizeText", alias = "TfidfVectorizer")]
#[derive(Clone, Debug)]
pub struct TextFeatures {
    input: String,
    output: String,
    grams: Grams,
    min_count: u64,
    max_terms: usize,
}

impl TextFeatures {
    /// Writes the features of `input` to `output`.
    pub fn new(input: impl Into<String>, output: impl Into<String>) -> Self {
        let grams = Grams { words: 1..=2, characters: 2..=5 };
        Self { input: input.into(), output: output.into(), grams, min_count: 1, max_terms: 1 << 19 }
    }

    /// The lengths of word n-grams. The default is `1..=2`, and `0..=0` is none.
    #[must_use]
    pub fn words(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.grams.words = lengths;
        self
    }

    /// The lengths of character n-grams. The default is `2..=5`, and `0..=0` is none.
    #[must_use]
    pub fn characters(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.grams.characters = lengths;
        self
    }

    /// Keeps only the terms of at least this many rows. The default is 1.
    #[must_use]
    pub fn min_count(self, min_count: u64) -> Self {
        Self { min_count, ..self }
    }

    /// Keeps only this many of the commonest terms. The default is 524,288.
    #[must_use]
    pub fn max_terms(self, max_terms: usize) -> Self {
        Self { max_terms, ..self }
    }
}

impl Estimator for TextFeatures {
    type Transformer = FittedTextFeatures;

    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        Plan::new()
            .reads([&self.input], Accept::Category)
            .writes(Column::new(&self.output, Kind::Features))
    }

    fn fitting(&self, _: &Shape) -> Result<Fitting<'_, FittedTextFeatures>, StepError> {
        Ok(Fitting::scan(
            (Tally::<u64>::new(self.max_terms), Buffers::default()),
            |(tally, buffers), rows| {
                for value in rows.column(0) {
                    let terms = value
                        .with_category(|text| self.grams.find(text.unwrap_or_default(), buffers));
                    terms.iter().for_each(|term| tally.add(term));
                    tally.end_row();
                }
                Ok(())
            },
            |(tally, _)| {
                let rows = tally.rows() as f64;
                let rarity = |(term, count): (u64, u64)| {
                    (term, 1.0 + ((1.0 + rows) / (1.0 + count as f64)).ln() as f32)
                };
                let terms: IndexMap<_, _, _> =
                    tally.commonest(self.min_count).into_iter().map(rarity).collect();
                check_size(terms.len())?;
                let Self { input, output, grams, .. } = self.clone();
                Ok(FittedTextFeatures { input, output, grams, terms })
            },
        ))
    }
}

/// A fitted [`TextFeatures`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FittedTextFeatures {
    input: String,
    output: String,
    grams: Grams,
    /// The hash and inverse document frequency of each feature, commonest first.
    terms: IndexMap<u64, f32, RandomState>,
}

#[derive(Default)]
struct Scratch {
    buffers: Buffers,
    /// How often the row has each feature. All are zero between rows.
    counts: Vec<u16>,
    /// The features of the row with their weights: word terms, and character terms.
    found: [Vec<(u32, f32)>; 2],
}

impl FittedTextFeatures {
    /// How many terms were kept.
    pub fn size(&self) -> usize {
        self.terms.len()
    }

    fn encode(&self, text: &str, scratch: &mut Scratch, features: &mut ColumnWriter) {
        let Scratch { buffers, counts, found } = scratch;
        counts.resize(self.terms.len(), 0);
        for &term in self.grams.find(text, buffers) {
            let Some((index, _, &rarity)) = self.terms.get_full(&term) else { continue };
            if counts[index] == 0 {
                found[usize::from(!is_words(term))].push((index as u32, rarity));
            }
            counts[index] = counts[index].saturating_add(1);
        }
        for terms in found {
            let mut squares = 0.0;
            for (index, weight) in terms.iter_mut() {
                let count = std::mem::take(&mut counts[*index as usize]);
                if count > 1 {
                    *weight *= 1.0 + f32::from(count).ln();
                }
                squares += *weight * *weight;
            }
            let scale = squares.sqrt().recip();
            terms
                .drain(..)
                .for_each(|(index, weight)| features.push_feature(index, weight * scale));
        }
        features.end_features();
    }
}

impl Transformer for FittedTextFeatures {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        let parts =
            vec![Part { column: self.input.clone(), size: self.size(), layout: Layout::Free }];
        Plan::new()
            .reads([&self.input], Accept::Category)
            .writes(Column::features(&self.output, parts))
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        let (columns, scratch) = output.with_scratch();
        for value in rows.column(0) {
            value.with_category(|text| {
                self.encode(text.unwrap_or_default(), scratch, &mut columns[0])
            });
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}
