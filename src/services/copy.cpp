// Asynchronous copies, between generic addresses.
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <vector>

#include "abi/service_variants.h"
#include "services/family.h"
#include "services/mbarrier.h"

namespace gridlock::services {
namespace {

using abi::WarpCall;

constexpr size_t kBulkAlignment = 16;
constexpr size_t kZerosAlignment = 8;
constexpr uint64_t kSharedAddresses = uint64_t{1} << abi::kSharedRankShift;

uint64_t in_block(uint64_t address, unsigned rank) {
  return (address & ~(0xff * kSharedAddresses)) | ((rank + 1) * kSharedAddresses);
}

// One end of every bulk operation is in shared memory.
std::vector<std::byte> buffer_for(WarpCall& call, unsigned lane, uint64_t size, size_t unit) {
  if (size % unit != 0) {
    call.fault(lane, abi::Fault::kIllegalInstruction,
               fmt::format("asks for a bulk operation on {} bytes, which is not a multiple of {}", size, unit));
  }
  if (size > kSharedAddresses) {
    call.fault(lane, abi::Fault::kIllegalAddress,
               fmt::format("asks for a bulk operation on {} bytes, more than shared memory holds", size));
  }
  return std::vector<std::byte>(size);
}

void deliver(WarpCall& call, unsigned lane, abi::BulkCopy form, uint64_t to, std::span<const std::byte> data) {
  if (form.reduction == abi::Atomic::kExchange) return call.write(lane, {}, to, data, kBulkAlignment);
  const abi::Access access{abi::Space::kGeneric, abi::Order::kRelaxed, abi::Scope::kGpu, form.reduction};
  for (size_t offset = 0; offset < data.size(); offset += form.element_bytes) {
    uint64_t element = 0;
    std::memcpy(&element, &data[offset], form.element_bytes);
    call.reduce(lane, access, to + offset, element, form.element_bytes);
  }
}

// to, mbarrier, blocks to multicast to, from, size
void copy_bulk(WarpCall& call) {
  const auto form = abi::from_variant<abi::BulkCopy>(call.variant);
  for (const unsigned lane : EachLane{call.lanes}) {
    std::vector<std::byte> data = buffer_for(call, lane, call.values[4][lane], kBulkAlignment);
    if (data.empty()) continue;
    call.read(lane, {}, call.values[3][lane], data, kBulkAlignment);
    for (const unsigned rank : EachLane{form.multicast ? static_cast<LaneMask>(call.values[2][lane]) : 1}) {
      const auto place = [&](uint64_t address) { return form.multicast ? in_block(address, rank) : address; };
      deliver(call, lane, form, place(call.values[0][lane]), data);
      if (form.signals) complete_bytes(call, lane, place(call.values[1][lane]), data.size());
    }
  }
}

// to, from, bytes to read; zeros fill the rest of the `variant` bytes
void copy_part(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    std::array<std::byte, kBulkAlignment> data{};
    const std::span source = std::span(data).first(call.values[2][lane]);
    if (!source.empty()) call.read(lane, {}, call.values[1][lane], source, call.variant);
    call.write(lane, {}, call.values[0][lane], std::span(data).first(call.variant), call.variant);
  }
}

// to, size
void fill_with_zeros(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const std::vector<std::byte> zeros = buffer_for(call, lane, call.values[1][lane], kZerosAlignment);
    if (!zeros.empty()) call.write(lane, {}, call.values[0][lane], zeros, kZerosAlignment);
  }
}

constexpr NamedService kServices[] = {
    {"copy.bulk", copy_bulk},
    {"copy.part", copy_part},
    {"copy.zeros", fill_with_zeros},
};

}  // namespace

Family copy_services() { return kServices; }

}  // namespace gridlock::services
