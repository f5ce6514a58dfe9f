// Cuts scalars into signed digits, and sorts those by bucket.
//
// It is a counting sort in two levels: into bins by the high bits of the bucket's number, and then
// by the whole number. At each level a block counts its tile in shared memory, and claims room with
// one global atomic for each key that it met. So a bucket that takes every digit causes no queue at
// one address. A tile is a fixed share of the input, however the keys are spread.
#include "tiles.cuh"

// The sum of `value` over the block's earlier threads.
__device__ __forceinline__ u32 sum_before(u32 value) {
    __shared__ u32 warp_sums[THREADS / 32];
    const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    u32 sum = value;
#pragma unroll
    for (u32 distance = 1; distance < 32; distance *= 2) {
        const u32 earlier = __shfl_up_sync(0xffffffffu, sum, distance);
        if (lane >= distance) sum += earlier;
    }
    if (lane == 31) warp_sums[warp] = sum;
    __syncthreads();
    for (u32 earlier = 0; earlier < warp; earlier++) sum += warp_sums[earlier];
    return sum - value;
}

// Shared memory counts SHARED_KEYS keys from the tile's lowest. A tile reaches further only where
// keys are sparse, and those entries go to `beyond` one by one.
template <class Tile, class Beyond>
__device__ __forceinline__ void count_keys(const Tile& tile, u32 lowest, u32* counts, Beyond beyond) {
    for (u32 slot = threadIdx.x; slot < SHARED_KEYS; slot += THREADS) counts[slot] = 0;
    __syncthreads();
    tile.for_each([&](Entry entry) INLINED {
        const u32 slot = tile.key(entry) - lowest;
        if (tile.has_counter(slot)) {
            atomicAdd(&counts[slot], 1u);
        } else {
            beyond(entry);
        }
    });
    __syncthreads();
}

// Adds the tile's count of each key to `totals`.
template <class Tile>
__device__ __forceinline__ void tally(const Tile& tile, u32* totals) {
    __shared__ u32 counts[SHARED_KEYS];
    const u32 lowest = tile.lowest_key();
    count_keys(tile, lowest, counts, [&](Entry entry) INLINED { atomicAdd(&totals[tile.key(entry)], 1u); });
    for (u32 slot = threadIdx.x; slot < SHARED_KEYS; slot += THREADS) {
        if (counts[slot] != 0) atomicAdd(&totals[lowest + slot], counts[slot]);
    }
}

// Writes each entry of the tile where its key's cursor stands. They are grouped by key in shared
// memory first, so that a warp writes whole stretches: single entries take several times as long.
template <class Tile>
__device__ __forceinline__ void place(const Tile& tile, u32* cursors, Entry* placed) {
    constexpr u32 OWN_KEYS = SHARED_KEYS / THREADS;
    extern __shared__ Entry grouped[];
    // For each key its count, then its cursor in `grouped`, and then how far `placed` is from there.
    __shared__ u32 marks[SHARED_KEYS];
    __shared__ u32 grouped_count;
    const u32 lowest = tile.lowest_key();
    count_keys(tile, lowest, marks,
               [&](Entry entry) INLINED { placed[atomicAdd(&cursors[tile.key(entry)], 1u)] = entry; });

    // Groups may lie in any order, so a thread's keys need not be neighbours, and a warp's can be.
    u32 own_count = 0, claimed[OWN_KEYS], starts[OWN_KEYS];
#pragma unroll
    for (u32 own = 0; own < OWN_KEYS; own++) {
        const u32 slot = own * THREADS + threadIdx.x, count = marks[slot];
        claimed[own] = count == 0 ? 0 : atomicAdd(&cursors[lowest + slot], count);
        starts[own] = own_count;
        own_count += count;
    }
    const u32 before = sum_before(own_count);
#pragma unroll
    for (u32 own = 0; own < OWN_KEYS; own++) marks[own * THREADS + threadIdx.x] = before + starts[own];
    if (threadIdx.x == THREADS - 1) grouped_count = before + own_count;
    __syncthreads();

    tile.for_each([&](Entry entry) INLINED {
        const u32 slot = tile.key(entry) - lowest;
        if (tile.has_counter(slot)) grouped[atomicAdd(&marks[slot], 1u)] = entry;
    });
    __syncthreads();
#pragma unroll
    for (u32 own = 0; own < OWN_KEYS; own++) marks[own * THREADS + threadIdx.x] = claimed[own] - before - starts[own];
    __syncthreads();

    for (u32 index = threadIdx.x; index < grouped_count; index += THREADS) {
        const Entry entry = grouped[index];
        placed[marks[tile.key(entry) - lowest] + index] = entry;
    }
}

extern "C" __global__ void __launch_bounds__(THREADS)
    msm_count_bins(u32* counts, const Scalar* scalars, const u32* absent, const u32* taken, u32 count,
                   u32 window, u32 sets, u32 bin_shift, u32 length) {
    tally(DigitTile({scalars, absent, taken, count, window, sets}, bin_shift, length), counts);
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    msm_fill_bins(Entry* binned, u32* cursors, const Scalar* scalars, const u32* absent, const u32* taken,
                  u32 count, u32 window, u32 sets, u32 bin_shift, u32 length) {
    place(DigitTile({scalars, absent, taken, count, window, sets}, bin_shift, length), cursors, binned);
}

extern "C" __global__ void __launch_bounds__(THREADS)
    msm_count_buckets(u32* counts, const Entry* binned, const u32* bin_ends, u32 bins, u32 bin_shift, u32 length) {
    const EntryTile tile(binned, bin_ends, bins, bin_shift, length);
    if (tile.count != 0) tally(tile, counts);
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM) msm_fill_buckets(
    Entry* sorted, u32* cursors, const Entry* binned, const u32* bin_ends, u32 bins, u32 bin_shift, u32 length) {
    const EntryTile tile(binned, bin_ends, bins, bin_shift, length);
    if (tile.count != 0) place(tile, cursors, sorted);
}

// Turns counts into where each key's entries start. A block takes the `length` keys of one bin. A
// single block, as for the bins themselves, does not read `bin_ends`.
extern "C" __global__ void __launch_bounds__(THREADS) msm_find_starts(u32* counts, const u32* bin_ends, u32 length) {
    u32* own = counts + blockIdx.x * length;
    const u32 each = (length + THREADS - 1) / THREADS;
    const u32 first = threadIdx.x * each, end = min(first + each, length);
    u32 sum = 0;
    for (u32 key = first; key < end; key++) sum += own[key];
    u32 start = start_of(bin_ends, blockIdx.x) + sum_before(sum);
    for (u32 key = first; key < end; key++) {
        const u32 count = own[key];
        own[key] = start;
        start += count;
    }
}

// Lists the points whose bit is set in `chosen` as the entries of a single bucket.
extern "C" __global__ void __launch_bounds__(THREADS)
    msm_list_chosen(Entry* entries, u32* end, const u32* chosen, const u32* absent, u32 count) {
    __shared__ u32 block_start;
    const u32 word = blockIdx.x * THREADS + threadIdx.x;
    const u32 exists = word == count / 32 ? (1u << count % 32) - 1 : ~0u;
    u32 bits = word * 32 < count ? chosen[word] & ~absent[word] & exists : 0;
    u32 place = sum_before(__popc(bits));
    if (threadIdx.x == THREADS - 1) block_start = atomicAdd(end, place + __popc(bits));
    __syncthreads();
    for (place += block_start; bits != 0; bits &= bits - 1) {
        entries[place++] = Entry{0, word * 32 + __ffs(bits) - 1};
    }
}
