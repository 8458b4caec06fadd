#pragma once

#include <array>
#include <utility>

#include "abi/memory_model.h"
#include "checks/clock.h"

namespace gridlock::checks {

inline constexpr size_t kScopes = static_cast<size_t>(abi::Scope::kSystem) + 1;
using ByScope = std::array<Clock, kScopes>;

// The scopes that `scope` includes are those below this index.
constexpr size_t scopes_within(abi::Scope scope) { return static_cast<size_t>(scope) + 1; }

constexpr bool acquires(abi::Order order) { return order == abi::Order::kAcquire || order > abi::Order::kRelease; }
constexpr bool releases(abi::Order order) { return order >= abi::Order::kRelease; }

// What some threads have learnt from others. A barrier pools all of it, so one thread may fence and another write
// the flag.
struct View {
  Clock known;     // happened before
  ByScope fenced;  // at the last fence: any strong write publishes it
  ByScope seen;    // published to their strong reads: a fence makes it known

  void join(const View& other) {
    known.join(other.known);
    for (size_t scope = 0; scope < kScopes; ++scope) {
      fenced[scope].join(other.fenced[scope]);
      seen[scope].join(other.seen[scope]);
    }
  }
};

}  // namespace gridlock::checks
