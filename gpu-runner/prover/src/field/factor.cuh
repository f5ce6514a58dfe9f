// Multiplication by a number that is known beforehand, by Shoup's method.
//
// With floor(w × 2^32N / p) at hand, the upper half of one product estimates the quotient of a × w
// by p, and the lower halves of two more give the remainder. On 8 limbs those halves are 99 wide
// multiply-adds and 16 narrow ones, where Montgomery's method takes 128 and 8.
#pragma once
#include "montgomery.cuh"

template <class Field>
struct Factor {
    static constexpr int N = Field::N;

    // Both are plain integers, so a product is in whatever form the other element was.
    Field value, quotient;

    // w × 2^32N = quotient × p + the Montgomery form of w, which is just what a reduction solves.
    __device__ __forceinline__ static Factor of(const Field& element) {
        Factor factor;
        factor.value = Field::divide_by_radix(element.limbs, factor.quotient.limbs);
        return factor;
    }

    // The estimate is short by less than a / 2^32N + 2^-28 before it is rounded down. That is below
    // one, so the remainder is below twice the modulus.
    __device__ __forceinline__ Field times(const Field& a) const {
        u32 estimate[N], even[N] = {}, odd[N] = {};
        upper_half(estimate, a.limbs, quotient.limbs);
#pragma unroll
        for (int row = 0; row < N; row++) add_lower_row(even, odd, a.limbs, value.limbs[row], row);
#pragma unroll
        for (int row = 0; row < N; row++) {
            // The limbs of 2^32N − p. The modulus is odd, so the one that is added never carries.
            const u32 limb = ~Field::modulus().limbs[row] + (row == 0);
            if (limb != 0) add_lower_row(even, odd, estimate, limb, row);
        }
        Field remainder;
        remainder.limbs[0] = even[0];
        carry::add<N - 1>(remainder.limbs + 1, even + 1, odd + 1);
        return remainder.reduced();
    }

private:
    // Adds a × b × 2^(32 row), modulo 2^32N. As in Montgomery's rows, products at even and at odd
    // places have an accumulator each.
    __device__ __forceinline__ static void add_lower_row(u32* even, u32* odd, const u32* a, u32 b, int row) {
#pragma unroll
        for (int first = row; first < row + 2; first++) {
            u32* total = first % 2 ? odd : even;
#pragma unroll
            for (int place = first; place < N; place += 2) {
                const u32 limb = a[place - row];
                if (place == N - 1) {
                    total[place] = place == first ? limb * b + total[place]
                                                  : carry::multiply_add_last(limb, b, total[place]);
                } else if (place == first) {
                    carry::multiply_add_first(total + place, limb, b, total + place);
                } else {
                    carry::multiply_add_next(total + place, limb, b, total + place);
                }
            }
        }
    }

    // floor(a × b / 2^32N), but for the products below place N − 2, which come to less than 2^-28.
    __device__ __forceinline__ static void upper_half(u32* half, const u32* a, const u32* b) {
        u32 even[2 * N] = {}, odd[2 * N] = {};
#pragma unroll
        for (int row = 0; row < N; row++) {
            const int lowest = row > N - 2 ? row : N - 2;
#pragma unroll
            for (int first = lowest; first < lowest + 2; first++) {
                u32* total = first % 2 ? odd : even;
                carry::multiply_add_first(total + first, a[first - row], b[row], total + first);
#pragma unroll
                for (int place = first + 2; place < row + N; place += 2) {
                    carry::multiply_add_next(total + place, a[place - row], b[row], total + place);
                }
                // The chain that ends at the row's highest product adds it to a mere carry.
                if (row > 0 && (first - row) % 2 == 0) total[row + N] = carry::add_last(0, 0);
            }
        }
        u32 sum[N + 1];
        carry::add<N + 1>(sum, even + N - 1, odd + N - 1);
#pragma unroll
        for (int i = 0; i < N; i++) half[i] = sum[i + 1];
    }
};
