// A launch through the driver API. Without arguments it launches once, and the runner times it from start to exit.
#include <cuda.h>

#include "../harness/command.h"

namespace gridlock::bench {
namespace {

constexpr char kIncrement[] = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry increment(.param .u64 counter) {
  .reg .u64 %counter;
  ld.param.u64 %counter, [counter];
  red.global.add.u32 [%counter], 1;
  ret;
})";

void require(CUresult status) {
  if (status != CUDA_SUCCESS) fail("a call of the driver fails with error " + std::to_string(status));
}

class Counter {
 public:
  Counter() {
    CUcontext context = nullptr;
    CUmodule module = nullptr;
    require(cuInit(0));
    require(cuCtxCreate(&context, nullptr, 0, 0));
    require(cuModuleLoadData(&module, kIncrement));
    require(cuModuleGetFunction(&increment_, module, "increment"));
    require(cuMemAlloc(&address_, sizeof(int)));
    require(cuMemsetD32(address_, 0, 1));
  }

  // Adds one `times` times, and returns the total.
  int add(int times) {
    void* arguments[] = {&address_};
    for (int i = 0; i < times; ++i)
      require(cuLaunchKernel(increment_, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
    int total = 0;
    require(cuMemcpyDtoH(&total, address_, sizeof total));
    return total;
  }

 private:
  CUfunction increment_ = nullptr;
  CUdeviceptr address_ = 0;
};

void launches(Effort effort) {
  const int count = effort.scaled(64000);
  Counter counter;
  const int before = counter.add(count);
  const double ms = best_ms(effort.reps, [&] { counter.add(count); });
  report("microseconds", ms * 1e3 / count, counter.add(0) == before + effort.reps * count);
}

}  // namespace
}  // namespace gridlock::bench

int main(int argc, char** argv) {
  using namespace gridlock::bench;
  if (argc == 1) return Counter().add(1) == 1 ? 0 : 1;
  return run_measurement({{"launches", launches}}, argc, argv);
}
