// Runs the scenarios of scenario.h, and prints a line for each: its seed, and "pass" or "hang".
//
//   streams [--describe] [--paced] SEED...
//
// As it is, a scenario that hangs never ends. For a real GPU, build with -DBOUNDED: every wait then gives up 10 ms
// after the scenario's first block started. --describe adds a line for each kernel, with the SM of each block that
// started in time. --paced lets the GPU settle after each launch, which shows whether an outcome rests on a race with
// the host.
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <utility>

#include "scenario.h"

#define CHECK(call) check((call), #call)

constexpr int kMostBlocks = 8192;
constexpr int kSpareFunctions = 20;

struct Board {
  unsigned long long first_start;
  int gave_up;
  int started[kMostKernels];
  unsigned char sm_plus_one[kMostKernels][kMostBlocks];
};

#ifdef BOUNDED
class Deadline {
 public:
  __device__ explicit Deadline(Board* board) {
    constexpr unsigned long long kPatienceNs = 10'000'000;
    volatile unsigned long long& first_start = board->first_start;
    if (first_start == 0 && threadIdx.x % 32 == 0) atomicCAS(&board->first_start, 0, now());
    const unsigned long long start = first_start;
    end_ = (start != 0 ? start : now()) + kPatienceNs;
  }
  __device__ bool passed() const { return now() > end_; }

 private:
  __device__ static unsigned long long now() {
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
  }
  unsigned long long end_;
};
#else
struct Deadline {
  __device__ explicit Deadline(Board*) {}
  __device__ bool passed() const { return false; }
};
#endif

// Keeps so many values live that the kernel takes all the registers that it may.
template <int kCount>
__device__ __forceinline__ void use_registers(volatile float* memory) {
  float values[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = memory[i];
#pragma unroll
  for (int i = 0; i < kCount; ++i) memory[i] = values[kCount - 1 - i];
}

template <int kRegisters, int kCopy = 0>
__global__ __maxnreg__(kRegisters) void start_and_wait(Board* board, int self, Wait wait, float* null) {
  if (null != nullptr) use_registers<kRegisters - 7>(null);
  const Deadline deadline(board);
  if (threadIdx.x == 0 && !deadline.passed()) {
    unsigned sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    board->sm_plus_one[self][blockIdx.x] = sm + 1;
    atomicAdd(&board->started[self], 1);
  }
  if (wait.kernel == kNone || blockIdx.x % wait.every != 0 || threadIdx.x / 32 >= wait.warps) return;
  const volatile int& started = board->started[wait.kernel];
  while (started < wait.blocks) {
    if (deadline.passed()) {
      board->gave_up = 1;
      return;
    }
    __nanosleep(500);
  }
}

namespace {

using Function = void (*)(Board*, int, Wait, float*);

template <size_t... kIndex>
std::vector<Function> functions_by_registers(std::index_sequence<kIndex...>) {
  return {start_and_wait<kRegisterCounts[kIndex]>...};
}

template <size_t... kIndex>
std::vector<Function> spare_functions(std::index_sequence<kIndex...>) {
  return {start_and_wait<kRegisterCounts[0], kIndex + 1>...};
}

void check(cudaError_t error, const char* call) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s: %s\n", call, cudaGetErrorName(error));
  std::exit(1);
}

// Loads the function, unless that is to happen at its launch. A function is unloaded only once in a context's life.
class Functions {
 public:
  std::vector<Function> of(const std::vector<Kernel>& kernels) {
    if (spare_.size() < kernels.size()) {
      CHECK(cudaDeviceReset());
      spare_ = all_spare();
    }
    std::vector<Function> functions;
    for (const Kernel& kernel : kernels) functions.push_back(kernel.unloaded ? take_spare() : load(kernel.registers));
    return functions;
  }

 private:
  static std::vector<Function> all_spare() { return spare_functions(std::make_index_sequence<kSpareFunctions>()); }

  Function take_spare() {
    const Function function = spare_.back();
    spare_.pop_back();
    return function;
  }

  static Function load(int registers) {
    const auto index = std::find(std::begin(kRegisterCounts), std::end(kRegisterCounts), registers) - kRegisterCounts;
    const Function function = functions_by_registers(std::make_index_sequence<std::size(kRegisterCounts)>())[index];
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, function));
    // Both builds must take the same room, which the hardware gives out in eights.
    if ((attributes.numRegs + 7) / 8 * 8 != registers) check(cudaErrorInvalidDeviceFunction, "the register count");
    return function;
  }

  std::vector<Function> spare_ = all_spare();
};

