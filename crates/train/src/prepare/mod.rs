//! Steps that make number columns: the parts of dates, numbers among other text, and differences.

mod calendar;
mod date;
mod difference;
mod numbers;

use mlkit_pipeline::Registry;

pub(crate) use self::calendar::{Calendar, CalendarPart};
pub use self::date::DateOrder;
pub(crate) use self::date::{Date, Spelling};
pub(crate) use self::difference::Difference;
pub(crate) use self::numbers::{NumbersInText, number_in};

pub(crate) fn register(registry: Registry) -> Registry {
    registry
        .with::<Calendar>(calendar::NAME)
        .with::<Difference>(difference::NAME)
        .with::<NumbersInText>(numbers::NAME)
}
