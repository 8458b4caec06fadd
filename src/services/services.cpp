#include "services/services.h"

#include <string>

#include "services/family.h"
#include "support/error.h"

namespace gridlock::services {

abi::Service find(std::string_view name) {
  const Family families[] = {
#define FAMILY(name) name##_services(),
#include "services/families.inc"
#undef FAMILY
  };
  for (const Family family : families) {
    for (const NamedService& service : family) {
      if (service.name == name) return service.run;
    }
  }
  throw Unsupported("the device service " + std::string(name));
}

}  // namespace gridlock::services
