// Words that a stream writes, or waits for.
#include "api/driver/memory_operations.h"

#include <span>

#include "api/common/copies.h"

namespace gridlock::api {
namespace {

using device::MemoryOperation;

// Every write here is seen at once, so flushes and barriers have nothing to do.
MemoryOperation wait_for(CUdeviceptr address, auto value, unsigned flags) {
  const unsigned condition = flags & ~CU_STREAM_WAIT_VALUE_FLUSH;
  require(condition <= CU_STREAM_WAIT_VALUE_NOR);
  return {static_cast<MemoryOperation::Kind>(condition), address, value, sizeof value};
}

MemoryOperation write_to(CUdeviceptr address, auto value, unsigned flags) {
  require_flags(flags, CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER);
  return {MemoryOperation::Kind::kWrite, address, value, sizeof value};
}

std::optional<MemoryOperation> to_operation(const CUstreamBatchMemOpParams& any) {
  switch (any.operation) {
    case CU_STREAM_MEM_OP_WAIT_VALUE_32:
      return wait_for(any.waitValue.address, any.waitValue.value, any.waitValue.flags);
    case CU_STREAM_MEM_OP_WAIT_VALUE_64:
      return wait_for(any.waitValue.address, any.waitValue.value64, any.waitValue.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_32:
      return write_to(any.writeValue.address, any.writeValue.value, any.writeValue.flags);
    case CU_STREAM_MEM_OP_WRITE_VALUE_64:
      return write_to(any.writeValue.address, any.writeValue.value64, any.writeValue.flags);
    case CU_STREAM_MEM_OP_BARRIER:
    case CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES:
      return std::nullopt;
  }
  throw device::Refused(Refusal::kInvalidValue);
}

}  // namespace

device::MemoryOperations to_operations(const CUstreamBatchMemOpParams* batch, unsigned count) {
  require(batch != nullptr || count == 0);
  device::MemoryOperations operations;
  for (const CUstreamBatchMemOpParams& any : std::span(batch, count)) {
    if (const std::optional<MemoryOperation> operation = to_operation(any)) operations.in_order.push_back(*operation);
  }
  return operations;
}

extern "C" {

#define VALUE_ENTRY_POINT(name, Value, operation)                                                                    \
  CUresult name(CUstream stream, CUdeviceptr address, Value value, unsigned flags) {                                 \
    return driver_call(                                                                                              \
        [&](Call& call) { in_stream(call, stream, device::MemoryOperations{{operation(address, value, flags)}}); }); \
  }

VALUE_ENTRY_POINT(cuStreamWaitValue32_v2, cuuint32_t, wait_for)
VALUE_ENTRY_POINT(cuStreamWaitValue64_v2, cuuint64_t, wait_for)
VALUE_ENTRY_POINT(cuStreamWriteValue32_v2, cuuint32_t, write_to)
VALUE_ENTRY_POINT(cuStreamWriteValue64_v2, cuuint64_t, write_to)

CUresult cuStreamBatchMemOp_v2(CUstream stream, unsigned count, CUstreamBatchMemOpParams* batch, unsigned flags) {
  return driver_call([&](Call& call) {
    require_flags(flags, 0);
    in_stream(call, stream, to_operations(batch, count));
  });
}

}  // extern "C"
}  // namespace gridlock::api
