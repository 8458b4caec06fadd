// A warp-specialised GEMM as Hopper kernels are written: a producer feeds a ring of stages with swizzled tensor copies,
// two warpgroups consume them with wgmma, and the two blocks of a cluster share each tile of B by multicast.
// nvcc: -arch=compute_90a -code=compute_90a,sm_90a -lineinfo
// run: => pass
// says: digest 0x82fb07d5
// run: -- bytes => hang barrier
// says: 2048 bytes still to be delivered
// says: Called from hopper_gemm.cu:
// run: -- release => hang barrier
// says: with 2 of its 4 arrivals
// run: -- parity => hang barrier
// says: in a phase of parity 0, with 0 of its 4 arrivals
// never: still to be delivered
#include <cudaTypedefs.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "expect.h"

constexpr int kM = 512, kN = 64, kK = 640;
constexpr int kTileM = 128, kTileN = 32, kTileK = 64;
constexpr int kStages = 3;
constexpr int kCluster = 2;
constexpr int kConsumers = 2;

enum class Flaw {
  kNone,
  kBytes,    // the producer expects its own half of B on top of the whole
  kRelease,  // a consumer frees a stage in its own block only
  kParity,   // the producer waits for the empty stages as if they had been used
};

struct alignas(1024) Stage {
  half a[kTileM][kTileK];
  half b[kTileN][kTileK];
};

struct Shared {
  Stage stages[kStages];
  uint64_t full[kStages];
  uint64_t empty[kStages];
};

__device__ unsigned address(const void* shared) { return __cvta_generic_to_shared(shared); }

__device__ bool has_flipped(uint64_t& barrier, unsigned parity) {
  unsigned done;
  asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p;}"
               : "=r"(done)
               : "r"(address(&barrier)), "r"(parity)
               : "memory");
  return done;
}

// For a real GPU, define BOUNDED.
#ifdef BOUNDED
#define WAIT(barrier, parity)                                 \
  for (int tries = 0; !has_flipped(barrier, parity); ++tries) \
    if (tries > 1000) __trap()
#else
#define WAIT(barrier, parity)             \
  while (!has_flipped(barrier, parity)) { \
  }
#endif

__device__ void arrive_in_block(uint64_t& barrier, unsigned rank) {
  asm volatile("{.reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [a];}" ::"r"(
                   address(&barrier)),
               "r"(rank)
               : "memory");
}

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

// Rows of 128 swizzled bytes, in groups of 8.
__device__ uint64_t descriptor(const half* first) {
  return address(first) >> 4 & 0x3fff | uint64_t{1024 >> 4} << 32 | uint64_t{1} << 62;
}

__device__ void multiply(float (&d)[16], const half* a, const half* b) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]), "+f"(d[8]),
        "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
      : "l"(descriptor(a)), "l"(descriptor(b))
      : "memory");
}

__device__ void produce(Shared& shared, const CUtensorMap& a, const CUtensorMap& b, Flaw flaw) {
  const int half_of_b = blockIdx.x % kCluster * kTileN / kCluster;
  for (int step = 0; step < kK / kTileK; ++step) {
    const int slot = step % kStages;
    WAIT(shared.empty[slot], step / kStages % 2 ^ (flaw != Flaw::kParity));
    Stage& stage = shared.stages[slot];
    const unsigned full = address(&shared.full[slot]);
    const unsigned bytes = sizeof stage + (flaw == Flaw::kBytes ? sizeof stage.b / kCluster : 0);
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full), "r"(bytes) : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];" ::"r"(
            address(stage.a)),
        "l"(&a), "r"(step * kTileK), "r"(blockIdx.x * kTileM), "r"(full)
        : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
        "[%0], [%1, {%2, %3}], [%4], 3;" ::"r"(address(stage.b[half_of_b])),
        "l"(&b), "r"(step * kTileK), "r"(blockIdx.y * kTileN + half_of_b), "r"(full)
        : "memory");
  }
}

