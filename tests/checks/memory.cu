// Unwritten memory, leaks, and the exact bounds of what is always checked.
#include "twins.h"

template <class T = int>
T* unwritten(size_t count) {
  T* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(T));
  return memory;
}

__global__ void twice(int* to, const int* from) { to[threadIdx.x] = 2 * from[threadIdx.x]; }

template <class T>
__global__ void copy(T* to, const T* from) {
  to[threadIdx.x] = from[threadIdx.x];
}

CASE(uninit, memset_counts_words) {
  int* data = unwritten(64);
  cudaMemset(data, 0, fixed ? 64 * sizeof(int) : 64);
  twice<<<1, 64>>>(zeros(), data);
}

CASE(uninit, last_word_missing) {
  int* data = unwritten(64);
  twice<<<1, 63 + fixed>>>(data, zeros());
  twice<<<1, 64>>>(zeros(), data);
}

CASE(uninit, only_copied) { copy<<<1, 64>>>(zeros(), fixed ? zeros() : unwritten(64)); }

CASE(uninit, through_a_copy) {
  int* data = zeros();
  cudaMemcpy(data + 3, fixed ? zeros() : unwritten(64), 20, cudaMemcpyDeviceToDevice);
  twice<<<1, 64>>>(zeros(), data);
}

CASE(uninit, nothing_to_download) {
  int *data = unwritten(64), result[64];
  if (fixed) twice<<<1, 32>>>(data, zeros());
  cudaMemcpy(result, data, sizeof result, cudaMemcpyDeviceToHost);
}

__global__ void count_in(int* total) { atomicAdd(total, 1); }

CASE(uninit, counter_not_cleared) { count_in<<<1, 32>>>(fixed ? zeros() : unwritten(1)); }

struct Padded {
  char tag;
  double value;
  int count;
};

__global__ void fill_fields(Padded* all, bool counts) {
  all[threadIdx.x].tag = 1;
  all[threadIdx.x].value = 2;
  if (counts) all[threadIdx.x].count = 3;
}

__global__ void sum_fields(int* out, const Padded* all) {
  const Padded one = all[threadIdx.x];
  out[threadIdx.x] = one.tag + one.value + one.count;
}

CASE(uninit, field_but_not_padding) {
  Padded* all = unwritten<Padded>(32);
  fill_fields<<<1, 32>>>(all, fixed);
  copy<<<1, 32>>>(unwritten<Padded>(32), all);
  sum_fields<<<1, 32>>>(zeros(), all);
}

struct alignas(32) OverAligned {
  int value;
};

KERNEL(uninit, loads_of_padding_alone, 1, 32) {
  __shared__ OverAligned all[32];
  if (fixed) all[t].value = t;
  __syncthreads();
  reinterpret_cast<OverAligned*>(out)[t] = all[31 - t];
}

struct BitFields {
  int before;
  unsigned low : 3, high : 7;
};

KERNEL(uninit, bit_fields, 1, 32) {
  __shared__ BitFields all[32];
  if (fixed) {
    all[t].low = t;
    all[t].high = data[t];
  }
  __syncthreads();
  out[t] = all[31 - t].low + 1;
}

KERNEL(uninit, shared_left_by_last_block, 2, 32) {
  __shared__ int tile[32];
  if (fixed || blockIdx.x == 0) tile[t] = t;
  __syncthreads();
  out[blockIdx.x * 32 + t] = tile[31 - t] + 1;
}

KERNEL(uninit, shared_bins, 1, 32) {
  __shared__ int bins[8];
  if (t < 7 + fixed) bins[t] = 0;
  __syncthreads();
  out[t] = atomicAdd(&bins[t % 8], 1);
}

KERNEL(uninit, local_array, 1, 32) {
  int values[40];
  for (int i = data[0]; i < t + fixed; ++i) values[i] = i * data[i];
  out[t] = values[t + data[1]] + 1;
}

KERNEL(uninit, device_heap, 1, 1) {
  int* block = static_cast<int*>(malloc(64));
  block[data[0]] = 1;
  out[0] = block[data[1] + !fixed] + 1;
  free(block);
}

CASE(leak, device_memory) {
  int* memory = unwritten(64);
  if (fixed) cudaFree(memory);
}

CASE(leak, pinned_memory) {
  int* memory = nullptr;
  cudaMallocHost(&memory, 64);
  if (fixed) cudaFreeHost(memory);
}

CASE(leak, left_to_reset) {
  int* memory = unwritten(64);
  if (fixed) cudaFree(memory);
  cudaDeviceReset();
}

struct Owner {
  ~Owner() { cudaFree(memory); }
  int* memory = nullptr;
} global_owner;

CASE(leak, freed_by_global_destructor) {
  int* memory = unwritten(64);
  if (fixed) global_owner.memory = memory;
}

__global__ void use_heap(bool frees, void** escape) {
  *escape = malloc(64);
  if (frees) free(*escape);
}

CASE(leak, heap_block) {
  void** escape = unwritten<void*>(1);
  use_heap<<<1, 1>>>(fixed, escape);
  cudaFree(escape);
}

__global__ void poke(char* bytes, ptrdiff_t index) { bytes[index] = 1; }

CASE(out_of_bounds, one_byte_past) { poke<<<1, 1>>>(unwritten<char>(101), 101 - fixed); }

CASE(out_of_bounds, one_byte_before) { poke<<<1, 1>>>(unwritten<char>(101), fixed - 1); }

CASE(out_of_bounds, where_a_neighbour_would_be) {
  char *first = unwritten<char>(512), *second = unwritten<char>(512);
  poke<<<1, 1>>>(fixed ? second : first + 512, 8);
}

CASE(out_of_bounds, host_pointer) {
  static char on_host[8];
  poke<<<1, 1>>>(fixed ? unwritten<char>(8) : on_host, 0);
}

CASE(use_after_free, freed_and_allocated_again) {
  char* first = unwritten<char>(64);
  cudaFree(first);
  char* second = unwritten<char>(64);
  poke<<<1, 1>>>(fixed ? second : first, 0);
}

KERNEL(out_of_bounds, past_shared_array, 1, 1) {
  __shared__ volatile char bytes[13];
  bytes[data[0] + 13 - fixed] = 1;
}
