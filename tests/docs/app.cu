// What the docs call ./app: a program with nothing wrong.
__global__ void reduce(int* sum) { atomicAdd(sum, 1); }

int main() {
  int* sum;
  cudaMallocManaged(&sum, sizeof(int));
  *sum = 0;
  reduce<<<4, 64>>>(sum);
  cudaDeviceSynchronize();
  const bool is_right = *sum == 4 * 64;
  cudaFree(sum);
  return is_right ? 0 : 1;
}
