#include "api/call_site.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "binary/elf.h"
#include "binary/symbols.h"
#include "support/error.h"
#include "support/files.h"

namespace gridlock::api {
namespace {

// By its mangled name: cudaMalloc<T>, a lambda inside one such, or anything in cub::, thrust:: or cuda::.
bool is_wrapper(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return false;
  const std::string_view name = symbol.substr(std::min(symbol.find_first_not_of("_ZLNK"), symbol.size()));
  if (name.starts_with("3cub") || name.starts_with("6thrust") || name.starts_with("4cuda")) return true;
  const std::string_view bare = name.substr(std::min(name.find_first_not_of("0123456789"), name.size()));
  return bare.size() > 4 && bare.starts_with("cuda") && std::isupper(bare[4]) != 0;
}

// The wrappers in the objects that have called so far.
class Wrappers {
 public:
  bool contains(const void* address) {
    const std::lock_guard guard(mutex_);
    const auto [answer, is_new] = answers_.try_emplace(address);
    if (is_new) answer->second = look_up(address);
    return answer->second;
  }

 private:
  using Extents = std::map<uint64_t, uint64_t>;  // end, start

  static Extents read_extents(const link_map& object) {
    Extents extents;
    try {
      const MappedFile file(*object.l_name == '\0' ? "/proc/self/exe" : object.l_name);
      const binary::Elf::Symbols symbols = binary::Elf(file.bytes()).symbols(".symtab");
      for (size_t i = 0; i < symbols.size(); ++i) {
        const Elf64_Sym symbol = symbols[i];
        if (binary::is_defined_function(symbol) && is_wrapper(symbols.name_of(symbol))) {
          extents[symbol.st_value + symbol.st_size] = symbol.st_value;
        }
      }
    } catch (const InputError&) {
      return {};  // a deleted library's calls are then placed less well, and no more
    }
    return extents;
  }

  bool look_up(const void* address) {
    dl_find_object found{};
    if (_dl_find_object(const_cast<void*>(address), &found) != 0) return false;
    const link_map& object = *found.dlfo_link_map;
    const auto [entry, is_new] = by_object_.try_emplace(object.l_name);
    if (is_new) entry->second = read_extents(object);
    const uint64_t offset = reinterpret_cast<uint64_t>(address) - object.l_addr;
    const auto extent = entry->second.lower_bound(offset);
    return extent != entry->second.end() && extent->second < offset;
  }

  std::mutex mutex_;
  std::unordered_map<const void*, bool> answers_;
  std::map<std::string, Extents> by_object_;
};

}  // namespace

const void* users_call_site(const void* return_address) {
  static Wrappers& wrappers = *new Wrappers;
  if (!wrappers.contains(return_address)) return return_address;
  const std::vector<const void*> stack = binary::call_stack();
  const auto outside = std::find_if_not(std::ranges::find(stack, return_address), stack.end(),
                                        [](const void* address) { return wrappers.contains(address); });
  return outside != stack.end() ? *outside : return_address;
}

}  // namespace gridlock::api
