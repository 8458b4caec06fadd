#include "services/bulk_copy.h"

#include <fmt/core.h>

#include <cstring>

#include "services/mbarrier.h"

namespace gridlock::services {
namespace {

constexpr uint64_t kSharedAddresses = uint64_t{1} << abi::kSharedRankShift;

uint64_t in_block(uint64_t address, unsigned rank) {
  return (address & ~(0xff * kSharedAddresses)) | ((rank + 1) * kSharedAddresses);
}

}  // namespace

std::vector<std::byte> bulk_buffer(abi::WarpCall& call, unsigned lane, uint64_t size, size_t unit) {
  if (size % unit != 0) {
    call.fault(lane, abi::Fault::kMisaligned,
               fmt::format("asks for a bulk operation on {} bytes, which is not a multiple of {}", size, unit));
  }
  if (size > kSharedAddresses) {
    call.fault(lane, abi::Fault::kIllegalAddress,
               fmt::format("asks for a bulk operation on {} bytes, more than shared memory holds", size));
  }
  return std::vector<std::byte>(size);
}

void write_or_reduce(abi::WarpCall& call, unsigned lane, abi::BulkCopy form, uint64_t to,
                     std::span<const std::byte> data, size_t alignment) {
  if (form.reduction == abi::Atomic::kExchange) return call.write(lane, {}, to, data, alignment);
  const abi::Access access{abi::Space::kGeneric, abi::Order::kRelaxed, abi::Scope::kGpu, form.reduction};
  for (size_t offset = 0; offset < data.size(); offset += form.element_bytes) {
    uint64_t element = 0;
    std::memcpy(&element, &data[offset], form.element_bytes);
    call.reduce(lane, access, to + offset, element, form.element_bytes);
  }
}

void deliver(abi::WarpCall& call, unsigned lane, std::span<const std::byte> data, size_t alignment) {
  const auto form = abi::from_variant<abi::BulkCopy>(call.variant);
  deliver(call, lane, data.size(), [&](uint64_t to) { write_or_reduce(call, lane, form, to, data, alignment); });
}

void deliver(abi::WarpCall& call, unsigned lane, size_t bytes, const std::function<void(uint64_t)>& write) {
  const auto form = abi::from_variant<abi::BulkCopy>(call.variant);
  for (const unsigned rank : EachLane{form.multicast ? static_cast<LaneMask>(call.values[2][lane]) : 1}) {
    const auto place = [&](uint64_t address) { return form.multicast ? in_block(address, rank) : address; };
    write(place(call.values[0][lane]));
    if (form.signals) complete_bytes(call, lane, place(call.values[1][lane]), bytes);
  }
}

}  // namespace gridlock::services
