// mbarriers, asynchronous copies, tensor maps and distributed shared memory.
// nvcc: -arch=sm_90a -lineinfo
// run: => pass
// run: -- arrivals => finding
// says: counts 3 arrivals at an mbarrier that expects only 2 more
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <cuda/barrier>
#include <cuda/ptx>
#include <numeric>

#include "device_check.h"

namespace groups = cooperative_groups;
namespace ptx = cuda::ptx;

constexpr int kRows = 20;
constexpr int kColumns = 48;
__device__ alignas(16) int matrix[kRows * kColumns];  // each element holds its index
__device__ alignas(16) int sums[32];

__device__ void wait(uint64_t* barrier, unsigned parity) {
  while (!ptx::mbarrier_try_wait_parity(barrier, parity)) {
  }
}

__global__ void phases() {
  __shared__ alignas(8) char storage[sizeof(cuda::barrier<cuda::thread_scope_block>)];
  __shared__ alignas(16) int values[64];
  auto& barrier = *reinterpret_cast<cuda::barrier<cuda::thread_scope_block>*>(storage);
  const int t = threadIdx.x;
  if (t == 0) init(&barrier, 64);
  __syncthreads();
  cuda::memcpy_async(groups::this_thread_block(), values, matrix, cuda::aligned_size_t<16>(sizeof values), barrier);
  barrier.arrive_and_wait();
  CHECK(values[63 - t] == 63 - t);
  if (t >= 40) return barrier.arrive_and_drop();
  for (int round = 0; round < 5; ++round) {
    barrier.arrive_and_wait();
    values[t] = round * t;
    barrier.wait(barrier.arrive());
    CHECK(values[39 - t] == round * (39 - t));
  }
}

__global__ void pieces() {
  __shared__ alignas(16) int values[32][4];
  __shared__ uint64_t barrier;
  const int t = threadIdx.x;
  const unsigned target = __cvta_generic_to_shared(values[t]);
  const int kept = t % 5;
  if (t == 0) ptx::mbarrier_init(&barrier, 32);
  __syncwarp();
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(kept == 0 ? nullptr : &matrix[4 * t]),
               "r"(4 * kept)
               : "memory");
  ptx::cp_async_mbarrier_arrive_noinc(&barrier);
  wait(&barrier, 0);
  for (int i = 0; i < 4; ++i) CHECK(values[t][i] == (i < kept ? 4 * t + i : 0));

  __pipeline_memcpy_async(values[t], &matrix[2 * t], 8);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  CHECK(values[t][1] == 2 * t + 1);
}

__global__ void __cluster_dims__(2, 2, 1) clusters() {
  __shared__ alignas(16) int tile[32];
  __shared__ int own_rank, from_neighbour, counted;
  __shared__ uint64_t barrier;
  const groups::cluster_group cluster = groups::this_cluster();
  const int t = threadIdx.x;
  const int rank = cluster.block_rank();
  const int next = (rank + 1) % 4;
  CHECK(rank == blockIdx.x % 2 + 2 * blockIdx.y && cluster.num_blocks() == 4 && __clusterIdx().x == blockIdx.x / 2);
  if (t == 0) {
    own_rank = rank;
    counted = 0;
    ptx::mbarrier_init(&barrier, 1);
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, sizeof tile + 4);
  }
  cluster.sync();

  int* remote = cluster.map_shared_rank(&own_rank, next);
  CHECK(*remote == next && cluster.query_shared_rank(remote) == next && cluster.query_shared_rank(&own_rank) == rank);
  CHECK(__isClusterShared(remote) && !__isCtaShared(remote));
  atomicAdd(cluster.map_shared_rank(&counted, 0), 1);
  if (t == 0) {
    ptx::st_async(cluster.map_shared_rank(&from_neighbour, next), rank, cluster.map_shared_rank(&barrier, next));
    if (rank == 2) {
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, tile, matrix, sizeof tile, &barrier, uint16_t{0xf});
    }
  }
  wait(&barrier, 0);
  CHECK(tile[t] == t && from_neighbour == (rank + 3) % 4);
  if (t == 0) {
    ptx::cp_reduce_async_bulk(ptx::space_global, ptx::space_shared, ptx::op_add, sums, tile, sizeof tile);
    ptx::cp_async_bulk_commit_group();
    ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
  }
  cluster.sync();
  CHECK(counted == (rank == 0 ? 128 : 0));
}

