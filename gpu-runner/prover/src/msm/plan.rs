//! How scalars are cut into digits, and what that costs.

use ark_ff::{BigInteger, PrimeField};
use rayon::prelude::*;

use crate::curve::with_scalar_field;
use crate::field::{Scalar, ScalarField};
use crate::points::Subgroup;

/// The narrowest digit, in bits.
pub const MIN_WINDOW: u32 = 2;
/// The widest. Its buckets take gigabytes already.
pub const MAX_WINDOW: u32 = 24;
/// An entry has 31 bits for a point's index, and no table is longer than the list of entries.
const MAX_ENTRIES: usize = 1 << 31;

/// The choices that change an MSM's speed and memory, and never its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tuning {
    /// The bits of a digit. `None` takes the width that needs the fewest multiplications.
    pub window: Option<u32>,
    /// The most copies of the points to keep, each shifted further. They let digits share buckets.
    pub tables: u32,
    /// How many times the workers fill the device. More even out their ends, and split more buckets.
    /// `None` takes more for a larger sum.
    pub waves: Option<u32>,
}

impl Default for Tuning {
    fn default() -> Self {
        Self { window: None, tables: 1, waves: None }
    }
}

/// A window that is too narrow for so many points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a window of {window} bits cuts {size} scalars into over 2^31 digits: choose a wider window"
)]
pub struct TooManyDigits {
    window: u32,
    size: usize,
}

/// Which bucket a digit goes to. Digit `d` of a scalar uses set `d % sets` and table `d / sets`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub window: u32,
    pub sets: u32,
}

impl Layout {
    /// That of a plain sum.
    pub const ONE_BUCKET: Self = Self { window: 1, sets: 1 };

    /// The bits of a bucket's number within its set. The digit's sign takes the last one.
    pub fn set_bits(self) -> u32 {
        self.window - 1
    }

    /// The bits of a scalar that one table serves.
    pub fn bits(self) -> u32 {
        self.sets * self.window
    }

    pub fn buckets(self) -> u32 {
        self.sets << self.set_bits()
    }
}

/// The shape of an MSM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub(crate) group: Subgroup,
    pub(crate) size: usize,
    pub(crate) layout: Layout,
    pub(crate) waves: Option<u32>,
    /// The most that a scalar has.
    pub(super) digits: u32,
}

impl Plan {
    /// For `size` points, of which there is at least one.
    pub fn new(group: Subgroup, size: usize, tuning: Tuning) -> Result<Self, TooManyDigits> {
        let bits = with_scalar_field!(group.curve, F => F::MODULUS_BIT_SIZE);
        let with_window = |window: u32| {
            let digits = bits.div_ceil(window);
            let layout = Layout { window, sets: digits.div_ceil(tuning.tables.max(1)) };
            Self { group, size, layout, waves: tuning.waves, digits }
        };
        let plan = with_window(tuning.window.map_or_else(
            || {
                let cost = |plan: Self| plan.cost(plan.most_entries()) as u64;
                let windows = MIN_WINDOW..=MAX_WINDOW;
                windows.min_by_key(|window| cost(with_window(*window))).unwrap_or(MAX_WINDOW)
            },
            |window| window.clamp(MIN_WINDOW, MAX_WINDOW),
        ));
        match plan.most_entries() <= MAX_ENTRIES {
            true => Ok(plan),
            false => Err(TooManyDigits { window: plan.window(), size }),
        }
    }

    /// The bits of a digit.
    pub fn window(&self) -> u32 {
        self.layout.window
    }

    /// The copies of the points, with the points themselves as the first.
    pub fn tables(&self) -> u32 {
        self.digits.div_ceil(self.layout.sets)
    }

    /// The memory of all those copies.
    pub fn table_bytes(&self) -> u64 {
        (self.tables() as usize * self.size * self.group.point_bytes()) as u64
    }

    /// The device memory that a sum needs beside the tables and the scalars, to within megabytes.
    pub fn working_bytes(&self) -> u64 {
        let bucket = 2 * self.group.point_bytes() + size_of::<u32>();
        (2 * size_of::<u64>() * self.most_entries() + self.layout.buckets() as usize * bucket)
            as u64
    }

    /// A model of the base field multiplications for these scalars: one addition of an affine point
    /// for each digit that is not zero, and two of sums for each bucket.
    pub fn multiplications(&self, scalars: &[Scalar]) -> f64 {
        let entries: fn(Scalar, u32) -> usize =
            with_scalar_field!(self.group.curve, F => nonzero_digits::<F>);
        self.cost(scalars.par_iter().map(|scalar| entries(*scalar, self.window())).sum())
    }

    pub(crate) fn most_entries(&self) -> usize {
        self.size.saturating_mul(self.digits as usize)
    }

    fn cost(&self, entries: usize) -> f64 {
        let (mixed, full) = self.group.addition_costs();
        mixed * entries as f64 + 2.0 * full * f64::from(self.layout.buckets())
    }
}

/// Counts the signed digits of the scalar, or of its negative if that is smaller.
fn nonzero_digits<F: ScalarField>(scalar: Scalar, window: u32) -> usize {
    let value = F::from_scalar(scalar);
    let mut rest = value.into_bigint().min((-value).into_bigint());
    let range = 1 << window;
    let (mut count, mut carries) = (0, false);
    while carries || !rest.is_zero() {
        let digit = rest.as_ref()[0] % range + u64::from(carries);
        carries = digit > range / 2;
        count += usize::from(!digit.is_multiple_of(range));
        rest >>= window;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Curve;
    use crate::group::Group;

    const GROUP: Subgroup = Subgroup { curve: Curve::Bn254, group: Group::G1 };

    fn plan(log_size: u32, window: Option<u32>, tables: u32) -> Result<Plan, TooManyDigits> {
        Plan::new(GROUP, 1 << log_size, Tuning { window, tables, ..Tuning::default() })
    }

    #[test]
    fn the_window_widens_with_the_size_and_with_tables() {
        let window = |log_size, tables| plan(log_size, None, tables).unwrap().window();
        assert_eq!([20, 22, 24].map(|log_size| window(log_size, 1)), [16, 17, 20]);
        assert_eq!(window(22, 16), 20);
    }

    #[test]
    fn no_table_is_kept_that_no_digit_would_use() {
        let tables = |most| plan(10, Some(17), most).unwrap().tables();
        assert_eq!([1, 4, 7, 100].map(tables), [1, 4, 5, 15]);
    }

    #[test]
    fn a_window_too_narrow_for_the_entries_to_be_numbered_is_refused() {
        assert!(plan(26, Some(8), 1).is_ok());
        assert!(plan(26, Some(7), 1).unwrap_err().to_string().contains("wider window"));
    }

    #[test]
    fn only_signed_digits_that_are_not_zero_count_as_additions() {
        let plan = plan(2, Some(8), 1).unwrap();
        let additions = |value: i128| {
            let scalar = ark_bn254::Fr::from(value).to_scalar();
            (plan.multiplications(&[scalar]) - plan.multiplications(&[])) / 10.0
        };
        assert_eq!([0, 1, -1, 128, 129, 0x01_0101].map(additions), [0.0, 1.0, 1.0, 1.0, 2.0, 3.0]);
        let power = 1 << 120;
        assert_eq!([power, power - 1, -power - 1].map(additions), [1.0, 2.0, 2.0]);
    }
}
