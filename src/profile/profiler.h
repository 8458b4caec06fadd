#pragma once

#include <functional>
#include <memory>

#include "device/context.h"
#include "report/profile.h"

namespace gridlock::profile {

// Profiles every launch of a context.
class Profiler {
 public:
  // A later profile with the same number replaces an earlier one.
  using Publish =
      std::function<void(uint64_t number, const report::LaunchRecord& like, const report::Profile& profile)>;

  // Before the context does any work. It must do none once this is gone. With `exactly`, no request is passed over.
  Profiler(device::Context& context, bool exactly, Publish publish);
  ~Profiler();

  // Profiles go out now and then as launches end, in case the process dies. This completes them; any thread may call
  // it.
  void publish_all();

 private:
  class Watcher;
  std::unique_ptr<Watcher> watcher_;
};

}  // namespace gridlock::profile
