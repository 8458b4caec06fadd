// Families of variants that the model was neither calibrated nor developed against.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "harness.h"

using namespace gridlock::timing;
using std::to_string;
namespace wmma = nvcuda::wmma;

constexpr int kM = 1 << 20;

__global__ void transpose_direct(const float* in, float* out, int n) {
  const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  out[x * n + y] = in[y * n + x];
}

// A tile of kRows by 32, moved by 32 x min(kRows, 8) threads.
template <int kRows, int kPadding>
__global__ void transpose_tile(const float* in, float* out, int n) {
  __shared__ float tile[kRows][32 + kPadding];
  constexpr int kStep = kRows < 8 ? kRows : 8;
  for (int row = 0; row < kRows; row += kStep)
    tile[row + threadIdx.y][threadIdx.x] =
        in[(blockIdx.y * kRows + row + threadIdx.y) * n + blockIdx.x * 32 + threadIdx.x];
  __syncthreads();
  for (int row = 0; row < kRows; row += kStep) {
    const int i = (row + threadIdx.y) * 32 + threadIdx.x;
    out[(blockIdx.x * 32 + i / kRows) * n + blockIdx.y * kRows + i % kRows] = tile[i % kRows][i / kRows];
  }
}

// 32 x 32 results a block, from strips that are kDepth deep.
template <int kDepth>
__global__ void product_strips(const float* a, const float* b, float* c, int n) {
  __shared__ float left[32][kDepth], right[kDepth][32];
  const int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 32 + ty, column = blockIdx.x * 32 + tx;
  float sum = 0;
  for (int k0 = 0; k0 < n; k0 += kDepth) {
    if (tx < kDepth) left[ty][tx] = a[row * n + k0 + tx];
    if (ty < kDepth) right[ty][tx] = b[(k0 + ty) * n + column];
    __syncthreads();
    for (int k = 0; k < kDepth; ++k) sum += left[ty][k] * right[k][tx];
    __syncthreads();
  }
  c[row * n + column] = sum;
}

__global__ void product_by_columns(const float* a, const float* b, float* c, int n) {
  const int row = blockIdx.x * 32 + threadIdx.x, column = blockIdx.y * 8 + threadIdx.y;
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

__global__ void product_4x4(const float* a, const float* b, float* c, int n) {
  __shared__ float left[64][17], right[16][64];
  const int tx = threadIdx.x, ty = threadIdx.y;
  float sum[4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 16) {
    for (int i = 0; i < 4; ++i) {
      left[ty + 16 * i][tx] = a[(blockIdx.y * 64 + ty + 16 * i) * n + k0 + tx];
      right[ty][tx + 16 * i] = b[(k0 + ty) * n + blockIdx.x * 64 + tx + 16 * i];
    }
    __syncthreads();
    for (int k = 0; k < 16; ++k)
      for (int i = 0; i < 16; ++i) sum[i / 4][i % 4] += left[ty * 4 + i / 4][k] * right[k][tx * 4 + i % 4];
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i)
    c[(blockIdx.y * 64 + ty * 4 + i / 4) * n + blockIdx.x * 64 + tx * 4 + i % 4] = sum[i / 4][i % 4];
}

// Odd-even transposition: two barriers' worth of waiting for each comparison.
__global__ void odd_even(const int* in, int* out, int phases) {
  extern __shared__ int keys[];
  const int t = threadIdx.x, count = 2 * blockDim.x;
  for (int i = t; i < count; i += blockDim.x) keys[i] = in[blockIdx.x * count + i];
  for (int phase = 0; phase < phases; ++phase) {
    __syncthreads();
    const int i = 2 * t + phase % 2;
    if (i + 1 < count && keys[i] > keys[i + 1]) {
      const int larger = keys[i];
      keys[i] = keys[i + 1];
      keys[i + 1] = larger;
    }
  }
  __syncthreads();
  for (int i = t; i < count; i += blockDim.x) out[blockIdx.x * count + i] = keys[i];
}

__global__ void sum_interleaved(const float* in, float* out) {
  __shared__ float partial[256];
  const unsigned t = threadIdx.x;
  partial[t] = in[thread_number()];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    if (t % (2 * step) == 0) partial[t] += partial[t + step];
  }
  if (t == 0) out[blockIdx.x] = partial[0];
}

