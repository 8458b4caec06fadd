// cuBLASLt's matrix product, with a bias and an activation. As for cuBLAS, its enumerations are plain numbers here.
#include <fmt/core.h>

#include <cstring>

#include "api/common/copies.h"
#include "api/cublas/gemm.h"
#include "api/cublas/handle.h"
#include "support/error.h"

namespace gridlock::api {

// The program holds pointers to these three.
struct MatrixLayout {
  cudaDataType type;
  int64_t rows;
  int64_t columns;
  int64_t pitch;
  int32_t order = 0;  // 0: by columns; 1: by rows
  int32_t batch = 1;
  int64_t stride = 0;
};

struct MatmulDescription {
  int32_t compute_type;
  cudaDataType scalar;
  int32_t pointer_mode = 0;
  int32_t operation_a = 0;
  int32_t operation_b = 0;
  uint32_t epilogue = 1;
  const void* bias = nullptr;
  int64_t bias_stride = 0;
  int32_t bias_type = -1;  // -1: that of D
  int32_t sm_count_target = 0;
  int8_t fast_accumulation = 0;
};

struct MatmulPreference {};

struct Heuristic {
  std::array<uint64_t, 8> algorithm;
  size_t workspace_bytes;
  int status;
  float waves;
  std::array<int, 4> reserved;
};

namespace {

using Field = std::span<std::byte>;

constexpr uint32_t kNoEpilogue = 1;
constexpr uint32_t kRelu = 2;
constexpr uint32_t kBias = 4;
constexpr uint32_t kGelu = 32;

Field bytes_in(auto& member) { return std::as_writable_bytes(std::span(&member, 1)); }

Field field_of(MatrixLayout& layout, int attribute) {
  switch (attribute) {
      // clang-format off
    case 0: return bytes_in(layout.type);
    case 1: return bytes_in(layout.order);
    case 2: return bytes_in(layout.rows);
    case 3: return bytes_in(layout.columns);
    case 4: return bytes_in(layout.pitch);
    case 5: return bytes_in(layout.batch);
    case 6: return bytes_in(layout.stride);
    default: throw Unsupported(fmt::format("cublasLtMatrixLayoutAttribute_t {} is not implemented", attribute));
      // clang-format on
  }
}

Field field_of(MatmulDescription& description, int attribute) {
  switch (attribute) {
      // clang-format off
    case 0: return bytes_in(description.compute_type);
    case 1: return bytes_in(description.scalar);
    case 2: return bytes_in(description.pointer_mode);
    case 3: return bytes_in(description.operation_a);
    case 4: return bytes_in(description.operation_b);
    case 7: return bytes_in(description.epilogue);
    case 8: return bytes_in(description.bias);
    case 10: return bytes_in(description.bias_stride);
    case 15: return bytes_in(description.sm_count_target);
    case 25: return bytes_in(description.fast_accumulation);
    case 26: return bytes_in(description.bias_type);
    default: throw Unsupported(fmt::format("cublasLtMatmulDescAttributes_t {} is not implemented", attribute));
      // clang-format on
  }
}

void set(Field field, const void* value, size_t bytes) {
  require(value != nullptr && bytes == field.size());
  std::memcpy(field.data(), value, bytes);
}

Gemm::Operation operation_of(int32_t number) {
  require(number >= 0 && number <= static_cast<int>(Gemm::Operation::kConjugated));
  return static_cast<Gemm::Operation>(number);
}

Gemm::Matrix matrix_of(const void* start, const MatrixLayout& layout) {
  if (layout.order != 0) throw Unsupported("cuBLASLt's orders other than CUBLASLT_ORDER_COL are not implemented");
  return {start, layout.type, layout.pitch, layout.stride};
}

// Its rows and columns once the operation is applied.
std::pair<int64_t, int64_t> shape_of(const MatrixLayout& layout, Gemm::Operation operation = {}) {
  return operation == Gemm::Operation::kPlain ? std::pair(layout.rows, layout.columns)
                                              : std::pair(layout.columns, layout.rows);
}

void add_epilogue(Gemm& gemm, const MatmulDescription& description, cudaDataType result) {
  const uint32_t epilogue = description.epilogue;
  if ((epilogue & ~(kNoEpilogue | kRelu | kBias | kGelu)) != 0)
    throw Unsupported(fmt::format("cublasLtEpilogue_t {} is not implemented", epilogue));
  if ((epilogue & kRelu) != 0) gemm.activation = Gemm::Activation::kRelu;
  if ((epilogue & kGelu) != 0) gemm.activation = Gemm::Activation::kGelu;
  if ((epilogue & kBias) == 0 || description.bias == nullptr) return;
  const cudaDataType type = description.bias_type < 0 ? result : static_cast<cudaDataType>(description.bias_type);
  gemm.bias = {description.bias, type, std::max<int64_t>(gemm.m, 1), description.bias_stride};
}

}  // namespace

GRIDLOCK_EXPORT int cublasLtCreate(Handle* handle) {
  return library_call(kBlas, [&](Call& call) {
    required(handle) = call.runtime.library_handles.add(std::make_shared<LibraryHandle>());
  });
}

GRIDLOCK_EXPORT int cublasLtDestroy(Handle handle) {
  return library_call(kBlas, [&](Call& call) { call.runtime.library_handles.remove(handle); });
}

GRIDLOCK_EXPORT int cublasLtMatrixLayoutCreate(MatrixLayout** layout, cudaDataType type, int64_t rows, int64_t columns,
                                               int64_t pitch) {
  return library_call(kBlas, [&](Call&) { required(layout) = new MatrixLayout{type, rows, columns, pitch}; });
}

GRIDLOCK_EXPORT int cublasLtMatmulDescCreate(MatmulDescription** description, int compute_type, cudaDataType scalar) {
  return library_call(kBlas, [&](Call&) { required(description) = new MatmulDescription{compute_type, scalar}; });
}

GRIDLOCK_EXPORT int cublasLtMatmulPreferenceCreate(MatmulPreference** preference) {
  return library_call(kBlas, [&](Call&) { required(preference) = new MatmulPreference; });
}

#define DESTROY(name, Type)                      \
  GRIDLOCK_EXPORT int name(const Type* object) { \
    delete object;                               \
    return 0;                                    \
  }

DESTROY(cublasLtMatrixLayoutDestroy, MatrixLayout)
DESTROY(cublasLtMatmulDescDestroy, MatmulDescription)
DESTROY(cublasLtMatmulPreferenceDestroy, MatmulPreference)

GRIDLOCK_EXPORT int cublasLtMatrixLayoutSetAttribute(MatrixLayout* layout, int attribute, const void* value,
                                                     size_t bytes) {
  return library_call(kBlas, [&](Call&) { set(field_of(required(layout), attribute), value, bytes); });
}

GRIDLOCK_EXPORT int cublasLtMatmulDescSetAttribute(MatmulDescription* description, int attribute, const void* value,
                                                   size_t bytes) {
  return library_call(kBlas, [&](Call&) { set(field_of(required(description), attribute), value, bytes); });
}

// Preferences choose among algorithms, and there is one.
GRIDLOCK_EXPORT int cublasLtMatmulPreferenceSetAttribute(MatmulPreference* preference, int /*attribute*/,
                                                         const void* value, size_t /*bytes*/) {
  return library_call(kBlas, [&](Call&) { require(preference != nullptr && value != nullptr); });
}

GRIDLOCK_EXPORT int cublasLtMatmulAlgoGetHeuristic(Handle handle, const MatmulDescription*, const MatrixLayout*,
                                                   const MatrixLayout*, const MatrixLayout*, const MatrixLayout*,
                                                   const MatmulPreference*, int room, Heuristic* results, int* count) {
  return library_call(kBlas, [&](Call& call) {
    state_of(call, handle);
    require(room > 0);
    required(results) = {.waves = 1};
    required(count) = 1;
  });
}

GRIDLOCK_EXPORT int cublasLtMatmul(Handle handle, const MatmulDescription* description, const void* alpha,
                                   const void* a, const MatrixLayout* a_layout, const void* b,
                                   const MatrixLayout* b_layout, const void* beta, const void* c,
                                   const MatrixLayout* c_layout, void* d, const MatrixLayout* d_layout,
                                   const void* /*algorithm*/, void* /*workspace*/, size_t /*workspace_bytes*/,
                                   cudaStream_t stream) {
  return library_call(kBlas, [&](Call& call) {
    state_of(call, handle);
    if (required(description).pointer_mode > 1) throw Unsupported("cuBLASLt's vectors of scalars are not implemented");
    const std::array operations{operation_of(description->operation_a), operation_of(description->operation_b)};
    const auto [m, k] = shape_of(required(a_layout), operations[0]);
    const int64_t n = required(d_layout).columns;
    if (c_layout == nullptr) c_layout = d_layout;
    require(shape_of(required(b_layout), operations[1]) == std::pair(k, n) && d_layout->rows == m &&
            shape_of(*c_layout) == shape_of(*d_layout));
    Gemm gemm{operations,
              m,
              n,
              k,
              matrix_of(a, *a_layout),
              matrix_of(b, *b_layout),
              matrix_of(c, *c_layout),
              d_layout->batch,
              false,
              alpha,
              beta,
              description->scalar,
              description->pointer_mode != 0};
    if (d != c || d_layout != c_layout) gemm.d = matrix_of(d, *d_layout);
    add_epilogue(gemm, *description, d_layout->type);
    in_stream(call, stream, plan(call.context, gemm));
  });
}

}  // namespace gridlock::api
