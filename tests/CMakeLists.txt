find_package(GTest REQUIRED)
include(GoogleTest)

gridlock_test(gpu gpu CUDA::toolkit nlohmann_json::nlohmann_json)
add_dependencies(gpu_test gridlock)
add_subdirectory(conformance)
