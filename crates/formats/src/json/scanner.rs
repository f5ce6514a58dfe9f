//! JSON's tokens, over a slice that may end at any byte.
//!
//! A general JSON library will not do here: real traces hold bare backslashes and control bytes,
//! numbers must keep every digit, and nothing may be allocated for the many fields that are unused.
//!
//! The small steps are always inlined: passing their results through memory costs more than they do.

use std::ops::Range;

use super::token::{Token, TokenKind, escape_length};
use crate::Limit;

/// Whether each byte can be part of a number or a bare word.
const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-' | b'+');
        byte += 1;
    }
    table
};

/// Why scanning stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// The slice ended. Scanning resumes from the last commit once there are more bytes.
    Incomplete,
    /// The next byte is not what is named here.
    Expected(&'static str),
    Over(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Over(limit)
    }
}

/// How far a scan has got.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Progress {
    pub at: usize,
    /// How many strings broke JSON's rules.
    pub repairs: u64,
}

pub(crate) struct Scanner<'a> {
    bytes: &'a [u8],
    pub now: Progress,
    /// The point up to which the bytes are dealt with.
    pub committed: Progress,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, now: Progress::default(), committed: Progress::default() }
    }

    pub fn commit(&mut self) {
        self.committed = self.now;
    }

    /// The bytes from a position on.
    #[inline(always)]
    pub fn from(&self, at: usize) -> &'a [u8] {
        &self.bytes[at..]
    }

    /// Where one of its tokens lies.
    pub fn place_of(&self, token: Token) -> Range<usize> {
        let start = token.bytes.as_ptr().addr() - self.bytes.as_ptr().addr();
        start..start + token.bytes.len()
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Result<u8, Stop> {
        loop {
            match *self.bytes.get(self.now.at).ok_or(Stop::Incomplete)? {
                byte @ b'!'.. => return Ok(byte),
                b' ' | b'\n' | b'\r' | b'\t' => self.now.at += 1,
                control => return Ok(control),
            }
        }
    }

    /// Takes `byte` if it comes next.
    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> Result<bool, Stop> {
        let found = self.peek()? == byte;
        self.now.at += usize::from(found);
        Ok(found)
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8, expected: &'static str) -> Result<(), Stop> {
        self.eat(byte)?.then_some(()).ok_or(Stop::Expected(expected))
    }

    /// A field's name and the colon after it.
    #[inline(always)]
    pub fn key(&mut self) -> Result<Token<'a>, Stop> {
        self.expect(b'"', "a field's name in quotes")?;
        let key = self.string()?;
        self.expect(b':', "`:`")?;
        Ok(key)
    }

    /// An object, where `field` is given each name and must scan its value.
    #[inline(always)]
    pub fn object(
        &mut self,
        mut field: impl FnMut(&mut Self, Token<'a>) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        self.expect(b'{', "`{`")?;
        while !self.eat(b'}')? {
            let key = self.key()?;
            field(self, key)?;
            if !self.eat(b',')? {
                return self.expect(b'}', "`,` or `}`");
            }
        }
        Ok(())
    }

    /// Any value.
    #[inline(always)]
    pub fn value(&mut self) -> Result<Token<'a>, Stop> {
        match self.peek()? {
            b'"' => {
                self.now.at += 1;
                self.string()
            }
            b'{' | b'[' => self.nested(),
            _ => self.word(),
        }
    }

    /// A number or a bare word, which may be `NaN` or `-inf` as well as JSON's own three.
    #[inline(always)]
    fn word(&mut self) -> Result<Token<'a>, Stop> {
        let rest = &self.bytes[self.now.at..];
        let digits = leading_digits(rest);
        let others = rest[digits..].iter().position(|byte| !IN_WORD[usize::from(*byte)]);
        match others.map(|others| digits + others) {
            None => Err(Stop::Incomplete),
            Some(0) => Err(Stop::Expected("a value")),
            Some(length) => {
                self.now.at += length;
                Ok(Token::new(TokenKind::Word, &rest[..length]))
            }
        }
    }

    /// An array or object as a whole. Only its brackets and strings are checked.
    fn nested(&mut self) -> Result<Token<'a>, Stop> {
        let start = self.now.at;
        let mut depth = 0_u64;
        loop {
            let byte = *self.bytes.get(self.now.at).ok_or(Stop::Incomplete)?;
            self.now.at += 1;
            match byte {
                b'"' => drop(self.string()?),
                b'{' | b'[' => {
                    depth += 1;
                    Limit::JsonDepth.check(depth)?;
                }
                b'}' | b']' if depth == 1 => {
                    return Ok(Token::new(TokenKind::Nested, &self.bytes[start..self.now.at]));
                }
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
    }

    /// A string whose opening quote has been taken.
    #[inline(always)]
    fn string(&mut self) -> Result<Token<'a>, Stop> {
        let rest = &self.bytes[self.now.at..];
        let length = plain_length(rest).ok_or(Stop::Incomplete)?;
        if rest[length] != b'"' {
            return self.unusual_string();
        }
        self.now.at += length + 1;
        Ok(Token::new(TokenKind::Plain, &rest[..length]))
    }

    /// A string with escapes or control bytes in it.
    #[cold]
    fn unusual_string(&mut self) -> Result<Token<'a>, Stop> {
        let rest = &self.bytes[self.now.at..];
        let (mut kind, mut has_control, mut length) = (TokenKind::Escaped, false, 0);
        loop {
            length += plain_length(&rest[length..]).ok_or(Stop::Incomplete)?;
            let (before, here) = rest.split_at(length);
            length += match here {
                [b'"', ..] => break,
                [b'\\', after @ ..] => match escape_length(after).ok_or(Stop::Incomplete)? {
                    // A path may end in a backslash, right before the closing quote.
                    _ if kind == TokenKind::Path && closes_string(after)? => 1,
                    escape if escape == 0 || begins_path(before, after[0]) => {
                        kind = TokenKind::Path;
                        1
                    }
                    escape => 1 + escape,
                },
                _ => {
                    has_control = true;
                    1
                }
            };
        }
        self.now.at += length + 1;
        self.now.repairs += u64::from(has_control || kind == TokenKind::Path);
        Ok(Token::new(kind, &rest[..length]))
    }
}

