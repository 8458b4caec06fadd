// Warp operations, block barriers, atomics, special registers and wide accesses.
// nvcc: -arch=sm_90 -lineinfo
// run: => pass
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "device_check.h"

constexpr unsigned kAll = 0xffffffff;

__global__ void shuffles(int widest) {
  const int lane = threadIdx.x % 32;
  const int own = 100 + lane;
  CHECK(__shfl_sync(kAll, own, 37) == 105 && __shfl_xor_sync(kAll, own, 5) == 100 + (lane ^ 5));
  CHECK(__shfl_down_sync(kAll, 1e100 * lane, 1) == 1e100 * min(lane + 1, 31));
  for (int width = 2; width <= widest; width *= 2) {
    const int place = lane % width;
    for (int step = 0; step < width; step += 3) {
      CHECK(__shfl_up_sync(kAll, own, step, width) == (place >= step ? own - step : own));
      CHECK(__shfl_down_sync(kAll, own, step, width) == (place + step < width ? own + step : own));
      CHECK(__shfl_sync(kAll, own, lane + step, width) == own - place + (place + step) % width);
    }
    // A lane may read an earlier group, but not a later one.
    if (width < 32) CHECK(__shfl_xor_sync(kAll, own, width, width) == 100 + (lane & ~width));
  }
  int in_range;
  asm volatile("{ .reg .pred p; .reg .b32 r; shfl.sync.up.b32 r|p, %1, 3, 0, -1; selp.b32 %0, 1, 0, p; }"
               : "=r"(in_range)
               : "r"(own));
  CHECK(in_range == (lane >= 3));
}

__global__ void votes() {
  const unsigned lane = threadIdx.x % 32;
  CHECK(__ballot_sync(kAll, lane % 4 == 1) == 0x22222222);
  CHECK(__all_sync(kAll, lane < 32) && !__all_sync(kAll, lane != 9) && __any_sync(kAll, lane == 31));
  CHECK(__uni_sync(kAll, lane > 40) && !__uni_sync(kAll, lane > 4));

  const unsigned half = lane < 16 ? 0xffff : 0xffff0000;
  CHECK(__ballot_sync(half, lane & 1) == (half & 0xaaaaaaaa));
  CHECK(__reduce_add_sync(half, lane) == (lane < 16 ? 120 : 376));
  CHECK(__reduce_min_sync(kAll, 5 - static_cast<int>(lane)) == -26 && __reduce_max_sync(kAll, 5 - lane) == kAll);
  CHECK(__reduce_or_sync(half, 1U << lane) == half && __reduce_xor_sync(kAll, lane) == 0);
  CHECK(__match_any_sync(kAll, 1ULL << (32 + lane / 8)) == 0xffU << lane / 8 * 8);
  int alike;
  CHECK(__match_all_sync(half, lane / 16, &alike) == half && alike);
  CHECK(__match_all_sync(kAll, lane / 16, &alike) == 0 && !alike);

  int elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, %1; selp.b32 %0, 1, 0, p; }" : "=r"(elected) : "r"(half));
  CHECK(__popc(__ballot_sync(half, elected)) == 1);

  if (lane >= 20) return;
  CHECK(__ballot_sync(kAll, 1) == 0xfffff);
}

__global__ void barriers() {
  const int t = threadIdx.x;
  CHECK(__syncthreads_count(t % 3 == 0) == 32);
  CHECK(__syncthreads_and(t < 96) && !__syncthreads_and(t != 70) && __syncthreads_or(t == 70) &&
        !__syncthreads_or(t < 0));

  __shared__ int handed[32];
  if (t >= 64) {
    handed[t - 64] = t;
    asm volatile("bar.arrive 3, 64;" ::: "memory");
  } else if (t < 32) {
    asm volatile("bar.sync 3, 64;" ::: "memory");
    CHECK(handed[t] == t + 64);
  }
}

#define READ(name, into) asm volatile("mov.u32 %0, %%" name ";" : "=r"(into))

__global__ void special_registers() {
  const unsigned lane = (threadIdx.x + 5 * (threadIdx.y + 4 * threadIdx.z)) % 32;
  unsigned id, less, at_most, at_least, greater, dynamic;
  READ("laneid", id);
  READ("lanemask_lt", less);
  READ("lanemask_le", at_most);
  READ("lanemask_ge", at_least);
  READ("lanemask_gt", greater);
  READ("dynamic_smem_size", dynamic);
  CHECK(id == lane && less == (1U << lane) - 1 && at_most == (2U << lane) - 1 && at_least == ~less &&
        greater == ~at_most);
  CHECK(dynamic == 48 && blockDim.z == 3 && gridDim.y == 2 && warpSize == 32);
  const long long before = clock64();
  __nanosleep(100);
  CHECK(clock64() > before);
}

struct alignas(16) Wide {
  unsigned long long low, high;
};

