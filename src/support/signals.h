#pragma once

#include <pthread.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>
#include <utility>

namespace gridlock {

// A status from waitpid as a shell gives it: the exit status, or 128 + the signal.
inline int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

// The name of gridlock's own threads, which tells them from the program's.
inline constexpr const char* kOwnThreadName = "gridlock-own";

// Starts a thread to which none of the program's signals is ever delivered.
template <class Body>
std::thread thread_without_signals(Body body) {
  struct Blocked {
    sigset_t before{};
    Blocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
  } const blocked;
  return std::thread([body = std::move(body)]() mutable {
    pthread_setname_np(pthread_self(), kOwnThreadName);
    body();
  });
}

}  // namespace gridlock
