// Whole kernels that the model was developed against, beside the benchmark's `core` and `more`.
#include <cooperative_groups.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cub/block/block_radix_sort.cuh>
#include <cuda/barrier>

#include "harness.h"

using namespace gridlock::timing;
using std::to_string;
namespace wmma = nvcuda::wmma;

// Each thread makes 8 x 8 of a block's 128 x 128 results.
__global__ void __launch_bounds__(256) sgemm_128(const float* a, const float* b, float* c, int n, int depth) {
  __shared__ float left[8][128], right[8][128];
  const int t = threadIdx.x, tx = t % 16, ty = t / 16;
  float sum[8][8] = {};
  for (int k0 = 0; k0 < depth; k0 += 8) {
    const float4 p = *reinterpret_cast<const float4*>(&a[(blockIdx.y * 128 + t / 2) * depth + k0 + t % 2 * 4]);
    left[t % 2 * 4][t / 2] = p.x, left[t % 2 * 4 + 1][t / 2] = p.y;
    left[t % 2 * 4 + 2][t / 2] = p.z, left[t % 2 * 4 + 3][t / 2] = p.w;
    for (int i = 0; i < 4; ++i)
      right[t / 32][t % 32 + 32 * i] = b[(k0 + t / 32) * n + blockIdx.x * 128 + t % 32 + 32 * i];
    __syncthreads();
    for (int k = 0; k < 8; ++k)
      for (int i = 0; i < 8; ++i)
        for (int j = 0; j < 8; ++j) sum[i][j] += left[k][ty * 8 + i] * right[k][tx * 8 + j];
    __syncthreads();
  }
  for (int i = 0; i < 8; ++i)
    for (int j = 0; j < 8; ++j) c[(blockIdx.y * 128 + ty * 8 + i) * n + blockIdx.x * 128 + tx * 8 + j] = sum[i][j];
}

// Four warps make 64 x 64 results from tiles that arrive kStages - 1 steps ahead.
template <int kStages, int kPadding>
__global__ void hgemm_staged(const half* a, const half* b, float* c, int n) {
  constexpr int kPitch = 32 + kPadding;
  __shared__ __align__(32) half tiles[kStages][2][64][kPitch];
  const int warp = threadIdx.x / 32;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum[2][2];
  for (int i = 0; i < 4; ++i) wmma::fill_fragment(sum[i / 2][i % 2], 0);
  const auto fetch = [&](int step) {
    for (int i = threadIdx.x; i < 256 && step < n / 32; i += 128) {
      const int row = i / 4, column = i % 4 * 8;
      __pipeline_memcpy_async(&tiles[step % kStages][0][row][column],
                              &a[(blockIdx.y * 64 + row) * n + step * 32 + column], 16);
      __pipeline_memcpy_async(&tiles[step % kStages][1][row][column],
                              &b[(blockIdx.x * 64 + row) * n + step * 32 + column], 16);
    }
    __pipeline_commit();
  };
  for (int step = 0; step < kStages - 1; ++step) fetch(step);
  for (int step = 0; step < n / 32; ++step) {
    fetch(step + kStages - 1);
    __pipeline_wait_prior(kStages - 1);
    __syncthreads();
    for (int k = 0; k < 32; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[2];
      wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right[2];
      for (int i = 0; i < 2; ++i) {
        wmma::load_matrix_sync(left[i], &tiles[step % kStages][0][warp / 2 * 32 + i * 16][k], kPitch);
        wmma::load_matrix_sync(right[i], &tiles[step % kStages][1][warp % 2 * 32 + i * 16][k], kPitch);
      }
      for (int i = 0; i < 4; ++i) wmma::mma_sync(sum[i / 2][i % 2], left[i / 2], right[i % 2], sum[i / 2][i % 2]);
    }
    __syncthreads();
  }
  for (int i = 0; i < 4; ++i) {
    const int row = blockIdx.y * 64 + warp / 2 * 32 + i / 2 * 16, column = blockIdx.x * 64 + warp % 2 * 32 + i % 2 * 16;
    wmma::store_matrix_sync(&c[row * n + column], sum[i / 2][i % 2], n, wmma::mem_row_major);
  }
}

