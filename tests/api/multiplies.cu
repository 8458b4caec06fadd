// cuBLAS's GEMM family.
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>
#include <vector>

#include "../programs/expect.h"

using Handle = struct Blas*;
using In = const void*;
extern "C" {
int cublasCreate_v2(Handle*);
int cublasDestroy_v2(Handle);
int cublasSetStream_v2(Handle, cudaStream_t);
int cublasSetPointerMode_v2(Handle, int);
int cublasSetVector(int, int, In, int, void*, int);
int cublasSgemm_v2(Handle, int, int, int, int, int, In, In, int, In, int, In, void*, int);
int cublasCgemm_v2(Handle, int, int, int, int, int, In, In, int, In, int, In, void*, int);
int cublasDgemmBatched(Handle, int, int, int, int, int, In, In, int, In, int, In, In, int, int);
int cublasGemmStridedBatchedEx(Handle, int, int, int, int, int, In, In, cudaDataType, int, long long, In, cudaDataType,
                               int, long long, In, void*, cudaDataType, int, long long, int, int, int);
int cublasSscal_v2(Handle, int, In, void*, int);
int cublasSgemv_v2(Handle, int, int, int, In, In, int, In, int, In, void*, int);
int cublasCdotc_v2(Handle, int, In, int, In, int, void*);
int cublasLtMatrixLayoutCreate(In*, cudaDataType, uint64_t, uint64_t, int64_t);
int cublasLtMatmulDescCreate(In*, int, cudaDataType);
int cublasLtMatmulDescSetAttribute(In, int, In, size_t);
int cublasLtMatmul(Handle, In, In, In, In, In, In, In, In, In, void*, In, In, void*, size_t, cudaStream_t);
const char* cublasGetStatusName(int);
}
enum { kPlain, kTransposed, kConjugated, kInvalidValue = 7, kCompute32F = 68 };

template <class T>
T* on_device(std::vector<T> values) {
  T* copy;
  OK(cudaMalloc(&copy, values.size() * sizeof(T)));
  EXPECT(cublasSetVector(values.size(), sizeof(T), values.data(), 1, copy, 1) == 0);
  return copy;
}

__global__ void twice(float* value) { *value *= 2; }

void multiply_vectors(Handle blas, const float* a) {
  const float one = 1, zero = 0;
  float* v = on_device<float>({1, 0, 10, 0, 0, 0, 0, 0});
  EXPECT(cublasSgemv_v2(blas, kPlain, 2, 2, &one, a, 3, v, 2, &zero, v + 3, 1) == 0);
  EXPECT(cublasSgemv_v2(blas, kTransposed, 2, 2, &one, a, 3, v, 2, &zero, v + 5, 2) == 0);
  EXPECT(fetch(v + 3) == 31 && fetch(v + 4) == 42 && fetch(v + 5) == 21 && fetch(v + 7) == 43);
  float2* z = on_device<float2>({{1, 2}, {3, 4}});
  float2 on_host{};
  EXPECT(cublasCdotc_v2(blas, 1, z, 1, z + 1, 1, &on_host) == 0 && on_host.x == 11 && on_host.y == -2);
}

void multiply_with_epilogue(Handle blas, const float* a) {
  const int epilogue_attribute = 7, bias_attribute = 8, relu_and_bias = 6;
  const float one = 1;
  float* v = on_device<float>({1, 10, 100, 200, -500, 1000, 7, 7});
  const float* bias = v + 4;
  In square, column, product;
  EXPECT(cublasLtMatrixLayoutCreate(&square, CUDA_R_32F, 2, 2, 3) == 0);
  EXPECT(cublasLtMatrixLayoutCreate(&column, CUDA_R_32F, 2, 1, 2) == 0);
  EXPECT(cublasLtMatmulDescCreate(&product, kCompute32F, CUDA_R_32F) == 0);
  EXPECT(cublasLtMatmulDescSetAttribute(product, epilogue_attribute, &relu_and_bias, sizeof relu_and_bias) == 0);
  EXPECT(cublasLtMatmulDescSetAttribute(product, bias_attribute, &bias, sizeof bias) == 0);
  EXPECT(cublasLtMatmul(blas, product, &one, a, square, v, column, &one, v + 2, column, v + 6, column, nullptr, nullptr,
                        0, nullptr) == 0);
  EXPECT(fetch(v + 6) == 0 && fetch(v + 7) == 1242 && fetch(v + 2) == 100);
}

