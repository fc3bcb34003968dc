mod fitted;
mod grams;
mod letters;
mod vocabulary;

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use self::fitted::FittedTextFeatures;
use self::grams::Text;
use self::vocabulary::{UNKNOWN, Vocabulary};
use super::encode::check_size;
use super::tally::Tally;
use crate::{
    Accept, Column, Data, Estimator, Fitting, Kind, Plan, Rows, Shape, StepError, with_rows,
};

pub(super) const NAME: &str = "text features";

/// Turns text in any script into the tf-idf weights of its word and character n-grams.
///
/// A term that occurs `n` times in a row, and in `d` of the `r` training rows, weighs
/// `(1 + ln n) * (1 + ln((1 + r) / (1 + d)))`. The word terms of a row are then scaled to length 1,
/// and so are its character terms. Case is ignored, as are how accents are encoded and the terms
/// that fitting did not keep. `n` counts up to 255.
///
/// A word is a run of letters and digits. Character n-grams lie within what white space parts, with
/// a space at each end, so they also serve scripts that write no spaces.
#[doc(alias = "FeaturizeText", alias = "TfidfVectorizer")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TextFeatures {
    input: String,
    output: String,
    words: RangeInclusive<usize>,
    characters: RangeInclusive<usize>,
    spells_known_words: bool,
    min_count: u64,
    max_terms: usize,
}

impl TextFeatures {
    /// Writes the features of `input` to `output`.
    pub fn new(input: impl Into<String>, output: impl Into<String>) -> Self {
        Self {
            input: input.into(),
            output: output.into(),
            words: 1..=2,
            characters: 2..=5,
            spells_known_words: true,
            min_count: 1,
            max_terms: 1 << 19,
        }
    }

    /// The lengths of word n-grams. The default is `1..=2`, and `0..=0` is none.
    #[must_use]
    pub fn words(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.words = lengths;
        self
    }

    /// The lengths of character n-grams. The default is `2..=5`, and `0..=0` is none.
    #[must_use]
    pub fn characters(mut self, lengths: RangeInclusive<usize>) -> Self {
        self.characters = lengths;
        self
    }

    /// Whether words that are terms themselves also give character n-grams, as they do by default.
    ///
    /// With megabytes of text to learn from, such words speak for themselves, and leaving out their
    /// parts is several times faster. Fitting then reads the rows twice.
    #[must_use]
    pub fn spell_known_words(self, spells_known_words: bool) -> Self {
        Self { spells_known_words, ..self }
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

    /// The character n-grams of a text, whose word n-grams have the numbers `words`.
    #[inline]
    fn character_grams<'a>(&self, text: &'a mut Text, words: &[u32]) -> &'a [u64] {
        let spells_all = self.spells_known_words || !self.words.contains(&1);
        text.character_grams(&self.characters, |own| {
            spells_all || own.is_empty() || words[own].contains(&UNKNOWN)
        })
    }

    /// The terms of a tally that are kept, each with its rarity.
    fn kept(&self, tally: Tally<u64>) -> Vec<(u64, f32)> {
        let rows = tally.rows() as f64;
        let rarity =
            |(term, count)| (term, 1.0 + ((1.0 + rows) / (1.0 + count as f64)).ln() as f32);
        tally.commonest(self.min_count).into_iter().map(rarity).collect()
    }

    fn fitted(&self, terms: Vec<(u64, f32)>) -> Result<FittedTextFeatures, StepError> {
        check_size(terms.len())?;
        let vocabulary = Arc::new(Vocabulary::new(terms)?);
        Ok(FittedTextFeatures { settings: self.clone(), vocabulary })
    }

    /// Finds the words first, since they decide which character n-grams there are.
    fn fit_in_turn(&self, data: &Data) -> Result<FittedTextFeatures, StepError> {
        let scan = |most: usize, add: &mut dyn FnMut(&mut Text, &mut Tally<u64>)| {
            let (mut tally, mut text) = (Tally::new(most), Text::default());
            for batch in data.batches()? {
                with_rows(&batch?, Accept::Category, |rows| {
                    count(rows, &mut text, &mut tally, &mut *add);
                })?;
            }
            Ok::<_, StepError>(self.kept(tally))
        };
        let mut terms = scan(self.max_terms - self.max_terms / 3, &mut |text, tally| {
            text.word_grams(&self.words).iter().for_each(|term| tally.add(term));
        })?;
        let (known, mut words) = (Vocabulary::new(terms.iter().copied())?, Vec::new());
        terms.extend(scan(self.max_terms - terms.len(), &mut |text, tally| {
            known.find(text.word_grams(&(1..=1)), &mut words);
            self.character_grams(text, &words).iter().for_each(|term| tally.add(term));
        })?);
        self.fitted(terms)
    }
}

/// Reads each row into `text`, and has `add` count its terms.
fn count(
    rows: &Rows<'_>,
    text: &mut Text,
    tally: &mut Tally<u64>,
    mut add: impl FnMut(&mut Text, &mut Tally<u64>),
) {
    for value in rows.column(0) {
        value.with_category(|cell| text.read(cell.unwrap_or_default()));
        add(text, tally);
        tally.end_row();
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
        if !self.spells_known_words {
            return Ok(Fitting::passes(|data| self.fit_in_turn(data)));
        }
        Ok(Fitting::scan(
            (Tally::new(self.max_terms), Text::default()),
            |(tally, text), rows| {
                count(rows, text, tally, |text, tally| {
                    text.word_grams(&self.words).iter().for_each(|term| tally.add(term));
                    self.character_grams(text, &[]).iter().for_each(|term| tally.add(term));
                });
                Ok(())
            },
            |(tally, _)| self.fitted(self.kept(tally)),
        ))
    }
}
