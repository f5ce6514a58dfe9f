//! Divides a transform's stages among kernel launches.

/// A block transforms 2^9 elements, which is 16 KiB of shared memory: small enough for several
/// blocks to share a multiprocessor, so that one computes while another loads.
pub(super) const TILE_BITS: u32 = 9;
/// A tile whose rows lie far apart has at least two neighbours in each: the 64 bytes that device
/// memory moves at a time.
const LEAST_COLUMN_BITS: u32 = 1;

/// One trip of all elements through shared memory. It does the butterflies between the elements
/// whose positions differ in one of the bits `lowest_bit..lowest_bit + stages`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pass {
    pub lowest_bit: u32,
    pub stages: u32,
}

/// The fewest passes, from the lowest bit up, with the strided ones as even as can be.
pub(super) fn plan(log_size: u32) -> Vec<Pass> {
    let mut lowest_bit = log_size.min(TILE_BITS);
    let mut passes = vec![Pass { lowest_bit: 0, stages: lowest_bit }];
    let strided = (log_size - lowest_bit).div_ceil(TILE_BITS - LEAST_COLUMN_BITS);
    for left in (1..=strided).rev() {
        let stages = (log_size - lowest_bit).div_ceil(left);
        passes.push(Pass { lowest_bit, stages });
        lowest_bit += stages;
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_bit_of_every_size_belongs_to_exactly_one_pass() {
        for log_size in 1..=crate::ntt::MAX_LOG_SIZE {
            let passes = plan(log_size);
            let bits =
                passes.iter().flat_map(|pass| pass.lowest_bit..pass.lowest_bit + pass.stages);
            assert!(bits.eq(0..log_size), "{passes:?}");
            assert!(passes[1..].iter().all(|pass| pass.stages + LEAST_COLUMN_BITS <= TILE_BITS));
        }
        assert_eq!((plan(17).len(), plan(25).len()), (2, 3));
    }
}
