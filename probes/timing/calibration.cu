// Microbenchmarks, each of one latency or one rate in src/profile/hardware.cpp.
#include <cuda_fp16.h>

#include <numeric>

#include "harness.h"

using namespace gridlock::timing;
using std::to_string;

constexpr int kSms = 132;
const Shape kOneWarp{1, 32};
const Shape kFull{kSms, 1024};

__global__ void empty() {}
__global__ void increment(int* words) { ++words[thread_number()]; }

#define OPERATIONS(X)                             \
  X(fma, float, x* y + y)                         \
  X(fmin, float, fminf(x, y) * y)                 \
  X(imad, int, x* x + y)                          \
  X(logic, unsigned, (x >> 3) ^ (x + y))          \
  X(popc, int, __popc(x) + y)                     \
  X(mul64, long long, x* x + y)                   \
  X(dfma, double, x* y + y)                       \
  X(ex2, float, __expf(-x))                       \
  X(rsqrt, float, rsqrtf(x))                      \
  X(sin, float, __sinf(x))                        \
  X(convert, float, float(int(x * y)))            \
  X(widen, float, float(double(x) * 1.0000001))   \
  X(fdiv, float, y / x)                           \
  X(fsqrt, float, sqrtf(x))                       \
  X(ddiv, double, y / x)                          \
  X(dsqrt, double, sqrt(x))                       \
  X(idiv, int, 1000000007 / x + y)                \
  X(imod, unsigned, x % y + 12345)                \
  X(ldiv, long long, 1000000000000007 / x + y)    \
  X(shuffle, int, __shfl_xor_sync(~0U, x, 1) + y) \
  X(ballot, int, __ballot_sync(~0U, x > y))       \
  X(redux, int, __reduce_add_sync(~0U, x) + y)

#define DEFINE(name, T, expression)                           \
  struct name##_step {                                        \
    using Type = T;                                           \
    __device__ static T step(T x, T y) { return expression; } \
  };
OPERATIONS(DEFINE)

template <class Step, int kChains>
__global__ void chains(float* out, int turns, int seed) {
  using T = typename Step::Type;
  T x[kChains];
  const T y = seed + threadIdx.x % 2;
  for (int chain = 0; chain < kChains; ++chain) x[chain] = threadIdx.x + chain + seed;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int step = 0; step < 32; ++step) x[step % kChains] = Step::step(x[step % kChains], y);
  }
  T sum = 0;
  for (const T value : x) sum += value;
  out[thread_number()] = sum;
}

__global__ void branches(int* out, int turns) {
  int x = threadIdx.x;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) x = x * x + 1;
  out[thread_number()] = x;
}

__global__ void barriers(int turns) {
#pragma unroll 1
  for (int turn = 0; turn < turns; turn += 8) {
#pragma unroll
    for (int step = 0; step < 8; ++step) __syncthreads();
  }
}

__global__ void fences(int* out, int turns) {
  for (int turn = 0; turn < turns; ++turn) {
    out[thread_number()] = turn;
    __threadfence();
  }
}

__global__ void shared_chase(int* out, int turns) {
  __shared__ int next[32];
  next[threadIdx.x] = threadIdx.x;
  __syncthreads();
  int at = threadIdx.x;
  for (int turn = 0; turn < turns; ++turn) at = next[at];
  out[threadIdx.x] = at;
}

__device__ float total(float x) { return x; }
__device__ float total(float2 x) { return x.x + x.y; }
__device__ float total(float4 x) { return x.x + x.y + x.z + x.w; }

// Lane l reads element l / sharers * stride.
template <class T>
__global__ void shared_reads(float* out, int turns, int sharers, int stride) {
  __shared__ T table[2048];
  table[threadIdx.x] = table[threadIdx.x + 1024] = T{};
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int step = 0; step < 8; ++step) sum += total(table[threadIdx.x % 32 / sharers * stride + turn + 64 * step]);
  }
  out[thread_number()] = sum;
}

template <class T>
__global__ void shared_atomics(T* out, int turns, int spread, int stride) {
  __shared__ T table[1024];
  table[threadIdx.x] = 0;
  __syncthreads();
  for (int turn = 0; turn < turns; ++turn) atomicAdd(&table[(threadIdx.x % spread * stride + turn) % 1024], T(turn));
  __syncthreads();
  out[thread_number()] = table[threadIdx.x];
}

__global__ void global_chase(const int* next, int* at, int turns) {
  int here = *at;
  for (int turn = 0; turn < turns; ++turn) here = next[here];
  *at = here;
}

