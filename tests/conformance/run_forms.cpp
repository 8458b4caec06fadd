#include "conformance/run_forms.h"

#include <gtest/gtest.h>

#include <cstring>

#include "device/allocation.h"
#include "device/launch.h"
#include "device/module.h"
#include "gpu/catalogue.h"
#include "report/memory_sink.h"

namespace gridlock::conformance {
namespace {

std::vector<Results> run(device::Context& context, const Kernel& made) {
  device::Kernel& kernel = context.load_ptx(made.ptx).kernel("run");
  const uint64_t inputs = allocate(context, 0, memory::Kind::kManaged, made.inputs.size());
  const uint64_t outputs = allocate(context, 0, memory::Kind::kManaged, made.output_bytes);
  std::memcpy(reinterpret_cast<void*>(inputs), made.inputs.data(), made.inputs.size());
  launch(context, context.tenant(0).legacy_stream,
         {.kernel = &kernel,
          .shape = {.grid = {made.cases / kBlockThreads}, .block = {kBlockThreads}},
          .parameters = kernel.pack({&inputs, &outputs})});
  context.synchronize(0);
  std::vector<Results> results = made.results({reinterpret_cast<const std::byte*>(outputs), made.output_bytes});
  for (const uint64_t address : {inputs, outputs}) release(context, address, {memory::Kind::kManaged});
  return results;
}

}  // namespace

std::vector<Results> run_forms(const std::vector<std::string>& forms, const Target& target) {
  report::MemorySink sink;
  device::Context context({.gpu = gpu::find_gpu(target.gpu),
                           .cache = GRIDLOCK_BUILD_DIR "/conformance-cache",
                           .compiler = GRIDLOCK_COMPILER},
                          sink);
  std::vector<Results> all;
  for (const auto& group : group_forms(forms)) {
    try {
      for (Results& results : run(context, make_kernel(group, target.architecture))) all.push_back(std::move(results));
    } catch (const std::exception&) {
      ADD_FAILURE() << "in the kernel that starts with " << group[0];
      for (const report::Finding& finding : sink.findings) ADD_FAILURE() << finding.message;
      throw;
    }
  }
  EXPECT_TRUE(sink.findings.empty());
  return all;
}

}  // namespace gridlock::conformance
