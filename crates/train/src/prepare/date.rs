//! Reads dates and times as people write them.

use jiff::{SignedDuration, civil};
use serde::{Deserialize, Serialize};

/// Which comes first in a date such as `03/04/2020`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// The 3rd of April.
    DayFirst,
    /// March the 4th.
    MonthFirst,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// A day, a time of day, or both, in UTC if it names its offset, as Arrow's zoned times are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Date {
    pub(crate) day: Option<civil::Date>,
    pub(crate) time: Option<civil::Time>,
}

/// What a text says about its date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// It can be read in only one way, which tells nothing about other texts.
    Plain(Date),
    /// It is a date in only one order.
    Only(DateOrder, Date),
    /// It is one date with the day first, and another with the month first.
    Either(Date, Date),
}

impl Spelling {
    pub(crate) fn of(text: &str) -> Option<Self> {
        let (day, time) = split_time(text.trim())?;
        let offset = time.and_then(|_| offset(text.trim())).unwrap_or_default();
        let date = |day: civil::Date| {
            let moment = day.to_datetime(time.unwrap_or_default()).saturating_sub(offset);
            Date { day: Some(moment.date()), time: time.map(|_| moment.time()) }
        };
        if day.is_empty() {
            return time.map(|_| Self::Plain(Date { day: None, time }));
        }
        let on = |year: Field, month: i16, day: i16| {
            civil::Date::new(year.year()?, month.try_into().ok()?, day.try_into().ok()?)
                .ok()
                .map(date)
        };
        let (fields, count) = fields(day)?;
        match fields[..count] {
            [
                year @ Field::Long(_),
                Field::Short(month) | Field::Month(month),
                Field::Short(day) | Field::Digit(day),
            ]
            | [year @ Field::Long(_), Field::Digit(month), Field::Short(day) | Field::Digit(day)]
            | [Field::Short(day) | Field::Digit(day), Field::Month(month), year]
            | [Field::Month(month), Field::Short(day) | Field::Digit(day), year] => {
                on(year, month, day).map(Self::Plain)
            }
            [year @ Field::Long(_), Field::Short(month)] if !day.contains('.') => {
                on(year, month, 1).map(Self::Plain)
            }
            [Field::Month(month), year @ Field::Long(_)] => on(year, month, 1).map(Self::Plain),
            // Whoever parts a date with dots puts the day first.
            [Field::Short(a) | Field::Digit(a), Field::Short(b) | Field::Digit(b), year]
                if day.contains('.') =>
            {
                let is_version = matches!(year, Field::Short(_)) && day.len() < 8;
                on(year, b, a).filter(|_| !is_version).map(Self::Plain)
            }
            [Field::Short(a) | Field::Digit(a), Field::Short(b) | Field::Digit(b), year]
                if !day.contains(' ') =>
            {
                match (on(year, b, a), on(year, a, b)) {
                    (Some(same), Some(_)) if a == b => Some(Self::Plain(same)),
                    (Some(day_first), Some(month_first)) => {
                        Some(Self::Either(day_first, month_first))
                    }
                    (Some(date), None) => Some(Self::Only(DateOrder::DayFirst, date)),
                    (None, date) => Some(Self::Only(DateOrder::MonthFirst, date?)),
                }
            }
            _ => None,
        }
    }

    /// The date, unless that takes an `order` and there is none.
    pub(crate) fn date(self, order: Option<DateOrder>) -> Option<Date> {
        match (self, order) {
            (Self::Plain(date) | Self::Only(_, date), _)
            | (Self::Either(date, _), Some(DateOrder::DayFirst))
            | (Self::Either(_, date), Some(DateOrder::MonthFirst)) => Some(date),
            (Self::Either(..), None) => None,
        }
    }
}

#[derive(Clone, Copy)]
enum Field {
    /// A number of one, two or four digits.
    Digit(i16),
    Short(i16),
    Long(i16),
    Month(i16),
}

impl Field {
    fn year(self) -> Option<i16> {
        match self {
            Self::Long(year) => Some(year),
            // As POSIX reads two digits.
            Self::Short(year) => Some(year + if year < 69 { 2000 } else { 1900 }),
            Self::Digit(_) | Self::Month(_) => None,
        }
    }
}

/// The numbers and month names of a day, and how many there are.
fn fields(day: &str) -> Option<([Field; 3], usize)> {
    let is_short_for = |word: &str, name: &&str| {
        word.len() >= 3
            && name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let (mut fields, mut count) = ([Field::Digit(0); 3], 0);
    for word in day.split(['-', '/', '.', ',', ' ']).filter(|word| !word.is_empty()) {
        let digits = ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|ordinal| word.strip_suffix(ordinal))
            .unwrap_or(word);
        *fields.get_mut(count)? = match (number(digits), digits.len()) {
            (Some(number), 1) => Field::Digit(number),
            (Some(number), 2) => Field::Short(number),
            (Some(number), 4) => Field::Long(number),
            _ if WEEKDAYS.iter().any(|name| is_short_for(word, name)) => continue,
            _ => Field::Month(MONTHS.iter().position(|name| is_short_for(word, name))? as i16 + 1),
        };
        count += 1;
    }
    Some((fields, count))
}

