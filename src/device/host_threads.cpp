#include "device/host_threads.h"

#include <unistd.h>

#include <algorithm>
#include <boost/core/noncopyable.hpp>

namespace gridlock::device {
namespace {

pid_t this_thread_id() {
  thread_local const pid_t id = gettid();
  return id;
}

// Lists a call for as long as it waits, even if the stall handler throws.
class Listing : boost::noncopyable {
 public:
  Listing(std::vector<const BlockedCall*>& list, const BlockedCall& call) : list_(list), call_(call) {
    list_.push_back(&call_);
  }
  ~Listing() { std::erase(list_, &call_); }

 private:
  std::vector<const BlockedCall*>& list_;
  const BlockedCall& call_;
};

}  // namespace

bool BlockedCall::released() const { return std::ranges::all_of(waits_for, &Mark::reached); }

void HostThreads::wait(engine::Lock& lock, BlockedCall blocked) {
  if (blocked.released()) return;
  blocked.call = current_call();
  blocked.thread = this_thread_id();
  note_caller();
  const Listing listing(blocked_, blocked);
  while (!engine_.work_until(lock, [&] { return blocked.released(); })) {
    if (stalled_) stalled_(lock);
  }
}

void HostThreads::note_caller() { callers_.insert(this_thread_id()); }

}  // namespace gridlock::device
