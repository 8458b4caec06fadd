#include "gpu/fields.h"

#include <algorithm>
#include <array>

#include "support/text.h"

namespace gridlock::gpu {
namespace {

constexpr std::array<std::string_view, 3> kKindNames = {"card", "integrated", "mig"};

}  // namespace

std::string_view name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }

std::optional<Kind> parse_kind(std::string_view text) {
  const auto found = std::ranges::find(kKindNames, text);
  if (found == kKindNames.end()) return std::nullopt;
  return static_cast<Kind>(found - kKindNames.begin());
}

std::optional<ComputeCapability> parse_capability(std::string_view text) {
  const auto parts = pieces_of(text, '.');
  if (parts.size() != 2) return std::nullopt;
  const auto major = whole_number<uint8_t>(parts[0]);
  const auto minor = whole_number<uint8_t>(parts[1]);
  if (!major || !minor || *major == 0 || *minor > 9) return std::nullopt;
  return ComputeCapability{*major, *minor};
}

}  // namespace gridlock::gpu
