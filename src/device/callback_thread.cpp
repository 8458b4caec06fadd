#include "device/callback_thread.h"

#include <unistd.h>

#include <utility>

#include "support/signals.h"

namespace gridlock::device {
namespace {

thread_local bool on_callback_thread = false;

}  // namespace

bool CallbackThread::is_current() { return on_callback_thread; }

void CallbackThread::post(std::function<void()> run, std::function<void()> finished) {
  if (stopping_) return;
  jobs_.push_back({std::move(run), std::move(finished)});
  if (!thread_.joinable()) thread_ = thread_without_signals([this] { serve(); });
  changed_.notify_one();
}

void CallbackThread::stop() {
  engine::Lock lock = engine_.lock();
  stopping_ = true;
  changed_.notify_one();
  lock.unlock();
  if (thread_.joinable()) thread_.join();
}

void CallbackThread::serve() {
  on_callback_thread = true;
  engine::Lock lock = engine_.lock();
  thread_id_ = gettid();
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || !jobs_.empty(); });
    if (stopping_) return;
    const Job job = std::move(jobs_.front());
    engine_.flush_output();
    lock.unlock();
    job.run();
    lock.lock();
    jobs_.pop_front();
    job.finished();
    engine_.notify();
  }
}

}  // namespace gridlock::device
