#include <fmt/format.h>

#include "binary/symbols.h"
#include "memory/address_space.h"

namespace gridlock::memory {
namespace {

std::string_view noun_for(Kind kind) {
  switch (kind) {
    case Kind::kManaged:
      return "managed allocation";
    case Kind::kPinned:
      return "pinned allocation";
    case Kind::kRegistered:
      return "registered host range";
    case Kind::kHeap:
      return "block from device malloc";
    default:
      return "allocation";
  }
}

std::string origin_of(const Allocation& allocation) {
  if (allocation.call_site == nullptr) return "";
  const binary::HostPlace place = binary::host_place(allocation.call_site);
  if (place.where.file.empty() && place.function.empty()) return "";
  return fmt::format(" made {} {}", place.where.file.empty() ? "in" : "at", place.text());
}

// "a 528-byte", but "an 8-byte" and "an 11000-byte".
std::string_view article_for(uint64_t number) {
  const std::string digits = fmt::to_string(number);
  const bool eleven_or_eighteen = digits.size() % 3 == 2 && (digits.starts_with("11") || digits.starts_with("18"));
  return digits.starts_with('8') || eleven_or_eighteen ? "an" : "a";
}

std::string name_of(const Allocation& allocation) {
  if (allocation.name.empty()) {
    return fmt::format("{} {}-byte {}{}", allocation.freed ? "a freed" : article_for(allocation.bytes),
                       allocation.bytes, noun_for(allocation.kind), origin_of(allocation));
  }
  if (allocation.kind == Kind::kDevice) return allocation.name;
  return fmt::format("the {} {}", allocation.kind == Kind::kConstant ? "constant" : "variable", allocation.name);
}

}  // namespace

std::string AddressSpace::describe(uint64_t address) const {
  const std::optional<Allocation> allocation = nearest(address);
  if (!allocation) {
    return address == 0 ? "a null pointer" : fmt::format("address {:#x}, which is in no allocation", address);
  }
  const std::string name = name_of(*allocation);
  if (address < allocation->address) {
    const uint64_t before = allocation->address - address;
    return fmt::format("{} byte{} before {}", before, before == 1 ? "" : "s", name);
  }
  const uint64_t offset = address - allocation->address;
  if (allocation->name.empty()) return fmt::format("byte {} of {}", offset, name);
  if (offset >= allocation->bytes) return fmt::format("byte {} of {}, which has {}", offset, name, allocation->bytes);
  return offset == 0 || allocation->kind == Kind::kDevice ? name : fmt::format("byte {} of {}", offset, name);
}

}  // namespace gridlock::memory
