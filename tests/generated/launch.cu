// launch PTX BLOCKS THREADS SHARED_BYTES WORDS [TABLE...]: runs the file's kernel once, and prints its words.
#include <string>
#include <vector>

#include "../programs/expect.h"

int main(int argc, char** argv) {
  EXPECT(argc >= 6);
  const unsigned blocks = std::stoul(argv[2]);
  const unsigned threads = std::stoul(argv[3]);
  const unsigned shared_bytes = std::stoul(argv[4]);
  const unsigned count = std::stoul(argv[5]);
  std::vector<unsigned> memory(count + 1);
  for (int i = 6; i < argc; ++i) memory.push_back(std::stoul(argv[i]));

  cudaLibrary_t library;
  cudaKernel_t kernel;
  OK(cudaLibraryLoadFromFile(&library, argv[1], nullptr, nullptr, 0, nullptr, nullptr, 0));
  OK(cudaLibraryGetKernel(&kernel, library, "run"));
  OK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));

  unsigned* words;
  OK(cudaMalloc(&words, memory.size() * sizeof(unsigned)));
  OK(cudaMemcpy(words, memory.data(), memory.size() * sizeof(unsigned), cudaMemcpyHostToDevice));
  unsigned* table = words + count + 1;
  void* arguments[] = {&words, &table};
  OK(cudaLaunchKernel(kernel, blocks, threads, arguments, shared_bytes, nullptr));
  OK(cudaMemcpy(memory.data(), words, count * sizeof(unsigned), cudaMemcpyDeviceToHost));
  for (unsigned i = 0; i < count; ++i) std::printf("%u ", memory[i]);
}