__global__ void sum_strided(const float* in, float* out) {
  __shared__ float partial[256];
  partial[threadIdx.x] = in[thread_number()];
  for (unsigned step = 1; step < blockDim.x; step *= 2) {
    __syncthreads();
    const unsigned i = 2 * step * threadIdx.x;
    if (i < blockDim.x) partial[i] += partial[i + step];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__device__ float warp_sum(float x) {
  for (int distance = 16; distance > 0; distance /= 2) x += __shfl_xor_sync(~0U, x, distance);
  return x;
}

__global__ void sum_shuffled(const float* in, float* out, int count) {
  float sum = 0;
  for (int i = thread_number(); i < count; i += gridDim.x * blockDim.x) sum += in[i];
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

struct Body {
  float position[3], velocity[3], mass, charge;
};

__global__ void move_structures(Body* bodies) {
  Body& body = bodies[thread_number()];
  for (int axis = 0; axis < 3; ++axis) body.position[axis] += 0.01f * body.velocity[axis];
}

__global__ void move_arrays(float* __restrict__ positions, const float* __restrict__ velocities, int count) {
  for (int axis = 0; axis < 3; ++axis)
    positions[axis * count + thread_number()] += 0.01f * velocities[axis * count + thread_number()];
}

__global__ void count_globally(const int* in, int* bins) { atomicAdd(&bins[in[thread_number()]], 1); }

__global__ void count_in_shared(const int* in, int* bins, int count) {
  __shared__ int own[1024];
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) own[i] = 0;
  __syncthreads();
  for (int i = thread_number(); i < count; i += gridDim.x * blockDim.x) atomicAdd(&own[in[i]], 1);
  __syncthreads();
  for (int i = threadIdx.x; i < 1024; i += blockDim.x) atomicAdd(&bins[i], own[i]);
}

__global__ void normalise_by_thread(const float* in, float* out, int columns) {
  const int first = thread_number() * columns;
  float squares = 0;
  for (int i = 0; i < columns; ++i) squares += in[first + i] * in[first + i];
  for (int i = 0; i < columns; ++i) out[first + i] = in[first + i] * rsqrtf(squares);
}

__global__ void normalise_by_warp(const float* in, float* out, int columns) {
  const int first = thread_number() / 32 * columns;
  float squares = 0;
  for (int i = threadIdx.x % 32; i < columns; i += 32) squares += in[first + i] * in[first + i];
  const float scale = rsqrtf(warp_sum(squares));
  for (int i = threadIdx.x % 32; i < columns; i += 32) out[first + i] = in[first + i] * scale;
}

enum class Precision { kFast, kSingle, kDouble };

template <Precision kPrecision>
__global__ void series(const float* in, float* out) {
  const float x = in[thread_number()];
  float sum = 0;
  for (int term = 1; term <= 24; ++term) {
    if (kPrecision == Precision::kFast) sum += __fdividef(__expf(-x * term), x + term);
    if (kPrecision == Precision::kSingle) sum += expf(-x * term) / (x + term);
    if (kPrecision == Precision::kDouble) sum += exp(-double(x) * term) / (x + term);
  }
  out[thread_number()] = sum;
}

__global__ void collatz(int* out, int lanes_alike) {
  int steps = 0;
  for (uint64_t x = thread_number() / lanes_alike * 7 + 1; x != 1; ++steps) x = x % 2 ? 3 * x + 1 : x / 2;
  out[thread_number()] = steps;
}

__global__ void search(const int* sorted, const int* keys, int* out, int count) {
  const int key = keys[thread_number()];
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = (low + high) / 2;
    sorted[middle] < key ? low = middle + 1 : high = middle;
  }
  out[thread_number()] = low;
}

int* ascending(int count, int step) {
  std::vector<int> values(count);
  for (int i = 0; i < count; ++i) values[i] = i * step;
  return upload(values);
}

// Each warp makes kTiles x kTiles tiles of 16 x 16, straight from global memory.
template <int kTiles>
__global__ void tensor_product(const half* a, const half* b, float* c, int n) {
  const int row = (blockIdx.y * 4 + threadIdx.y) * 16 * kTiles, column = blockIdx.x * 16 * kTiles;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum[kTiles * kTiles];
  for (auto& tile : sum) wmma::fill_fragment(tile, 0);
  for (int k = 0; k < n; k += 16) {
    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[kTiles];
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right[kTiles];
    for (int i = 0; i < kTiles; ++i) {
      wmma::load_matrix_sync(left[i], a + (row + 16 * i) * n + k, n);
      wmma::load_matrix_sync(right[i], b + (column + 16 * i) * n + k, n);
    }
    for (int i = 0; i < kTiles * kTiles; ++i) wmma::mma_sync(sum[i], left[i / kTiles], right[i % kTiles], sum[i]);
  }
  for (int i = 0; i < kTiles * kTiles; ++i)
    wmma::store_matrix_sync(c + (row + i / kTiles * 16) * n + column + i % kTiles * 16, sum[i], n, wmma::mem_row_major);
}

// A block filters one tile after another, and may fetch the next meanwhile.
template <bool kAhead>
__global__ void filter(const float4* in, float* out, int tiles) {
  __shared__ float4 buffers[2][256];
  const auto fetch = [&](int tile) {
    if (tile < tiles)
      __pipeline_memcpy_async(&buffers[tile % 2][threadIdx.x], &in[(blockIdx.x * tiles + tile) * 256 + threadIdx.x],
                              16);
    __pipeline_commit();
  };
  if (kAhead) fetch(0);
  float sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    fetch(tile + kAhead);
    __pipeline_wait_prior(kAhead);
    __syncthreads();
    const float* values = reinterpret_cast<const float*>(buffers[tile % 2]);
    for (int tap = 0; tap < 32; ++tap) sum = sum * 0.9f + values[threadIdx.x + tap * 23];
    __syncthreads();
  }
  out[thread_number()] = sum;
}

