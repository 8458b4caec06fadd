#include "api/runtime.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "api/host_access.h"
#include "gpu/catalogue.h"
#include "session/journal.h"
#include "session/settings.h"

namespace gridlock::api {
namespace {

// A child has none of the engine's threads.
bool forked = false;
std::atomic<bool> cut_short_at_exit = false;

device::Options options_from_environment() {
  const session::Settings settings = session::Settings::from_environment();
  return device::with_cuda_environment(
      {.gpu = settings.gpu.empty() ? gpu::find_gpu(gpu::kDefaultGpu) : gpu::from_toml(settings.gpu),
       .devices = settings.devices,
       .jobs = settings.jobs,
       .cache = settings.cache,
       .compiler = settings.compiler});
}

}  // namespace

Runtime& Runtime::instance() {
  device::require(!forked, device::Refusal::kForked);
  device::require(!cut_short_at_exit, device::Refusal::kExiting);
  static Runtime& runtime = *new Runtime;
  return runtime;
}

Runtime::Runtime()
    : context(options_from_environment(), session::Journal::instance()),
      watchdog(context, [] { session::Journal::instance().end_process(); }) {
  session::Journal::instance().answer_with([this] { return watchdog.standing(); });
  report_host_accesses(context.memory(), context.sink());
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  std::atexit([] {
    if (!forked) cut_short_at_exit = !instance().context.shut_down();
  });
}

}  // namespace gridlock::api