/// Whether a backslash between `before` and `next` follows a drive, so that `C:\temp` holds no tab.
/// Among words, as in `Matrix C:\n`, it is a line's end. No path is on a floppy drive.
fn begins_path(before: &[u8], next: u8) -> bool {
    match before {
        [.., b' ', b'C'..=b'Z', b':'] if next == b'n' => false,
        [b'C'..=b'Z', b':'] | [.., b' ' | b';' | b'(', b'C'..=b'Z', b':'] => {
            next.is_ascii_alphabetic()
        }
        _ => false,
    }
}

/// Whether the bytes begin with a quote that ends a field's value.
fn closes_string(bytes: &[u8]) -> Result<bool, Stop> {
    let Some(after) = bytes.strip_prefix(b"\"") else {
        return Ok(false);
    };
    let next = after.trim_ascii_start().first().ok_or(Stop::Incomplete)?;
    Ok(b",}]".contains(next))
}

/// The position of the first quote, backslash or control byte. Most strings are a few bytes
/// long, where looking at a word at a time beats setting up a vector search.
#[inline(always)]
fn plain_length(bytes: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let below = |word: u64, bound: u8| word.wrapping_sub(ONES * u64::from(bound)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let found = (equal(word, b'"') | equal(word, b'\\') | below(word, b' ')) & (ONES << 7);
        if found != 0 {
            return Some(index * 8 + found.trailing_zeros() as usize / 8);
        }
    }
    let in_tail = tail.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    Some(words.len() * 8 + in_tail)
}

/// How many of the first 16 bytes are digits and points before any other byte. Numbers differ in
/// length, so a loop over their bytes would be mispredicted at nearly every end.
#[inline(always)]
fn leading_digits(bytes: &[u8]) -> usize {
    const ONES: u128 = u128::MAX / 0xff;
    let Some(word) = bytes.first_chunk().copied().map(u128::from_le_bytes) else { return 0 };
    // Each sum stays within its byte, and sets the top bit from a bound on.
    let low = word & (ONES * 0x7f);
    let from = |bound: u8| low + ONES * u128::from(0x80 - bound);
    let is_point = from(b'.') & !from(b'/');
    let is_digit = from(b'0') & !from(b'9' + 1);
    ((word | !(is_point | is_digit)) & (ONES << 7)).trailing_zeros() as usize / 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_ends_at_the_first_byte_that_no_word_has() {
        for (byte, length) in (0..=u8::MAX).flat_map(|byte| (1..20).map(move |at| (byte, at))) {
            let mut text = *b"1234.567890123456789012,";
            text[length] = byte;
            let expected = if IN_WORD[usize::from(byte)] { text.len() - 1 } else { length };
            assert_eq!(Scanner::new(&text).value().unwrap().bytes.len(), expected, "{byte}");
        }
    }
}
