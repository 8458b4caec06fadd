// The OpenCL host. It takes the first CPU device that the ICD loader offers and
// reads the kernel sources at run time from BENCH_DIR.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <fstream>
#include <sstream>

#include "../suites/cases.h"

namespace gridlock::bench {
namespace {

void require(cl_int status, const char* call) {
  if (status != CL_SUCCESS) fail(std::string(call) + ": OpenCL error " + std::to_string(status));
}

std::string read_file(const std::string& path) {
  std::ifstream in(path);
  if (!in) fail("cannot read " + path);
  std::ostringstream text;
  text << in.rdbuf();
  return text.str();
}

cl_device_id first_cpu() {
  cl_platform_id platforms[16];
  cl_uint count = 0;
  if (clGetPlatformIDs(16, platforms, &count) != CL_SUCCESS) count = 0;
  for (cl_uint i = 0; i < std::min(count, 16u); ++i) {
    cl_device_id device;
    if (clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, nullptr) == CL_SUCCESS) return device;
  }
  fail("no OpenCL CPU device: set OCL_ICD_VENDORS to the folder that holds pocl.icd");
}

class OpenClDevice : public Device {
 public:
  OpenClDevice() : device_(first_cpu()) {
    char name[256] = "";
    clGetDeviceInfo(device_, CL_DEVICE_NAME, sizeof name - 1, name, nullptr);
    char version[256] = "";
    clGetDeviceInfo(device_, CL_DRIVER_VERSION, sizeof version - 1, version, nullptr);
    std::fprintf(stderr, "OpenCL driver %s on %s\n", version, name);
    cl_int status;
    context_ = clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status);
    require(status, "clCreateContext");
    queue_ = clCreateCommandQueue(context_, device_, 0, &status);
    require(status, "clCreateCommandQueue");
  }
  ~OpenClDevice() override {
    if (kernel_) clReleaseKernel(kernel_);
    clReleaseCommandQueue(queue_);
    clReleaseContext(context_);
  }
  void select(const Entry& entry) override {
    const std::string kernel = entry.name, suite = entry.suite;
    const std::string source = read_file(BENCH_DIR "/harness/portable.h") +
                               read_file(BENCH_DIR "/suites/" + suite + "/kernels/" + kernel + ".h");
    const char* text = source.c_str();
    cl_int status;
    cl_program program = clCreateProgramWithSource(context_, 1, &text, nullptr, &status);
    require(status, "clCreateProgramWithSource");
    if (clBuildProgram(program, 1, &device_, "", nullptr, nullptr) != CL_SUCCESS) {
      std::vector<char> log(1 << 16);
      clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
      fail("cannot build " + kernel + ":\n" + log.data());
    }
    if (kernel_) clReleaseKernel(kernel_);
    kernel_ = clCreateKernel(program, kernel.c_str(), &status);
    require(status, "clCreateKernel");
    clReleaseProgram(program);
  }
  void* allocate(size_t bytes) override {
    cl_int status;
    cl_mem memory = clCreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &status);
    require(status, "clCreateBuffer");
    return memory;
  }
  void release(void* memory) override {
    require(clReleaseMemObject(static_cast<cl_mem>(memory)), "clReleaseMemObject");
  }
  void upload(void* memory, const void* from, size_t bytes) override {
    require(clEnqueueWriteBuffer(queue_, static_cast<cl_mem>(memory), CL_TRUE, 0, bytes, from, 0, nullptr, nullptr),
            "clEnqueueWriteBuffer");
  }
  void download(void* to, void* memory, size_t bytes) override {
    require(clEnqueueReadBuffer(queue_, static_cast<cl_mem>(memory), CL_TRUE, 0, bytes, to, 0, nullptr, nullptr),
            "clEnqueueReadBuffer");
  }
  void launch(const Launch& l, const std::vector<void*>& memory) override {
    for (cl_uint i = 0; i < l.args.size(); ++i) {
      const Arg& a = l.args[i];
      require(a.buffer >= 0 ? clSetKernelArg(kernel_, i, sizeof(cl_mem), static_cast<const void*>(&memory[a.buffer]))
                            : clSetKernelArg(kernel_, i, sizeof a.bits, &a.bits),
              "clSetKernelArg");
    }
    const size_t local[3] = {l.block.x, l.block.y, l.block.z};
    const size_t global[3] = {local[0] * l.grid.x, local[1] * l.grid.y, local[2] * l.grid.z};
    const cl_uint dimensions = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
    require(clEnqueueNDRangeKernel(queue_, kernel_, dimensions, nullptr, global, local, 0, nullptr, nullptr),
            "clEnqueueNDRangeKernel");
  }
  void finish() override { require(clFinish(queue_), "clFinish"); }

 private:
  cl_device_id device_;
  cl_context context_;
  cl_command_queue queue_;
  cl_kernel kernel_ = nullptr;
};

}  // namespace
}  // namespace gridlock::bench

int main(int argc, char** argv) {
  using namespace gridlock::bench;
  OpenClDevice device;
  return run(device, {BENCH_KERNELS(BENCH_ENTRY)}, argc, argv);
}
