#include "takeover/loaded_object.h"

#include <sys/auxv.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <system_error>

namespace gridlock::takeover {
namespace {

int access_at(const LoadedObject& object, uint64_t address) {
  for (const Elf64_Phdr& segment : object.segments) {
    if (segment.p_type != PT_LOAD || address - object.base - segment.p_vaddr >= segment.p_memsz) continue;
    return PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
           ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
  }
  throw std::system_error(EFAULT, std::generic_category());
}

}  // namespace

void LoadedObject::edit(uint64_t start, uint64_t end, const std::function<void()>& write) const {
  const int access = access_at(*this, start);
  auto* first = reinterpret_cast<char*>(start & ~(getauxval(AT_PAGESZ) - 1));
  auto* last = reinterpret_cast<char*>(end);
  const auto protect = [&](int wanted) {
    if (mprotect(first, last - first, wanted) != 0) throw std::system_error(errno, std::generic_category());
  };
  protect(access | PROT_WRITE);
  write();
  protect(access);
  __builtin___clear_cache(first, last);
}

std::vector<LoadedObject> loaded_objects() {
  std::vector<LoadedObject> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* argument) {
        auto& found = *static_cast<std::vector<LoadedObject>*>(argument);
        const char* path = found.empty() ? "/proc/self/exe" : object->dlpi_name;
        if (std::strchr(path, '/') != nullptr)
          found.push_back({path, object->dlpi_addr, {object->dlpi_phdr, object->dlpi_phnum}, found.empty()});
        return 0;
      },
      &objects);
  return objects;
}

LoadCounts load_counts() {
  LoadCounts counts;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* result) {
        *static_cast<LoadCounts*>(result) = {object->dlpi_adds, object->dlpi_subs};
        return 1;
      },
      &counts);
  return counts;
}

}  // namespace gridlock::takeover
