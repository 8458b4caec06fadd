#include "takeover/takeover.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <unordered_map>

#include "report/report.h"
#include "session/journal.h"
#include "support/files.h"
#include "takeover/jump.h"
#include "takeover/linkage.h"

namespace gridlock::takeover {
namespace {

constexpr const char* kExecutable = "/proc/self/exe";

struct LoadedObject {
  const char* path;
  uint64_t base;
};

struct Patch {
  uint64_t function;
  std::array<char, kJumpSize> code;
};

// Those with a file, the executable first.
std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* argument) {
        auto& found = *static_cast<std::vector<LoadedObject>*>(argument);
        const char* path = found.empty() ? kExecutable : object->dlpi_name;
        if (std::strchr(path, '/') != nullptr) found.push_back({path, object->dlpi_addr});
        return 0;
      },
      &objects);
  return objects;
}

LoadedObject this_library() {
  Dl_info ignored;
  link_map* library = nullptr;
  dladdr1(reinterpret_cast<void*>(&this_library), &ignored, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  return {library->l_name, library->l_addr};
}

// Calls visit(name, address, size) for each function that is named as the runtime's are.
void for_each_entry_point(const binary::Elf::Symbols& symbols, uint64_t base, auto visit) {
  for (size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym symbol = symbols[index];
    if (!binary::is_defined_function(symbol)) continue;
    const std::string_view name = symbols.name_of(symbol);
    if (name.starts_with("cuda") || name.starts_with("__cuda")) visit(name, base + symbol.st_value, symbol.st_size);
  }
}

// Our exports are read from the file: dlsym needs a handle, and dlopen would run other libraries' constructors early.
std::vector<Patch> patches_for(const binary::Elf& elf, uint64_t base) {
  const LoadedObject library = this_library();
  const MappedFile file(library.path);
  std::unordered_map<std::string_view, uint64_t> ours;
  for_each_entry_point(binary::Elf(file.bytes()).symbols(".dynsym"), library.base,
                       [&](std::string_view name, uint64_t address, uint64_t) { ours.emplace(name, address); });

  std::vector<Patch> patches;
  for_each_entry_point(elf.symbols(".symtab"), base, [&](std::string_view name, uint64_t address, uint64_t size) {
    const auto replacement = ours.find(name);
    // One that has no room only jumps to another entry point.
    if (replacement == ours.end() || !has_room_for_jump(address, size)) return;
    const Patch patch{address, jump_to(replacement->second)};
    if (std::memcmp(reinterpret_cast<void*>(address), patch.code.data(), kJumpSize) != 0) patches.push_back(patch);
  });
  return patches;
}

void apply(const std::vector<Patch>& patches) {
  if (patches.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(patches, {}, &Patch::function);
  auto* start = reinterpret_cast<char*>(lowest.function & ~(getauxval(AT_PAGESZ) - 1));
  auto* end = reinterpret_cast<char*>(highest.function + kJumpSize);
  const auto protect = [&](int access) {
    if (mprotect(start, end - start, access) != 0) throw std::system_error(errno, std::generic_category());
  };
  protect(PROT_READ | PROT_WRITE | PROT_EXEC);
  for (const Patch& patch : patches) std::ranges::copy(patch.code, reinterpret_cast<char*>(patch.function));
  protect(PROT_READ | PROT_EXEC);
  __builtin___clear_cache(start, end);
}

// Going on would only show the program a machine without a GPU, which many tests take for a reason to pass.
[[noreturn]] void give_up(std::string message, char** environment) {
  if (environ == nullptr) environ = environment;  // the C library has not set it yet
  session::Journal::instance().unsupported(std::move(message));
  _exit(report::exit_status_of(report::Outcome::kUnsupported));
}

void take_over(const LoadedObject& object, bool is_executable, char** environment) {
  const auto name = [&] {
    std::error_code unreadable;
    return std::filesystem::weakly_canonical(object.path, unreadable).string();
  };
  try {
    const MappedFile file(object.path);
    const binary::Elf elf(file.bytes());
    const Linkage linkage = linkage_of(elf);
    if (linkage == Linkage::kStatic) apply(patches_for(elf, object.base));
    // NVIDIA's own libraries are stripped too, and merely linking one does no harm.
    if (linkage == Linkage::kStripped && is_executable) give_up(explain_stripped(name()), environment);
  } catch (const InputError&) {
    return;  // a file that is gone or may not be read, which is not one that the user has just built
  } catch (const std::exception& error) {
    give_up("cannot redirect the static CUDA runtime in " + name() + " (" + error.what() +
                "). Link it with nvcc -cudart shared",
            environment);
  }
}

}  // namespace

void take_over_static_runtimes(char** environment) noexcept {
  const int programs_errno = errno;
  const uint64_t own_base = this_library().base;
  const std::vector<LoadedObject> objects = loaded_objects();
  for (const LoadedObject& object : objects) {
    if (object.base != own_base) take_over(object, &object == &objects.front(), environment);
  }
  errno = programs_errno;
}

}  // namespace gridlock::takeover
