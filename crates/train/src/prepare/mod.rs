//! Steps that find the numbers in text columns: the parts of dates, and numbers among other text.

mod calendar;
mod date;
mod numbers;

use mlkit_pipeline::Registry;

pub(crate) use self::calendar::{Calendar, CalendarPart};
pub use self::date::DateOrder;
pub(crate) use self::date::{Date, Spelling};
pub(crate) use self::numbers::{NumbersInText, number_in};

pub(crate) fn register(registry: Registry) -> Registry {
    registry.with::<Calendar>(calendar::NAME).with::<NumbersInText>(numbers::NAME)
}
