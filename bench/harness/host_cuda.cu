// The CUDA host.
#include "../suites/cases.h"
#include "../suites/kernels.h"
#include "cuda_calls.h"

namespace gridlock::bench {
namespace {

class CudaDevice : public Device {
 public:
  void select(const Entry& entry) override {
#define BENCH_SELECT(suite, kernel) \
  if (std::string(entry.name) == #kernel) kernel_ = reinterpret_cast<const void*>(::kernel);
    BENCH_KERNELS(BENCH_SELECT)
  }
  void* allocate(size_t bytes) override {
    void* memory = nullptr;
    require(cudaMalloc(&memory, bytes), "cudaMalloc");
    return memory;
  }
  void release(void* memory) override { require(cudaFree(memory), "cudaFree"); }
  void upload(void* memory, const void* from, size_t bytes) override {
    require(cudaMemcpy(memory, from, bytes, cudaMemcpyHostToDevice), "cudaMemcpy");
  }
  void download(void* to, void* memory, size_t bytes) override {
    require(cudaMemcpy(to, memory, bytes, cudaMemcpyDeviceToHost), "cudaMemcpy");
  }
  void launch(const Launch& l, const std::vector<void*>& memory) override {
    std::vector<void*> args;  // the address of each argument's value
    for (const Arg& a : l.args) {
      const void* value = &a.bits;
      if (a.buffer >= 0) value = &memory[a.buffer];
      args.push_back(const_cast<void*>(value));
    }
    require(cudaLaunchKernel(kernel_, dim3(l.grid.x, l.grid.y, l.grid.z), dim3(l.block.x, l.block.y, l.block.z),
                             args.data(), 0, nullptr),
            "cudaLaunchKernel");
  }
  void finish() override { require(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

 private:
  const void* kernel_ = nullptr;
};

}  // namespace
}  // namespace gridlock::bench

int main(int argc, char** argv) {
  using namespace gridlock::bench;
  CudaDevice device;
  return run(device, {BENCH_KERNELS(BENCH_ENTRY)}, argc, argv);
}
