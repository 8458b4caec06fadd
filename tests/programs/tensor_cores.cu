// Matrix products as programs write them: with wmma, and as a warp-specialised pipeline of bulk copies and wgmma.
// nvcc: -arch=compute_90a -code=compute_90a,sm_90a -lineinfo
// run: => pass
// run: -- misaligned => finding
// says: reads 16 bytes at an address that is not a multiple of 16
#include <cuda_fp16.h>
#include <mma.h>

#include <cstring>
#include <cuda/ptx>

#include "device_check.h"

namespace ptx = cuda::ptx;
namespace wmma = nvcuda::wmma;

constexpr int kRows = 128;
constexpr int kColumns = 16;
constexpr int kDepth = 16;  // of a step
constexpr int kSteps = 12;
constexpr int kStages = 2;

// One step's part of A and, below it, of B, in the blocks of 8 by 8 that wgmma reads.
struct alignas(128) Stage {
  half blocks[(kRows + kColumns) / 8][kDepth / 8][8][8];
};
__device__ Stage steps[kSteps];
__device__ alignas(32) half lines[kRows + kColumns][kSteps * kDepth];

__device__ int element(int line, int k) { return (line * 7 + k * k + line * k) % 9 - 4; }

__device__ float product(int row, int column) {
  int sum = 0;
  for (int k = 0; k < kSteps * kDepth; ++k) sum += element(row, k) * element(kRows + column, k);
  return sum;
}

__global__ void fill() {
  const int line = blockIdx.x;
  const int k = threadIdx.x;
  lines[line][k] = steps[k / kDepth].blocks[line / 8][k % kDepth / 8][line % 8][k % 8] = element(line, k);
}

__global__ void with_wmma() {
  __shared__ alignas(32) float tile[16][kColumns];
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::fill_fragment(sums, 0);
  for (int k = 0; k < kSteps * kDepth; k += kDepth) {
    wmma::load_matrix_sync(a, &lines[16 * blockIdx.x][k], kSteps * kDepth);
    wmma::load_matrix_sync(b, &lines[kRows][k], kSteps * kDepth);
    wmma::mma_sync(sums, a, b, sums);
  }
  wmma::store_matrix_sync(tile[0], sums, kColumns, wmma::mem_row_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 16 * kColumns; i += 32) {
    CHECK(tile[i / kColumns][i % kColumns] == product(16 * blockIdx.x + i / kColumns, i % kColumns));
  }
}

__device__ void wait(uint64_t* barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {
  }
}

__device__ uint64_t descriptor(const void* first_block) {
  return __cvta_generic_to_shared(first_block) >> 4 | uint64_t{128 >> 4} << 16 | uint64_t{256 >> 4} << 32;
}

__device__ void multiply(float (&d)[8], const Stage& stage, int first_row) {
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned;"
      "wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
      : "l"(descriptor(stage.blocks[first_row / 8])), "l"(descriptor(stage.blocks[kRows / 8]))
      : "memory");
}

// Two warpgroups consume, one thread produces, and three warps go straight to the last barrier. As in CUTLASS, one
// thread frees a stage for its whole warpgroup.
__global__ void pipeline() {
  __shared__ Stage stages[kStages];
  __shared__ uint64_t full[kStages], empty[kStages];
  __shared__ float result[kRows][kColumns];
  const int t = threadIdx.x;
  if (t < kStages) {
    ptx::mbarrier_init(&full[t], 1);
    ptx::mbarrier_init(&empty[t], 2);
    ptx::fence_proxy_async();
  }
  __syncthreads();
  float sums[8] = {};
  for (int step = 0; step < kSteps; ++step) {
    const int slot = step % kStages;
    const int parity = step / kStages % 2;
    if (t < 256) {
      wait(&full[slot], parity);
      multiply(sums, stages[slot], t / 128 * 64);
      if (t % 128 == 0) ptx::mbarrier_arrive(&empty[slot]);
    } else if (t == 256) {
      wait(&empty[slot], parity ^ 1);
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &full[slot], sizeof(Stage));
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, &stages[slot], &steps[step], sizeof(Stage),
                         &full[slot]);
    }
  }
  for (int i = 0; t < 256 && i < 8; ++i) {
    result[t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8][i / 4 * 8 + t % 4 * 2 + i % 2] = sums[i];
  }
  __syncthreads();
  for (int i = t; i < kRows * kColumns; i += blockDim.x) {
    CHECK(result[i / kColumns][i % kColumns] == product(i / kColumns, i % kColumns));
  }
}

__global__ void misaligned_rows() {
  __shared__ alignas(16) unsigned words[256];
  const unsigned row = __cvta_generic_to_shared(&words[threadIdx.x * 6]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(checks_made) : "r"(row));
}

int main(int count, char** arguments) {
  if (count > 1 && std::strcmp(arguments[1], "misaligned") == 0) misaligned_rows<<<1, 32>>>();
  fill<<<kRows + kColumns, kSteps * kDepth>>>();
  with_wmma<<<kRows / 16, 32>>>();
  pipeline<<<1, 384>>>();
  return verdict();
}
