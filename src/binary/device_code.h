#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/image.h"
#include "binary/resources.h"

namespace gridlock::binary {

struct Ptx {
  std::vector<std::shared_ptr<const std::string>> modules;  // several, to be linked, under -rdc
  Target target;                                            // what cudaFuncAttributes::ptxVersion reports
};

// A module as one GPU sees it. Nothing is decompressed until it is asked for, and then once. Not thread-safe.
class DeviceCode {
 public:
  struct Options {
    unsigned sm = 0;              // the GPU's compute capability: 90 for 9.0
    uint32_t max_registers = 0;   // per thread; estimates are clamped to it
    std::filesystem::path cache;  // empty: ptxas's answers are not kept
  };

  DeviceCode(Image image, Options options);

  // The newest PTX that the GPU can run or, if the GPU is older than all of it, the oldest: an old GPU lends only
  // its limits. Throws InputError, naming the fix, if there is none.
  const Ptx& ptx();
  // The target of the cubin that the GPU would run, if it is newer than that PTX.
  std::optional<Target> newer_machine_code();

  // Every kernel's figures: from a cubin for the GPU, else from ptxas, else estimated. Throws InputError.
  const ResourceTable& kernels();
  // Throws InputError if there is no such kernel.
  const Resources& resources(std::string_view symbol);
  // For a kernel that in the PTX is empty, or only `complains`. Throws Unsupported if the GPU would run machine code
  // that does more.
  void require_stub_in_machine_code(std::string_view symbol, bool complains);

 private:
  // The table holds at least `wanted` or, if that is empty, every kernel.
  struct Figures {
    ResourceTable table;
    bool is_complete = true;
  };

  bool choose_ptx();
  Figures figures(std::string_view wanted);
  std::optional<Figures> assembled_for(Target target, std::string_view wanted);
  Figures estimated(std::string_view wanted);
  void learn(std::string_view wanted);

  Image image_;
  Options options_;
  std::optional<Ptx> ptx_;
  std::vector<std::string_view> ptxas_options_;  // for each of the PTX's modules
  Figures known_{.is_complete = false};
};

// Whether DeviceCode::ptx could succeed on some GPU.
[[nodiscard]] bool has_ptx(const Image& image);

// Throws InputError, naming the fix, if these modules have kernels and none of them has PTX.
void require_ptx(const std::vector<Image>& images);

}  // namespace gridlock::binary
