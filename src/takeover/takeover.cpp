#include "takeover/takeover.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "report/report.h"
#include "session/journal.h"
#include "support/files.h"
#include "takeover/closed_libraries.h"
#include "takeover/compilers.h"
#include "takeover/exports.h"
#include "takeover/linkage.h"
#include "takeover/loaded_object.h"
#include "takeover/refusal.h"

namespace gridlock::takeover {
namespace {

struct Patch {
  uint64_t function;
  std::array<char, kJumpSize> code;
};

LoadedObject this_library() {
  Dl_info ignored;
  link_map* library = nullptr;
  dladdr1(reinterpret_cast<void*>(&this_library), &ignored, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP);
  return {library->l_name, library->l_addr};
}

// A runtime's entry points jump to ours. So do a closed library's, or else they refuse.
// Our exports are read from the file: dlsym needs a handle, and dlopen would run other libraries' constructors early.
std::vector<Patch> patches_for(const binary::Elf& elf, std::string_view table, uint64_t base, bool is_closed) {
  const LoadedObject library = this_library();
  const MappedFile file(library.path);
  const Exports ours(binary::Elf(file.bytes()), !is_closed && uses_cuda12(elf));

  std::vector<Patch> patches;
  const binary::Elf::Symbols symbols = elf.symbols(table);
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

void write_patches(const LoadedObject& object, const std::vector<Patch>& patches) {
  if (patches.empty()) return;
  const auto [lowest, highest] = std::ranges::minmax(patches, {}, &Patch::function);
  object.edit(lowest.function, highest.function + kJumpSize, [&] {
    for (const Patch& patch : patches) std::ranges::copy(patch.code, reinterpret_cast<char*>(patch.function));
  });
}

// Going on would only show the program a machine without a GPU, which many tests take for a reason to pass.
[[noreturn]] void give_up(std::string message, char** environment) {
  if (environ == nullptr) environ = environment;  // the C library has not set it yet
  session::Journal::instance().unsupported(std::move(message));
  _exit(report::exit_status_of(report::Outcome::kUnsupported));
}

std::string name_of(const LoadedObject& object) {
  std::error_code unreadable;
  return std::filesystem::weakly_canonical(object.path, unreadable).string();
}

void take_over(const LoadedObject& object, char** environment) {
  const MappedFile file(object.path);
  const binary::Elf elf(file.bytes());
  if (is_compiler_library(object.path)) return wrap_compiler_library(object, elf);
  if (closed_library_at(object.path) != nullptr)
    return write_patches(object, patches_for(elf, ".dynsym", object.base, true));
  const Linkage linkage = linkage_of(elf);
  if (linkage == Linkage::kStatic) write_patches(object, patches_for(elf, ".symtab", object.base, false));
  if (linkage == Linkage::kIsRuntime) write_patches(object, patches_for(elf, ".dynsym", object.base, false));
  // Many libraries are stripped, and merely linking one does no harm.
  if (linkage == Linkage::kStripped && object.is_executable) give_up(explain_stripped(name_of(object)), environment);
}

// The objects that have not been seen before.
std::vector<LoadedObject> new_objects() {
  static LoadCounts known_counts;
  static auto& known = *new std::set<uint64_t>;
  const LoadCounts counts = load_counts();
  if (counts == known_counts) return {};
  if (std::exchange(known_counts, counts).removed != counts.removed) known.clear();  // another may have its address
  known.insert(this_library().base);
  std::vector<LoadedObject> objects = loaded_objects();
  std::erase_if(objects, [](const LoadedObject& object) { return !known.insert(object.base).second; });
  return objects;
}

}  // namespace

void take_over_new_objects(char** environment) noexcept {
  const int programs_errno = errno;
  for (const LoadedObject& object : new_objects()) {
    try {
      take_over(object, environment);
    } catch (const InputError&) {
      continue;  // a file that is gone or may not be read, which is not one that the user has just built
    } catch (const std::exception& error) {
      give_up("cannot redirect the CUDA calls in " + name_of(object) + " (" + error.what() +
                  "). If it has a static runtime, link it with nvcc -cudart shared",
              environment);
    }
  }
  errno = programs_errno;
}

}  // namespace gridlock::takeover