// Bulk copies, kStages of them in flight, complete at mbarriers.
template <int kStages>
__global__ void bulk_sum(const float* in, float* out, int steps) {
  using Barrier = cuda::barrier<cuda::thread_scope_block>;
  __shared__ alignas(128) float tiles[kStages][2048];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Barrier full[kStages];
  if (threadIdx.x < kStages) init(&full[threadIdx.x], blockDim.x);
  __syncthreads();
  const auto fetch = [&](int step) {
    if (threadIdx.x != 0 || step >= steps) return;
    cuda::memcpy_async(tiles[step % kStages], in + (blockIdx.x * steps + step) * 2048, cuda::aligned_size_t<16>(8192),
                       full[step % kStages]);
  };
  for (int step = 0; step < kStages; ++step) fetch(step);
  float sum = 0;
  for (int step = 0; step < steps; ++step) {
    full[step % kStages].arrive_and_wait();
    for (int i = threadIdx.x; i < 2048; i += 256) sum += tiles[step % kStages][i];
    __syncthreads();
    fetch(step + kStages);
  }
  out[thread_number()] = sum;
}

// Two warpgroups multiply 64 x 16 by 16 x 64, in shared memory, again and again.
__global__ void warpgroup_products(float* out, int turns) {
  __shared__ alignas(128) half tiles[4096];
  for (int i = threadIdx.x; i < 4096; i += blockDim.x) tiles[i] = 0;
  __syncthreads();
  const uint64_t matrix = __cvta_generic_to_shared(tiles) >> 4 | uint64_t{8} << 16 | uint64_t{16} << 32;
  float d[32] = {};
#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
  for (int turn = 0; turn < turns; ++turn) {
    asm volatile("wgmma.fence.sync.aligned;");
#pragma unroll
    for (int step = 0; step < 4; ++step) {
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,"
          "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31}, %32, %32, 1, 1, 1, 0, 0;"
          : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
          : "l"(matrix));
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  float sum = 0;
  for (const float x : d) sum += x;
  out[thread_number()] = sum;
}

__global__ void grid_steps(float* values, int steps) {
  for (int step = 0; step < steps; ++step) {
    values[thread_number()] += 1;
    cooperative_groups::this_grid().sync();
  }
}

__global__ void sort_tiles(const int* in, int* out) {
  using Sort = cub::BlockRadixSort<int, 128, 8>;
  __shared__ Sort::TempStorage storage;
  int keys[8];
  for (int i = 0; i < 8; ++i) keys[i] = in[blockIdx.x * 1024 + i * 128 + threadIdx.x];
  Sort(storage).SortBlockedToStriped(keys, 0, 16);
  for (int i = 0; i < 8; ++i) out[blockIdx.x * 1024 + i * 128 + threadIdx.x] = keys[i];
}

// The array is indexed at run time, so it lives in local memory.
__global__ void insertion_sort(const int* in, int* out, int count) {
  int keys[24];
  for (int i = 0; i < count; ++i) {
    const int key = in[i * gridDim.x * blockDim.x + thread_number()];
    int at = i;
    for (; at > 0 && keys[at - 1] > key; --at) keys[at] = keys[at - 1];
    keys[at] = key;
  }
  out[thread_number()] = keys[count / 2];
}

__device__ __noinline__ float shade(float x, int kind) { return kind % 2 ? sinf(x) * cosf(x) : powf(x, 1.7f); }

__global__ void calls(const float* in, float* out, int lanes_alike) {
  float x = in[thread_number()];
  for (int step = 0; step < 16; ++step) x = 1 + fabsf(shade(x, threadIdx.x / lanes_alike + step)) / 4;
  out[thread_number()] = x;
}

__global__ void row_sums(const float* in, float* out, int columns) {
  float sum = 0;
  for (int column = 0; column < columns; ++column) sum += in[thread_number() * columns + column];
  out[thread_number()] = sum;
}

__global__ void column_sums(const float* in, float* out, int rows, int columns) {
  float sum = 0;
  for (int row = 0; row < rows; ++row) sum += in[row * columns + thread_number()];
  out[thread_number()] = sum;
}

__global__ void scale_all(const float* in, float* out, int count) {
  for (int i = thread_number(); i < count; i += gridDim.x * blockDim.x) out[i] = 2 * in[i];
}

__global__ void blur(const float* in, float* out, int n) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy)
    for (int dx = -2; dx <= 2; ++dx)
      if (x + dx >= 0 && x + dx < n && y + dy >= 0 && y + dy < n) sum += in[(y + dy) * n + x + dx];
  out[y * n + x] = sum;
}

