// Transforms in place, several stages to a trip through shared memory.
//
// A forward stage splits a polynomial modulo x^2m − t² into its remainders modulo x^m − t and
// x^m + t, by the butterfly (a, b) → (a + tb, a − tb). The splits form a binary tree, and the table
// of twiddle factors holds the t of each node in heap order: the root at 1, and the children of i
// at 2i and 2i + 1. So a coset is only another table, and costs no multiplication. Coefficients are
// in natural order and evaluations in bit-reversed order; the inverse climbs the same tree back.
#include "factor.cuh"
#include "fields.cuh"

using Twiddle = Factor<Scalar>;

constexpr u32 WORDS = sizeof(Scalar) / sizeof(uint4);

// A block's elements in shared memory. Each 16-byte word of an element has an array of its own, so
// that neighbouring threads use different banks.
struct Tile {
    uint4 words[WORDS][1 << TILE_BITS];

    __device__ __forceinline__ Scalar get(u32 slot) const {
        Scalar value;
#pragma unroll
        for (u32 w = 0; w < WORDS; w++) reinterpret_cast<uint4*>(value.limbs)[w] = words[w][slot];
        return value;
    }

    __device__ __forceinline__ void set(u32 slot, const Scalar& value) {
#pragma unroll
        for (u32 w = 0; w < WORDS; w++) words[w][slot] = reinterpret_cast<const uint4*>(value.limbs)[w];
    }
};

// Which elements a block holds. Its slots form rows, which the pass's butterflies join, and
// columns, which are neighbours in memory and are there only to make loads wide.
struct Layout {
    u32 lowest_bit, column_bits, slots, first;

    __device__ __forceinline__ Layout(u32 lowest_bit, u32 stages) : lowest_bit(lowest_bit) {
        column_bits = lowest_bit == 0 ? 0 : TILE_BITS - stages;
        slots = 1 << (stages + column_bits);
        const u32 group_bits = lowest_bit - column_bits;
        const u32 column_group = blockIdx.x & ((1 << group_bits) - 1);
        first = (blockIdx.x >> group_bits << (lowest_bit + stages)) | (column_group << column_bits);
    }

    __device__ __forceinline__ u32 position(u32 slot) const {
        return first | (slot >> column_bits << lowest_bit) | (slot & ((1 << column_bits) - 1));
    }
};

// What a pass works on.
struct Pass {
    Scalar* values;
    const Twiddle* __restrict__ twiddles;
    u32 log_size, lowest_bit, stages;
    // With no coset, the leftmost node of every level has the factor one.
    bool on_subgroup;

    // A copy is loaded in 16-byte words, where a reference would be read limb by limb.
    __device__ __forceinline__ Twiddle twiddle(u32 node) const { return twiddles[node]; }
};

template <bool INVERSE>
__device__ __forceinline__ void butterfly(Scalar& a, Scalar& b, const Pass& pass, u32 node) {
    const bool is_one = pass.on_subgroup && (node & (node - 1)) == 0;
    if (INVERSE) {
        const Scalar difference = a - b;
        a = a + b;
        b = difference;
        if (!is_one || node == 1) b = pass.twiddle(node).times(b);
        // The root's factor includes 1/size already, and the unused entry 0 holds it for `a`.
        if (node == 1) a = pass.twiddle(0).times(a);
    } else {
        if (!is_one) b = pass.twiddle(node).times(b);
        const Scalar sum = a + b;
        b = a - b;
        a = sum;
    }
}

