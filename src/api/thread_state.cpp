#include "api/thread_state.h"

#include <pthread.h>

#include <utility>

namespace gridlock::api {
namespace {

// Not a thread_local object: the main thread's would be gone before static destructors make their CUDA calls.
thread_local ThreadState* state = nullptr;

pthread_key_t create_key() {
  pthread_key_t key = 0;
  pthread_key_create(&key, [](void* /*state*/) { delete std::exchange(state, nullptr); });
  return key;
}

}  // namespace

ThreadState& this_thread() {
  if (state == nullptr) {
    static const pthread_key_t key = create_key();
    state = new ThreadState;
    pthread_setspecific(key, state);
  }
  return *state;
}

}  // namespace gridlock::api
