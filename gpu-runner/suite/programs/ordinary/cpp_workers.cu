// Commits to tables. A pool of threads hashes each one's rows while the GPU waits.
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>

#include "../tracer_common.cuh"

constexpr int CELLS = 1 << 20, WORKERS = 4, TABLES = 60;

__global__ void commit(uint64_t *cells, uint64_t seed) {
    uint64_t &cell = cells[blockIdx.x * blockDim.x + threadIdx.x], value = cell + seed;
    for (int k = 0; k < 20'000; k++) value = value * value + k;
    cell = value;
}

__attribute__((noinline)) uint64_t hash_rows(uint64_t state, int rows) {
    for (int row = 0; row < rows; row++) state = (state * state + row) % 0xffffffff00000001;
    return state;
}

int main(int argc, char **) {
    uint64_t *cells, root = 0;
    CHECK(cudaMalloc(&cells, CELLS * sizeof *cells));
    std::mutex mutex;
    std::condition_variable changed;
    int asked = 0, done = 0;
    std::thread workers[WORKERS];
    for (auto &worker : workers)
        worker = std::thread([&] {
            for (int table = 0; table < TABLES; table++) {
                std::unique_lock<std::mutex> guard(mutex);
                changed.wait(guard, [&] { return asked > table; });
                guard.unlock();
                uint64_t hash = hash_rows(table, argc > 1 ? 1000 : 8'000'000);
                guard.lock();
                root ^= hash, done++;
                changed.notify_all();
            }
        });
    timed(TABLES, [&](int) {
        std::unique_lock<std::mutex> guard(mutex);
        asked++;
        changed.notify_all();
        changed.wait(guard, [&] { return done == asked * WORKERS; });
        commit<<<CELLS / 256, 256>>>(cells, root);
    });
    for (auto &worker : workers) worker.join();
}