cudaStream_t stream_for(const Kernel& kernel, const std::vector<cudaStream_t>& earlier) {
  if (kernel.stream == StreamKind::kLegacy) return cudaStreamLegacy;
  if (kernel.stream == StreamKind::kShared) return earlier[kernel.stream_of];
  const unsigned flags = kernel.stream == StreamKind::kBlocking ? cudaStreamDefault : cudaStreamNonBlocking;
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithPriority(&stream, flags, kernel.priority));
  return stream;
}

void launch(const Kernel& kernel, Function function, cudaStream_t stream, Board* board, int self) {
  CHECK(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize, kernel.shared));
  CHECK(cudaFuncSetAttribute(function, cudaFuncAttributePreferredSharedMemoryCarveout, kernel.carveout));
  CHECK(cudaFuncSetAttribute(function, cudaFuncAttributeNonPortableClusterSizeAllowed, kernel.cluster > 8));
  cudaLaunchAttribute attribute = {cudaLaunchAttributeCooperative};
  attribute.val.cooperative = kernel.cooperative;
  if (kernel.cluster > 0) {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {static_cast<unsigned>(kernel.cluster), 1, 1};
  }
  const cudaLaunchConfig_t config = {
      dim3(kernel.blocks), dim3(kernel.threads), static_cast<size_t>(kernel.shared), stream, &attribute, 1};
  CHECK(cudaLaunchKernelEx(&config, function, board, self, kernel.wait, nullptr));
}

void let_gpu_settle() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(300);
  while (std::chrono::steady_clock::now() < end) {
  }
}

Board run(const std::vector<Kernel>& kernels, const std::vector<Function>& functions, bool paced) {
  Board* board;
  CHECK(cudaMalloc(&board, sizeof(Board)));
  CHECK(cudaMemset(board, 0, sizeof(Board)));
  std::vector<cudaStream_t> streams;
  std::vector<cudaEvent_t> ended(kernels.size());
  for (const Kernel& kernel : kernels) streams.push_back(stream_for(kernel, streams));
  for (cudaEvent_t& event : ended) CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaDeviceSynchronize());

  for (int index = 0; index < static_cast<int>(kernels.size()); ++index) {
    const Kernel& kernel = kernels[index];
    if (kernel.after_event != kNone) CHECK(cudaStreamWaitEvent(streams[index], ended[kernel.after_event]));
    launch(kernel, functions[index], streams[index], board, index);
    if (std::any_of(kernels.begin(), kernels.end(), [&](const Kernel& other) { return other.after_event == index; })) {
      CHECK(cudaEventRecord(ended[index], streams[index]));
    }
    if (paced) let_gpu_settle();
  }
  CHECK(cudaDeviceSynchronize());

  Board result;
  CHECK(cudaMemcpy(&result, board, sizeof(Board), cudaMemcpyDeviceToHost));
  for (size_t index = 0; index < kernels.size(); ++index) {
    CHECK(cudaEventDestroy(ended[index]));
    const StreamKind kind = kernels[index].stream;
    if (kind == StreamKind::kBlocking || kind == StreamKind::kNonBlocking) CHECK(cudaStreamDestroy(streams[index]));
  }
  CHECK(cudaFree(board));
  return result;
}

void describe(const std::vector<Kernel>& kernels, const Board& board) {
  constexpr const char* kStreamNames[] = {"non-blocking", "blocking", "legacy", "shared"};
  for (size_t index = 0; index < kernels.size(); ++index) {
    const Kernel& k = kernels[index];
    std::printf("  kernel=%zu blocks=%d threads=%d registers=%d shared=%d carveout=%d cluster=%d cooperative=%d", index,
                k.blocks, k.threads, k.registers, k.shared, k.carveout, k.cluster, k.cooperative);
    std::printf(" unloaded=%d stream=%s priority=%d stream_of=%d after_event=%d", k.unloaded,
                kStreamNames[static_cast<int>(k.stream)], k.priority, k.stream_of, k.after_event);
    std::printf(" waits_for=%d to_start=%d every=%d warps=%d started=%d sms=", k.wait.kernel, k.wait.blocks,
                k.wait.every, k.wait.warps, board.started[index]);
    for (const int sm_plus_one : board.sm_plus_one[index]) {
      if (sm_plus_one != 0) std::printf("%d,", sm_plus_one - 1);
    }
    std::puts("");
  }
}

}  // namespace

int main(int argc, char** argv) {
  bool describes = false;
  bool paced = false;
  Functions functions;
  for (const std::string word : std::vector<std::string>(argv + 1, argv + argc)) {
    describes |= word == "--describe";
    paced |= word == "--paced";
    if (word[0] == '-') continue;
    const std::vector<Kernel> kernels = ScenarioMaker(std::stoul(word)).make();
    const Board board = run(kernels, functions.of(kernels), paced);
    std::printf("%s %s\n", word.c_str(), board.gave_up != 0 ? "hang" : "pass");
    if (describes) describe(kernels, board);
    std::fflush(stdout);
  }
}
