#pragma once

#include <atomic>
#include <string>

#include "device/command.h"
#include "device/module.h"
#include "engine/dispatcher.h"
#include "gpu/recording.h"
#include "report/memory_sink.h"

namespace gridlock::device {

// An H100 with the kernels of kernels.ptx, and a gate: `hold` spins until that is opened.
class Rig {
 public:
  explicit Rig(Options options = {})
      : context(completed(std::move(options)), sink),
        module(context.load_ptx(read_file(GRIDLOCK_SOURCE_DIR "/tests/device/kernels.ptx"))),
        gate_(allocate(context, 0, memory::Kind::kPinned, 8)) {
    const engine::Lock lock = context.lock();
    context.host_threads().on_stall([this](engine::Lock&) {
      if (!context.engine().dispatcher().is_idle()) return;
      if (stalls++ == 0 && on_stall) on_stall();
      open_gate();
    });
  }

  StreamRef stream(Stream::Kind kind = Stream::Kind::kNonBlocking) { return context.create_stream(0, kind); }
  StreamRef legacy() { return context.tenant(0).legacy_stream; }

  // One thread, with the gate as its argument.
  KernelLaunch launch_of(std::string_view name) {
    Kernel& kernel = module.kernel(name);
    return {.kernel = &kernel, .parameters = kernel.pack({&gate_})};
  }
  KernelLaunch append(uint64_t word, uint32_t digit) {
    Kernel& kernel = module.kernel("append");
    return {.kernel = &kernel, .parameters = kernel.pack({&word, &digit})};
  }
  void run(std::string_view name, const StreamRef& in) { submit(context, in, launch_of(name)); }
  void load(std::string_view name) { module.kernel(name).load(0); }

  uint64_t word() { return allocate(context, 0, memory::Kind::kPinned, sizeof(uint32_t)); }
  static std::atomic_ref<uint32_t> at(uint64_t word) { return std::atomic_ref(*reinterpret_cast<uint32_t*>(word)); }
  void open_gate() const { at(gate_) = 1; }
  void close_gate() const { at(gate_) = 0; }

  // What is still queued once everything has run that can.
  std::vector<QueuedOperation> held() {
    engine::Lock lock = context.lock();
    context.work_while_possible(lock, [&] { return context.queues().queued().empty(); });
    return context.queues().queued();
  }

  report::MemorySink sink;
  Context context;
  Module& module;
  // A host wait that needs the gate opens it. The first calls this before, with the lock held.
  std::function<void()> on_stall;
  unsigned stalls = 0;

 private:
  static Options completed(Options options) {
    options.gpu = gpu::h100();
    options.cache = GRIDLOCK_BUILD_DIR "/test-cache/gridlock";
    options.compiler = GRIDLOCK_COMPILER;
    return options;
  }

  uint64_t gate_;
};

}  // namespace gridlock::device
