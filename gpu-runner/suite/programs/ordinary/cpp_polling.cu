// Prices batches of options. It spins until the GPU is idle, and only then draws the next batch.
#include <cmath>

#include "../tracer_common.cuh"

constexpr int OPTIONS = 1 << 17, PATHS = 8, BATCHES = 120;
constexpr size_t BYTES = OPTIONS * sizeof(float);

__global__ void price(const float *spots, float *prices) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    float value = spots[at / PATHS];
    for (int day = 0; day < 160'000; day++) value = value * 0.99999f + 1e-5f;
    prices[at] = value;
}

void draw_spots(float *spots, int batch) {
    for (int i = 0; i < OPTIONS; i++) spots[i] = 100 * std::exp(0.2 * std::sin(i + 0.1 * batch));
}

void wait_until_idle(cudaStream_t stream) {
    while (cudaStreamQuery(stream) == cudaErrorNotReady) {
    }
}

int main(int argc, char **) {
    const bool fixed = argc > 1;
    float *spots, *device_spots, *prices;
    cudaStream_t stream;
    CHECK(cudaMallocHost(&spots, 2 * BYTES));
    CHECK(cudaMalloc(&device_spots, BYTES));
    CHECK(cudaMalloc(&prices, PATHS * BYTES));
    CHECK(cudaStreamCreate(&stream));
    timed(BATCHES, [&](int batch) {
        float *next = spots + batch % 2 * OPTIONS;
        if (fixed) draw_spots(next, batch);
        wait_until_idle(stream);
        if (!fixed) draw_spots(next, batch);
        CHECK(cudaMemcpyAsync(device_spots, next, BYTES, cudaMemcpyHostToDevice, stream));
        price<<<OPTIONS * PATHS / 256, 256, 0, stream>>>(device_spots, prices);
    });
}
