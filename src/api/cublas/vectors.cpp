// cuBLAS's products with vectors, as GEMMs. A vector is a matrix of one row, whose pitch is its step.
#include <complex>

#include "api/common/copies.h"
#include "api/cublas/gemm.h"
#include "api/cublas/handle.h"
#include "device/allocation.h"
#include "support/error.h"

namespace gridlock::api {
namespace {

using enum Gemm::Operation;

// Each also serves as a real number.
constexpr std::complex<float> kSingleOne = 1;
constexpr std::complex<double> kDoubleOne = 1;
constexpr std::complex<double> kZero = 0;

struct Vector {
  const void* start;
  cudaDataType type;
  int step;

  [[nodiscard]] Gemm::Matrix as_row() const {
    if (step < 0) throw Unsupported("a cuBLAS vector with a negative increment is not implemented");
    return {start, type, step};
  }
};

Gemm matrix_times_vector(Gemm::Operation operation, int rows, int columns, Gemm::Matrix a, Vector x, Vector y) {
  if (operation != kPlain) std::swap(rows, columns);
  if (y.step == 1)
    return {{operation, kTransposed}, rows, 1, columns, a, x.as_row(), {y.start, y.type, std::max(rows, 1)}};
  if (operation == kConjugated && (a.type == CUDA_C_32F || a.type == CUDA_C_64F))
    throw Unsupported("a conjugated GEMV whose result has an increment is not implemented");
  return {{kPlain, operation == kPlain ? kTransposed : kPlain}, 1, rows, columns, x.as_row(), a, y.as_row()};
}

void gemv(Call& call, Handle handle, Gemm gemm, const void* alpha, const void* beta) {
  const LibraryHandle& state = state_of(call, handle);
  gemm.alpha = alpha;
  gemm.beta = beta;
  gemm.scalar = gemm.a.type;
  gemm.scalars_on_device = state.pointer_mode != 0;
  if (gemm.k == 0) gemm.batch = 0;  // unlike a GEMM, it then leaves the result as it is
  in_stream(call, state.stream, plan(call.context, gemm));
}

// `operation` applies to x. `scalar` is the type in which it is summed.
void dot(Call& call, Handle handle, int count, Vector x, Gemm::Operation operation, Vector y, void* result,
         cudaDataType result_type, cudaDataType scalar) {
  const LibraryHandle& state = state_of(call, handle);
  const bool is_double = scalar == CUDA_R_64F || scalar == CUDA_C_64F;
  Gemm gemm{{kPlain, operation}, 1, 1, std::max(count, 0), y.as_row(), x.as_row(), {result, result_type, 1}};
  gemm.alpha = is_double ? static_cast<const void*>(&kDoubleOne) : &kSingleOne;
  gemm.beta = &kZero;
  gemm.scalar = scalar;
  if (state.pointer_mode != 0) return in_stream(call, state.stream, plan(call.context, gemm));

  require(result != nullptr);
  const device::StreamRef stream = call.stream(state.stream);
  const device::PoolRef pool = device::default_pool(call.context, call.device());
  const uint64_t staged = device::allocate_in_stream(call.context, stream, pool, bytes_of(result_type));
  gemm.c.start = to_pointer(staged);
  in_stream(call, state.stream, plan(call.context, gemm));
  in_stream(call, state.stream, linear_copy(result, gemm.c.start, bytes_of(result_type), cudaMemcpyDefault));
  in_stream(call, state.stream, device::Release{staged});
  call.context.synchronize(stream);
}

}  // namespace

#define GEMV(name, type)                                                                                          \
  GRIDLOCK_EXPORT int name(Handle handle, int operation, int m, int n, const void* alpha, const void* a, int lda, \
                           const void* x, int incx, const void* beta, void* y, int incy) {                        \
    return library_call(kBlas, [&](Call& call) {                                                                  \
      require(operation >= 0 && operation <= static_cast<int>(kConjugated));                                      \
      gemv(call, handle,                                                                                          \
           matrix_times_vector(static_cast<Gemm::Operation>(operation), m, n, {a, type, lda}, {x, type, incx},    \
                               {y, type, incy}),                                                                  \
           alpha, beta);                                                                                          \
    });                                                                                                           \
  }

GEMV(cublasSgemv_v2, CUDA_R_32F)
GEMV(cublasDgemv_v2, CUDA_R_64F)
GEMV(cublasCgemv_v2, CUDA_C_32F)
GEMV(cublasZgemv_v2, CUDA_C_64F)

#define DOT(name, type, operation)                                                                                 \
  GRIDLOCK_EXPORT int name(Handle handle, int n, const void* x, int incx, const void* y, int incy, void* result) { \
    return library_call(kBlas, [&](Call& call) {                                                                   \
      dot(call, handle, n, {x, type, incx}, operation, {y, type, incy}, result, type, type);                       \
    });                                                                                                            \
  }

DOT(cublasSdot_v2, CUDA_R_32F, kTransposed)
DOT(cublasDdot_v2, CUDA_R_64F, kTransposed)
DOT(cublasCdotu_v2, CUDA_C_32F, kTransposed)
DOT(cublasCdotc_v2, CUDA_C_32F, kConjugated)
DOT(cublasZdotu_v2, CUDA_C_64F, kTransposed)
DOT(cublasZdotc_v2, CUDA_C_64F, kConjugated)

GRIDLOCK_EXPORT int cublasDotEx(Handle handle, int n, const void* x, cudaDataType x_type, int incx, const void* y,
                                cudaDataType y_type, int incy, void* result, cudaDataType result_type,
                                cudaDataType execution_type) {
  return library_call(kBlas, [&](Call& call) {
    require(execution_type != CUDA_R_16F && execution_type != CUDA_R_16BF);
    dot(call, handle, n, {x, x_type, incx}, kTransposed, {y, y_type, incy}, result, result_type, execution_type);
  });
}

}  // namespace gridlock::api