int main(int count, char** arguments) {
  const auto is = [&](const char* name) { return count > 1 && std::strcmp(arguments[1], name) == 0; };
  Handle blas;
  EXPECT(cublasCreate_v2(&blas) == 0);
  EXPECT(std::strcmp(cublasGetStatusName(0), "CUBLAS_STATUS_SUCCESS") == 0);
  const float one = 1, two = 2, zero = 0;
  float* a = on_device<float>({1, 2, 99, 3, 4, 99});  // 2 x 2, with a pitch of 3
  float* b = on_device<float>({5, 6});
  float* c = on_device<float>({100, 200});
  if (is("scale")) return cublasSscal_v2(blas, 2, &two, c, 1);
  if (is("short")) cublasSgemm_v2(blas, kPlain, kPlain, 2, 2, 2, &one, a, 3, b, 2, &zero, c, 2);
  EXPECT(cublasSgemm_v2(blas, kPlain, kPlain, 2, 1, 2, &two, a, 1, b, 2, &one, c, 2) == kInvalidValue);
  EXPECT(cublasSgemm_v2(blas, kTransposed, kPlain, 2, 1, 2, &two, a, 3, b, 2, &one, c, 2) == 0);
  EXPECT(fetch(c) == 134 && fetch(c + 1) == 278);
  multiply_vectors(blas, a);
  multiply_with_epilogue(blas, a);

  const float2 unit{1, 0}, nothing{0, 0};
  float2* z = on_device<float2>({{1, 2}, {3, 4}, {0, 0}});
  EXPECT(cublasCgemm_v2(blas, kConjugated, kPlain, 1, 1, 1, &unit, z, 1, z + 1, 1, &nothing, z + 2, 1) == 0);
  EXPECT(fetch(z + 2).x == 11 && fetch(z + 2).y == -2);

  half* h = on_device<half>({1, 2, 3, 4, 5, 6, 0, 0});
  EXPECT(cublasGemmStridedBatchedEx(blas, kPlain, kPlain, 1, 1, 2, &two, h, CUDA_R_16F, 1, 2, h + 4, CUDA_R_16F, 2, 0,
                                    &zero, h + 6, CUDA_R_16F, 1, 1, 2, kCompute32F, -1) == 0);
  EXPECT(float(fetch(h + 6)) == 34 && float(fetch(h + 7)) == 78);

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  OK(cudaStreamCreate(&stream));
  EXPECT(cublasSetStream_v2(blas, stream) == 0);
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  twice<<<1, 1, 0, stream>>>(b);
  EXPECT(cublasSgemm_v2(blas, kPlain, kPlain, 2, 1, 2, &one, a, 3, b, 2, &zero, c, 2) == 0);
  OK(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphInstantiate(&executable, graph));
  for (int launch = 0; launch < 2; ++launch) OK(cudaGraphLaunch(executable, stream));
  EXPECT(fetch(c) == 38 && fetch(c + 1) == 64);

  double* d = on_device<double>({3, 0, 5, 7, 0, 0});
  double** pointers = on_device<double*>({d + 2, d + 3, d + 3, d + 3, d + 5, d + 4});
  EXPECT(cublasSetPointerMode_v2(blas, 1) == 0);
  EXPECT(cublasDgemmBatched(blas, kPlain, kPlain, 1, 1, 1, d, pointers, 1, pointers + 2, 1, d + 1, pointers + 4, 1,
                            2) == 0);
  EXPECT(fetch(d + 5) == 105 && fetch(d + 4) == 147);

  double* fresh;
  OK(cudaMalloc(&fresh, 2 * sizeof(double)));
  EXPECT(cublasDgemmBatched(blas, kPlain, kPlain, 1, 1, 1, d, pointers, 1, pointers + 2, 1, d + 1,
                            on_device<double*>({fresh + 1, fresh}), 1, is("half-batch") ? 1 : 2) == 0);
  EXPECT(fetch(fresh + 1) == 105 && fetch(fresh) == 147);
  return cublasDestroy_v2(blas);
}
