// Prints a GPU file for gridlock's --gpu that describes a real GPU.
//
//   nvcc -arch=native probes/describe_gpu.cu -o describe_gpu && ./describe_gpu [DEVICE] > mine.toml
//
// The limits per SM are those that gridlock knows for the compute capability. No kernel here waits for another block.
#include <cctype>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr unsigned kClustersPerLaunch = 3000;
constexpr unsigned kLargestCluster = 16;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "describe_gpu: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

int attribute(cudaDeviceAttr which, int device) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device));
  return value;
}

// Each block stays a moment, so that the grid spreads over every SM.
__global__ void log_sm(unsigned* sm_of_block) {
  constexpr long long kStayCycles = 10000;
  unsigned sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  sm_of_block[blockIdx.x] = sm;
  for (const long long start = clock64(); clock64() - start < kStayCycles;) {
  }
}

// The SM of each block. Empty if the GPU refuses clusters of this size.
std::vector<unsigned> run_clusters(unsigned size) {
  std::vector<unsigned> sms(size * kClustersPerLaunch);
  const size_t bytes = sms.size() * sizeof(unsigned);
  unsigned* log = nullptr;
  check(cudaMalloc(&log, bytes));
  cudaLaunchAttribute cluster = {cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {size, 1, 1};
  const cudaLaunchConfig_t config = {dim3(size * kClustersPerLaunch), dim3(1), 0, nullptr, &cluster, 1};
  if (cudaLaunchKernelEx(&config, log_sm, log) == cudaSuccess) {
    check(cudaMemcpy(sms.data(), log, bytes, cudaMemcpyDeviceToHost));
  } else {
    sms.clear();
  }
  check(cudaFree(log));
  return sms;
}

// SMs that ever served one cluster belong to one group. SM numbers can have gaps; those count for nothing.
std::string sm_group_sizes() {
  check(cudaFuncSetAttribute(log_sm, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  std::map<unsigned, unsigned> group_of;
  for (unsigned size = 2; size <= kLargestCluster; ++size) {
    const std::vector<unsigned> sms = run_clusters(size);
    for (size_t block = 0; block < sms.size(); ++block) {
      const unsigned from = group_of.emplace(sms[block], sms[block]).first->second;
      const unsigned to = group_of.at(sms[block - block % size]);
      if (from == to) continue;
      for (auto& entry : group_of) {
        if (entry.second == from) entry.second = to;
      }
    }
  }
  std::map<unsigned, unsigned> size_of;
  for (const auto& entry : group_of) ++size_of[entry.second];
  std::string list;
  for (const auto& entry : size_of) list += (list.empty() ? "" : ", ") + std::to_string(entry.second);
  return list;
}

std::string id_from(std::string name) {
  for (char& letter : name) letter = letter == ' ' ? '-' : std::tolower(static_cast<unsigned char>(letter));
  return name;
}

const char* kind_of(const cudaDeviceProp& gpu) {
  if (gpu.integrated != 0) return "integrated";
  return std::string(gpu.name).find("MIG") == std::string::npos ? "card" : "mig";
}

}  // namespace

int main(int argc, char** argv) {
  const int device = argc > 1 ? std::atoi(argv[1]) : 0;
  check(cudaSetDevice(device));
  cudaDeviceProp gpu;
  check(cudaGetDeviceProperties(&gpu, device));
  const double transfers_per_second = 2 * 1e3 * attribute(cudaDevAttrMemoryClockRate, device);

  std::printf("id = \"%s\"\n", id_from(gpu.name).c_str());
  std::printf("name = \"%s\"\n", gpu.name);
  std::printf("cc = \"%d.%d\"\n", gpu.major, gpu.minor);
  std::printf("kind = \"%s\"\n", kind_of(gpu));
  std::printf("sms = %d\n", gpu.multiProcessorCount);
  std::printf("memory_bytes = %zu\n", gpu.totalGlobalMem);
  std::printf("clock_mhz = %d\n", attribute(cudaDevAttrClockRate, device) / 1000);
  std::printf("bandwidth_gb_s = %.2f\n", transfers_per_second * gpu.memoryBusWidth / 8 / 1e9);
  std::printf("memory_bus_bits = %d\n", gpu.memoryBusWidth);
  std::printf("l2_bytes = %d\n", gpu.l2CacheSize);
  std::printf("sm_groups = [%s]\n", gpu.clusterLaunch != 0 ? sm_group_sizes().c_str() : "");
}
