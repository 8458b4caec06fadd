// What the host does wrong, or needs and cannot have, is reported at its own line.
// nvcc: -g
// run: -- read => finding host-access
// says: the host reads device memory: byte 4 of a 528-byte allocation made at api_misuse.cu:36
// says: api_misuse.cu:38
// run: -- launch => finding invalid-launch
// says: api_misuse.cu:39
// says: cudaErrorInvalidValue
// run: -- missing => unsupported
// says: cudaIpcGetMemHandle is not implemented
// says: api_misuse.cu:40
// says: cudaErrorNotSupported
// run: -- null => pass
// says: the program's own handler
// exit: 7
// run: -- fork => pass
// says: cudaErrorInitializationError
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <string>

__global__ void empty() {}

void own_handler(int) {
  std::fputs("the program's own handler\n", stderr);
  _exit(7);
}

int main(int, char** argv) {
  const std::string mode = argv[1];
  if (mode == "null") std::signal(SIGSEGV, own_handler);
  int* data;
  cudaMalloc(&data, 528);
  cudaIpcMemHandle_t handle;
  if (mode == "read") return data[1];
  if (mode == "launch") empty<<<1, 1025>>>();
  if (mode == "missing") cudaIpcGetMemHandle(&handle, data);
  if (mode == "null") *static_cast<volatile int*>(nullptr) = 1;
  if (mode == "fork" && fork() == 0) cudaDeviceSynchronize();
  wait(nullptr);
  std::puts(cudaGetErrorName(cudaGetLastError()));
}
