#include "ptx/types.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "support/error.h"

namespace gridlock::ptx {
namespace {

struct Traits {
  Type type;
  std::string_view name;
  Kind kind;
  unsigned bits;
};

constexpr Traits kTypes[] = {
#define TYPE(enumerator, name, kind, bits) {Type::k##enumerator, name, Kind::kind, bits},
#include "ptx/types.inc"
#undef TYPE
};

const Traits& traits(Type type) { return kTypes[static_cast<size_t>(type)]; }

}  // namespace

Kind kind(Type type) { return traits(type).kind; }
unsigned bits(Type type) { return traits(type).bits; }
std::string_view name(Type type) { return traits(type).name; }

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(kTypes, name, &Traits::name);
  return found == std::end(kTypes) ? std::nullopt : std::optional(found->type);
}

Type type_of(Kind kind, unsigned bits) {
  for (const Traits& candidate : kTypes) {
    if (candidate.kind == kind && candidate.bits == bits) return candidate.type;
  }
  throw InputError(fmt::format("PTX has no such type of {} bits", bits));
}

}  // namespace gridlock::ptx
