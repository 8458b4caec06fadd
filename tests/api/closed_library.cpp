// Stands for libcublas, which is too large to install for a test. Like it, it fails where there is no driver.
#define NEEDS_DRIVER(name) \
  int name() { return 1; }

extern "C" {
NEEDS_DRIVER(cublasCreate_v2)
NEEDS_DRIVER(cublasDestroy_v2)
NEEDS_DRIVER(cublasSetStream_v2)
NEEDS_DRIVER(cublasSetPointerMode_v2)
NEEDS_DRIVER(cublasSetVector)
NEEDS_DRIVER(cublasSgemm_v2)
NEEDS_DRIVER(cublasCgemm_v2)
NEEDS_DRIVER(cublasDgemmBatched)
NEEDS_DRIVER(cublasGemmStridedBatchedEx)
NEEDS_DRIVER(cublasSscal_v2)
NEEDS_DRIVER(cublasSgemv_v2)
NEEDS_DRIVER(cublasCdotc_v2)
NEEDS_DRIVER(cublasLtMatrixLayoutCreate)
NEEDS_DRIVER(cublasLtMatmulDescCreate)
NEEDS_DRIVER(cublasLtMatmulDescSetAttribute)
NEEDS_DRIVER(cublasLtMatmul)

const char* cublasGetStatusName(int /*status*/) { return "CUBLAS_STATUS_SUCCESS"; }
}
