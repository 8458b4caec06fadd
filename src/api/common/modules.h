// Device code that the program loads itself.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/call.h"
#include "binary/image.h"
#include "device/module.h"

namespace gridlock::api {

// The options for NVIDIA's compiler. Of those, only a limit on registers changes what gridlock does.
struct JitOptions {
  // Fills in the options that are results, such as the logs.
  template <class Name>
  JitOptions(unsigned count, const Name* names, void** values) {
    require(count == 0 || (names != nullptr && values != nullptr));
    for (unsigned i = 0; i < count; ++i) take(static_cast<CUjit_option>(names[i]), values[i]);
  }
  JitOptions() = default;

  std::string for_ptxas;

 private:
  void take(CUjit_option name, void*& value);
};

// The PTX of several modules as one text, which `load_module` takes as a program to be linked.
class LinkedText {
 public:
  void add(std::string_view ptx, const JitOptions& options);
  [[nodiscard]] std::string& text() { return text_; }

 private:
  std::string text_;
};

// From PTX, a cubin, a fatbin or a LinkedText.
device::Module& load_module(Call& call, std::string code, const JitOptions& options);
std::string copy_of_image(const void* code);
std::string contents_of(const char* path);

// A CUmodule is the same handle.
cudaLibrary_t handle_of(Call& call, device::Module& module);
device::Module& module_at(Call& call, const void* handle);

}  // namespace gridlock::api
