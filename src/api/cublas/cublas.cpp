// What runs in place of cuBLAS's and cuSPARSE's own functions of these names. Their headers are not needed to build
// gridlock, so their enumerations are plain numbers here.
#include "api/common/copies.h"
#include "api/cublas/gemm.h"
#include "api/cublas/handle.h"

namespace gridlock::api {

namespace {

using Operation = int;

// The type of alpha and beta, from a cublasComputeType_t or, as older programs give it, a cudaDataType.
cudaDataType scalar_type(int compute, cudaDataType result) {
  constexpr int kFirst16F = 64;
  constexpr int kFirst32F = 68;
  constexpr int kFirst64F = 70;
  constexpr int kFirst32I = 72;
  if (compute < kFirst16F) return static_cast<cudaDataType>(compute);
  if (result == CUDA_C_32F || result == CUDA_C_64F) return result;
  if (compute < kFirst32F) return CUDA_R_16F;
  if (compute / 2 == kFirst64F / 2) return CUDA_R_64F;  // each has a pedantic twin
  return compute / 2 == kFirst32I / 2 ? CUDA_R_32I : CUDA_R_32F;
}

int multiply(Handle handle, Operation a, Operation b, Gemm gemm, const char* name = __builtin_FUNCTION(),
             const void* site = __builtin_return_address(0)) {
  const auto body = [&](Call& call) {
    const LibraryHandle& state = state_of(call, handle);
    gemm.operations = {static_cast<Gemm::Operation>(a), static_cast<Gemm::Operation>(b)};
    gemm.scalars_on_device = state.pointer_mode != 0;
    in_stream(call, state.stream, plan(call.context, gemm));
  };
  return library_call(kBlas, body, name, site);
}

device::Copy columns_copy(int rows, int columns, int bytes, const void* from, int from_pitch, void* to, int to_pitch) {
  require(rows >= 0 && columns >= 0 && bytes > 0 && from_pitch > 0 && to_pitch > 0);
  const auto size = [&](uint64_t elements) { return elements * bytes; };
  return {{to_address(to), size(to_pitch)},
          {to_address(from), size(from_pitch)},
          {size(rows), static_cast<uint64_t>(columns)}};
}

}  // namespace

#define SETTING(statuses, set, get, Type, field)                                                        \
  GRIDLOCK_EXPORT int set(Handle handle, Type value) {                                                  \
    return library_call(statuses, [&](Call& call) { state_of(call, handle).field = value; });           \
  }                                                                                                     \
  GRIDLOCK_EXPORT int get(Handle handle, std::add_pointer_t<Type> value) {                              \
    return library_call(statuses, [&](Call& call) { required(value) = state_of(call, handle).field; }); \
  }

#define HANDLES(statuses, library, suffix)                                                           \
  GRIDLOCK_EXPORT int library##Create##suffix(Handle* handle) {                                      \
    return library_call(statuses, [&](Call& call) {                                                  \
      required(handle) = call.runtime.library_handles.add(std::make_shared<LibraryHandle>());        \
    });                                                                                              \
  }                                                                                                  \
  GRIDLOCK_EXPORT int library##Destroy##suffix(Handle handle) {                                      \
    return library_call(statuses, [&](Call& call) { call.runtime.library_handles.remove(handle); }); \
  }                                                                                                  \
  SETTING(statuses, library##SetStream##suffix, library##GetStream##suffix, cudaStream_t, stream)    \
  SETTING(statuses, library##SetPointerMode##suffix, library##GetPointerMode##suffix, int, pointer_mode)

HANDLES(kBlas, cublas, _v2)
HANDLES(kSparse, cusparse, )
SETTING(kBlas, cublasSetMathMode, cublasGetMathMode, int, math_mode)
SETTING(kBlas, cublasSetAtomicsMode, cublasGetAtomicsMode, int, atomics_mode)
SETTING(kBlas, cublasSetSmCountTarget, cublasGetSmCountTarget, int, sm_count_target)

// The host's BLAS needs none.
GRIDLOCK_EXPORT int cublasSetWorkspace_v2(Handle handle, void* /*workspace*/, size_t /*bytes*/) {
  return library_call(kBlas, [&](Call& call) { state_of(call, handle); });
}

#define COPIES(verb)                                                                                                  \
  GRIDLOCK_EXPORT int cublas##verb##Vector(int count, int bytes, const void* from, int from_step, void* to,           \
                                           int to_step) {                                                             \
    return library_call(kBlas,                                                                                        \
                        [&](Call& call) { now(call, columns_copy(1, count, bytes, from, from_step, to, to_step)); }); \
  }                                                                                                                   \
  GRIDLOCK_EXPORT int cublas##verb##Matrix(int rows, int columns, int bytes, const void* from, int from_pitch,        \
                                           void* to, int to_pitch) {                                                  \
    return library_call(                                                                                              \
        kBlas, [&](Call& call) { now(call, columns_copy(rows, columns, bytes, from, from_pitch, to, to_pitch)); });   \
  }

