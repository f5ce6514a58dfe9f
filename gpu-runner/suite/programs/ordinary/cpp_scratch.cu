// Blurs frames that are on the GPU, with a scratch image that is allocated and freed for each.
#include "../tracer_common.cuh"

constexpr int SIDE = 8192, FRAMES = 600;
constexpr size_t PIXELS = size_t(SIDE) * SIDE, BYTES = PIXELS * sizeof(float);

__global__ void smooth(const float *in, float *out, size_t stride) {
    size_t at = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    bool is_inside = at >= stride && at + stride < PIXELS;
    out[at] = is_inside ? (in[at - stride] + in[at] + in[at + stride]) / 3 : in[at];
}

void blur(float *frame, float *kept_scratch) {
    float *scratch = kept_scratch;
    if (!kept_scratch) CHECK(cudaMalloc(&scratch, BYTES));
    smooth<<<PIXELS / 256, 256>>>(frame, scratch, 1);
    smooth<<<PIXELS / 256, 256>>>(scratch, frame, SIDE);
    if (!kept_scratch) CHECK(cudaFree(scratch));
}

int main(int argc, char **) {
    const bool fixed = argc > 1;
    float *frame, *scratch = nullptr;
    CHECK(cudaMalloc(&frame, BYTES));
    CHECK(cudaMemset(frame, 0, BYTES));
    if (fixed) CHECK(cudaMalloc(&scratch, BYTES));
    timed(FRAMES, [&](int) { blur(frame, scratch); });
}