__device__ void consume(Shared& shared, float* c, Flaw flaw) {
  const int first_row = (threadIdx.x / 128 - 1) * 64;
  const int t = threadIdx.x % 128;
  float sums[16] = {};
  for (int step = 0; step < kK / kTileK; ++step) {
    const int slot = step % kStages;
    WAIT(shared.full[slot], step / kStages % 2);
    __syncwarp();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    for (int k = 0; k < kTileK; k += 16)
      multiply(sums, &shared.stages[slot].a[first_row][k], &shared.stages[slot].b[0][k]);
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    if (t < kCluster && (flaw != Flaw::kRelease || t == blockIdx.x % kCluster)) arrive_in_block(shared.empty[slot], t);
  }
  for (int i = 0; i < 16; ++i) {
    asm volatile("" : "+f"(sums[i])::"memory");
    const int row = blockIdx.x * kTileM + first_row + t / 32 * 16 + t % 32 / 4 + i / 2 % 2 * 8;
    c[row * kN + blockIdx.y * kTileN + i / 4 * 8 + t % 4 * 2 + i % 2] = sums[i];
  }
}

__global__ void __cluster_dims__(kCluster) __launch_bounds__(128 + 128 * kConsumers)
    gemm(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b, float* c, Flaw flaw) {
  extern __shared__ Shared shared[];
  if (threadIdx.x < kStages) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1; mbarrier.init.shared::cta.b64 [%1], %2;"
        "fence.mbarrier_init.release.cluster; fence.proxy.async;" ::"r"(address(&shared->full[threadIdx.x])),
        "r"(address(&shared->empty[threadIdx.x])), "n"(kCluster * kConsumers)
        : "memory");
  }
  sync_cluster();
  if (threadIdx.x == 0) produce(*shared, a, b, flaw);
  if (threadIdx.x >= 128) consume(*shared, c, flaw);
  sync_cluster();  // a block must outlast its neighbour's arrivals
}

// Multiples of 1/8, whose products add up exactly in any order.
float element(int row, int k) { return ((row * 37 + k * 11 + row * k / 3) % 33 - 16) / 8.0f; }

CUtensorMap matrix(int first_row, int rows, unsigned box_rows) {
  std::vector<half> values;
  for (int i = 0; i < rows * kK; ++i) values.push_back(element(first_row + i / kK, i % kK));
  void* data;
  OK(cudaMalloc(&data, values.size() * sizeof(half)));
  OK(cudaMemcpy(data, values.data(), values.size() * sizeof(half), cudaMemcpyHostToDevice));

  PFN_cuTensorMapEncodeTiled_v12000 encode;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, 0));
  const cuuint64_t sizes[] = {kK, cuuint64_t(rows)}, stride = kK * sizeof(half);
  const cuuint32_t box[] = {kTileK, box_rows}, steps[] = {1, 1};
  CUtensorMap map;
  EXPECT(encode(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, data, sizes, &stride, box, steps, {},
                CU_TENSOR_MAP_SWIZZLE_128B, {}, {}) == CUDA_SUCCESS);
  return map;
}

int main(int count, char** arguments) {
  const auto is = [&](const char* name) { return count > 1 && std::strcmp(arguments[1], name) == 0; };
  const Flaw flaw = is("bytes")     ? Flaw::kBytes
                    : is("release") ? Flaw::kRelease
                    : is("parity")  ? Flaw::kParity
                                    : Flaw::kNone;
  std::vector<float> c(kM * kN);
  float* result;
  OK(cudaMalloc(&result, c.size() * sizeof(float)));
  OK(cudaFuncSetAttribute(gemm, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)));
  gemm<<<dim3(kM / kTileM, kN / kTileN), 128 + 128 * kConsumers, sizeof(Shared)>>>(
      matrix(0, kM, kTileM), matrix(kM, kN, kTileN / kCluster), result, flaw);
  OK(cudaGetLastError());
  OK(cudaMemcpy(c.data(), result, c.size() * sizeof(float), cudaMemcpyDeviceToHost));

  uint32_t digest = 0;
  for (int i = 0; i < kM * kN; ++i) {
    float sum = 0;
    for (int k = 0; k < kK; ++k) sum += element(i / kN, k) * element(kM + i % kN, k);
    EXPECT(c[i] == sum);
    uint32_t bits;
    std::memcpy(&bits, &c[i], sizeof bits);
    digest = (digest ^ bits ^ bits >> 13) * 16777619;
  }
  std::printf("digest %#x\n", digest);
}
