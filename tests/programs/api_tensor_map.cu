// A tensor map from the driver's own encoder, which the program gets through the runtime.
// nvcc: -arch=sm_90
// run: --gpu h100 => pass
#include <cudaTypedefs.h>

#include <cuda/ptx>

#include "expect.h"

__global__ void store_tile(const __grid_constant__ CUtensorMap map) {
  alignas(128) __shared__ int tile[2][4];
  for (int i = 0; i < 8; ++i) tile[i / 4][i % 4] = i + 1;
  cuda::ptx::fence_proxy_async();
  const int corner[] = {4, 1};
  cuda::ptx::cp_async_bulk_tensor(cuda::ptx::space_global, cuda::ptx::space_shared, &map, corner, tile);
  cuda::ptx::cp_async_bulk_commit_group();
  cuda::ptx::cp_async_bulk_wait_group(cuda::ptx::n32_t<0>());
}

int main() {
  PFN_cuTensorMapEncodeTiled_v12000 encode;
  OK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, 0));
  int* matrix;
  OK(cudaMalloc(&matrix, 4 * 8 * sizeof *matrix));
  CUtensorMap map;
  const auto encode_with_stride = [&](cuuint64_t stride) {
    const cuuint64_t sizes[] = {8, 4};
    const cuuint32_t box[] = {4, 2}, steps[] = {1, 1};
    return encode(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, matrix, sizes, &stride, box, steps, {}, {}, {}, {});
  };
  EXPECT(encode_with_stride(33) == CUDA_ERROR_INVALID_VALUE);
  EXPECT(encode_with_stride(32) == CUDA_SUCCESS);
  store_tile<<<1, 1>>>(map);
  OK(cudaGetLastError());
  EXPECT(fetch(matrix + 8 + 4) == 1 && fetch(matrix + 16 + 7) == 8);
}
