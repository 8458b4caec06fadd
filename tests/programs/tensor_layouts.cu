// Tensor copies with random shapes: im2col, and boxes that are narrower than their swizzle. The digests are an H200's.
// nvcc: -arch=sm_90
// run: => pass
// says: load 2d 0b9219cb
// says: load 3d 6a2c8f75
// says: load 4d 2b499b7e
// says: load 5d 441fadbb
// says: store 2d b6b4a189
// says: store 3d 1e41a8a4
// says: store 4d b585293c
// says: store 5d a97e0b38
#include <cudaTypedefs.h>

#include <cuda/ptx>
#include <random>
#include <vector>

#include "expect.h"

constexpr int kWords = 1 << 16;
constexpr int kImageWords = 2048;
constexpr int kShapes = 24;

struct Copy {
  CUtensorMap map;
  int rank;  // of an im2col copy; 2 for a tiled one
  int at[5];
  unsigned short offsets[3];
  unsigned bytes;
};

#define LOAD(form) "cp.async.bulk.tensor." form ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, "
#define STORE(form) "cp.async.bulk.tensor." form ".global.shared::cta.bulk_group [%1, "
#define ISSUE(text)                                                                                              \
  asm volatile(text ::"r"(to), "l"(&c.map), "r"(signal), "r"(c.at[0]), "r"(c.at[1]), "r"(c.at[2]), "r"(c.at[3]), \
               "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]), "h"(c.offsets[2])                             \
               : "memory")

__global__ void copy(const __grid_constant__ Copy c, unsigned* result, bool stores) {
  alignas(1024) __shared__ unsigned image[kImageWords];
  __shared__ uint64_t barrier;
  for (int i = 0; i < kImageWords; ++i) image[i] = ~i;
  cuda::ptx::mbarrier_init(&barrier, 1);
  cuda::ptx::fence_proxy_async();
  const unsigned to = __cvta_generic_to_shared(image);
  const unsigned signal = __cvta_generic_to_shared(&barrier);
  if (stores) {
    if (c.rank == 2) ISSUE(STORE("2d") "{%3, %4}], [%0];");
    if (c.rank == 3) ISSUE(STORE("3d.im2col_no_offs") "{%3, %4, %5}], [%0];");
    if (c.rank == 4) ISSUE(STORE("4d.im2col_no_offs") "{%3, %4, %5, %6}], [%0];");
    if (c.rank == 5) ISSUE(STORE("5d.im2col_no_offs") "{%3, %4, %5, %6, %7}], [%0];");
    cuda::ptx::cp_async_bulk_commit_group();
    cuda::ptx::cp_async_bulk_wait_group(cuda::ptx::n32_t<0>());
    return;
  }
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(signal), "r"(c.bytes) : "memory");
  if (c.rank == 2) ISSUE(LOAD("2d") "{%3, %4}], [%2];");
  if (c.rank == 3) ISSUE(LOAD("3d.im2col") "{%3, %4, %5}], [%2], {%8};");
  if (c.rank == 4) ISSUE(LOAD("4d.im2col") "{%3, %4, %5, %6}], [%2], {%8, %9};");
  if (c.rank == 5) ISSUE(LOAD("5d.im2col") "{%3, %4, %5, %6, %7}], [%2], {%8, %9, %10};");
  int tries = 10000;
  while (!cuda::ptx::mbarrier_test_wait_parity(&barrier, 0) && --tries > 0) __nanosleep(100);
  for (int i = 0; i < kImageWords; ++i) result[i] = tries > 0 ? image[i] : 0;
}

template <class Function>
Function driver_function(const char* name) {
  Function function;
  OK(cudaGetDriverEntryPointByVersion(name, reinterpret_cast<void**>(&function), 12000, 0));
  return function;
}

Copy random_copy(std::mt19937& random, int rank, unsigned* tensor, bool stores) {
  const auto between = [&](int least, int most) { return least + static_cast<int>(random() % (most - least + 1)); };
  Copy c{.rank = rank};
  cuuint64_t sizes[5] = {24}, strides[5] = {24 * sizeof *tensor};
  cuuint32_t steps[5] = {1, 1, 1, 1, 1};
  for (int axis = 1; axis < rank; ++axis) {
    sizes[axis] = between(4, 7);
    strides[axis] = strides[axis - 1] * sizes[axis];
  }
  const int swizzle = between(rank == 2 ? 1 : 0, 3);
  const cuuint32_t box[] = {4U * between(1, swizzle == 0 ? 8 : 1 << swizzle), 1U * between(1, 60)};
  c.bytes = box[0] * box[1] * sizeof *tensor;
  c.at[0] = 4 * between(0, 3);
  c.at[rank - 1] = between(0, 3);
  int lower[3], upper[3];
  for (int axis = 1; axis < rank - 1; ++axis) {
    lower[axis - 1] = stores ? between(0, 1) : between(-2, 1);
    upper[axis - 1] = stores ? between(-1, 0) : between(-2, 1);
    steps[axis] = between(1, 2);
    c.at[axis] = between(lower[axis - 1], sizes[axis] - 1 + upper[axis - 1]);
    c.offsets[axis - 1] = between(0, 2);
  }
  constexpr auto kType = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  const auto pattern = static_cast<CUtensorMapSwizzle>(swizzle);
  const auto tiled = driver_function<PFN_cuTensorMapEncodeTiled_v12000>("cuTensorMapEncodeTiled");
  const auto im2col = driver_function<PFN_cuTensorMapEncodeIm2col_v12000>("cuTensorMapEncodeIm2col");
  EXPECT(CUDA_SUCCESS == (rank == 2 ? tiled(&c.map, kType, 2, tensor, sizes, strides, box, steps, {}, pattern, {}, {})
                                    : im2col(&c.map, kType, rank, tensor, sizes, strides, lower, upper, box[0], box[1],
                                             steps, {}, pattern, {}, {})));
  return c;
}

int main() {
  unsigned *tensor, *image;
  OK(cudaMalloc(&tensor, kWords * sizeof *tensor));
  OK(cudaMalloc(&image, kImageWords * sizeof *image));
  std::mt19937 random(1);
  for (const bool stores : {false, true}) {
    for (int rank = 2; rank <= 5; ++rank) {
      unsigned digest = 0;
      for (int shape = 0; shape < kShapes; ++shape) {
        std::vector<unsigned> words(kWords);
        for (int i = 0; i < kWords; ++i) words[i] = i + 1;
        OK(cudaMemcpy(tensor, words.data(), kWords * sizeof *tensor, cudaMemcpyDefault));
        copy<<<1, 1>>>(random_copy(random, rank, tensor, stores), image, stores);
        words.resize(stores ? kWords : kImageWords);
        OK(cudaMemcpy(words.data(), stores ? tensor : image, words.size() * sizeof *tensor, cudaMemcpyDefault));
        for (const unsigned word : words) digest = (digest ^ word) * 16777619 + (digest >> 13);
      }
      std::printf("%s %dd %08x\n", stores ? "store" : "load", rank, digest);
    }
  }
}
