// Integrates orbits, with a block for each cluster. There are a few more clusters than
// multiprocessors, and a block takes most of one's shared memory.
#include "../tracer_common.cuh"

constexpr int BODIES = 1024, STEPS = 60;

__global__ void integrate(float *positions) {
    extern __shared__ float cluster[];
    float &position = positions[blockIdx.x * blockDim.x + threadIdx.x];
    float value = cluster[threadIdx.x] = position;
    for (int tick = 0; tick < 400'000; tick++) value = value * 0.99999f + 1e-5f;
    position = value + cluster[threadIdx.x];
}

int main(int argc, char **) {
    const int parts = argc > 1 ? 8 : 1;
    cudaDeviceProp card;
    CHECK(cudaGetDeviceProperties(&card, 0));
    const int clusters = card.multiProcessorCount + 8, shared = card.sharedMemPerBlockOptin * 3 / 4;
    CHECK(cudaFuncSetAttribute(integrate, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    float *positions;
    CHECK(cudaMalloc(&positions, clusters * BODIES * sizeof(float)));
    CHECK(cudaMemset(positions, 0, clusters * BODIES * sizeof(float)));
    const int blocks = clusters * parts, threads = BODIES / parts;
    timed(STEPS, [&](int) { integrate<<<blocks, threads, shared / parts>>>(positions); });
}
