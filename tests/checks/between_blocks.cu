// Races between blocks, and between streams.
#include <cooperative_groups.h>

#include <cuda/atomic>

#include "twins.h"

using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using DeviceFlag = cuda::atomic_ref<int, cuda::thread_scope_device>;
using BlockFlag = cuda::atomic_ref<int, cuda::thread_scope_block>;

// Block 1 writes and then calls `send`; block 0 calls `receive` and then reads.
template <class Send, class Receive>
__device__ void hand_over(int* data, int* out, Send send, Receive receive) {
  if (blockIdx.x == 1) {
    data[0] = 7;
    send();
  } else {
    receive();
    out[0] = data[0];
  }
}

__device__ void publish(int* flag, int value = 1) {
  __threadfence();
  post(flag, value);
}

__device__ void subscribe(int* flag, int value = 1) {
  await(flag, value);
  __threadfence();
}

template <class Flag>
__device__ void spin(Flag flag, cuda::memory_order order) {
  for (int tries = 0; flag.load(order) == 0 && tries < 1 << 22; ++tries) {
  }
}

__device__ void lock(int* word) {
  for (int tries = 0; atomicCAS(word, 0, 1) != 0 && tries < 1 << 22; ++tries) {
  }
}

KERNEL(race, blocks_write_one_place, 4, 32) { out[(fixed ? blockIdx.x * 32 : 0) + t] = blockIdx.x; }

KERNEL(race, stencil_in_place, 4, 64) {
  const int i = blockIdx.x * 64 + t;
  const int sum = data[i] + data[i + 1];
  __syncthreads();
  (fixed ? out : data)[i] = sum;
}

KERNEL(race, total_not_atomic, 8, 32) {
  if (t == 0) fixed ? atomicAdd(out, 1) : ++out[0];
}

KERNEL(race, total_cleared_in_kernel, 8, 32) {
  if (!fixed && blockIdx.x == 0 && t == 0) out[0] = 0;
  __syncthreads();
  atomicAdd(out, 1);
}

KERNEL(race, last_block_overwrites_input, 8, 64) {
  out[blockIdx.x * 64 + t] = data[0];
  __syncthreads();
  if (blockIdx.x == 7 && t == 0) data[fixed] = 1;
}

KERNEL(race, scattered_twice, 64, 256) {
  const int i = blockIdx.x * 256 + t;
  out[i * 7919 % (fixed ? 16384 : 16383)] = i;
}

KERNEL(race, block_atomics, 2, 32) { fixed ? atomicAdd(out, 1) : atomicAdd_block(out, 1); }

KERNEL(race, writer_has_no_fence, 2, 1) {
  hand_over(data, out, [&] { fixed ? publish(flag) : post(flag); }, [&] { subscribe(flag); });
}

KERNEL(race, reader_has_no_fence, 2, 1) {
  hand_over(data, out, [&] { publish(flag); }, [&] { fixed ? subscribe(flag) : await(flag); });
}

KERNEL(race, writer_fences_block, 2, 1) {
  hand_over(
      data, out, [&] { fixed ? __threadfence_system() : __threadfence_block(), post(flag); }, [&] { subscribe(flag); });
}

KERNEL(race, reader_fences_block, 2, 1) {
  hand_over(data, out, [&] { publish(flag); }, [&] { await(flag), fixed ? __threadfence() : __threadfence_block(); });
}

KERNEL(race, fence_after_flag, 2, 1) {
  hand_over(data, out, [&] { fixed ? publish(flag) : (post(flag), __threadfence()); }, [&] { subscribe(flag); });
}

KERNEL(race, fence_before_polling, 2, 1) {
  hand_over(data, out, [&] { publish(flag); }, [&] { fixed ? subscribe(flag) : (__threadfence(), await(flag)); });
}

KERNEL(race, written_after_fence, 2, 1) {
  const auto send = [&] {
    __threadfence();
    data[fixed] = 8;
    post(flag);
  };
  hand_over(data, out, send, [&] { subscribe(flag); });
}

KERNEL(race, wrong_flag, 2, 1) {
  hand_over(data, out, [&] { post(flag + 1), publish(flag); }, [&] { subscribe(flag + !fixed); });
}

KERNEL(race, relaxed_store, 2, 1) {
  const auto send = [&] { DeviceFlag(*flag).store(1, fixed ? memory_order_release : memory_order_relaxed); };
  hand_over(data, out, send, [&] { spin(DeviceFlag(*flag), memory_order_acquire); });
}

KERNEL(race, relaxed_load, 2, 1) {
  const auto receive = [&] { spin(DeviceFlag(*flag), fixed ? memory_order_acquire : memory_order_relaxed); };
  hand_over(data, out, [&] { DeviceFlag(*flag).store(1, memory_order_release); }, receive);
}

