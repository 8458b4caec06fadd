// Waits between kernels, streams and host threads.
// nvcc: -arch=sm_75 -lineinfo -Xcompiler -fopenmp
// run: -- server => pass
// run: -- server flawed => hang stream-order|no-signal
// run: -- late_thread => pass
// run: -- late_thread flawed => hang stream-order|no-signal
// run: -- late_launch => pass
// run: -- late_launch flawed => hang stream-order
// run: -- timer => pass
// run: -- callback => pass
// run: -- callback flawed => hang stream-order
// run: -- upload => pass
// run: -- upload flawed => hang stream-order
// run: -- first_print => pass
// run: -- first_print flawed => hang stream-order
// run: -- idle_threads => pass
// run: -- idle_threads flawed => hang no-signal
// run: -- both_wait => pass
// run: -- both_wait flawed => hang no-signal
// run: --sms 2 -- crowded => pass
// run: --sms 2 -- crowded flawed => hang residency
// run: -- abandoned => pass
// run: -- abandoned flawed => hang no-signal
#include <atomic>
#include <chrono>
#include <thread>

#include "waits.h"

using namespace std::chrono_literals;

__global__ void await(const volatile int* flag) {
  while (*flag == 0) {
  }
}

__global__ void set(volatile int* flag, int value) { *flag = value; }

volatile int* mapped(size_t count = 1) {
  int* words;
  OK(cudaHostAlloc(&words, count * sizeof(int), cudaHostAllocMapped));
  std::memset(words, 0, count * sizeof(int));
  return words;
}

cudaStream_t new_stream() {
  cudaStream_t stream;
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return stream;
}

// A kernel that is loaded lazily would wait for those already running.
template <class Kernel>
void load(Kernel kernel) {
  cudaFuncAttributes attributes;
  OK(cudaFuncGetAttributes(&attributes, kernel));
}

__global__ void serve(volatile int* request, volatile int* reply) {
  for (int last = 0; last >= 0;) {
    if (*request == last) continue;
    last = *request;
    *reply = 2 * last;
    __threadfence_system();
  }
}

// The host and a persistent kernel wait for each other in turn. The flaw: a copy comes before the request to stop.
void server(bool flawed) {
  volatile int* words = mapped(2);
  int* other = zeroed();
  serve<<<1, 1>>>(words, words + 1);
  for (int request = 1; request <= 20; ++request) {
    words[0] = request;
    while (words[1] != 2 * request) std::this_thread::yield();
  }
  if (flawed) fetch(other);
  words[0] = -1;
  OK(cudaDeviceSynchronize());
}

// A thread that never calls CUDA sets the flag, long after the main one has blocked. The flaw: it sets another word.
void late_thread(bool flawed) {
  volatile int* flags = mapped(2);
  std::thread setter([=] {
    std::this_thread::sleep_for(flawed ? 100ms : 1500ms);
    flags[flawed] = 1;
  });
  await<<<2, 64>>>(flags);
  OK(cudaDeviceSynchronize());
  setter.join();
}

// Another thread launches the setter, after a pause. The flaw: into the waiting kernel's stream.
void late_launch(bool flawed) {
  int* flag = zeroed();
  const cudaStream_t waiting = new_stream();
  load(set);
  await<<<1, 32, 0, waiting>>>(flag);
  std::atomic<bool> has_called_cuda = false;
  std::thread setter([&] {
    const cudaStream_t stream = flawed ? waiting : new_stream();
    has_called_cuda = true;
    std::this_thread::sleep_for(flawed ? 100ms : 1500ms);
    set<<<1, 1, 0, stream>>>(flag, 1);
    OK(cudaStreamSynchronize(stream));
  });
  while (!has_called_cuda) std::this_thread::yield();
  OK(cudaStreamSynchronize(waiting));
  setter.join();
}

// A thread that has never called CUDA is still starting when the main one blocks. Then it sleeps, and sets the flag.
void timer(bool) {
  int* flag = zeroed();
  const cudaStream_t waiting = new_stream(), other = new_stream();
  await<<<1, 32, 0, waiting>>>(flag);
  std::thread setter([=] {
    for (int step = 0; step < 4; ++step) std::this_thread::sleep_for(50ms);
    std::this_thread::sleep_for(1s);
    OK(cudaMemsetAsync(flag, 1, sizeof(int), other));
  });
  OK(cudaStreamSynchronize(waiting));
  setter.join();
}

// A slow host function sets the flag. The flaw: it is queued behind the kernel.
void callback(bool flawed) {
  volatile int* flag = mapped();
  const cudaStream_t waiting = new_stream(), other = new_stream();
  await<<<1, 1, 0, waiting>>>(flag);
  const auto set_slowly = [](void* word) {
    std::this_thread::sleep_for(700ms);
    *static_cast<volatile int*>(word) = 1;
  };
  OK(cudaLaunchHostFunc(flawed ? waiting : other, set_slowly, const_cast<int*>(flag)));
  OK(cudaStreamSynchronize(waiting));
}

