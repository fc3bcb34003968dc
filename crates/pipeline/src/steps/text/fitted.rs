use std::sync::{Arc, LazyLock};

use super::grams::{Text, at_least};
use super::vocabulary::{UNKNOWN, Vocabulary};
use super::{NAME, TextFeatures};
use crate::{
    Accept, Column, ColumnWriter, Features, Layout, Output, Part, Plan, Rows, StepError,
    Transformer, Value, to_json,
};

/// What a term weighs for each count of it in a row. Higher counts weigh as the last does.
static WEIGHT_OF_COUNT: LazyLock<[f32; 1 << u8::BITS]> =
    LazyLock::new(|| std::array::from_fn(|count| 1.0 + (count as f32).ln()));

/// A fitted [`TextFeatures`]. Clones share the terms.
#[derive(Clone, Debug)]
pub struct FittedTextFeatures {
    pub(super) settings: TextFeatures,
    pub(super) vocabulary: Arc<Vocabulary>,
}

#[derive(Default)]
struct Scratch {
    text: Text,
    words: Vec<u32>,
    characters: Vec<u32>,
    bag: Bag,
}

#[derive(Default)]
struct Bag {
    /// How often the row has each term. All are zero between rows.
    counts: Vec<u8>,
    indices: Vec<u32>,
    values: Vec<f32>,
}

impl FittedTextFeatures {
    /// How many terms were kept.
    pub fn size(&self) -> usize {
        self.vocabulary.len()
    }

    pub(in crate::steps) fn from_bytes(bytes: &[u8]) -> Result<Self, StepError> {
        let mut parts = bytes.splitn(2, |&byte| byte == b'\n');
        let settings = serde_json::from_slice(parts.next().unwrap_or_default())?;
        let vocabulary = Vocabulary::read(parts.next().unwrap_or_default())?;
        Ok(Self { settings, vocabulary: Arc::new(vocabulary) })
    }

    fn encode(&self, cell: &str, scratch: &mut Scratch, features: &mut ColumnWriter) {
        let (Scratch { text, words, characters, bag }, vocabulary) = (scratch, &*self.vocabulary);
        text.read(cell);
        vocabulary.find(text.word_grams(&self.settings.words), words);
        vocabulary.find(self.settings.character_grams(text, words), characters);
        for terms in [words, characters] {
            features.extend_features(bag.weigh(terms, &vocabulary.rarities), 0);
        }
        features.end_features();
    }
}

impl Bag {
    /// Each known term once, with weights whose squares add up to 1.
    fn weigh(&mut self, terms: &[u32], rarities: &[f32]) -> Features<'_> {
        let counts = at_least(&mut self.counts, rarities.len() + 1, 0);
        let indices = at_least(&mut self.indices, terms.len(), 0);
        let mut different = 0;
        counts[UNKNOWN as usize] = 1;
        for &term in terms {
            let count = &mut counts[term as usize];
            indices[different] = term.wrapping_sub(1);
            different += usize::from(*count == 0);
            *count = count.saturating_add(1);
        }
        let (indices, weights) = (&indices[..different], &*WEIGHT_OF_COUNT);
        let (values, mut squares) =
            (&mut at_least(&mut self.values, different, 0.0)[..different], 0.0);
        for (value, &index) in values.iter_mut().zip(indices) {
            let count = std::mem::take(&mut counts[index as usize + 1]);
            *value = rarities[index as usize] * weights[usize::from(count)];
            squares += *value * *value;
        }
        let scale = f32::sqrt(squares).recip();
        values.iter_mut().for_each(|value| *value *= scale);
        Features { indices, values }
    }
}

impl Transformer for FittedTextFeatures {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        let TextFeatures { input, output, .. } = &self.settings;
        let parts = vec![Part { column: input.clone(), size: self.size(), layout: Layout::Free }];
        Plan::new().reads([input], Accept::Category).writes(Column::features(output, parts))
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        let (columns, scratch) = output.with_scratch();
        // Prose has about so many, and growing by turns would copy them.
        let bytes: usize = rows.column(0).filter_map(Value::text).map(str::len).sum();
        columns[0].reserve_features(if self.settings.spells_known_words {
            3 * bytes
        } else {
            bytes
        });
        for value in rows.column(0) {
            value.with_category(|text| {
                self.encode(text.unwrap_or_default(), scratch, &mut columns[0])
            });
        }
        Ok(())
    }

    /// A line of JSON, and then the terms.
    fn save(&self) -> Result<Vec<u8>, StepError> {
        let mut bytes = to_json(&self.settings)?;
        bytes.push(b'\n');
        self.vocabulary.write(&mut bytes);
        Ok(bytes)
    }
}