__global__ void check_sums() { CHECK(sums[threadIdx.x] == 8 * threadIdx.x); }

struct alignas(128) TensorMap {
  int words[32];
};
__device__ TensorMap map;

__global__ void describe_matrix() {
  __shared__ TensorMap draft;
  draft.words[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) {
    constexpr auto kShared = ptx::space_shared;
    constexpr ptx::n32_t<0> kInner;
    constexpr ptx::n32_t<1> kOuter;
    ptx::tensormap_replace_global_address(kShared, &draft, reinterpret_cast<uint64_t>(matrix));
    ptx::tensormap_replace_rank(kShared, &draft, 1);
    ptx::tensormap_replace_elemtype(kShared, &draft, ptx::n32_t<3>());
    ptx::tensormap_replace_swizzle_mode(kShared, &draft, ptx::n32_t<3>());
    ptx::tensormap_replace_global_dim(kShared, &draft, kInner, kColumns);
    ptx::tensormap_replace_global_dim(kShared, &draft, kOuter, kRows);
    ptx::tensormap_replace_global_stride(kShared, &draft, kInner, kColumns * sizeof(int));
    ptx::tensormap_replace_box_dim(kShared, &draft, kInner, 32);
    ptx::tensormap_replace_box_dim(kShared, &draft, kOuter, 8);
    ptx::tensormap_replace_element_size(kShared, &draft, kInner, 1);
    ptx::tensormap_replace_element_size(kShared, &draft, kOuter, 1);
  }
  __syncwarp();
  ptx::tensormap_cp_fenceproxy(ptx::sem_release, ptx::scope_gpu, &map, &draft, ptx::n32_t<128>());
}

// Loads a box of 8 rows of 128 bytes that hangs over the matrix's last rows and columns, and stores it back negated.
__global__ void tensor() {
  __shared__ alignas(1024) int box[8][32];
  __shared__ uint64_t barrier;
  const int32_t corner[] = {24, 15};
  const int t = threadIdx.x;
  if (t == 0) {
    ptx::mbarrier_init(&barrier, 1);
    ptx::fence_proxy_async();
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &barrier, sizeof box);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, box, &map, corner, &barrier);
  }
  __syncthreads();
  wait(&barrier, 0);
  for (int row = 0; row < 8; ++row) {
    int& element = box[row][(t / 4 ^ row) * 4 + t % 4];
    CHECK(element == (15 + row < kRows && 24 + t < kColumns ? (15 + row) * kColumns + 24 + t : 0));
    element = -element;
  }
  ptx::fence_proxy_async();
  __syncthreads();
  if (t != 0) return;
  ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &map, corner, box);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>());
}

__global__ void check_matrix() {
  const int index = blockIdx.x * kColumns + threadIdx.x;
  CHECK(matrix[index] == (blockIdx.x >= 15 && threadIdx.x >= 24 ? -index : index));
}

__global__ void arrive_too_often() {
  __shared__ uint64_t barrier;
  ptx::mbarrier_init(&barrier, 2);
  ptx::mbarrier_arrive(&barrier, 3);
}

int main(int argc, char**) {
  if (argc > 1) {
    arrive_too_often<<<1, 1>>>();
    return verdict();
  }
  int indices[kRows * kColumns];
  std::iota(std::begin(indices), std::end(indices), 0);
  cudaMemcpyToSymbol(matrix, indices, sizeof indices);
  phases<<<2, 64>>>();
  pieces<<<1, 32>>>();
  clusters<<<dim3(4, 2), 32>>>();
  check_sums<<<1, 32>>>();
  describe_matrix<<<1, 32>>>();
  tensor<<<1, 32>>>();
  check_matrix<<<kRows, kColumns>>>();
  return verdict();
}
