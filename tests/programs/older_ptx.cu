// A GPU would take the machine code, where gridlock takes PTX that was compiled for an older one.
// nvcc: -gencode arch=compute_75,code=compute_75 -gencode arch=compute_90,code=sm_90
// run: --gpu h100 => pass
// says: gridlock runs the PTX for sm_75, where this GPU would run the machine code for sm_90
// says: built for 750
// run: --gpu t4 => pass
// never: note:
#include <cstdio>

__global__ void tell() {
#ifdef __CUDA_ARCH__
  printf("built for %d\n", __CUDA_ARCH__);
#endif
}

int main() {
  tell<<<1, 1>>>();
  return cudaDeviceSynchronize();
}