// Later blocks have more to do.
__global__ void triangle(const float* in, float* out) {
  float sum = 0;
  for (int i = 0; i < blockIdx.x * 4; ++i) sum += sqrtf(in[i] + threadIdx.x);
  out[thread_number()] = sum;
}

__global__ void butterflies(const float* in, float* out, int rounds) {
  __shared__ float values[256];
  float x = in[thread_number()];
  for (int round = 0; round < rounds; ++round) {
    values[threadIdx.x] = x;
    __syncthreads();
    x = 0.5f * (x + values[threadIdx.x ^ 1 << round % 8]);
    __syncthreads();
  }
  out[thread_number()] = x;
}

__global__ void select_large(const float* in, float* out, unsigned* count, float least) {
  const float x = in[thread_number()];
  if (x > least) out[atomicAdd(count, 1) % (1 << 20)] = x;
}

Work grid_steps_work() {
  return {[values = floats(132 * 256)]() mutable {
    int steps = 32;
    void* arguments[] = {&values, &steps};
    require(cudaLaunchCooperativeKernel(grid_steps, 132, 256, arguments, 0, stream), "cudaLaunchCooperativeKernel");
  }};
}

int main(int argc, char** argv) {
  constexpr int kM = 1 << 20;
  CASE("sgemm_128", sgemm_128, {{16, 16}, 256}, floats(kM), floats(kM), zeros<float>(4 * kM), 2048, 128);
  CASE("hgemm/1_stage", hgemm_staged<1, 8>, {{12, 12}, 128}, zeros<half>(kM), zeros<half>(kM), zeros<float>(kM), 768);
  CASE("hgemm/3_stages", hgemm_staged<3, 8>, {{12, 12}, 128}, zeros<half>(kM), zeros<half>(kM), zeros<float>(kM), 768);
  CASE("hgemm/unpadded", hgemm_staged<3, 0>, {{12, 12}, 128}, zeros<half>(kM), zeros<half>(kM), zeros<float>(kM), 768);
  CASE("bulk/1_stage", bulk_sum<1>, {132, 256}, zeros<float>(132 * 64 * 2048), zeros<float>(kM), 64);
  CASE("bulk/4_stages", bulk_sum<4>, {132, 256}, zeros<float>(132 * 64 * 2048), zeros<float>(kM), 64);
  CASE("wgmma", warpgroup_products, {132, 256}, zeros<float>(kM), 32);
  cases.emplace_back("grid_sync", grid_steps_work);
  CASE("radix_sort", sort_tiles, {1024, 128}, ints(kM, 65536), zeros<int>(kM));
  CASE("insertion_sort", insertion_sort, {512, 128}, ints(2 * kM, 65536), zeros<int>(kM), 24);
  CASE("calls/alike", calls, {1024, 256}, floats(kM), zeros<float>(kM), 32);
  CASE("calls/divergent", calls, {1024, 256}, floats(kM), zeros<float>(kM), 1);
  CASE("sums/rows", row_sums, {32, 128}, floats(4 * kM), zeros<float>(kM), 1024);
  CASE("sums/columns", column_sums, {32, 128}, floats(4 * kM), zeros<float>(kM), 1024, 4096);
  for (const unsigned grid : {16, 132, 528, 4096})
    CASE("scale/" + to_string(grid), scale_all, {grid, 256}, zeros<float>(8 * kM), zeros<float>(8 * kM), 8 * kM);
  CASE("blur/32x8", blur, {{32, 128}, {32, 8}}, floats(kM), zeros<float>(kM), 1024);
  CASE("blur/4x64", blur, {{256, 16}, {4, 64}}, floats(kM), zeros<float>(kM), 1024);
  CASE("triangle", triangle, {300, 128}, floats(kM), zeros<float>(kM));
  for (const int kib : {0, 50, 100, 200})
    CASE("butterflies/" + to_string(kib), butterflies, {1056, 256, kib << 10}, floats(kM), zeros<float>(kM), 64);
  CASE("select", select_large, {4096, 256}, floats(kM), zeros<float>(kM), zeros<unsigned>(1), 1.0f);
  return run(argc, argv);
}
