// For files that hold several waiting programs. `PROGRAM NAME` runs one, and `PROGRAM NAME flawed` its broken twin.
// Their verdicts are model-labelled: argued from CUDA's rules, and not run on hardware.
#pragma once

#include <cstring>
#include <initializer_list>

#include "expect.h"

struct Twins {
  const char* name;
  void (*run)(bool flawed);
};

inline int run_named(int argc, char** argv, std::initializer_list<Twins> programs) {
  for (const Twins& twins : programs) {
    if (argc < 2 || std::strcmp(argv[1], twins.name) != 0) continue;
    twins.run(argc > 2);
    OK(cudaGetLastError());
    return 0;
  }
  std::puts("no such program");
  return 2;
}

template <class T = int>
T* zeroed(size_t count = 1) {
  T* device;
  OK(cudaMalloc(&device, count * sizeof(T)));
  OK(cudaMemset(device, 0, count * sizeof(T)));
  OK(cudaDeviceSynchronize());
  return device;
}

template <class Kernel>
int most_resident_blocks(Kernel kernel, int threads, size_t shared_bytes = 0) {
  int sms, per_sm;
  OK(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, kernel, threads, shared_bytes));
  return sms * per_sm;
}