template <class T>
__global__ void triad(const T* a, const T* b, T* c) {
  constexpr int kWords = sizeof(T) / sizeof(float);
  T x = a[thread_number()];
  const T y = b[thread_number()];
  for (int i = 0; i < kWords; ++i) reinterpret_cast<float*>(&x)[i] += 3 * reinterpret_cast<const float*>(&y)[i];
  c[thread_number()] = x;
}

template <int kRowsOfThread>
__global__ void laplace(const double* __restrict__ in, double* __restrict__ out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1,
            y = (blockIdx.y * blockDim.y + threadIdx.y) * kRowsOfThread + 1;
  for (int row = 0; row < kRowsOfThread; ++row) {
    const int i = (y + row) * n + x;
    out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 4 * in[i];
  }
}

template <int kRows, int kPadding>
void add_transpose(const char* name) {
  CASE(name, transpose_tile<kRows, kPadding>, {{64, 2048 / kRows}, {32, std::min(kRows, 8)}}, floats(4 * kM),
       zeros<float>(4 * kM), 2048);
}

void add_tiles() {
  CASE("transpose/direct", transpose_direct, {{64, 256}, {32, 8}}, floats(4 * kM), zeros<float>(4 * kM), 2048);
  add_transpose<32, 1>("transpose/32x32");
  add_transpose<32, 0>("transpose/32x32_unpadded");
  add_transpose<8, 1>("transpose/8x32");
  add_transpose<2, 1>("transpose/2x32");
  const auto product = [](const char* name, auto kernel, Shape shape) {
    CASE(name, kernel, shape, floats(kM), floats(kM), zeros<float>(kM), 512);
  };
  product("product/32x32", product_strips<32>, {{16, 16}, {32, 32}});
  product("product/32x8", product_strips<8>, {{16, 16}, {32, 32}});
  product("product/32x2", product_strips<2>, {{16, 16}, {32, 32}});
  product("product/by_columns", product_by_columns, {{16, 64}, {32, 8}});
  product("product/4x4", product_4x4, {{8, 8}, {16, 16}});
  CASE("tensor/16x16", tensor_product<1>, {{48, 12}, {32, 4}}, zeros<half>(kM), zeros<half>(kM), zeros<float>(kM), 768);
  CASE("tensor/32x32", tensor_product<2>, {{24, 6}, {32, 4}}, zeros<half>(kM), zeros<half>(kM), zeros<float>(kM), 768);
  CASE("filter/in_turn", filter<false>, {132, 256}, zeros<float4>(132 * 256 * 128), zeros<float>(kM), 128);
  CASE("filter/ahead", filter<true>, {132, 256}, zeros<float4>(132 * 256 * 128), zeros<float>(kM), 128);
  CASE("odd_even/1_block", odd_even, {1056, 256, 200 << 10}, ints(kM, kM), zeros<int>(kM), 64);
  CASE("odd_even/2_blocks", odd_even, {1056, 256, 100 << 10}, ints(kM, kM), zeros<int>(kM), 64);
  CASE("odd_even/8_blocks", odd_even, {1056, 256, 2 << 10}, ints(kM, kM), zeros<int>(kM), 64);
}

