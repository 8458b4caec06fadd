// CUB's device-wide algorithms, whose blocks wait for each other, against the standard library's.
// nvcc: -arch=sm_90
// run: -- => pass
// run: --gpu h20 --jobs 1 -- => pass
#include <algorithm>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>
#include <random>
#include <vector>

#include "expect.h"

int main() {
  constexpr int kCount = 1'000'003;
  std::vector<unsigned> values(kCount);
  std::generate(values.begin(), values.end(), std::mt19937(1));
  unsigned* in;
  unsigned* out;
  void* workspace;
  size_t bytes = 32 << 20;
  OK(cudaMalloc(&in, kCount * sizeof(unsigned)));
  OK(cudaMalloc(&out, kCount * sizeof(unsigned)));
  OK(cudaMalloc(&workspace, bytes));
  OK(cudaMemcpy(in, values.data(), kCount * sizeof(unsigned), cudaMemcpyDefault));
  const auto result = [&] {
    std::vector<unsigned> copy(kCount);
    OK(cudaMemcpy(copy.data(), out, kCount * sizeof(unsigned), cudaMemcpyDefault));
    return copy;
  };

  std::vector<unsigned> expected(kCount);
  std::partial_sum(values.begin(), values.end(), expected.begin());
  OK(cub::DeviceScan::InclusiveSum(workspace, bytes, in, out, kCount));
  EXPECT(result() == expected);

  OK(cub::DeviceReduce::Sum(workspace, bytes, in, out, kCount));
  EXPECT(fetch(out) == expected.back());

  std::sort(values.begin(), values.end());
  OK(cub::DeviceRadixSort::SortKeys(workspace, bytes, in, out, kCount));
  EXPECT(result() == values);
}
