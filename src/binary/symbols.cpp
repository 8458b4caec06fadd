#include "binary/symbols.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <unwind.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>

#include "binary/toolkit.h"

namespace gridlock::binary {
namespace {

constexpr size_t kDeepestStack = 32;

template <class T>
using Malloced = std::unique_ptr<T, decltype([](void* memory) { std::free(memory); })>;

// libdw and what it needs take a millisecond to load, which only a finding should pay.
void* libdw() {
  static void* const library = dlopen("libdw.so.1", RTLD_LAZY | RTLD_LOCAL);
  return library;
}

#define LIBDW(function) reinterpret_cast<decltype(&(function))>(dlsym(libdw(), #function))

// The places that an address stands for: its own line, then each call that was inlined there.
std::vector<SourceLine> inlined_places(Dwfl_Module* module, Dwarf_Addr address) {
  int line = 0;
  Dwfl_Line* row = LIBDW(dwfl_module_getsrc)(module, address);
  const char* file = LIBDW(dwfl_lineinfo)(row, nullptr, &line, nullptr, nullptr, nullptr);
  if (file == nullptr) return {};
  const char* compiled_in = LIBDW(dwfl_line_comp_dir)(row);
  const std::filesystem::path folder = compiled_in == nullptr ? "" : compiled_in;
  std::vector<SourceLine> places{{folder / file, static_cast<uint32_t>(line)}};

  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = LIBDW(dwfl_module_addrdie)(module, address, &bias);
  Dwarf_Files* files = nullptr;
  Dwarf_Die* scopes = nullptr;
  if (LIBDW(dwarf_getsrcfiles)(unit, &files, nullptr) != 0) return places;
  if (LIBDW(dwarf_getscopes)(unit, address - bias, &scopes) <= 0) return places;
  const Malloced<Dwarf_Die> innermost(scopes);
  const int count = LIBDW(dwarf_getscopes_die)(innermost.get(), &scopes);
  if (count <= 0) return places;
  const Malloced<Dwarf_Die> nesting(scopes);
  for (Dwarf_Die& scope : std::span(nesting.get(), count)) {
    const auto number = [&](unsigned name) {
      Dwarf_Attribute attribute;
      Dwarf_Word value = 0;
      LIBDW(dwarf_formudata)(LIBDW(dwarf_attr)(&scope, name, &attribute), &value);
      return static_cast<uint32_t>(value);
    };
    const char* caller = LIBDW(dwarf_filesrc)(files, number(DW_AT_call_file), nullptr, nullptr);
    if (caller != nullptr && number(DW_AT_call_line) != 0) places.push_back({folder / caller, number(DW_AT_call_line)});
  }
  return places;
}

bool is_launch_stub(std::string_view function) { return function.find("__device_stub_") != std::string_view::npos; }

// nvcc names the stub of _Z1kPi "__device_stub__Z1kPi", and mangles that again.
bool is_stub_of(std::string_view stub, const std::string& kernel) {
  return !kernel.empty() && stub.find("__device_stub_" + kernel) != std::string_view::npos;
}

// By its name alone, for code without debug information.
bool is_library_function(std::string_view function) {
  if (function.find("gridlock::") != std::string_view::npos) return true;
  std::string_view name = function.substr(0, function.find_first_of("<("));
  name.remove_prefix(name.rfind(' ') + 1);  // a template's return type
  const bool is_api = name.starts_with("cuda") && name.size() > 4 && (name[4] == ':' || std::isupper(name[4]) != 0);
  return is_api || name.starts_with("__") || name.starts_with("cub::") || name.starts_with("thrust::") ||
         name.starts_with("std::");
}

// This process's loaded objects, as libdw sees them.
class Process {
 public:
  Process() {
    if (dwfl_ == nullptr) return;
    LIBDW(dwfl_linux_proc_report)(dwfl_, getpid());
    LIBDW(dwfl_report_end)(dwfl_, nullptr, nullptr);
  }
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { LIBDW(dwfl_end)(dwfl_); }

  [[nodiscard]] Dwfl_Module* module_at(Dwarf_Addr address) const { return LIBDW(dwfl_addrmodule)(dwfl_, address); }

 private:
  // Only the objects' own debug information is used: the standard search may ask a server.
  static int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                                char**) {
    return -1;
  }

  Dwfl_Callbacks callbacks_{.find_elf = LIBDW(dwfl_linux_proc_find_elf), .find_debuginfo = find_no_debug_file};
  Dwfl* dwfl_ = LIBDW(dwfl_begin)(&callbacks_);
};

std::optional<HostPlace> users_place(const std::string& function, const std::vector<SourceLine>& places) {
  if (places.empty() && !function.empty() && !is_library_function(function)) return HostPlace{{}, function};
  for (const SourceLine& place : places) {
    if (!is_library_header(place.file)) return HostPlace{place, function};
  }
  return std::nullopt;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;  // or a kernel called "f" would become "float"
  const Malloced<char> demangled(__cxxabiv1::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return demangled ? demangled.get() : name;
}

std::string HostPlace::text() const {
  if (!where.file.empty())
    return fmt::format("{}:{}", std::filesystem::path(where.file).filename().string(), where.line);
  return function.empty() ? "an unknown place" : function;
}

HostPlace host_place(std::span<const void* const> return_addresses) {
  if (libdw() == nullptr) return {};
  const Process process;
  std::optional<HostPlace> kernel;  // its host function, which calls the stub, stands in if no caller is known
  std::string callee;
  for (const void* return_address : return_addresses) {
    const Dwarf_Addr call = reinterpret_cast<Dwarf_Addr>(return_address) - 1;
    Dwfl_Module* module = process.module_at(call);
    if (module == nullptr) continue;
    const char* symbol = LIBDW(dwfl_module_addrname)(module, call);
    const std::string name = symbol == nullptr ? "" : symbol;
    const bool is_kernel = is_stub_of(callee, name);
    callee = name;
    auto place = users_place(demangle(name), inlined_places(module, call));
    if (!place || is_launch_stub(name)) continue;
    if (!is_kernel) return *place;
    kernel = std::move(place);
  }
  return kernel.value_or(HostPlace{});
}

std::vector<const void*> call_stack() {
  std::vector<const void*> stack;
  stack.reserve(kDeepestStack);
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* argument) {
        auto& addresses = *static_cast<std::vector<const void*>*>(argument);
        addresses.push_back(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
        return addresses.size() < kDeepestStack ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

}  // namespace gridlock::binary