// The stages of the row bits from `row_bit` up, BITS of them, with a thread's elements in registers.
// A pass's first round reads device memory and its last writes it, so only the others need the tile.
template <bool INVERSE, u32 BITS>
__device__ __forceinline__ void run_round(Tile& tile, const Pass& pass, const Layout& layout, u32 row_bit) {
    constexpr u32 HELD = 1 << BITS;
    const bool is_lowest = row_bit == 0, is_highest = row_bit + BITS == pass.stages;
    const bool is_first = INVERSE ? is_lowest : is_highest, is_last = INVERSE ? is_highest : is_lowest;
    const u32 slot_bit = layout.column_bits + row_bit, bit = pass.lowest_bit + row_bit;
#pragma unroll 1
    for (u32 group = threadIdx.x; group < layout.slots / HELD; group += THREADS) {
        // The group's number, with zeros inserted at the bits in which its slots differ.
        const u32 slot = (group >> slot_bit << (slot_bit + BITS)) | (group & ((1 << slot_bit) - 1));
        const u32 position = layout.position(slot), root = ((1 << pass.log_size) | position) >> (bit + BITS);
        Scalar held[HELD];
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (is_first) {
                held[i] = pass.values[position | i << bit];
            } else {
                held[i] = tile.get(slot | i << slot_bit);
            }
        }
#pragma unroll
        for (u32 stage = 0; stage < BITS; stage++) {
            const u32 level = INVERSE ? BITS - 1 - stage : stage, distance = HELD / 2 >> level;
#pragma unroll
            for (u32 i = 0; i < HELD; i++) {
                const u32 node = root << level | i >> (BITS - level);
                if ((i & distance) == 0) butterfly<INVERSE>(held[i], held[i + distance], pass, node);
            }
        }
#pragma unroll
        for (u32 i = 0; i < HELD; i++) {
            if (is_last) {
                pass.values[position | i << bit] = held[i];
            } else {
                tile.set(slot | i << slot_bit, held[i]);
            }
        }
    }
    if (!is_last) __syncthreads();
}

template <bool INVERSE>
__device__ __forceinline__ void transform_tile(const Pass& pass) {
    __shared__ Tile tile;
    const Layout layout(pass.lowest_bit, pass.stages);
#pragma unroll 1
    for (u32 done = 0; done < pass.stages;) {
        const u32 bits = pass.stages - done < ROUND_BITS ? 1 : ROUND_BITS;
        const u32 row_bit = INVERSE ? done : pass.stages - done - bits;
        if (bits == ROUND_BITS) {
            run_round<INVERSE, ROUND_BITS>(tile, pass, layout, row_bit);
        } else {
            run_round<INVERSE, 1>(tile, pass, layout, row_bit);
        }
        done += bits;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) ntt_forward_pass(
    Scalar* values, const Twiddle* __restrict__ twiddles, u32 log_size, u32 lowest_bit, u32 stages, u32 on_subgroup) {
    transform_tile<false>({values, twiddles, log_size, lowest_bit, stages, on_subgroup != 0});
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) ntt_inverse_pass(
    Scalar* values, const Twiddle* __restrict__ twiddles, u32 log_size, u32 lowest_bit, u32 stages, u32 on_subgroup) {
    transform_tile<true>({values, twiddles, log_size, lowest_bit, stages, on_subgroup != 0});
}

// Swaps each element with the one whose position has the same bits in reverse.
extern "C" __global__ void ntt_reverse_bits(Scalar* values, u32 log_size) {
    const u32 position = blockIdx.x * THREADS + threadIdx.x;
    const u32 partner = __brev(position) >> (32 - log_size);
    if (position >> log_size == 0 && position < partner) {
        const Scalar value = values[position];
        values[position] = values[partner];
        values[partner] = value;
    }
}

// A node's factor is its leftmost evaluation point, raised to half the length of its polynomial.
// That point is offset × root^r, where r is the node's place in its level with the bits reversed.
extern "C" __global__ void ntt_twiddles(Twiddle* twiddles, const Scalar* root_squares,
                                        const Scalar* offset_squares, const Scalar* scale,
                                        u32 log_size) {
    const u32 node = blockIdx.x * THREADS + threadIdx.x;
    if (node >> log_size != 0) return;
    if (node <= 1) {
        twiddles[node] = Twiddle::of(node == 0 ? *scale : *scale * offset_squares[log_size - 1]);
        return;
    }
    const u32 level = 31 - __clz(node);
    Scalar factor = offset_squares[log_size - 1 - level];
    for (u32 bit = 0; bit < level; bit++) {
        if (node >> bit & 1) factor = factor * root_squares[log_size - 2 - bit];
    }
    twiddles[node] = Twiddle::of(factor);
}
