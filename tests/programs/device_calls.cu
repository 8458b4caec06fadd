// Calls of every kind, variables with initialisers, and the functions that the driver supplies.
// nvcc: -lineinfo
// nvcc: -G -rdc=true -arch=sm_90
// run: => pass
// says: [  -42|7    |0x1f|18446744073709551615|3.14|1.0e+10|x|text|te|(null)|   9|%]
// run: -- assert => pass
// says: block: [1,0,0], thread: [3,0,0] Assertion `threadIdx.x != 3 || blockIdx.x != 1` failed.
// says: cudaErrorAssert
// exit: 1
// run: -- trap => pass
// says: cudaErrorLaunchFailure
// exit: 1
// run: -- pointer => finding out-of-bounds
// says: not a device function
// run: -- deep => finding out-of-bounds
// says: overflows its stack
// run: -- deep raised => pass
#include <alloca.h>

#include <cassert>
#include <cstring>

#include "device_check.h"

struct Mixed {
  char tag;
  short count;
  double weight;
  int items[3];
};

__device__ __noinline__ Mixed scaled(Mixed mixed, signed char factor) {
  mixed.weight *= factor;
  mixed.items[mixed.count % 3] += factor;
  return mixed;
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ __noinline__ long long down_odd(int n, const long long* outer);
__device__ __noinline__ long long down_even(int n, const long long* outer) {
  const long long own[2] = {*outer + n, -1};
  return n == 0 ? *outer : down_odd(n - 1, own) + own[n & 1] - *outer - n;
}
__device__ __noinline__ long long down_odd(int n, const long long* outer) {
  const long long own = *outer + n;
  return down_even(n - 1, &own);
}

__device__ __noinline__ int sum_on_stack(int count) {
  int* values = static_cast<int*>(alloca(count * sizeof(int)));
  for (int i = 0; i < count; ++i) values[i] = i;
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += values[(i + 3) % count];
  return sum;
}

__global__ void direct(Mixed given) {
  const int t = threadIdx.x;
  given.count = t;
  const Mixed result = scaled(given, -2);
  CHECK(result.tag == 'q' && result.weight == -3 && result.items[t % 3] == given.items[t % 3] - 2);

  const int expected[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34};
  CHECK(fibonacci(t % 10) == expected[t % 10]);
  const long long start = 5;
  const int depth = 2 * (t % 6);
  CHECK(down_even(depth, &start) == 5 + depth * (depth + 1) / 2);
  for (int round = 0; round < 300; ++round) CHECK(sum_on_stack(t + 1) == t * (t + 1) / 2);
}

struct Shape {
  __device__ virtual ~Shape() {}
  __device__ virtual int area() const = 0;
};
struct Square : Shape {
  int side;
  __device__ explicit Square(int side) : side(side) {}
  __device__ int area() const override { return side * side; }
};
struct Doubled : Shape {
  Shape* inner;
  __device__ explicit Doubled(Shape* inner) : inner(inner) {}
  __device__ ~Doubled() override { delete inner; }
  __device__ int area() const override { return 2 * inner->area(); }
};

__device__ Shape* shapes[64];

__global__ void make_shapes() {
  Shape* shape = new Square(threadIdx.x);
  for (unsigned level = 0; level < threadIdx.x % 3; ++level) shape = new Doubled(shape);
  shapes[threadIdx.x] = shape;
}

__global__ void use_shapes() {
  CHECK(shapes[threadIdx.x]->area() == threadIdx.x * threadIdx.x << threadIdx.x % 3);
  delete shapes[threadIdx.x];
}

__device__ float add(float a, float b) { return a + b; }
__device__ float multiply(float a, float b) { return a * b; }
__device__ float (*operations[])(float, float) = {add, multiply};

__constant__ short table[2][3] = {{1, -2, 3}, {4}};
__device__ double numbers[] = {0.5, -1e300, 3};
struct __attribute__((packed)) Packed {
  char first;
  double* pointer;
};
__device__ Packed packed = {7, &numbers[2]};
__device__ const char* names[] = {"zero", "one"};

__global__ void variables(float a) {
  const int t = threadIdx.x;
  CHECK(operations[t & 1](a, 5) == (t & 1 ? 15 : 8));
  CHECK(table[0][t % 3] == (t % 3 == 1 ? -2 : t % 3 + 1) && table[1][t % 3] == (t % 3 == 0 ? 4 : 0));
  CHECK(numbers[1] == -1e300 && *packed.pointer == 3 && names[t & 1][2] == (t & 1 ? 'e' : 'r'));

  __shared__ int in_shared;
  int in_local = 0;
  const void* volatile places[] = {&in_shared, &in_local, numbers, table};
  const void* place = places[t % 4];
  CHECK(__isShared(place) == (t % 4 == 0) && __isLocal(place) == (t % 4 == 1) && __isConstant(place) == (t % 4 == 3));
  if (t % 4 != 3) CHECK(__isGlobal(place) == (t % 4 == 2));
}

__global__ void jump_table() {
  int result;
  asm("{ targets: .branchtargets A, B, C;\n"
      "brx.idx %1, targets;\n"
      "A: mov.u32 %0, 10; bra DONE;\n"
      "B: mov.u32 %0, 20; bra DONE;\n"
      "C: mov.u32 %0, 30;\n"
      "DONE: }"
      : "=r"(result)
      : "r"(threadIdx.x % 3));
  CHECK(result == 10 + threadIdx.x % 3 * 10);
}

__global__ void print(const char* null) {
  const int used = printf("[%5d|%-5u|%#x|%llu|%.2f|%.1e|%c|%s|%.2s|%s|%*d|%%]\n", -42, 7, 31, ~0ULL, 3.14159f, 1e10,
                          'x', "text", "text", null, 4, 9);
  CHECK(used == 12);
}

__global__ void fail_assertion() { assert(threadIdx.x != 3 || blockIdx.x != 1); }
__global__ void trap() { __trap(); }
__global__ void call(float (*operation)(float, float)) { CHECK(operation(1, 2) == 3); }

__device__ __noinline__ unsigned descend(unsigned depth) {
  return depth == 0 ? 1 : descend(depth - 1) % 1000 * 3 + depth;
}

__global__ void go_deep(unsigned depth) {
  unsigned expected = 1;
  for (unsigned level = 1; level <= depth; ++level) expected = expected % 1000 * 3 + level;
  CHECK(descend(depth) == expected);
}

__global__ void allocate_aligned() {
  void* block = __nv_aligned_device_malloc(24, 4096);
  CHECK(block != nullptr && reinterpret_cast<size_t>(block) % 4096 == 0);
  free(block);
}

int main(int argc, char** argv) {
  if (argc > 2) cudaDeviceSetLimit(cudaLimitStackSize, 256 << 10);
  if (argc > 1) {
    if (std::strcmp(argv[1], "deep") == 0) go_deep<<<1, 2>>>(6000);
    if (std::strcmp(argv[1], "assert") == 0) fail_assertion<<<2, 8>>>();
    if (std::strcmp(argv[1], "trap") == 0) trap<<<1, 1>>>();
    if (std::strcmp(argv[1], "pointer") == 0) call<<<1, 1>>>(nullptr);
    return verdict();
  }
  direct<<<2, 40>>>({'q', 0, 1.5, {10, 20, 30}});
  make_shapes<<<1, 64>>>();
  use_shapes<<<1, 64>>>();
  variables<<<1, 32>>>(3);
  allocate_aligned<<<1, 2>>>();
  jump_table<<<1, 32>>>();
  print<<<1, 1>>>(nullptr);
  return verdict();
}
