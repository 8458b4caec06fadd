#include "device/transfer.h"

#include <cstring>
#include <memory>
#include <vector>

#include "device/stream_observer.h"

namespace gridlock::device {
namespace {

// A Place, found in the table of allocations.
struct Rows {
  enum class Memory : uint8_t { kDevice, kHostVisible, kPageable };

  std::byte* start = nullptr;
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
  Memory memory = Memory::kPageable;
  Range range;

  [[nodiscard]] std::byte* row(uint64_t y, uint64_t z) const { return start + y * row_pitch + z * slice_pitch; }
};
using Memory = Rows::Memory;

// From the first byte to the last.
uint64_t span_of(const Place& place, Extent extent) {
  require(extent.height == 1 || extent.width <= place.row_pitch, Refusal::kInvalidPitch);
  uint64_t rows = 0;
  uint64_t slices = 0;
  uint64_t span = 0;
  require(!__builtin_mul_overflow(extent.height - 1, place.row_pitch, &rows) &&
          !__builtin_mul_overflow(extent.depth - 1, place.slice_pitch, &slices) &&
          !__builtin_add_overflow(rows, slices, &span) && !__builtin_add_overflow(span, extent.width, &span));
  return span;
}

Rows find(const memory::AddressSpace& memory, const Place& place, Extent extent) {
  const Range range{place.address, span_of(place, extent)};
  if (const std::optional<memory::Region> region = memory.resolve(place.address)) {
    const uint64_t offset = place.address - region->address;
    require(range.bytes <= region->bytes - offset);
    return {region->storage + offset, place.row_pitch, place.slice_pitch,
            region->host_visible ? Memory::kHostVisible : Memory::kDevice, range};
  }
  require(place.address != 0 && !place.on_device && !memory.owns(place.address));
  return {reinterpret_cast<std::byte*>(place.address), place.row_pitch, place.slice_pitch, Memory::kPageable, range};
}

Rows find(const memory::AddressSpace& memory, const Fill& fill) {
  require(fill.value_bytes == 1 || fill.value_bytes == 2 || fill.value_bytes == 4);
  require(fill.to.address % fill.value_bytes == 0 && fill.extent.width % fill.value_bytes == 0);
  const Rows rows = find(memory, fill.to, fill.extent);
  require(rows.memory != Memory::kPageable);
  return rows;
}

void for_each_row(Extent extent, auto action) {
  for (uint64_t z = 0; z < extent.depth; ++z) {
    for (uint64_t y = 0; y < extent.height; ++y) action(y, z);
  }
}

void copy_rows(const Rows& to, const Rows& from, Extent extent) {
  for_each_row(extent, [&](uint64_t y, uint64_t z) { std::memmove(to.row(y, z), from.row(y, z), extent.width); });
}

void fill_rows(const Rows& to, const Fill& fill) {
  for_each_row(fill.extent, [&](uint64_t y, uint64_t z) {
    std::byte* row = to.row(y, z);
    if (fill.value_bytes == 1) {
      std::memset(row, static_cast<int>(fill.value), fill.extent.width);
      return;
    }
    for (uint64_t x = 0; x < fill.extent.width; x += fill.value_bytes)
      std::memcpy(row + x, &fill.value, fill.value_bytes);
  });
}

std::optional<Box> box_of(const Rows& rows, Extent extent) {
  if (rows.memory == Memory::kPageable) return std::nullopt;
  return Box{rows.range.address, extent.width, extent.height, extent.depth, rows.row_pitch, rows.slice_pitch};
}

// Runs `work` now, unless the stream has something before it, an observer must see it in the stream, or a seed is to
// decide when it lands.
bool run_at_once(Context& context, const StreamRef& stream, Form form, bool waits, uint64_t bytes, auto work) {
  if (context.options().policy != nullptr && form != Form::kSynchronous) return false;
  engine::Lock lock = context.lock();
  if (context.engine().is_observed() || !context.queues().work_before(stream).empty()) return false;
  if (waits) context.wait(lock, stream->tenant, {});
  if (context.queues().fault(stream->tenant)) return true;
  for (StreamObserver* observer : context.queues().observers()) observer->transferred_at_once(*stream, bytes, waits);
  lock.unlock();
  work();
  lock.lock();
  context.engine().notify();  // a kernel in another stream may be waiting for these bytes
  return true;
}

void enqueue(Context& context, const StreamRef& stream, bool waits, Transfer transfer) {
  const Range writes = transfer.writes;
  transfer.host_waits = waits;
  engine::Lock lock = context.lock();
  const Mark done = context.queues().enqueue(stream, std::move(transfer));
  if (!waits) return;
  context.wait(lock, stream->tenant, {.reason = BlockedCall::Reason::kCopy, .waits_for = {done}, .writes = writes});
}

bool host_waits(const Rows& to, const Rows& from, Form form) {
  switch (form) {
    case Form::kSynchronous:
      return to.memory != Memory::kDevice || from.memory != Memory::kDevice;
    case Form::kAsynchronous:
      return to.memory == Memory::kPageable;
    case Form::kGraphNode:
      return false;
  }
  return false;
}

}  // namespace

void check(Context& context, const Copy& request) {
  if (request.extent.empty()) return;
  find(context.memory(), request.to, request.extent);
  find(context.memory(), request.from, request.extent);
}

void check(Context& context, const Fill& request) {
  if (!request.extent.empty()) find(context.memory(), request);
}

void copy(Context& context, const StreamRef& stream, const Copy& request, Form form) {
  const Extent extent = request.extent;
  if (extent.empty()) return;
  const Rows to = find(context.memory(), request.to, extent);
  Rows from = find(context.memory(), request.from, extent);
  const bool waits = host_waits(to, from, form);
  if (run_at_once(context, stream, form, waits, to.range.bytes, [&] { copy_rows(to, from, extent); })) return;

  // The program may reuse pageable memory as soon as the call returns.
  std::shared_ptr<std::vector<std::byte>> staged;
  if (from.memory == Memory::kPageable && form == Form::kAsynchronous && !waits) {
    staged = std::make_shared<std::vector<std::byte>>(extent.width * extent.height * extent.depth);
    const Rows packed{staged->data(), extent.width, extent.width * extent.height};
    copy_rows(packed, from, extent);
    from = packed;
  }
  enqueue(context, stream, waits,
          {[to, from, extent, staged] { copy_rows(to, from, extent); }, to.range, box_of(to, extent),
           box_of(from, extent)});
}

void fill(Context& context, const StreamRef& stream, const Fill& request, Form form) {
  if (request.extent.empty()) return;
  const Rows to = find(context.memory(), request);
  const bool waits = form == Form::kSynchronous && to.memory == Memory::kHostVisible &&
                     context.memory().nearest(request.to.address)->kind != memory::Kind::kManaged;
  const auto work = [to, request] { fill_rows(to, request); };
  if (!run_at_once(context, stream, form, waits, to.range.bytes, work))
    enqueue(context, stream, waits, {work, to.range, box_of(to, request.extent)});
}

}  // namespace gridlock::device
