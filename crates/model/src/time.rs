//! Timestamps and stretches of time on a recording's clock.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use serde::{Deserialize, Serialize};

use crate::Unit;

/// Signed whole nanoseconds: a time since the recording's origin, or a difference of two.
///
/// Arithmetic saturates, because times come from files that can hold anything.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Nanos(pub i64);

impl Nanos {
    /// The origin, or no time at all.
    pub const ZERO: Self = Self(0);

    /// The count as a float, which is exact up to 104 days.
    pub fn as_f64(self) -> f64 {
        self.0 as f64
    }

    /// The nearest whole count.
    #[inline]
    pub fn from_f64(nanos: f64) -> Self {
        Self(nanos.round() as i64)
    }

    /// This duration as a fraction of `whole`, or 0 where that is empty.
    #[inline]
    pub fn share_of(self, whole: Self) -> f64 {
        if whole.0 > 0 { self.as_f64() / whole.as_f64() } else { 0.0 }
    }
}

impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&Unit::Nanoseconds.format(self.as_f64()))
    }
}

impl Add for Nanos {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Nanos {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Nanos {
    type Output = Self;
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl AddAssign for Nanos {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Nanos {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Nanos {
    fn sum<I: Iterator<Item = Self>>(iter: I) -> Self {
        iter.fold(Self::ZERO, Add::add)
    }
}

/// The half-open stretch of time `start..end`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TimeRange {
    /// The first nanosecond inside.
    #[serde(rename = "start_ns")]
    pub start: Nanos,
    /// The first nanosecond after.
    #[serde(rename = "end_ns")]
    pub end: Nanos,
}

impl TimeRange {
    /// The stretch from `start` to `end`.
    pub const fn new(start: Nanos, end: Nanos) -> Self {
        Self { start, end }
    }

    /// How long it lasts; zero if it ends before it starts.
    #[inline]
    pub fn duration(self) -> Nanos {
        (self.end - self.start).max(Nanos::ZERO)
    }

    /// Whether it holds no time.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    /// Whether `time` lies inside.
    #[inline]
    pub fn contains(self, time: Nanos) -> bool {
        self.start <= time && time < self.end
    }

    /// The time that both cover, if there is any.
    #[inline]
    pub fn intersect(self, other: Self) -> Option<Self> {
        let shared = Self::new(self.start.max(other.start), self.end.min(other.end));
        (!shared.is_empty()).then_some(shared)
    }

    /// The shortest stretch that covers both.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }

    /// The range moved `offset` later.
    pub fn shifted(self, offset: Nanos) -> Self {
        Self::new(self.start + offset, self.end + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_only_touch_share_no_time() {
        let range = |start, end| TimeRange::new(Nanos(start), Nanos(end));
        assert_eq!(range(0, 5).intersect(range(5, 9)), None);
        assert_eq!(range(0, 6).intersect(range(5, 9)), Some(range(5, 6)));
    }

    #[test]
    fn extreme_times_saturate() {
        assert_eq!(Nanos(i64::MAX) - Nanos(i64::MIN), Nanos(i64::MAX));
    }
}
