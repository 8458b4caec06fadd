// nvcc: -arch=sm_90
// run: => pass
// says: float 1721 0085 804c 30b8 526e 06d3 70c7 c65d f00b 2eff 2164 d4b5
// says: double a200 a200 b34e 156b cfe0 6f1c 6ecd fef3 1ef9 3a3a 1392 2bea
// says: half fb58 9e40 895f 20aa cabd 6277 a423 ca9b 6ce2 7e03 5e43 ec11
// says: half2 b3df eedb 2907 35b2 c81d 0741 e687 565f 6231 2378 4073 af2c
// says: bfloat16 5b65 fe4d be32 f155 d19a 6283 8aca 9766 5d70 e931 2fd1 937f
// Sums of products that nvcc leaves for the assembler to fuse. The digests are an H100's.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <utility>

constexpr int kThreads = 1024;
constexpr int kExpressions = 12;

__device__ unsigned digests[kExpressions];

__device__ float operand(unsigned which) {
  unsigned mixed = (threadIdx.x * 8 + which) * 2654435761U;
  mixed = (mixed ^ mixed >> 15) * 2246822519U;
  return __int2float_rn(static_cast<int>(mixed)) / (1 << 29);
}

template <class Real>
__device__ __noinline__ void keep(int expression, Real value) {
  unsigned long long bits = 0;
  memcpy(&bits, &value, sizeof value);
  atomicAdd(&digests[expression], (bits * 0x9e3779b97f4a7c15 >> 32) * (2 * threadIdx.x + 1));
}

template <class Real>
__device__ Real convert(double value) {
  return static_cast<Real>(value);
}
template <>
__device__ __half2 convert(double value) {
  return __floats2half2_rn(value, 1 - value);
}

template <class Real, int Expression>
__global__ void evaluate() {
  const auto input = [](unsigned which) { return convert<Real>(__dmul_rn(operand(which), 1.1)); };
  const Real a = input(0), b = input(1), c = input(2), d = input(3), e = input(4);
  const Real t = a * b;
  const Real u = c * d;
  Real first = a, second = b;
  if (Expression == 0) first = e - t;
  if (Expression == 1) first = t - e;
  if (Expression == 2) first = t - u;
  if (Expression == 3) first = -t - e;
  if (Expression == 4) first = t - e, second = d - t;  // shared by sums alone
  if (Expression == 5) first = t - e, second = t;      // needed rounded
  if (Expression == 6) first = t - u, second = t + u;
  if (Expression == 7) first = t - u, second = t - e;  // the product with one use wins
  if (Expression == 8) first = t - u, second = t * e;
  if (Expression == 9) first = t - u - e * a;
  if (Expression == 10) first = a * (t - u) - b * (c * e - d * a), second = first * e - c;
  if (Expression == 11) {  // not across blocks
#pragma unroll 1
    for (unsigned turn = 0; turn <= threadIdx.x % 3; ++turn) first = first - t;
  }
  keep(Expression, first);
  keep(Expression, second);
}

template <class Real, int... Expressions>
void print_digest(const char* name, std::integer_sequence<int, Expressions...>) {
  unsigned each[kExpressions] = {};
  cudaMemcpyToSymbol(digests, each, sizeof each);
  (evaluate<Real, Expressions><<<1, kThreads>>>(), ...);
  cudaMemcpyFromSymbol(each, digests, sizeof each);
  std::printf("%s", name);
  for (const unsigned digest : each) std::printf(" %04x", digest >> 16);
  std::printf("\n");
}

int main() {
  const auto all = std::make_integer_sequence<int, kExpressions>();
  print_digest<float>("float", all);
  print_digest<double>("double", all);
  print_digest<__half>("half", all);
  print_digest<__half2>("half2", all);
  print_digest<__nv_bfloat16>("bfloat16", all);
}
