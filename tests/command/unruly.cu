// A CUDA program that treats its own process roughly. Each argument is one step.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>

__global__ void store(int* cell, int value) { *cell = value; }
__global__ void twice(int* cell) { *cell *= 2; }
__global__ void await(volatile int* cell) {
  while (*cell == 0) continue;
}
__global__ void count_for_ages(volatile unsigned long long* cell) {
  while (*cell != ~0ULL) *cell += 1;
}

__device__ __noinline__ int descend(int depth) { return depth == 0 ? 0 : (descend(depth - 1) + 1) % 1000; }
__global__ void recurse(int* cell, int depth) { *cell = descend(depth); }

template <class T = int>
T* new_cell() {
  T* cell = nullptr;
  cudaMalloc(&cell, sizeof(T));
  cudaMemset(cell, 0, sizeof(T));
  return cell;
}

int value_of(const int* cell) {
  int value = -1;
  cudaMemcpy(&value, cell, sizeof value, cudaMemcpyDeviceToHost);
  return value;
}

void compute() {
  int* cell = new_cell();
  store<<<1, 1>>>(cell, 21);
  twice<<<1, 1>>>(cell);
  dprintf(STDOUT_FILENO, "%d\n", value_of(cell));
}

void hang() {
  await<<<1, 1>>>(new_cell());
  cudaDeviceSynchronize();
}

void overrun() {
  store<<<1, 1>>>(new_cell() + 1, 1);
  cudaDeviceSynchronize();
}

void recurse_deeply() {
  recurse<<<1, 1>>>(new_cell(), 8000);
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}

void run_for_ages() {
  count_for_ages<<<1, 1>>>(new_cell<unsigned long long>());
  dprintf(STDOUT_FILENO, "%d\n", getpid());
  cudaDeviceSynchronize();
}

// The child takes the remaining steps, and the parent ends as it does.
void continue_in_child() {
  int status = 0;
  if (fork() != 0 && wait(&status) > 0) exit(WEXITSTATUS(status));
}

void handle_every_signal() {
  for (int number = 1; number < NSIG; ++number) signal(number, [](int caught) { _exit(caught); });
}

// As crash reporters do: it calls the handler that it found.
void chain_handler() {
  static struct sigaction found;
  struct sigaction action = {};
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int number, siginfo_t* info, void* context) {
    dprintf(STDOUT_FILENO, "chained\n");
    found.sa_sigaction(number, info, context);
  };
  sigaction(SIGSEGV, &action, &found);
}

void block_every_signal() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
}

int main(int argc, char** argv) {
  char** step = argv + 1;
  const std::map<std::string, std::function<void()>> steps = {
      {"compute", compute},
      {"hang", hang},
      {"overrun", overrun},
      {"recurse", recurse_deeply},
      {"stack", [] { cudaDeviceSetLimit(cudaLimitStackSize, 256 << 10); }},
      {"ages", run_for_ages},
      {"touch", [] { *static_cast<volatile int*>(new_cell()) = 1; }},
      {"fork", continue_in_child},
      {"exec", [&] { *step = argv[0], execv(argv[0], step); }},
      {"_exit", [] { _exit(7); }},
      {"abort", abort},
      {"kill", [] { kill(0, SIGKILL); }},
      {"close", [] { close_range(0, ~0U, 0); }},
      {"clearenv", clearenv},
      {"setsid", setsid},
      {"handle", handle_every_signal},
      {"chain", chain_handler},
      {"block", block_every_signal},
      {"reap", [] { signal(SIGCHLD, SIG_IGN); }},
  };
  for (; step != argv + argc; ++step) steps.at (*step)();
}
