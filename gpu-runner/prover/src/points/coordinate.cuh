// The field of a point's coordinates: the base field for G1, and its quadratic extension for G2.
//
// A worker is the LANES neighbouring threads that hold one point, each with one base field element
// of every coordinate. So a thread of G2 needs about the registers and the code of one of G1, where
// a whole point of BLS12-381's G2 would not fit. The price is that G2's lanes exchange values, and
// so a whole warp must reach every operation together: branch around one only with `any_worker`.
#pragma once
#include "fields.cuh"

// A call costs a few moves beside hundreds of multiply-adds, but each inlined product adds tenths of
// a second to compiling. Only the kernel that takes most of the time has them inlined.
#ifdef INLINE_PRODUCTS
#define PRODUCT __forceinline__
#else
#define PRODUCT __noinline__
#endif

// With all of them inlined, that kernel's loop is 75 KB on 12 limbs, and its warps wait for
// instructions. Calling the plain multiplication, which it has six of, is then 3% faster.
#if defined(INLINE_PRODUCTS) && !CALL_MULTIPLICATION
#define MULTIPLICATION __forceinline__
#else
#define MULTIPLICATION __noinline__
#endif

constexpr u32 WHOLE_WARP = 0xffffffffu;
constexpr bool IS_EXTENSION = LANES == 2;

__device__ __forceinline__ u32 worker_index() { return blockIdx.x * (THREADS / LANES) + threadIdx.x / LANES; }
__device__ __forceinline__ u32 worker_count() { return gridDim.x * (THREADS / LANES); }

__device__ __forceinline__ bool any_worker(bool condition) {
    return IS_EXTENSION ? __any_sync(WHOLE_WARP, condition) : condition;
}

// An element of the extension is a + bi with i² = −1, on both curves. The odd lane holds b.
__device__ __forceinline__ bool is_imaginary() { return IS_EXTENSION && threadIdx.x % 2; }

__device__ __forceinline__ Base from_partner(const Base& own) {
    Base theirs;
#pragma unroll
    for (int i = 0; i < Base::N; i++) theirs.limbs[i] = __shfl_xor_sync(WHOLE_WARP, own.limbs[i], 1);
    return theirs;
}

// (a + bi)(c + di) = (ac − bd) + (bc + ad)i. Two sums of products have as many limb products as
// Karatsuba's three multiplications, and divide evenly between the lanes.
__device__ MULTIPLICATION Base multiply_parts(Base left, Base right) {
    if constexpr (IS_EXTENSION) {
        const Base across = from_partner(right);
        return Base::sum_of_products(left, choose(is_imaginary(), across, right),
                                     from_partner(left), choose(is_imaginary(), right, -across));
    } else {
        return left * right;
    }
}

// (a + bi)² = (a + b)(a − b) + 2ab·i.
__device__ PRODUCT Base square_part(Base own) {
    if constexpr (IS_EXTENSION) {
        const Base across = from_partner(own);
        return (across + choose(is_imaginary(), across, own)) * choose(is_imaginary(), own, own - across);
    } else {
        return own.squared();
    }
}

__device__ PRODUCT Base add_products(Base a, Base b, Base c, Base d) { return Base::sum_of_products(a, b, c, d); }

struct Coordinate {
    Base part;

    __device__ __forceinline__ static Coordinate zero() { return {Base::zero()}; }
    __device__ __forceinline__ static Coordinate one() { return {choose(is_imaginary(), Base::zero(), Base::one())}; }

    __device__ __forceinline__ bool is_zero() const {
        const u32 own = part.is_zero();
        return IS_EXTENSION ? own & __shfl_xor_sync(WHOLE_WARP, own, 1) : own;
    }

    __device__ __forceinline__ Coordinate operator+(const Coordinate& other) const { return {part + other.part}; }
    __device__ __forceinline__ Coordinate operator-(const Coordinate& other) const { return {part - other.part}; }
    __device__ __forceinline__ Coordinate operator-() const { return {-part}; }
    __device__ __forceinline__ Coordinate squared() const { return {square_part(part)}; }

    __device__ __forceinline__ Coordinate operator*(const Coordinate& other) const {
        return {multiply_parts(part, other.part)};
    }

    // ab − cd.
    __device__ __forceinline__ static Coordinate difference_of_products(
        const Coordinate& a, const Coordinate& b, const Coordinate& c, const Coordinate& d) {
        if constexpr (IS_EXTENSION) {
            return a * b - c * d;
        } else {
            return {add_products(a.part, b.part, -c.part, d.part)};
        }
    }

    // 1/(a + bi) = (a − bi)/(a² + b²).
    __device__ __forceinline__ Coordinate inverse() const {
        if constexpr (IS_EXTENSION) {
            const Coordinate conjugate = {choose(is_imaginary(), -part, part)};
            // The norm is real, and the inverse of its zero part is zero.
            return conjugate * Coordinate{(*this * conjugate).part.inverse()};
        } else {
            return {part.inverse()};
        }
    }
};

__device__ __forceinline__ Coordinate choose(bool first, const Coordinate& a, const Coordinate& b) {
    return {choose(first, a.part, b.part)};
}

// A coordinate in memory, with the parts of all lanes.
struct StoredCoordinate {
    Coordinate parts[LANES];

    __device__ __forceinline__ Coordinate get() const { return parts[threadIdx.x % LANES]; }
    __device__ __forceinline__ void set(const Coordinate& value) { parts[threadIdx.x % LANES] = value; }
};
