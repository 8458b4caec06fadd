// What follows from a kernel that gridlock cannot run is no verdict on the program.
// nvcc: -arch=sm_90
// run: -- waits => unsupported
// says: without the results of produce(Mail*), which could not be run
// run: -- reads => unsupported
// run: -- elsewhere => hang no-signal
#include <cstring>

struct Mail {
  volatile int sent;
  int* letter;
};

__global__ void produce(Mail* mail) {
  asm volatile("multimem.st.global.u32 [%0], 1;" ::"l"(mail));
  mail->sent = 1;
}

__global__ void wait_for(Mail* mail) {
  while (mail->sent == 0) continue;
}

__global__ void open_letter(Mail* mail) { mail->sent = *mail->letter; }

int main(int, char** arguments) {
  Mail *mail, *other;
  cudaMalloc(&mail, sizeof(Mail));
  cudaMalloc(&other, sizeof(Mail));
  cudaMemset(other, 0, sizeof(Mail));
  produce<<<1, 1>>>(mail);
  if (std::strcmp(arguments[1], "waits") == 0) wait_for<<<1, 1>>>(mail);
  if (std::strcmp(arguments[1], "reads") == 0) open_letter<<<1, 1>>>(mail);
  if (std::strcmp(arguments[1], "elsewhere") == 0) wait_for<<<1, 1>>>(other);
  return cudaDeviceSynchronize();
}
