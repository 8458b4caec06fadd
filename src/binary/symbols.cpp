#include "binary/symbols.h"

#include <cxxabi.h>
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <unwind.h>

#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "support/library_headers.h"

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

// "app::download" for "std::vector<int> app::download<int>(int const*)".
std::string bare_name(std::string_view function) {
  std::string name;
  int depth = 0;
  for (size_t index = 0; index < function.size(); ++index) {
    constexpr std::string_view kUnnamed = "(anonymous namespace)::";
    if (function.substr(index).starts_with(kUnnamed)) index += kUnnamed.size();
    const char letter = index < function.size() ? function[index] : '(';
    if (depth == 0 && letter == '(') break;
    if (depth == 0 && function.substr(index).starts_with("::{lambda")) break;
    if (letter == '<') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>') --depth;
  }
  return name.substr(name.rfind(' ') + 1);
}

// By its name alone, for code without debug information.
bool is_library_function(std::string_view function) {
  if (function.find("gridlock::") != std::string_view::npos) return true;
  const std::string name = bare_name(function);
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

  [[nodiscard]] bool is_preloaded_library(const Dwfl_Module* module) const {
    return module == module_at(reinterpret_cast<Dwarf_Addr>(&libdw)) && module != module_at(getauxval(AT_ENTRY));
  }

 private:
  // Only the objects' own debug information is used: the standard search may ask a server.
  static int find_no_debug_file(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                                char**) {
    return -1;
  }

  Dwfl_Callbacks callbacks_{.find_elf = LIBDW(dwfl_linux_proc_find_elf), .find_debuginfo = find_no_debug_file};
  Dwfl* dwfl_ = LIBDW(dwfl_begin)(&callbacks_);
};

// A call, inlined or not.
struct Frame {
  std::string symbol;
  SourceLine where;  // empty without debug information
};

std::vector<Frame> frames_of(std::span<const void* const> return_addresses) {
  const Process process;
  std::vector<Frame> frames;
  for (const void* return_address : return_addresses) {
    const Dwarf_Addr call = reinterpret_cast<Dwarf_Addr>(return_address) - 1;
    Dwfl_Module* module = process.module_at(call);
    if (module == nullptr || process.is_preloaded_library(module)) continue;
    const char* symbol = LIBDW(dwfl_module_addrname)(module, call);
    std::vector<SourceLine> places = inlined_places(module, call);
    if (places.empty()) places.emplace_back();
    for (SourceLine& place : places) frames.push_back({symbol == nullptr ? "" : symbol, std::move(place)});
  }
  return frames;
}

bool is_users(const Frame& frame) {
  if (!frame.where.file.empty()) return !is_library_header(frame.where.file);
  return !frame.symbol.empty() && !is_library_function(demangle(frame.symbol));
}

// A kernel is also a host function, which only calls the stub that nvcc writes for it.
bool is_kernel(const Frame& frame, const Frame& callee) {
  if (!callee.where.file.empty()) return callee.where.file.ends_with(".stub.c");
  const bool calls_templates_stub = callee.symbol.find("__wrapper__device_stub_") != std::string::npos;
  return calls_templates_stub || callee.symbol.find("__device_stub_" + frame.symbol) != std::string::npos;
}

// Numba puts its whole configuration in one.
std::string without_abi_tags(std::string name) {
  for (size_t tag = 0; (tag = name.find("[abi:", tag)) != std::string::npos;)
    name.erase(tag, name.find(']', tag) - tag + 1);
  return name;
}

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!symbol.starts_with("_Z")) return name;  // or a kernel called "f" would become "float"
  const Malloced<char> demangled(__cxxabiv1::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr));
  return demangled ? without_abi_tags(demangled.get()) : name;
}

std::string HostPlace::text() const {
  if (!where.file.empty())
    return fmt::format("{}:{}", std::filesystem::path(where.file).filename().string(), where.line);
  return function.empty() ? "an unknown place" : function;
}

HostPlace host_place(std::span<const void* const> return_addresses) {
  if (libdw() == nullptr) return {};
  const std::vector<Frame> frames = frames_of(return_addresses);
  HostPlace best;
  for (size_t index = 0; index < frames.size(); ++index) {
    if (!is_users(frames[index])) continue;
    best = {frames[index].where, bare_name(demangle(frames[index].symbol))};
    if (index == 0 || !is_kernel(frames[index], frames[index - 1])) break;
  }
  return best;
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