int* ring(size_t bytes) {
  std::vector<int> next(bytes / 4);
  for (size_t index = 0; index < next.size(); index += 32) next[index] = (index + 32 * 1031) % next.size();
  return upload(next);
}

template <class T>
__global__ void l1_reads(const T* in, float* out, int turns, int stride) {
  float sum = 0;
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int step = 0; step < 8; ++step) sum += total(in[threadIdx.x % 32 * stride + (turn % 4 * 8 + step) * 32]);
  }
  out[thread_number()] = sum;
}

template <class T>
__global__ void read_all(const T* in, float* out, int count) {
  float sum = 0;
#pragma unroll
  for (int step = 0; step < 4; ++step) sum += total(in[thread_number() + step * (count / 4)]);
  if (sum < 0) *out = sum;
}

template <class T>
__global__ void write_all(T* out, int stride) {
  out[size_t(thread_number()) * stride] = T{};
}

template <class T>
__global__ void copy_all(const T* in, T* out) {
  out[thread_number()] = in[thread_number()];
}

__global__ void read_strided(const float* in, float* out, int stride) {
  if (in[size_t(thread_number()) * stride] < 0) *out = 1;
}

__device__ unsigned scrambled(unsigned x) {
  x *= 2654435761U;
  return (x ^ x >> 15) * 2246822519U >> 4;
}

__global__ void gather(const float* in, float* out, unsigned mask) {
  if (in[scrambled(thread_number()) & mask] < 0) *out = 1;
}

__global__ void scatter(float* out, unsigned mask) { out[scrambled(thread_number()) & mask] = 1; }

template <class T>
__global__ void atomics(T* words, unsigned mask, int lanes, bool scrambles) {
  const unsigned index = scrambles ? scrambled(thread_number()) : thread_number();
  if (threadIdx.x % 32 < lanes) atomicAdd(&words[index & mask], T(1));
}

template <class T>
__global__ void uniform_atomics(T* word) {
  atomicAdd(word, T(threadIdx.x));
}

__global__ void atomic_chase(int* words, int turns) {
  for (int turn = 0, at = 0; turn < turns; ++turn) at = atomicExch(&words[at], 0);
}

__constant__ float constants[1024];

__global__ void constant_reads(float* out, int turns, int spread) {
  float sum = 0;
  for (int turn = 0; turn < turns; ++turn) sum += constants[threadIdx.x % spread + turn];
  out[thread_number()] = sum;
}

template <int kChains>
__global__ void products(float* out, int turns, unsigned a) {
  float d[kChains][4] = {};
#pragma unroll 1
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int step = 0; step < 8; ++step) {
      float* c = d[step % kChains];
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
          : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
          : "r"(a));
    }
  }
  for (const auto& c : d) out[thread_number()] += c[0] + c[1] + c[2] + c[3];
}

float* results() { return zeros<float>(kSms * 1024); }