struct Totals {
  int sum, least = 1000, most = -1000, swapped;
  unsigned up, down, bits_and = kAll, bits_or, bits_xor;
  unsigned long long wide_sum;
  long long wide_least;
  float single;
  double precise;
  unsigned short narrow;
  __half half;
  __half2 halves;
  __nv_bfloat162 brains;
  Wide pair;
};

__device__ void contribute(Totals& totals, int t) {
  atomicAdd(&totals.sum, t);
  atomicMin(&totals.least, t - 5);
  atomicMax(&totals.most, t - 5);
  atomicInc(&totals.up, 9);
  atomicDec(&totals.down, 9);
  atomicAnd(&totals.bits_and, ~(1U << t % 8));
  atomicOr(&totals.bits_or, 1U << t % 8);
  atomicXor(&totals.bits_xor, t + 1);
  atomicAdd(&totals.wide_sum, 1ULL << 33);
  atomicMin(&totals.wide_least, -(1LL << 40) * t);
  atomicAdd(&totals.single, 0.5f);
  atomicAdd(&totals.precise, 0.25);
  atomicAdd(&totals.half, __float2half(1));
  atomicAdd(&totals.halves, __floats2half2_rn(1, -2));
  atomicAdd(&totals.brains, __floats2bfloat162_rn(2, -1));
  for (int seen = 0, old; (old = atomicCAS(&totals.swapped, seen, seen + 2)) != seen;) seen = old;
  for (unsigned short seen = 0, old; (old = atomicCAS(&totals.narrow, seen, seen + 1)) != seen;) seen = old;
  for (Wide seen{}, old;; seen = old) {
    old = atomicCAS(&totals.pair, seen, Wide{seen.low + 1, seen.high + 3});
    if (old.low == seen.low && old.high == seen.high) break;
  }
}

__device__ void check_totals(const Totals& totals) {
  CHECK(totals.sum == 2016 && totals.least == -5 && totals.most == 58 && totals.swapped == 128 && totals.narrow == 64);
  CHECK(totals.up == 4 && totals.down == 6 && totals.bits_and == ~0xffU && totals.bits_or == 0xff &&
        totals.bits_xor == 64);
  CHECK(totals.wide_sum == 1ULL << 39 && totals.wide_least == -63 * (1LL << 40));
  CHECK(totals.single == 32 && totals.precise == 16 && __half2float(totals.half) == 64);
  CHECK(__low2float(totals.halves) == 64 && __high2float(totals.halves) == -128);
  CHECK(__low2float(totals.brains) == 128 && __high2float(totals.brains) == -64);
  CHECK(totals.pair.low == 64 && totals.pair.high == 192);
}

__device__ float4 vector_sum;

__global__ void atomics(Totals* in_global) {
  extern __shared__ Totals in_shared[];
  if (threadIdx.x == 0) *in_global = *in_shared = Totals{};
  __syncthreads();
  contribute(*in_global, threadIdx.x);
  contribute(*in_shared, threadIdx.x);
  atomicAdd(&vector_sum, make_float4(1, 2, 3, 4));
  __syncthreads();
  check_totals(*in_global);
  check_totals(*in_shared);
  CHECK(vector_sum.x == 64 && vector_sum.w == 256);
}

__device__ signed char bytes[4] = {-1, 2, -3, 4};

__global__ void widths() {
  long long extended;
  unsigned low, high;
  asm volatile("ld.global.s8 %0, [%1+2];" : "=l"(extended) : "l"(__cvta_generic_to_global(bytes)));
  asm volatile(
      "{ .reg .b128 wide; .reg .b64 half; mov.b128 wide, {%2, %3}; mov.b128 {_, half}, wide; mov.b64 {%0, %1}, half; }"
      : "=r"(low), "=r"(high)
      : "l"(1ULL), "l"(0x200000003ULL));
  CHECK(extended == -3 && low == 3 && high == 2);
}

// As an H200 answers.
__global__ void absent_lanes(unsigned leaving) {
  const unsigned t = threadIdx.x;
  const unsigned expected = t < 4 ? 104 + t : 0;
  if (t < 8) CHECK(__shfl_down_sync(0xff, 100 + t, 4) == expected);
  if (t >= leaving) return;
  CHECK(__shfl_down_sync(~0U, 100 + t, 4) == expected);
}

int main() {
  Totals* totals = nullptr;
  cudaMalloc(&totals, sizeof(Totals));
  shuffles<<<1, 64>>>(32);
  absent_lanes<<<1, 8>>>(32);
  absent_lanes<<<1, 32>>>(8);
  votes<<<1, 64>>>();
  barriers<<<2, 96>>>();
  special_registers<<<dim3(1, 2), dim3(5, 4, 3), 48>>>();
  atomics<<<1, 64, sizeof(Totals)>>>(totals);
  widths<<<1, 1>>>();
  return verdict();
}
