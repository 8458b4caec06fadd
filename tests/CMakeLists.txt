find_package(GTest REQUIRED)
include(GoogleTest)

gridlock_test(gpu gpu CUDA::toolkit)