/// The text before the time of day, and that time if there is one.
fn split_time(text: &str) -> Option<(&str, Option<civil::Time>)> {
    let Some((before, after)) = text.split_once(':') else { return Some((text, None)) };
    let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let (clock, suffix) = after
        .split_at(after.find(|c: char| !c.is_ascii_digit() && c != ':').unwrap_or(after.len()));
    let (minute, second) = clock.split_once(':').unwrap_or((clock, "00"));
    let suffix = suffix
        .trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',')
        .trim_start();

    let hour = number(&before[day.len()..])?;
    let hour = match suffix.get(..2) {
        Some(half) if half.eq_ignore_ascii_case("am") => hour % 12,
        Some(half) if half.eq_ignore_ascii_case("pm") => hour % 12 + 12,
        _ => hour,
    };
    let two_digits =
        |part: &str| number(part).filter(|_| part.len() == 2).map(|number| number as i8);
    let time = civil::Time::new(hour.try_into().ok()?, two_digits(minute)?, two_digits(second)?, 0)
        .ok()?;
    // What follows a time is at most a zone, such as `PM +05:30` or `UTC`.
    (suffix.len() <= 10).then_some((day.trim_end_matches(['T', ' ', ',']), Some(time)))
}

/// The offset from UTC that ends a time, as `+09:00`, `-0330` or `+09`.
fn offset(text: &str) -> Option<SignedDuration> {
    let (_, after_hour) = text.split_once(':')?;
    let (sign, digits) = after_hour.split_at(after_hour.rfind(['+', '-'])?).1.split_at(1);
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { number(minutes.trim_start_matches(':'))? };
    let minutes = i64::from(number(hours)?) * 60 + i64::from(minutes);
    Some(SignedDuration::from_mins(if sign == "-" { -minutes } else { minutes }))
}

fn number(digits: &str) -> Option<i16> {
    digits.parse().ok().filter(|_| digits.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn read(text: &str, order: Option<DateOrder>) -> Option<String> {
        let Date { day, time } = Spelling::of(text)?.date(order)?;
        Some(format!(
            "{} {}",
            day.map_or("-".into(), |day| day.to_string()),
            time.map_or("-".into(), |time| time.to_string())
        ))
    }

    #[rstest]
    fn every_usual_spelling_is_the_same_day(
        #[values(
            "2024-03-25",
            "2024/3/25",
            "25.03.2024",
            "25.03.24",
            "25/03/2024",
            "3/25/24",
            "03-25-2024",
            "25 March 2024",
            "25-MAR-24",
            "Mar 25, 2024",
            "Monday, March 25th, 2024",
            "2024-Mar-25"
        )]
        text: &str,
    ) {
        assert_eq!(read(text, None).unwrap(), "2024-03-25 -");
    }

    #[rstest]
    #[case::iso("2024-03-25T14:05:09.250Z", "2024-03-25 14:05:09")]
    #[case::east("2024-03-25 02:05:00+09:00", "2024-03-24 17:05:00")]
    #[case::west("2024-03-25T14:05-0330", "2024-03-25 17:35:00")]
    #[case::afternoon("3/25/2024 2:05 PM", "2024-03-25 14:05:00")]
    #[case::midnight("25 Mar 2024, 12:00:00 am", "2024-03-25 00:00:00")]
    #[case::time_alone("9:30", "- 09:30:00")]
    #[case::month_alone("2024-03", "2024-03-01 -")]
    #[case::either_way_the_same("04/04/2024", "2024-04-04 -")]
    fn times_are_read(#[case] text: &str, #[case] want: &str) {
        assert_eq!(read(text, None).unwrap(), want);
    }

    #[rstest]
    #[case::unknown(None, None)]
    #[case::day_first(Some(DateOrder::DayFirst), Some("2024-04-03 -"))]
    #[case::month_first(Some(DateOrder::MonthFirst), Some("2024-03-04 -"))]
    fn an_ambiguous_date_takes_an_order(
        #[case] order: Option<DateOrder>,
        #[case] want: Option<&str>,
    ) {
        assert_eq!(read("03/04/2024", order).as_deref(), want);
    }

    #[rstest]
    fn other_text_is_no_date(
        #[values(
            "",
            "May",
            "2024",
            "2024.10",
            "1.2.3",
            "1.10.12",
            "10.0.0.1",
            "2024-02-30",
            "3:1",
            "25:00",
            "1 2 2024",
            "é:é",
            "12:30 we meet at the gate"
        )]
        text: &str,
    ) {
        assert_eq!(Spelling::of(text), None);
    }
}