COPIES(Set)
COPIES(Get)

// A matrix's parameters and its Gemm::Matrix, in each of the ways that cuBLAS gives one.
#define TYPED(x, Int) x, Int ld##x
#define TYPED_VALUE(x, type) {x, type, ld##x}
#define TYPED_STRIDED(x, Int) x, Int ld##x, int64_t x##_stride
#define TYPED_STRIDED_VALUE(x, type) {x, type, ld##x, x##_stride}
#define ANY(x, Int) x, cudaDataType x##_type, Int ld##x
#define ANY_VALUE(x, type) {x, x##_type, ld##x}
#define ANY_STRIDED(x, Int) x, cudaDataType x##_type, Int ld##x, int64_t x##_stride
#define ANY_STRIDED_VALUE(x, type) {x, x##_type, ld##x, x##_stride}

// The arguments after `indirect` are the function's last parameters.
#define GEMM(name, Int, MATRIX, type, count, indirect, ...)                                                       \
  GRIDLOCK_EXPORT int name(Handle handle, Operation op_a, Operation op_b, Int m, Int n, Int k, const void* alpha, \
                           const void* MATRIX(a, Int), const void* MATRIX(b, Int), const void* beta,              \
                           void* MATRIX(c, Int) __VA_OPT__(, ) __VA_ARGS__) {                                     \
    return multiply(handle, op_a, op_b,                                                                           \
                    {{},                                                                                          \
                     m,                                                                                           \
                     n,                                                                                           \
                     k,                                                                                           \
                     MATRIX##_VALUE(a, type),                                                                     \
                     MATRIX##_VALUE(b, type),                                                                     \
                     MATRIX##_VALUE(c, type),                                                                     \
                     count,                                                                                       \
                     indirect,                                                                                    \
                     alpha,                                                                                       \
                     beta,                                                                                        \
                     type});                                                                                      \
  }

#define TYPED_GEMMS(plain, letter, type, Int, suffix)                                 \
  GEMM(plain##suffix, Int, TYPED, type, 1, false)                                     \
  GEMM(cublas##letter##gemmBatched##suffix, Int, TYPED, type, batch, true, Int batch) \
  GEMM(cublas##letter##gemmStridedBatched##suffix, Int, TYPED_STRIDED, type, batch, false, Int batch)

#define GEMMS(Int, suffix)                                                                                          \
  TYPED_GEMMS(cublasHgemm, H, CUDA_R_16F, Int, suffix)                                                              \
  TYPED_GEMMS(cublasSgemm_v2, S, CUDA_R_32F, Int, suffix)                                                           \
  TYPED_GEMMS(cublasDgemm_v2, D, CUDA_R_64F, Int, suffix)                                                           \
  TYPED_GEMMS(cublasCgemm_v2, C, CUDA_C_32F, Int, suffix)                                                           \
  TYPED_GEMMS(cublasZgemm_v2, Z, CUDA_C_64F, Int, suffix)                                                           \
  GEMM(cublasSgemmEx##suffix, Int, ANY, CUDA_R_32F, 1, false)                                                       \
  GEMM(cublasGemmEx##suffix, Int, ANY, scalar_type(compute, c_type), 1, false, int compute, int /*algorithm*/)      \
  GEMM(cublasGemmBatchedEx##suffix, Int, ANY, scalar_type(compute, c_type), batch, true, Int batch, int compute,    \
       int /*algorithm*/)                                                                                           \
  GEMM(cublasGemmStridedBatchedEx##suffix, Int, ANY_STRIDED, scalar_type(compute, c_type), batch, false, Int batch, \
       int compute, int /*algorithm*/)

GEMMS(int, )
GEMMS(int64_t, _64)

}  // namespace gridlock::api
