#pragma once

#include <span>
#include <string_view>

#include "abi/service.h"

namespace gridlock::services {

struct NamedService {
  std::string_view name;
  abi::Service run;
};
using Family = std::span<const NamedService>;

#define FAMILY(name) Family name##_services();
#include "services/families.inc"
#undef FAMILY

}  // namespace gridlock::services
