#include "takeover/compilers.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include "binary/toolkit.h"
#include "support/process.h"
#include "takeover/compiler_options.h"
#include "takeover/rebinding.h"

namespace gridlock::takeover {
namespace {

// nvrtcCompileProgram and nvJitLinkCreate both have this form.
using EntryPoint = int (*)(void* object, int count, const char* const* options);

struct Wrapped {
  EntryPoint original = nullptr;
  unsigned oldest_sm = 0;
};

// nvJitLink has a name for each release, and a process may hold several copies of each library.
constexpr size_t kMostWrapped = 64;
constexpr unsigned kOldestTargetOfCuda12 = 50;

constinit std::array<Wrapped, kMostWrapped> wrapped;

[[gnu::noinline]] int call_keeping_ptx(const Wrapped& compiler, void* object, int count, const char* const* given) {
  const bool is_malformed = count < 0 || (count > 0 && (given == nullptr || std::count(given, given + count, nullptr)));
  if (is_malformed) return compiler.original(object, count, given);
  const Options options = with_target_at_least(keeping_ptx({given, given + count}), compiler.oldest_sm);
  return compiler.original(object, static_cast<int>(options.size()), c_strings(options).data());
}

template <size_t... kSlots>
constexpr std::array<EntryPoint, kMostWrapped> wrappers_for(std::index_sequence<kSlots...>) {
  return {[](void* object, int count, const char* const* options) {
    return call_keeping_ptx(wrapped[kSlots], object, count, options);
  }...};
}

EntryPoint wrapper_around(Wrapped compiler) {
  constexpr auto kWrappers = wrappers_for(std::make_index_sequence<kMostWrapped>());
  auto* slot = std::ranges::find_if(
      wrapped, [&](const Wrapped& other) { return other.original == nullptr || other.original == compiler.original; });
  if (slot == wrapped.end()) throw std::runtime_error("too many copies of NVRTC and nvJitLink are loaded");
  *slot = compiler;
  return kWrappers[slot - wrapped.begin()];
}

bool takes_options(std::string_view function) {
  return function == "nvrtcCompileProgram" || function == "nvJitLinkCreate" ||
         function.starts_with("__nvJitLinkCreate_");
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

bool is_compiler_library(std::string_view path) {
  return file_name(path).starts_with("libnvrtc") || file_name(path).starts_with("libnvJitLink");
}

void wrap_compiler_library(const LoadedObject& library, const binary::Elf& elf) {
  const bool is_of_cuda12 = elf.contents(".dynstr").find(".so.12") != std::string_view::npos;
  const binary::Elf::Symbols symbols = elf.symbols(".dynsym");
  for (size_t index = 0; index < symbols.size(); ++index) {
    if (!binary::is_defined_function(symbols[index]) || !takes_options(symbols.name_of(symbols[index]))) continue;
    const EntryPoint wrapper = wrapper_around({reinterpret_cast<EntryPoint>(library.base + symbols[index].st_value),
                                               is_of_cuda12 ? kOldestTargetOfCuda12 : binary::kOldestNvccTarget});
    rebind(library, elf, index, reinterpret_cast<const void*>(wrapper));
  }
}

void restart_if_assembler(std::span<char*> arguments, char** environment) {
  // Triton also has a ptxas-blackwell.
  if (arguments.empty() || !file_name(arguments[0]).starts_with("ptxas")) return;
  const Options given(arguments.begin(), arguments.end());
  const Options wanted = keeping_ptx(given);
  if (wanted != given) execve("/proc/self/exe", c_strings(wanted).data(), environment);
}

}  // namespace gridlock::takeover
