#include "gpu/identity.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "gpu/attributes.h"

namespace gridlock::gpu {
namespace {

constexpr int kBusAttribute = 33;
constexpr int kDeviceAttribute = 34;
constexpr int kDomainAttribute = 50;

}  // namespace

std::string PciAddress::text(int domain_digits) const {
  return fmt::format("{:0{}X}:{:02X}:{:02X}.0", domain, domain_digits, bus, device);
}

bool PciAddress::is_named_by(const char* name) const {
  const std::string whole = text();
  const std::array forms{whole, text(8), whole.substr(5), whole.substr(0, whole.size() - 2)};
  return std::ranges::any_of(forms, [&](const std::string& form) { return strcasecmp(form.c_str(), name) == 0; });
}

PciAddress pci_address(const Gpu& gpu, unsigned device) {
  return {attribute(gpu, kDomainAttribute).value(), attribute(gpu, kBusAttribute).value() + static_cast<int>(device),
          attribute(gpu, kDeviceAttribute).value()};
}

std::string uuid(unsigned device) { return fmt::format("gridlock-{:06}", device) + '\0'; }

std::string uuid_text(unsigned device) {
  const std::string bytes = uuid(device);
  std::string text = "GPU";
  for (size_t index = 0; index < bytes.size(); ++index) {
    const bool starts_group = index == 0 || (index >= 4 && index <= 10 && index % 2 == 0);
    text += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8_t>(bytes[index]));
  }
  return text;
}

}  // namespace gridlock::gpu
