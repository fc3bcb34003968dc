use mlkit_pipeline::{Accept, Column, Kind, Output, Plan, Rows, StepError, Transformer, to_json};
use serde::{Deserialize, Serialize};

pub(super) const NAME: &str = "numbers in text";

/// Parts a column into its numbers and its other text, each of which is missing where the other is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NumbersInText {
    pub(crate) column: String,
    pub(crate) numbers: String,
    pub(crate) rest: String,
}

/// The number that a cell spells, perhaps as a percentage or a price, unless it is a code: led by a
/// zero, or too long to be exact.
pub(crate) fn number_in(cell: &str) -> Option<f64> {
    let cell = cell.trim_matches(['%', '$', '€', '£', '¥', ' ']);
    let digits = cell.trim_start_matches(['+', '-']).as_bytes();
    let is_code = matches!(digits, [b'0', b'0'..=b'9', ..])
        || (digits.len() > 15 && digits.iter().all(u8::is_ascii_digit));
    cell.parse().ok().filter(|number: &f64| number.is_finite() && !is_code)
}

impl Transformer for NumbersInText {
    fn name(&self) -> &str {
        NAME
    }

    fn plan(&self) -> Plan {
        let plan = Plan::new().reads([&self.column], Accept::Category);
        plan.writes(Column::new(&self.numbers, Kind::Number))
            .writes(Column::new(&self.rest, Kind::Text))
    }

    fn apply(&self, rows: &Rows<'_>, output: &mut Output) -> Result<(), StepError> {
        for value in rows.column(0) {
            value.with_category(|cell| {
                let number = cell.and_then(number_in);
                output.column(0).push(number);
                output.column(1).push(cell.filter(|_| number.is_none()));
            });
        }
        Ok(())
    }

    fn save(&self) -> Result<Vec<u8>, StepError> {
        to_json(self)
    }
}
