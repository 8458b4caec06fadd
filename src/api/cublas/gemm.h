// C = alpha op(A) op(B) + beta C, on column-major matrices in device memory, by the host's BLAS.
#pragma once

#include <library_types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "api/toolkit.h"
#include "device/command.h"

namespace gridlock::api {

struct Gemm {
  enum class Operation : uint8_t { kPlain, kTransposed, kConjugated };  // as cublasOperation_t
  enum class Activation : uint8_t { kNone, kRelu, kGelu };

  struct Matrix {
    const void* start = nullptr;
    cudaDataType type = CUDA_R_32F;
    int64_t pitch = 0;   // elements between columns
    int64_t stride = 0;  // elements between the matrices of a batch
  };

  std::array<Operation, 2> operations{};
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  Matrix a;
  Matrix b;
  Matrix c;
  int64_t batch = 1;
  bool indirect = false;  // each `start` is a device array with a pointer for each matrix of the batch

  const void* alpha = nullptr;
  const void* beta = nullptr;
  cudaDataType scalar = CUDA_R_32F;
  bool scalars_on_device = false;

  // cuBLASLt's additions: D = activation(alpha op(A) op(B) + beta C + bias).
  std::optional<Matrix> d;     // nothing: the result replaces C
  std::optional<Matrix> bias;  // one column
  Activation activation = Activation::kNone;
};

// Throws Unsupported for a type that no GEMM has.
uint64_t bytes_of(cudaDataType type);

// Refuses sizes that BLAS would, and throws Unsupported for types that it lacks or if there is no BLAS.
device::Computation plan(device::Context& context, const Gemm& gemm);

}  // namespace gridlock::api
