//! Dates and times of day, as loggers write them and as spreadsheets write them back.

use jiff::civil::Date;
use jiff::tz::Offset;
use ridgeline_model::Nanos;

use crate::decimal;

/// Which comes first in a date such as `01/02/2026`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// A time as a log states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timestamp {
    /// Since 1970.
    Dated(Nanos),
    /// Since 1970 on a wall clock that names no zone.
    Local(Nanos),
    /// Since midnight or since the log began.
    Undated(Nanos),
}

impl Timestamp {
    /// Reads a date and time, or a time of day alone.
    pub fn parse(text: &str, order: DateOrder) -> Option<Self> {
        let hour = text[..text.find(':')?].trim_end_matches(|letter: char| letter.is_ascii_digit());
        let (date, time) = text.split_at(hour.len());
        let (time, has_zone) = time_of_day(time)?;
        let date = date.trim_matches([' ', 'T', ',', '_', '-', '\'']);
        if date.is_empty() {
            return Some(Self::Undated(time));
        }
        let midnight = Offset::UTC.to_timestamp(parse_date(date, order)?.into()).ok()?;
        let time = Nanos(midnight.as_nanosecond().try_into().ok()?) + time;
        Some(if has_zone { Self::Dated(time) } else { Self::Local(time) })
    }

    /// Reads a plain number: seconds, or a Unix time in whichever unit puts it in this century.
    pub fn from_number(plain: &str) -> Option<Self> {
        const CENTURY: std::ops::Range<i64> = 946_684_800_000_000_000..4_102_444_800_000_000_000;
        let read = |power| decimal::nanos(plain.as_bytes(), power);
        let unix = [9, 6, 3, 0].into_iter().filter_map(read).find(|time| CENTURY.contains(&time.0));
        unix.map(Self::Dated).or_else(|| read(9).map(Self::Undated))
    }

    pub fn nanos(self) -> Nanos {
        let (Self::Dated(time) | Self::Local(time) | Self::Undated(time)) = self;
        time
    }
}

fn parse_date(text: &str, order: DateOrder) -> Option<Date> {
    let parts: Vec<&str> =
        text.split(['/', '-', '.', ' ', ',']).filter(|part| !part.is_empty()).collect();
    let is_word = |part: &str| part.starts_with(char::is_alphabetic);
    let (year, month, day) = match parts[..] {
        [packed] if packed.len() == 8 => (packed.get(..4)?, packed.get(4..6)?, packed.get(6..)?),
        [year, month, day] if year.len() == 4 && !is_word(year) => (year, month, day),
        [month, day, year] if is_word(month) => (year, month, day),
        // No country writes the month first with dots.
        [day, month, year]
            if is_word(month) || text.contains('.') || order == DateOrder::DayFirst =>
        {
            (year, month, day)
        }
        [month, day, year] => (year, month, day),
        _ => return None,
    };
    let century = if year.len() == 2 { 2000 } else { 0 };
    let year = year.parse::<i16>().ok()?.checked_add(century)?;
    Date::new(year, month_number(month)?, day.parse().ok()?).ok()
}

fn month_number(month: &str) -> Option<i8> {
    const MONTHS: [&str; 12] =
        ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    let lower = month.to_lowercase();
    let named = (1..).zip(MONTHS).find(|(_, name)| lower.starts_with(name));
    named.map(|(number, _)| number).or_else(|| month.parse().ok())
}

/// The time since midnight UTC of `16:06:06.780`, `4:06 PM` or `16:06:06+02:00`, and whether it
/// names its zone.
fn time_of_day(text: &str) -> Option<(Nanos, bool)> {
    let suffix =
        text.trim_start_matches(|letter: char| letter.is_ascii_digit() || ":.,".contains(letter));
    let mut parts = text[..text.len() - suffix.len()].splitn(3, ':');
    let mut whole =
        |bound: u8| parts.next()?.parse::<u8>().ok().filter(|part| *part < bound).map(i64::from);
    let (hour, minute) = (whole(24)?, whole(60)?);
    let second = decimal::nanos(parts.next().unwrap_or("0").replace(',', ".").as_bytes(), 9)?;
    let (minutes, has_zone) = match suffix.trim().to_uppercase().as_str() {
        "" => (hour * 60, false),
        "AM" => (hour % 12 * 60, false),
        "PM" => ((hour % 12 + 12) * 60, false),
        "Z" | "UTC" => (hour * 60, true),
        zone => {
            let zone = format!("{:0<5}", zone.replace(':', "")).parse::<i16>().ok()?;
            (hour * 60 - i64::from(zone / 100 * 60 + zone % 100), true)
        }
    };
    Some((Nanos((minutes + minute) * 60_000_000_000) + second, has_zone))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moment_reads_the_same_however_it_is_spelled() {
        let spellings = [
            "2026/04/25 16:06:06.780",
            "25.04.2026 16:06:06,780",
            "4/25/26 4:06:06.780 PM",
            "25-Apr-2026 16:06:06.780",
            "20260425 16:06:06.780",
        ];
        let time = Nanos(1_777_133_166_780_000_000);
        let read = |text| Timestamp::parse(text, DateOrder::MonthFirst);
        for text in spellings {
            assert_eq!(read(text), Some(Timestamp::Local(time)), "{text}");
        }
        let moment = Some(Timestamp::Dated(time));
        assert_eq!(read("2026-04-25T18:06:06.78+02:00"), moment);
        assert_eq!(read("2026-04-25T16:06:06.78Z"), moment);
        assert_eq!(Timestamp::from_number("1777133166.78"), moment);
        assert_eq!(Timestamp::from_number("1777133166780"), moment);
    }
}
