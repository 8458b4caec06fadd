#include "checks/leaks.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <map>

#include "binary/symbols.h"
#include "support/wording.h"

namespace gridlock::checks {
namespace {

using memory::Kind;

struct Leak {
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// The kind of memory, and how to free it.
std::pair<std::string_view, std::string_view> words_for(Kind kind) {
  if (kind == Kind::kHeap) return {"the device heap", "free() in a kernel"};
  if (kind == Kind::kMapped) return {"mapped memory", "cuMemUnmap"};
  if (kind == Kind::kPinned) return {"pinned memory", "cudaFreeHost"};
  return {kind == Kind::kManaged ? "managed memory" : "device memory", "cudaFree"};
}

// PyTorch keeps its workspaces and its cache of pinned memory to the end, and its users cannot free them.
bool is_kept_by_framework(const void* call_site) {
  Dl_info object{};
  if (dladdr(call_site, &object) == 0) return false;
  const std::string_view path = object.dli_fname;
  return path.ends_with("/libc10_cuda.so") || path.ends_with("/libtorch_cuda.so");
}

report::Finding describe(const void* call_site, Kind kind, Leak leak) {
  const auto [memory, remedy] = words_for(kind);
  const binary::HostPlace place =
      call_site == nullptr ? binary::HostPlace{.function = "a kernel"} : binary::host_place(call_site);
  report::Finding finding{.cause = report::Cause::kLeak,
                          .message = fmt::format("{} of {} that {} allocated {} never freed", size_text(leak.bytes),
                                                 memory, place.text(), leak.bytes == 1 ? "is" : "are"),
                          .facts = {{"count", counted(leak.count, "allocation")}},
                          .help = {fmt::format("free it with {}.", remedy)}};
  if (!place.where.file.empty()) finding.labels = {{place.where, "allocated here"}};
  return finding;
}

}  // namespace

void Leaks::report_live(std::optional<device::TenantId> tenant) const {
  std::map<std::pair<const void*, Kind>, Leak> leaks;
  for (const memory::Allocation& allocation : memory_.live()) {
    const bool is_programs = allocation.name.empty() && allocation.kind != Kind::kRegistered;
    if (!is_programs || allocation.tenant != tenant.value_or(allocation.tenant)) continue;
    Leak& leak = leaks[{allocation.call_site, allocation.kind}];
    ++leak.count;
    leak.bytes += allocation.bytes;
  }
  for (const auto& [origin, leak] : leaks) {
    if (!is_kept_by_framework(origin.first)) sink_.finding(describe(origin.first, origin.second, leak));
  }
}

}  // namespace gridlock::checks
