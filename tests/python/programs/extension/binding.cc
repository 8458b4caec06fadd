#include <ATen/ops/zeros.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

void launch_centre(float* values, int count, float* sum, int* arrived, cudaStream_t stream);

TORCH_LIBRARY(example, library) {
  library.def("centred", [](const at::Tensor& values) {
    const at::Tensor result = values.clone();
    const at::Tensor sum = at::zeros({1}, values.options());
    const at::Tensor arrived = at::zeros({1}, values.options().dtype(at::kInt));
    launch_centre(result.data_ptr<float>(), result.numel(), sum.data_ptr<float>(), arrived.data_ptr<int>(),
                  c10::cuda::getCurrentCUDAStream());
    return result;
  });
}