void add_sm_cases() {
  CASE("empty", empty, {1, 32});
  CASE("increment", increment, {1, 32}, zeros<int>(32));
  for (const unsigned threads : {32, 128, 256, 1024}) {
    CASE("empty_wave." + to_string(threads), empty, {kSms * std::min(32U, 2048 / threads), threads});
    CASE("empty_blocks." + to_string(threads), empty, {kSms * 200, threads});
    CASE("barrier." + to_string(threads), barriers, {1, threads}, 1024);
  }
  CASE("empty_blocks.alone", empty, {kSms * 200, 256, 200 << 10});
  CASE("barrier.full", barriers, {kSms * 8, 256}, 512);
#define ADD(name, T, expression)                                              \
  CASE("latency." #name, chains<name##_step, 1>, kOneWarp, results(), 64, 3); \
  CASE("rate." #name, chains<name##_step, 4>, kFull, results(), 16, 3);
  OPERATIONS(ADD)
  CASE("latency.branch", branches, kOneWarp, zeros<int>(32), 2048);
  CASE("rate.branch", branches, kFull, zeros<int>(kSms * 1024), 1024);
  CASE("latency.mma", products<1>, kOneWarp, results(), 128, 0U);
  CASE("rate.mma", products<4>, {kSms, 256}, results(), 64, 0U);
  for (const int spread : {1, 8}) CASE("constant." + to_string(spread), constant_reads, kFull, results(), 256, spread);
}

void add_shared_cases() {
  CASE("latency.shared", shared_chase, kOneWarp, zeros<int>(32), 1024);
  for (const auto& pattern : {std::pair{1, 1}, {1, 2}, {1, 8}, {2, 1}, {8, 1}, {16, 4}, {32, 1}}) {
    const int sharers = pattern.first, stride = pattern.second;
    const std::string name = "." + to_string(sharers) + "." + to_string(stride);
    CASE("shared4" + name, shared_reads<float>, kFull, results(), 64, sharers, stride);
    CASE("shared8" + name, shared_reads<float2>, kFull, results(), 64, sharers, stride);
    CASE("shared16" + name, shared_reads<float4>, kFull, results(), 64, sharers, stride);
  }
  for (const auto& pattern : {std::pair{1024, 1}, {8, 1}, {1, 1}, {1024, 4}}) {
    const int spread = pattern.first, stride = pattern.second;
    const std::string name = "." + to_string(spread) + "." + to_string(stride);
    CASE("shared_atomic_int" + name, shared_atomics<int>, kFull, zeros<int>(kSms * 1024), 64, spread, stride);
    CASE("shared_atomic_float" + name, shared_atomics<float>, kFull, results(), 16, spread, stride);
  }
}

void add_global_cases() {
  CASE("latency.l1", global_chase, {1, 1}, ring(4096), zeros<int>(1), 2048);
  CASE("latency.l2", global_chase, {1, 1}, ring(1 << 20), zeros<int>(1), 4096);
  CASE("latency.dram", global_chase, {1, 1}, ring(256 << 20), zeros<int>(1), 512);
  CASE("latency.atomic", atomic_chase, {1, 1}, zeros<int>(1), 256);
  CASE("latency.fence", fences, kOneWarp, zeros<int>(32), 64);
  for (const int stride : {0, 1, 2, 8, 32, 33})
    CASE("l1_4." + to_string(stride), l1_reads<float>, kFull, zeros<float>(4096), results(), 32, stride);
  for (const int stride : {0, 1})
    CASE("l1_16." + to_string(stride), l1_reads<float4>, kFull, zeros<float4>(4096), results(), 32, stride);
  for (const unsigned mib : {4, 16, 24, 32, 40, 48, 64, 128}) {
    const unsigned count = mib << 16;
    CASE("read." + to_string(mib), read_all<float4>, {count / 1024, 256}, zeros<float4>(count), results(), count);
    CASE("write." + to_string(mib), write_all<float4>, {count / 256, 256}, zeros<float4>(count), 1);
    CASE("copy." + to_string(mib), copy_all<float4>, {count / 512, 256}, zeros<float4>(count / 2),
         zeros<float4>(count / 2));
    CASE("copy_words." + to_string(mib), copy_all<float>, {count / 128, 256}, zeros<float>(count * 2),
         zeros<float>(count * 2));
  }
  for (const unsigned mib : {16, 128}) {
    const unsigned words = mib << 18;
    CASE("gather." + to_string(mib), gather, {8192, 256}, zeros<float>(words), results(), words - 1);
    CASE("scatter." + to_string(mib), scatter, {8192, 256}, zeros<float>(words), words - 1);
    for (const unsigned stride : {2, 8, 32}) {
      const std::string name = "." + to_string(mib) + "." + to_string(stride);
      CASE("read_strided" + name, read_strided, {words / stride / 256, 256}, zeros<float>(words), results(), stride);
      CASE("write_strided" + name, write_all<float>, {words / stride / 256, 256}, zeros<float>(words), stride);
    }
  }
}

void add_atomic_cases() {
  const Shape shape{1024, 256};
  CASE("atomic_uniform.int", uniform_atomics<int>, shape, zeros<int>(1));
  CASE("atomic_uniform.float", uniform_atomics<float>, shape, zeros<float>(1));
  CASE("atomic_one_lane.int", atomics<int>, shape, zeros<int>(1), 0, 1, false);
  CASE("atomic_one_lane.float", atomics<float>, shape, zeros<float>(1), 0, 1, false);
  for (const unsigned words : {1, 32, 256, 4096, 1 << 20}) {
    const std::string name = "." + to_string(words);
    CASE("atomic_rows.int" + name, atomics<int>, {4096, 256}, zeros<int>(words), words - 1, 32, false);
    CASE("atomic_rows.float" + name, atomics<float>, {4096, 256}, zeros<float>(words), words - 1, 32, false);
    CASE("atomic_scattered.int" + name, atomics<int>, shape, zeros<int>(words), words - 1, 32, true);
  }
}

int main(int argc, char** argv) {
  add_sm_cases();
  add_shared_cases();
  add_global_cases();
  add_atomic_cases();
  return run(argc, argv);
}
