// Filters blocks that a second thread decompresses. The main thread spins until each is ready.
#include <atomic>
#include <cstdint>
#include <thread>

#include "../tracer_common.cuh"

constexpr int CELLS = 1 << 20, BLOCKS = 60;

__global__ void filter(uint64_t *cells, uint64_t seed) {
    uint64_t &cell = cells[blockIdx.x * blockDim.x + threadIdx.x], value = cell + seed;
    for (int k = 0; k < 20'000; k++) value = value * value + k;
    cell = value;
}

__attribute__((noinline)) uint64_t decompress(uint64_t state, int symbols) {
    for (int at = 0; at < symbols; at++) state = (state * state + at) % 0xffffffff00000001;
    return state;
}

int main(int argc, char **) {
    uint64_t *cells, blocks[BLOCKS];
    CHECK(cudaMalloc(&cells, CELLS * sizeof *cells));
    std::atomic<int> ready{0};
    std::thread reader([&] {
        for (int block = 0; block < BLOCKS; block++) {
            blocks[block] = decompress(block, argc > 1 ? 1000 : 8'000'000);
            ready.store(block + 1, std::memory_order_release);
        }
    });
    timed(BLOCKS, [&](int block) {
        while (ready.load(std::memory_order_acquire) <= block) {
        }
        filter<<<CELLS / 256, 256>>>(cells, blocks[block]);
    });
    reader.join();
}
