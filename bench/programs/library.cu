// CUB's algorithms and a shuffle-heavy kernel, each beside the plain C++ that does the same job on one thread.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <memory>
#include <numeric>

#include "../harness/command.h"
#include "../harness/cuda_calls.h"

namespace gridlock::bench {
namespace {

// Times device(in, out) and plain(in, out), which must give the same `outputs` values.
template <class Device, class Plain>
void compare(Effort effort, const std::vector<int>& input, int outputs, Device device, Plain plain) {
  const DeviceArray<int> in(input), out(outputs);
  const auto launch = [&] {
    device(in.data(), out.data());
    synchronize();
  };
  report("elements", input.size());
  report("first", time_ms(launch));
  const double best = best_ms(effort.reps, launch);
  std::vector<int> want(outputs);
  report("plain", best_ms(effort.reps, [&] { plain(input, want); }));
  report("best", best, out.download() == want);
}

// CUB is called once for the size of its scratch memory, which the first call allocates and the others reuse.
template <class Call>
auto with_scratch(Call call) {
  return [call, scratch = std::shared_ptr<DeviceArray<char>>()](const int* in, int* out) mutable {
    size_t bytes = scratch ? scratch->bytes() : 0;
    if (!scratch) {
      require(call(nullptr, bytes, in, out), "CUB");
      scratch = std::make_shared<DeviceArray<char>>(bytes);
    }
    require(call(scratch->data(), bytes, in, out), "CUB");
  };
}

void cub_scan(Effort effort) {
  const int n = effort.scaled(1 << 22);
  const auto device = [n](void* scratch, size_t& bytes, const int* in, int* out) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, n);
  };
  compare(effort, Random().ints(n, 100), n, with_scratch(device),
          [](const auto& in, auto& out) { std::partial_sum(in.begin(), in.end(), out.begin()); });
}

void cub_reduce(Effort effort) {
  const int n = effort.scaled(1 << 24);
  const auto device = [n](void* scratch, size_t& bytes, const int* in, int* out) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, n);
  };
  compare(effort, Random().ints(n, 100), 1, with_scratch(device),
          [](const auto& in, auto& out) { out[0] = std::accumulate(in.begin(), in.end(), 0); });
}

void cub_radix_sort(Effort effort) {
  const int n = effort.scaled(1 << 20);
  const auto device = [n](void* scratch, size_t& bytes, const int* in, int* out) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, n);
  };
  compare(effort, Random().ints(n, INT32_MAX), n, with_scratch(device), [](const auto& in, auto& out) {
    out = in;
    std::sort(out.begin(), out.end());
  });
}

// Each warp sorts 32 keys by a bitonic network of 15 shuffles.
__global__ void sort_warps(const int* in, int* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x, lane = threadIdx.x % 32;
  int key = in[i];
  for (int size = 2; size <= 32; size *= 2) {
    for (int stride = size / 2; stride > 0; stride /= 2) {
      const int other = __shfl_xor_sync(0xffffffff, key, stride);
      key = ((lane & size) == 0) == ((lane & stride) == 0) ? min(key, other) : max(key, other);
    }
  }
  out[i] = key;
}

void shuffle_sort(Effort effort) {
  const int n = effort.scaled(1 << 22);
  const auto device = [n](const int* in, int* out) { sort_warps<<<n / 256, 256>>>(in, out); };
  compare(effort, Random().ints(n, INT32_MAX), n, device, [](const auto& in, auto& out) {
    out = in;
    for (auto run = out.begin(); run != out.end(); run += 32) std::sort(run, run + 32);
  });
}

}  // namespace
}  // namespace gridlock::bench

int main(int argc, char** argv) {
  using namespace gridlock::bench;
  return run_measurement({{"cub_scan", cub_scan},
                          {"cub_reduce", cub_reduce},
                          {"cub_radix_sort", cub_radix_sort},
                          {"shuffle_sort", shuffle_sort}},
                         argc, argv);
}
