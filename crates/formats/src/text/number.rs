//! Numbers as they are written around the world: `1,234.5`, `1.234,5`, `1 234,5`, `12 MiB`.

/// Marks that only ever set thousands apart.
const SPACERS: [char; 7] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_'];

/// The number that a cell starts with, and what follows it.
pub(super) struct Written<'a> {
    is_negative: bool,
    /// Digits, points and commas.
    digits: String,
    exponent: &'a str,
    pub suffix: &'a str,
}

impl<'a> Written<'a> {
    pub fn parse(cell: &'a str) -> Option<Self> {
        let cell = cell.trim_start_matches(['\'', '=', '"']).trim_end_matches('"');
        let unsigned = cell.strip_prefix(['-', '−', '+']).unwrap_or(cell);
        let is_part = |letter: char| {
            letter.is_ascii_digit() || ".,".contains(letter) || SPACERS.contains(&letter)
        };
        let rest = unsigned.trim_start_matches(is_part);
        let number = unsigned[..unsigned.len() - rest.len()].trim_end_matches(SPACERS);
        let is_group = |group: &str| group.find(['.', ',']).unwrap_or(group.len()) == 3;
        if !number.contains(|letter: char| letter.is_ascii_digit())
            || !number.split(SPACERS).skip(1).all(is_group)
        {
            return None;
        }
        let (exponent, suffix) = rest.split_at(exponent_length(rest));
        Some(Self {
            is_negative: cell.starts_with(['-', '−']),
            digits: number.replace(SPACERS, ""),
            exponent,
            suffix: suffix.trim(),
        })
    }

    /// The decimal mark, if the number can be read with only one of the two.
    pub fn evident_mark(&self) -> Option<char> {
        match (self.plain('.'), self.plain(',')) {
            (Some(_), None) => Some('.'),
            (None, Some(_)) => Some(','),
            _ => None,
        }
    }

    pub fn has_comma(&self) -> bool {
        self.digits.contains(',')
    }

    /// Whether it has two values, as `1,234` does.
    pub fn is_ambiguous(&self) -> bool {
        self.digits.contains(['.', ',']) && self.plain('.').is_some() && self.plain(',').is_some()
    }

    /// The number as programs write it, if it makes sense with `mark` as its decimal mark.
    pub fn plain(&self, mark: char) -> Option<String> {
        let thousands = if mark == '.' { ',' } else { '.' };
        let (whole, fraction) = self.digits.split_once(mark).unwrap_or((&self.digits, "0"));
        let groups: Vec<&str> = whole.split(thousands).collect();
        let is_grouped = match groups[..] {
            // Indian grouping has pairs before the last three digits.
            [first, ref middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && !first.starts_with('0')
                    && middle.iter().all(|group| (2..=3).contains(&group.len()))
                    && last.len() == 3
                    && self.exponent.is_empty()
            }
            _ => true,
        };
        let sign = if self.is_negative { "-" } else { "" };
        (is_grouped && !fraction.contains(['.', ',']))
            .then(|| format!("{sign}{}.{fraction}{}", groups.concat(), self.exponent))
    }
}

fn exponent_length(text: &str) -> usize {
    let signed = text.strip_prefix(['e', 'E']).unwrap_or_default();
    let digits = signed.strip_prefix(['+', '-']).unwrap_or(signed);
    let rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
    if rest.len() < digits.len() { text.len() - rest.len() } else { 0 }
}

/// What follows the number that a cell starts with, or all of a cell with none.
pub(crate) fn after_number(cell: &str) -> &str {
    Written::parse(cell).map_or(cell, |written| written.suffix)
}

/// Whether a cell says that it has no value. None of these means zero.
pub(crate) fn is_missing(cell: &str) -> bool {
    const WORDS: [&str; 12] =
        ["", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "-nan", "none", "null"];
    WORDS.iter().any(|word| cell.eq_ignore_ascii_case(word))
        || (cell.starts_with('[') && cell.ends_with(']'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn most_numbers_show_their_own_decimal_mark() {
        for cell in ["1,234.5", "1.234,5", "1 234,5 ms", "1'234.5", "1234,5", "1,2345E+03"] {
            let written = Written::parse(cell).unwrap();
            let plain = written.plain(written.evident_mark().unwrap()).unwrap();
            assert_eq!(plain.parse(), Ok(1234.5), "{cell}");
        }
    }

    #[test]
    fn only_one_mark_before_three_digits_is_ambiguous() {
        let is_ambiguous = |cell| Written::parse(cell).unwrap().is_ambiguous();
        assert!(is_ambiguous("1,234") && is_ambiguous("12.500"));
        assert!(!["0,234", "1234.567", "1,234,567", "12"].into_iter().any(is_ambiguous));
    }
}
