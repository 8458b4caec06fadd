# A project that tests a kernel on GPUs that it does not have. One test passes; the other two are meant to fail.
cmake_minimum_required(VERSION 3.20)
set(CMAKE_CUDA_ARCHITECTURES 90)
project(exchange LANGUAGES CUDA)

find_package(gridlock REQUIRED)
enable_testing()

add_executable(exchange ../exchange.cu)
target_compile_options(exchange PRIVATE -lineinfo -g)

# exchange/h100 passes, and exchange/h20 is proved to hang.
gridlock_add_test(NAME exchange COMMAND exchange GPUS h100 h20)

# A test that skips its kernels, as many do when they find no GPU, has checked nothing.
gridlock_add_test(NAME no_kernel COMMAND sh -c "echo no GPU; exit 0")