KERNEL(race, release_to_block, 2, 1) {
  const auto send = [&] { fixed ? DeviceFlag(*flag).store(1) : BlockFlag(*flag).store(1); };
  hand_over(data, out, send, [&] { spin(DeviceFlag(*flag), memory_order_acquire); });
}

KERNEL(race, relayed_without_fence, 3, 1) {
  if (blockIdx.x == 2) {
    await(flag);
    fixed ? publish(flag + 1) : post(flag + 1);
  } else {
    hand_over(data, out, [&] { publish(flag); }, [&] { subscribe(flag + 1); });
  }
}

KERNEL(race, store_ends_release_sequence, 3, 1) {
  if (blockIdx.x == 2) {
    await(flag);
    fixed ? static_cast<void>(atomicAdd(flag, 1)) : post(flag, 2);
  } else {
    hand_over(data, out, [&] { publish(flag); }, [&] { subscribe(flag, 2); });
  }
}

KERNEL(race, leader_publishes_early, 2, 64) {
  if (blockIdx.x == 1) {
    data[t] = t;
    if (fixed) __syncthreads();
    if (t == 0) publish(flag);
  } else {
    if (t == 0) subscribe(flag);
    __syncthreads();
    out[t] = data[t];
  }
}

KERNEL(race, only_leader_waits, 2, 64) {
  if (blockIdx.x == 0) {
    data[t] = t;
    __threadfence();
    __syncthreads();
    if (t == 0) post(flag);
  } else {
    if (t == 0) subscribe(flag);
    if (fixed) __syncthreads();
    out[t] = data[t];
  }
}

KERNEL(race, last_block_sums, 2000, 32) {
  __shared__ bool is_last;
  if (t == 0) {
    data[blockIdx.x] = 1;
    if (fixed) __threadfence();
    is_last = atomicAdd(flag, 1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!is_last) return;
  __threadfence();
  for (int i = t; i < gridDim.x; i += 32) out[t] += data[i];
}

KERNEL(race, lock_without_fences, 4, 32) {
  if (t != 0) return;
  lock(flag);
  if (fixed) __threadfence();
  ++out[0];
  if (fixed) __threadfence();
  atomicExch(flag, 0);
}

KERNEL(race, unlocked_by_plain_store, 4, 32) {
  lock(flag);
  __threadfence();
  ++out[0];
  __threadfence();
  fixed ? atomicExch(flag, 0) : flag[0] = 0;
}

KERNEL(race, different_locks, 4, 1) {
  int* word = flag + (fixed ? 0 : blockIdx.x % 2);
  lock(word);
  __threadfence();
  ++out[0];
  __threadfence();
  atomicExch(word, 0);
}

KERNEL(race, read_after_unlock, 4, 1) {
  lock(flag);
  __threadfence();
  ++data[0];
  if (fixed) out[blockIdx.x] = data[0];
  __threadfence();
  atomicExch(flag, 0);
  if (!fixed) out[blockIdx.x] = data[0];
}

KERNEL(race, slot_returned_before_reading, 2, 1) {
  for (int round = 1; round <= 3; ++round) {
    if (blockIdx.x == 0) {
      subscribe(flag + 1, round - 1);
      data[0] = round;
      publish(flag, round);
    } else {
      subscribe(flag, round);
      if (fixed) out[round] = data[0];
      publish(flag + 1, round);
      if (!fixed) out[round] = data[0];
    }
  }
}

__global__ void rotate(bool fixed, int* data, int* out) {
  const auto grid = cooperative_groups::this_grid();
  const int i = grid.thread_rank();
  for (int round = 0; round < 3; ++round) {
    data[i] = round + i;
    grid.sync();
    out[i] += data[(i + 64) % grid.size()];
    if (fixed) grid.sync();
  }
}

CASE(race, one_grid_sync_of_two) {
  int *data = zeros(), *out = zeros();
  void* arguments[] = {&fixed, &data, &out};
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(rotate), 8, 64, arguments);
}

__global__ void add_one(int* to, const int* from) { to[threadIdx.x] = from[threadIdx.x] + 1; }

struct Streams {
  explicit Streams(unsigned flags = cudaStreamNonBlocking) {
    cudaStreamCreateWithFlags(&one, flags);
    cudaStreamCreateWithFlags(&two, flags);
    cudaEventCreate(&event);
    cudaMallocHost(&pinned, kBytes);
  }
  void produce(cudaStream_t stream) const { add_one<<<1, 64, 0, stream>>>(b, a); }
  void consume(cudaStream_t stream) const { add_one<<<1, 64, 0, stream>>>(c, b); }
  void join() const {
    cudaEventRecord(event, one);
    cudaStreamWaitEvent(two, event);
  }

  static constexpr size_t kBytes = 64 * sizeof(int);
  int *a = zeros(), *b = zeros(), *c = zeros(), *pinned;
  cudaStream_t one, two;
  cudaEvent_t event;
};

