#include "device/options.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <set>

#include "gpu/identity.h"
#include "support/text.h"

namespace gridlock::device {
namespace {

constexpr unsigned kMostConnections = 32;

}  // namespace

// CUDA reads the list up to its first invalid entry, and takes a repeated one to void it.
unsigned count_visible(std::string_view list, unsigned devices) {
  std::set<unsigned> seen;
  for (const std::string_view entry : pieces_of(list, ',')) {
    std::optional<unsigned> index = whole_number<unsigned>(trimmed(entry));
    for (unsigned device = 0; device < devices; ++device) {
      if (trimmed(entry) == gpu::uuid_text(device)) index = device;
    }
    if (!index || *index >= devices) break;
    if (!seen.insert(*index).second) return 0;
  }
  return seen.size();
}

Options with_cuda_environment(Options options) {
  if (const char* list = std::getenv("CUDA_VISIBLE_DEVICES")) options.devices = count_visible(list, options.devices);
  if (const char* mode = std::getenv("CUDA_MODULE_LOADING")) options.lazy_loading = std::string_view(mode) != "EAGER";
  if (const char* on = std::getenv("CUDA_LAUNCH_BLOCKING")) options.blocking_launches = std::string_view(on) == "1";
  if (const char* count = std::getenv("CUDA_DEVICE_MAX_CONNECTIONS")) {
    options.connections = std::clamp(whole_number<unsigned>(count).value_or(options.connections), 1U, kMostConnections);
  }
  return options;
}

}  // namespace gridlock::device
