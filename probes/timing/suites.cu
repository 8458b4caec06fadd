// The benchmark's kernels, named SUITE.KERNEL. Those of `unseen` are held out.
#include "../../bench/suites/cases.h"
#include "../../bench/suites/kernels.h"
#include "harness.h"

using namespace gridlock;
using namespace gridlock::timing;

Work work_of(const void* kernel, bench::Case made) {
  const auto bench = std::make_shared<bench::Case>(std::move(made));
  std::vector<void*> memory;
  for (const auto& buffer : bench->buffers) memory.push_back(zeros<char>(buffer.initial.size()));
  const auto round = [=] {
    for (const auto& [grid, block, arguments] : bench->launches) {
      std::vector<const void*> values;
      for (const bench::Arg& argument : arguments)
        values.push_back(argument.buffer < 0 ? static_cast<const void*>(&argument.bits) : &memory[argument.buffer]);
      require(cudaLaunchKernel(kernel, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
                               const_cast<void**>(values.data()), 0, stream),
              "cudaLaunchKernel");
    }
  };
  const auto reset = [=] {
    for (size_t index = 0; index < memory.size(); ++index) {
      const std::vector<char>& bytes = bench->buffers[index].initial;
      require(cudaMemcpy(memory[index], bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "cudaMemcpy");
    }
  };
  return {round, reset};
}

int main(int argc, char** argv) {
#define ADD(suite, kernel)               \
  cases.emplace_back(#suite "." #kernel, \
                     [] { return work_of(reinterpret_cast<const void*>(::kernel), bench::make_##kernel(false)); });
  BENCH_KERNELS(ADD)
  return run(argc, argv);
}
