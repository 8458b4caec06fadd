// What src/python needs to run an operation on the host, where a GPU would run a kernel that has no PTX.
#include <fmt/core.h>

#include "api/common/copies.h"
#include "device/capture.h"
#include "device/host_operation.h"
#include "support/error.h"

namespace gridlock::api {

// Returns when a kernel that was launched into the stream now would start.
GRIDLOCK_EXPORT cudaError_t gridlockAwaitTurn(cudaStream_t stream, const char* operation) {
  const auto await = [&](Call& call) {
    const device::StreamRef turns = call.stream(stream);
    if (call.context.captures().status_of(*turns)) {
      throw Unsupported(
          fmt::format("{} cannot be captured into a graph: it runs on the host, since this build of PyTorch has no "
                      "PTX. Use one that has",
                      required_text(operation)));
    }
    call.context.synchronize(turns);
  };
  return runtime_call(await, device::kHostOperation);
}

// Where the host finds these bytes of device memory.
GRIDLOCK_EXPORT cudaError_t gridlockHostAddress(const void* start, size_t bytes, void** on_host) {
  return runtime_call([&](Call& call) {
    const uint64_t address = to_address(start);
    const std::optional<memory::Region> region = call.context.memory().resolve(address);
    require(region && bytes <= region->address + region->bytes - address);
    required(on_host) = region->storage + (address - region->address);
  });
}

// Tells the checks that the host has written them there, as work in the stream.
GRIDLOCK_EXPORT cudaError_t gridlockNoteWrite(cudaStream_t stream, const void* start, size_t bytes) {
  const auto note = [&](Call& call) {
    if (!call.context.engine().is_observed()) return;
    const uint64_t address = to_address(start);
    in_stream(call, stream,
              device::Computation{{.run = [] {}, .writes = {address, bytes}, .to = device::Box{address, bytes}}});
  };
  return runtime_call(note, device::kHostOperation);
}

}  // namespace gridlock::api
