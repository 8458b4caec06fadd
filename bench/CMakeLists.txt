# Never built: the runner builds the benchmark. This gives clang-tidy the OpenCL host's compile command.
add_library(bench_opencl OBJECT EXCLUDE_FROM_ALL harness/host_opencl.cpp)
target_compile_definitions(bench_opencl PRIVATE BENCH_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