// A copy sets the flag. The flaw: its stream waits for an event that follows the kernel.
void upload(bool flawed) {
  int* flag = zeroed();
  volatile int* one = mapped();
  *one = 1;
  const cudaStream_t waiting = new_stream(), copying = new_stream();
  cudaEvent_t event;
  OK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  await<<<3, 32, 0, waiting>>>(flag);
  OK(cudaEventRecord(event, waiting));
  if (flawed) OK(cudaStreamWaitEvent(copying, event));
  OK(cudaMemcpyAsync(flag, const_cast<int*>(one), sizeof(int), cudaMemcpyHostToDevice, copying));
  OK(cudaEventSynchronize(event));
}

__global__ void set_aloud(volatile int* flag, int value) {
  printf("setting %d\n", value);
  *flag = value;
}

// The flaw: the setter is the first kernel to print, and so waits for the running one although it is loaded.
void first_print(bool flawed) {
  int* flag = zeroed();
  load(set_aloud);
  if (!flawed) set_aloud<<<1, 1>>>(flag, 0);
  OK(cudaDeviceSynchronize());
  await<<<1, 1, 0, new_stream()>>>(flag);
  set_aloud<<<1, 1, 0, new_stream()>>>(flag, 1);
  OK(cudaDeviceSynchronize());
}

// An OpenMP pool and a ticking thread are alive, but have nothing to do with the GPU. The flaw: the flag is set to 0.
void idle_threads(bool flawed) {
  int team = 0;
#pragma omp parallel num_threads(4) reduction(+ : team)
  ++team;
  EXPECT(team == 4);
  std::thread([] {
    for (;;) std::this_thread::sleep_for(100ms);
  }).detach();
  int* flag = zeroed();
  set<<<1, 1>>>(flag, !flawed);
  await<<<4, 128>>>(flag);
  OK(cudaDeviceSynchronize());
}

__global__ void shake_hands(volatile int* mine, const volatile int* theirs, bool listens_first) {
  if (!listens_first) *mine = 1;
  while (*theirs == 0) {
  }
  *mine = 1;
}

// Two threads each wait for a kernel of their own. The flaw: both kernels listen before they speak.
void both_wait(bool flawed) {
  int* flags = zeroed(2);
  load(shake_hands);
  const auto side = [=](int index, cudaStream_t stream) {
    shake_hands<<<1, 1, 0, stream>>>(flags + index, flags + 1 - index, flawed || index == 0);
    OK(cudaStreamSynchronize(stream));
  };
  std::atomic<bool> has_called_cuda = false;
  std::thread other([&] {
    const cudaStream_t stream = new_stream();
    has_called_cuda = true;
    side(1, stream);
  });
  while (!has_called_cuda) std::this_thread::yield();
  side(0, new_stream());
  other.join();
}

__global__ void check_in_and_await(volatile int* started, const volatile int* flag) {
  started[blockIdx.x] = 1;
  while (*flag == 0) {
  }
}

// The setter is launched once the waiting grid is running. The flaw: that grid leaves no room for it.
void crowded(bool flawed) {
  const int blocks = most_resident_blocks(check_in_and_await, 1024) - !flawed;
  int* flag = zeroed();
  volatile int* started = mapped(blocks);
  load(set);
  check_in_and_await<<<blocks, 1024, 0, new_stream()>>>(started, flag);
  for (int block = 0; block < blocks; ++block) {
    while (started[block] == 0) std::this_thread::yield();
  }
  set<<<1, 1024, 0, new_stream()>>>(flag, 1);  // a smaller block would need the SM set up differently
  OK(cudaDeviceSynchronize());
}

// The host polls, gives up, and exits with the kernel still spinning. The flaw: it frees the flag, which waits.
void abandoned(bool flawed) {
  int* flag = zeroed();
  const cudaStream_t stream = new_stream();
  await<<<1, 1, 0, stream>>>(flag);
  for (int poll = 0; poll < 50; ++poll) {
    EXPECT_STATUS(cudaErrorNotReady, cudaStreamQuery(stream));
    std::this_thread::sleep_for(5ms);
  }
  if (flawed) OK(cudaFree(flag));
}

int main(int argc, char** argv) {
  return run_named(argc, argv,
                   {{"server", server},
                    {"late_thread", late_thread},
                    {"late_launch", late_launch},
                    {"timer", timer},
                    {"callback", callback},
                    {"upload", upload},
                    {"first_print", first_print},
                    {"idle_threads", idle_threads},
                    {"both_wait", both_wait},
                    {"crowded", crowded},
                    {"abandoned", abandoned}});
}
