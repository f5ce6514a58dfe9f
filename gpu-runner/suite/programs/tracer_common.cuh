// What the tracer's test programs share.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                                      \
    do {                                                                 \
        cudaError_t status = (call);                                     \
        if (status != cudaSuccess) {                                     \
            fprintf(stderr, "%s: %s\n", #call, cudaGetErrorName(status)); \
            exit(1);                                                     \
        }                                                                \
    } while (0)

using Clock = std::chrono::steady_clock;

// Keeps a CPU busy, as real host code would.
inline void compute_for(int microseconds) {
    auto end = Clock::now() + std::chrono::microseconds(microseconds);
    while (Clock::now() < end) {
    }
}

// Runs the steps, and prints the mean time of all but the first two.
template <class Step>
void timed(int steps, Step step) {
    for (int turn = 0; turn < 2; turn++) step(turn);
    CHECK(cudaDeviceSynchronize());
    auto start = Clock::now();
    for (int turn = 2; turn < steps; turn++) step(turn);
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::nano> time = Clock::now() - start;
    printf("%.0f ns a step\n", time.count() / (steps - 2));
}
