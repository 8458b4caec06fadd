#pragma once

#include "device/stream.h"

namespace gridlock::device {

// Watches the work of all streams, and the host's waits for it. Every call comes with the engine's lock held.
class StreamObserver {
 public:
  virtual ~StreamObserver() = default;

  // It is the last in its stream's queue.
  virtual void issued(const Operation& /*operation*/) {}
  // Not for work that a fault has dropped.
  virtual void starting(const Operation& /*operation*/) {}
  virtual void finished(const Operation& /*operation*/) {}
  // A copy or memset that found nothing before it, and so never entered the queue.
  virtual void transferred_at_once(const Stream& /*stream*/, uint64_t /*bytes*/, bool /*host_waits*/) {}
  // Later kernels wait for those issued so far.
  virtual void kernels_fenced(unsigned /*tenant*/) {}

  // The host has seen this work end.
  virtual void host_passed(const Mark& /*mark*/) {}
  virtual void host_synchronised(const Stream& /*stream*/) {}
  virtual void host_synchronised(unsigned /*tenant*/) {}

  // Before its memory is freed.
  virtual void resetting(unsigned /*tenant*/) {}
};

}  // namespace gridlock::device
