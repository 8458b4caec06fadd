#include "api/runtime.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>

#include "api/common/arrays.h"
#include "api/host_access.h"
#include "device/allocation.h"
#include "device/event.h"
#include "device/module.h"
#include "gpu/catalogue.h"
#include "profile/profiler.h"
#include "recorder/recorder.h"
#include "schedule/policy.h"
#include "session/journal.h"
#include "session/rehearsal.h"
#include "session/settings.h"

namespace gridlock::api {
namespace {

// A child has none of the engine's threads.
bool forked = false;
std::atomic<bool> cut_short_at_exit = false;
std::atomic<Runtime*> running = nullptr;

// Runs after the destructors of the program's own globals, which may free memory.
[[gnu::destructor]] void check_at_exit() {
  if (running != nullptr && !forked) running.load()->checks.exiting();
}

std::shared_ptr<const schedule::Policy> policy_of(const session::Settings& settings) {
  if (!settings.seed) return nullptr;
  schedule::Policy::Listener listener;
  if (settings.tells) listener = [](const schedule::Event& event) { session::Journal::instance().event(event); };
  return std::make_shared<schedule::Policy>(schedule::Schedule{*settings.seed, settings.order, settings.decisions},
                                            listener, session::focus_of(settings));
}

device::Options options_from_environment() {
  const session::Settings settings = session::Settings::from_environment();
  return device::with_cuda_environment(
      {.gpu = settings.gpu.empty() ? gpu::find_gpu(gpu::kDefaultGpu) : gpu::from_toml(settings.gpu),
       .devices = settings.devices,
       .jobs = checks::Checks::watch_kernels(settings.checks) ? 1 : settings.jobs,
       .cache = settings.cache,
       .compiler = settings.compiler,
       .policy = policy_of(settings)});
}

// Like the runtime, it is never destroyed.
profile::Profiler* profiler = nullptr;

void start_profiler(device::Context& context) {
  const session::Settings settings = session::Settings::from_environment();
  if (!settings.profiles) return;
  profiler = new profile::Profiler(context, settings.counts_exactly,
                                   std::bind_front(&session::Journal::profile, &session::Journal::instance()));
}

void complete_profiles() {
  if (profiler != nullptr) profiler->publish_all();
}

}  // namespace

Runtime& Runtime::instance() {
  device::require(!forked, device::Refusal::kForked);
  device::require(!cut_short_at_exit, device::Refusal::kExiting);
  static Runtime& runtime = *new Runtime;
  return runtime;
}

bool Runtime::exists() { return running != nullptr; }

void Runtime::reset(device::TenantId tenant) {
  context.reset(tenant);
  const auto is_owned = [&](const auto& object) { return object.tenant == tenant; };
  streams.remove_if(is_owned);
  events.remove_if(is_owned);
  arrays.remove_if(is_owned);
  mipmapped_arrays.remove_if(is_owned);
  textures.remove_if(is_owned);
  pools.remove_if([&](const device::Pool& pool) { return pool.device == tenant; });
  libraries.remove_if([&](const device::Module& module) { return module.owner == tenant; });
}

Runtime::Runtime()
    : context(options_from_environment(), session::Journal::instance()),
      checks(context, session::Settings::from_environment().checks),
      watchdog(context, [this] {
        checks.report();
        complete_profiles();
        session::Journal::instance().end_process();
      }) {
  start_profiler(context);
  session::Journal::instance().answer_with([this] {
    checks.report();
    complete_profiles();
    return watchdog.standing();
  });
  recorder::start(context, watchdog, session::Settings::from_environment().timeline);
  report_host_accesses(context.memory(), context.sink());
  running = this;
  pthread_atfork(nullptr, nullptr, [] { forked = true; });
  std::atexit([] {
    if (forked) return;
    cut_short_at_exit = !instance().context.shut_down();
    complete_profiles();
  });
}

}  // namespace gridlock::api
