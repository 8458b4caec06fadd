// For programs that check themselves: the first wrong answer ends them, with its line.
#pragma once
#include <cstdio>
#include <cstdlib>

#define EXPECT(condition) ((condition) ? (void)0 : fail(__LINE__, #condition, ""))
#define EXPECT_STATUS(expected, ...) expect_status(__LINE__, #__VA_ARGS__, (__VA_ARGS__), expected)
#define OK(...) EXPECT_STATUS(cudaSuccess, __VA_ARGS__)

inline void fail(int line, const char* text, const char* detail) {
  std::printf("FAIL at line %d: %s %s\n", line, text, detail);
  std::exit(1);
}

inline void expect_status(int line, const char* text, cudaError_t status, cudaError_t expected) {
  if (status != expected) fail(line, text, cudaGetErrorName(status));
  if (status != cudaSuccess) cudaGetLastError();
}

template <class T>
T fetch(const T* device) {
  T value;
  OK(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDefault));
  return value;
}
