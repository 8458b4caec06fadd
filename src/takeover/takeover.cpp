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

#include "report/report.h"
#include "session/journal.h"
#include "support/files.h"
#include "takeover/closed_libraries.h"
#include "takeover/exports.h"
#include "takeover/linkage.h"
#include "takeover/refusal.h"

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

// A static runtime's entry points jump to ours. So do a closed library's, or else they refuse.
// Our exports are read from the file: dlsym needs a handle, and dlopen would run other libraries' constructors early.
std::vector<Patch> patches_for(const binary::Elf& elf, uint64_t base, bool is_closed) {
  const LoadedObject library = this_library();
  const MappedFile file(library.path);
  const Exports ours(binary::Elf(file.bytes()), !is_closed && uses_cuda12(elf));

  std::vector<Patch> patches;
  const binary::Elf::Symbols symbols = elf.symbols(is_closed ? ".dynsym" : ".symtab");
  for (size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym symbol = symbols[index];
    const uint64_t address = base + symbol.st_value;
    // One that has no room only jumps to another entry point.
    if (!binary::is_defined_function(symbol) || !has_room_for_jump(address, symbol.st_size)) continue;
    const std::string_view name = symbols.name_of(symbol);
    if (is_closed ? closed_library_of(name) == nullptr : !name.starts_with("cuda") && !name.starts_with("__cuda"))
      continue;
    const auto own = ours.find(name);
    if (!own && !is_closed) continue;
    const Patch patch{address, own ? jump_to(library.base + own->offset) : refusing_code()};
    if (std::memcmp(reinterpret_cast<void*>(address), patch.code.data(), kJumpSize) != 0) patches.push_back(patch);
  }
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
    const bool is_closed = closed_library_at(object.path) != nullptr;
    if (is_closed || linkage == Linkage::kStatic) apply(patches_for(elf, object.base, is_closed));
    // Many libraries are stripped, and merely linking one does no harm.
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
