#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "abi/service_variants.h"
#include "services/family.h"
#include "services/texture_object.h"

namespace gridlock::services {
namespace {

using abi::TexelAccess;
using abi::WarpCall;

constexpr size_t kWidestAccess = 32;

// Nothing for an access that lies outside and is to be dropped. The first coordinate counts bytes.
std::optional<uint64_t> locate(WarpCall& call, unsigned lane, TextureObject& object, TexelAccess access) {
  const abi::Texture& surface = object.select(lane);
  const abi::Image image = object.image();
  const auto operand = [&](size_t index) -> int64_t { return static_cast<int32_t>(call.values[index][lane]); };
  const int64_t bytes = access.elements * access.element_bytes;
  const int64_t row_bytes = int64_t{image.size[0]} * surface.format.bytes();
  const std::array wanted{operand(abi::kCoordinates), operand(abi::kCoordinates + 1),
                          operand(access.dimensions == 3 ? abi::kCoordinates + 2 : abi::kLayer)};
  const std::array<int64_t, 3> last{row_bytes - bytes, image.size[1] - 1, image.size[2] - 1};
  std::array<int64_t, 3> at{};
  for (size_t axis = 0; axis < at.size(); ++axis) at[axis] = std::max<int64_t>(std::min(wanted[axis], last[axis]), 0);

  if (at != wanted && access.outside == TexelAccess::Outside::kZero) return std::nullopt;
  if (at != wanted && access.outside == TexelAccess::Outside::kTrap) {
    call.fault(lane, abi::Fault::kIllegalAddress,
               fmt::format("reaches byte {}, row {}, slice {} of a surface of {} bytes x {} x {}", wanted[0], wanted[1],
                           wanted[2], row_bytes, image.size[1], image.size[2]));
  }
  return image.row(at[1], at[2]) + at[0];
}

template <bool kStores>
void transfer(WarpCall& call) {
  const auto access = abi::from_variant<TexelAccess>(call.variant);
  TextureObject object(call);
  for (const unsigned lane : EachLane{call.lanes}) {
    std::array<std::byte, kWidestAccess> buffer{};
    const std::span data(buffer.data(), access.elements * access.element_bytes);
    const std::optional<uint64_t> address = locate(call, lane, object, access);
    if (!kStores && address) call.read(lane, {abi::Space::kGlobal}, *address, data, data.size());
    for (size_t index = 0; index < access.elements; ++index) {
      std::byte* element = &data[index * access.element_bytes];
      if constexpr (kStores) {
        std::memcpy(element, &call.values[abi::kSurfaceData + index][lane], access.element_bytes);
      } else {
        std::memcpy(&(call.values[index][lane] = 0), element, access.element_bytes);
      }
    }
    if (kStores && address) call.write(lane, {abi::Space::kGlobal}, *address, data, data.size());
  }
}

constexpr NamedService kServices[] = {{"surface.load", transfer<false>}, {"surface.store", transfer<true>}};

}  // namespace

Family surface_services() { return kServices; }

}  // namespace gridlock::services
