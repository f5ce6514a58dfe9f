// Tone-maps video frames, which are uploaded from a std::vector.
#include <vector>

#include "../tracer_common.cuh"

constexpr int FRAMES = 120;
constexpr size_t VALUES = 3840 * 2160 * 3, BYTES = VALUES * sizeof(float);

__global__ void tone_map(float *frame) {
    float &value = frame[size_t(blockIdx.x) * blockDim.x + threadIdx.x], mapped = value;
    for (int i = 0; i < 100; i++) mapped = mapped / (1 + mapped) + 0.1f;
    value = mapped;
}

void upload_frame(float *device, const std::vector<float> &frame, cudaStream_t stream) {
    CHECK(cudaMemcpyAsync(device, frame.data(), BYTES, cudaMemcpyHostToDevice, stream));
}

int main(int argc, char **) {
    const bool fixed = argc > 1;
    std::vector<float> frame(VALUES, 0.5f);
    if (fixed) CHECK(cudaHostRegister(frame.data(), BYTES, cudaHostRegisterDefault));
    float *device;
    cudaStream_t stream;
    CHECK(cudaMalloc(&device, BYTES));
    CHECK(cudaStreamCreate(&stream));
    timed(FRAMES, [&](int) {
        upload_frame(device, frame, stream);
        tone_map<<<VALUES / 256, 256, 0, stream>>>(device);
    });
}
