// Asynchronous copies, between generic addresses.
#include <array>

#include "services/bulk_copy.h"
#include "services/family.h"

namespace gridlock::services {
namespace {

using abi::WarpCall;

constexpr size_t kBulkAlignment = 16;
constexpr size_t kZerosAlignment = 8;

// to, mbarrier, blocks to multicast to, from, size
void copy_bulk(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    std::vector<std::byte> data = bulk_buffer(call, lane, call.values[4][lane], kBulkAlignment);
    if (data.empty()) continue;
    call.read(lane, {}, call.values[3][lane], data, kBulkAlignment);
    deliver(call, lane, data, kBulkAlignment);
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

// to, mbarrier, blocks to multicast to, size
void fill_with_zeros(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const std::vector<std::byte> zeros = bulk_buffer(call, lane, call.values[3][lane], kZerosAlignment);
    if (!zeros.empty()) deliver(call, lane, zeros, kZerosAlignment);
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
