// Steps a field in unified memory. The host adds the sources, so its pages go to and fro.
#include "../tracer_common.cuh"

constexpr int CELLS = 1 << 20, SOURCE_SPACING = 1024, STEPS = 200;

__global__ void relax(float *field, bool adds_sources) {
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    float value = field[at] + (adds_sources && at % SOURCE_SPACING == 0);
    for (int i = 0; i < 5000; i++) value = value * 0.9999f + 1e-5f;
    field[at] = value;
}

void add_sources(float *field) {
    for (int at = 0; at < CELLS; at += SOURCE_SPACING) field[at] += 1;
}

int main(int argc, char **) {
    const bool fixed = argc > 1;
    float *field;
    CHECK(cudaMallocManaged(&field, CELLS * sizeof(float)));
    for (int at = 0; at < CELLS; at++) field[at] = 0;
    timed(STEPS, [&](int) {
        if (!fixed) add_sources(field);
        relax<<<CELLS / 256, 256>>>(field, fixed);
        CHECK(cudaDeviceSynchronize());
    });
    printf("first cell %.3f\n", field[0]);
}