void add_sums() {
  CASE("sum/interleaved", sum_interleaved, {8192, 256}, floats(2 * kM), zeros<float>(8192));
  CASE("sum/strided", sum_strided, {8192, 256}, floats(2 * kM), zeros<float>(8192));
  CASE("sum/shuffled", sum_shuffled, {8192, 256}, floats(2 * kM), zeros<float>(1), 2 * kM);
  CASE("sum/looped", sum_shuffled, {264, 256}, floats(2 * kM), zeros<float>(1), 2 * kM);
  CASE("count/global", count_globally, {8192, 256}, ints(2 * kM, 1024), zeros<int>(1024));
  CASE("count/shared", count_in_shared, {264, 512}, ints(2 * kM, 1024), zeros<int>(1024), 2 * kM);
  CASE("count/shared_often", count_in_shared, {4096, 128}, ints(2 * kM, 1024), zeros<int>(1024), 2 * kM);
  CASE("normalise/thread", normalise_by_thread, {64, 128}, floats(2 * kM), zeros<float>(2 * kM), 256);
  CASE("normalise/warp", normalise_by_warp, {2048, 128}, floats(2 * kM), zeros<float>(2 * kM), 256);
}

void add_elementwise() {
  CASE("move/structures", move_structures, {2048, 256}, zeros<Body>(kM / 2));
  CASE("move/arrays", move_arrays, {2048, 256}, floats(2 * kM), floats(2 * kM), kM / 2);
  CASE("series/fast", series<Precision::kFast>, {2048, 256}, floats(kM), zeros<float>(kM));
  CASE("series/single", series<Precision::kSingle>, {2048, 256}, floats(kM), zeros<float>(kM));
  CASE("series/double", series<Precision::kDouble>, {2048, 256}, floats(kM), zeros<float>(kM));
  CASE("collatz/alike", collatz, {1024, 256}, zeros<int>(kM), 32);
  CASE("collatz/divergent", collatz, {1024, 256}, zeros<int>(kM), 1);
  CASE("search/ordered", search, {1024, 256}, ascending(kM, 1), ascending(kM / 4, 4), zeros<int>(kM), kM);
  CASE("search/random", search, {1024, 256}, ascending(kM, 1), ints(kM / 4, kM), zeros<int>(kM), kM);
  const auto add_triad = [](const char* name, auto element, unsigned threads) {
    using T = decltype(element);
    constexpr unsigned kCount = 32 * kM / sizeof(T);
    CASE(name, triad<T>, {kCount / threads, threads}, zeros<T>(kCount), zeros<T>(kCount), zeros<T>(kCount));
  };
  add_triad("triad/words", float{}, 256);
  add_triad("triad/small_blocks", float{}, 64);
  add_triad("triad/vectors", float4{}, 256);
  CASE("laplace/rows", laplace<1>, {{32, 128}, {32, 8}}, zeros<double>(2 * kM), zeros<double>(2 * kM), 1026);
  CASE("laplace/columns", laplace<1>, {{512, 8}, {2, 128}}, zeros<double>(2 * kM), zeros<double>(2 * kM), 1026);
  CASE("laplace/marching", laplace<8>, {{8, 128}, {128, 1}}, zeros<double>(2 * kM), zeros<double>(2 * kM), 1026);
}

int main(int argc, char** argv) {
  add_tiles();
  add_sums();
  add_elementwise();
  return run(argc, argv);
}
