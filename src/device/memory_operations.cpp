#include "device/memory_operations.h"

#include <fmt/format.h>

#include <atomic>

#include "device/module.h"
#include "gpu/catalogue.h"

namespace gridlock::device {
namespace {

// A wait is a thread that polls, so that hangs are proved and races ordered as for any other. It has an SM of its own.
constexpr std::string_view kWaitPtx = R"(.version 7.0
.target sm_75
.address_size 64
.visible .entry cuStreamWaitValue{0}(.param .u64 address, .param .u64 value, .param .u8 kind) {{
  .reg .u64 %address;
  .reg .u32 %kind;
  .reg .b{0} %value, %word, %mixed;
  .reg .pred %is, %met;
  ld.param.u64 %address, [address];
  ld.param.b{0} %value, [value];
  ld.param.u8 %kind, [kind];
poll:
  ld.acquire.sys.global.b{0} %word, [%address];
  sub.s{0} %mixed, %word, %value;
  setp.ge.s{0} %met, %mixed, 0;
  setp.eq.u32 %is, %kind, 1;
  @%is setp.eq.b{0} %met, %word, %value;
  and.b{0} %mixed, %word, %value;
  setp.eq.u32 %is, %kind, 2;
  @%is setp.ne.b{0} %met, %mixed, 0;
  or.b{0} %mixed, %word, %value;
  setp.eq.u32 %is, %kind, 3;
  @%is setp.ne.b{0} %met, %mixed, -1;
  @!%met bra poll;
  ret;
}})";

std::byte* storage_of(Context& context, TenantId tenant, const MemoryOperation& operation) {
  const std::optional<memory::Region> region = context.memory().resolve(operation.address, context.device_of(tenant));
  require(region && operation.address % operation.bytes == 0 &&
          operation.bytes <= region->address + region->bytes - operation.address);
  return region->storage + (operation.address - region->address);
}

Work write(std::byte* storage, const MemoryOperation& operation) {
  const auto store = [storage, operation] {
    if (operation.bytes == sizeof(uint64_t))
      return std::atomic_ref(*reinterpret_cast<uint64_t*>(storage)).store(operation.value);
    std::atomic_ref(*reinterpret_cast<uint32_t*>(storage)).store(operation.value);
  };
  return Transfer{store, {operation.address, operation.bytes}, Box{operation.address, operation.bytes}};
}

Work wait(Context& context, const Stream& stream, const MemoryOperation& operation) {
  const unsigned bits = 8 * operation.bytes;
  Kernel& kernel = context.own_module(fmt::format(kWaitPtx, bits)).kernel(fmt::format("cuStreamWaitValue{}", bits));
  return engine::Launch{.program = kernel.code(stream.tenant, {}).program,
                        .device = stream.device,
                        .tenant = stream.tenant,
                        .partition = std::make_shared<gpu::Gpu>(gpu::with_sms(context.gpu(), 1)),
                        .needs = kernel.needs({}, 1, 0),
                        .is_stand_in = true,
                        .parameters = kernel.pack({&operation.address, &operation.value, &operation.kind}),
                        .call_site = current_call().site};
}

}  // namespace

void check(Context& context, TenantId tenant, const MemoryOperations& operations) {
  for (const MemoryOperation& operation : operations.in_order) storage_of(context, tenant, operation);
}

void perform(Context& context, const StreamRef& stream, const MemoryOperations& operations) {
  check(context, stream->tenant, operations);
  for (const MemoryOperation& operation : operations.in_order) {
    Work work = operation.kind == MemoryOperation::Kind::kWrite
                    ? write(storage_of(context, stream->tenant, operation), operation)
                    : wait(context, *stream, operation);
    const engine::Lock lock = context.lock();
    context.queues().enqueue(stream, std::move(work));
  }
}

}  // namespace gridlock::device