CASE(race, no_event) {
  const Streams s;
  s.produce(s.one);
  if (fixed) s.join();
  s.consume(s.two);
}

CASE(race, event_recorded_early) {
  const Streams s;
  if (!fixed) s.join();
  s.produce(s.one);
  if (fixed) s.join();
  s.consume(s.two);
}

CASE(race, host_waits_for_wrong_stream) {
  const Streams s;
  s.produce(s.one);
  cudaStreamSynchronize(fixed ? s.one : s.two);
  s.consume(s.two);
}

CASE(race, host_polls_event) {
  const Streams s;
  s.produce(s.one);
  cudaEventRecord(s.event, s.one);
  while (fixed && cudaEventQuery(s.event) != cudaSuccess) {
  }
  s.consume(s.two);
}

CASE(race, default_stream_and_non_blocking) {
  const Streams s(fixed ? cudaStreamDefault : cudaStreamNonBlocking);
  s.produce(s.one);
  s.consume(nullptr);
}

CASE(race, input_overwritten) {
  const Streams s;
  s.consume(s.one);
  if (fixed) cudaDeviceSynchronize();
  s.produce(s.two);
}

CASE(race, upload_in_other_stream) {
  const Streams s;
  cudaMemcpyAsync(s.b, s.pinned, s.kBytes, cudaMemcpyHostToDevice, s.one);
  s.consume(fixed ? s.one : s.two);
}

CASE(race, download_too_soon) {
  const Streams s;
  int result[64];
  s.produce(s.one);
  if (fixed) cudaStreamSynchronize(s.one);
  cudaMemcpy(result, s.b, s.kBytes, cudaMemcpyDeviceToHost);
}

CASE(race, memset_does_not_wait) {
  const Streams s;
  cudaMemset(s.b, 1, s.kBytes);
  s.consume(fixed ? nullptr : s.one);
}

CASE(race, copies_overlap_by_a_byte) {
  const Streams s;
  cudaMemsetAsync(s.a, 1, 101, s.one);
  cudaMemcpyAsync(s.b, reinterpret_cast<char*>(s.a) + 100 + fixed, 50, cudaMemcpyDeviceToDevice, s.two);
}

CASE(race, graph_lacks_edge) {
  const Streams s;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  cudaStreamBeginCapture(s.one, cudaStreamCaptureModeGlobal);
  s.join();
  s.produce(s.one);
  if (fixed) s.join();
  s.consume(s.two);
  cudaEventRecord(s.event, s.two);
  cudaStreamWaitEvent(s.one, s.event);
  cudaStreamEndCapture(s.one, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int launch = 0; launch < 2; ++launch) cudaGraphLaunch(executable, s.one);
}

__global__ void signal_or_wait(int* flag, bool waits, bool fences) {
  if (waits) return subscribe(flag);
  fences ? publish(flag) : post(flag);
}

CASE(race, flag_between_streams) {
  const Streams s;
  int* flag = zeros();
  s.produce(s.one);
  signal_or_wait<<<1, 1, 0, s.one>>>(flag, false, fixed);
  signal_or_wait<<<1, 1, 0, s.two>>>(flag, true, true);
  s.consume(s.two);
}

__global__ void gather_from(int* to, const int* from, int step) { to[threadIdx.x] = from[threadIdx.x * step]; }

// The second launch follows the first and reads other words of its page, which must not hide the first from the third.
CASE(race, reader_two_launches_ago) {
  int *data = zeros(), *out = zeros(), *ones = zeros();
  cudaMemset(ones, 1, 4);
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  gather_from<<<1, 32, 0, streams[0]>>>(out, data, 3);
  gather_from<<<1, 32, 0, streams[0]>>>(out, data + 512, 1);
  gather_from<<<1, 1, 0, streams[!fixed]>>>(data + 9, ones, 0);
}

__global__ void add_one(int* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }

// Enough launches for their records to be collected, by both ways of doing that.
CASE(race, many_launches_ago) {
  int *data = zeros(), *other = zeros();
  cudaStream_t streams[2];
  for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
  for (int launch = 0; launch < 60; ++launch) {
    if (launch == 30) add_one<<<1, 32, 0, streams[0]>>>(other);
    add_one<<<kWords / 256, 256, 0, streams[0]>>>(data);
  }
  add_one<<<1, 32, 0, streams[!fixed]>>>(other);
}

__global__ void reuse_top_of_shared(bool fixed, int* out, int words) {
  extern __shared__ int large[];
  int* top = large + words - blockDim.x;
  top[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = top[blockDim.x - 1 - threadIdx.x];
  if (fixed) __syncthreads();
  top[threadIdx.x] = 0;
}

CASE(race, top_of_large_shared_memory) {
  constexpr int kBytes = 200 << 10;
  cudaFuncSetAttribute(reuse_top_of_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes);
  reuse_top_of_shared<<<1, 64, kBytes>>>(fixed, zeros(), kBytes / sizeof(int));
}
