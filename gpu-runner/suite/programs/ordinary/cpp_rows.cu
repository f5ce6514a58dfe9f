// Scales each row of a matrix by its weight, with a launch for every row.
#include "../tracer_common.cuh"

constexpr int ROWS = 2000, COLUMNS = 4096, STEPS = 40;

__global__ void scale(float *rows, const float *weights) {
    rows[blockIdx.y * COLUMNS + blockIdx.x * blockDim.x + threadIdx.x] *= weights[blockIdx.y];
}

void weigh_rows(float *matrix, const float *weights, int rows_at_once) {
    for (int row = 0; row < ROWS; row += rows_at_once) {
        scale<<<dim3(COLUMNS / 256, rows_at_once), 256>>>(matrix + row * COLUMNS, weights + row);
    }
}

int main(int argc, char **) {
    float *matrix, *weights;
    CHECK(cudaMalloc(&matrix, ROWS * COLUMNS * sizeof(float)));
    CHECK(cudaMalloc(&weights, ROWS * sizeof(float)));
    timed(STEPS, [&](int) { weigh_rows(matrix, weights, argc > 1 ? ROWS : 1); });
}
