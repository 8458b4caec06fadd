# Finds nvcc (GRIDLOCK_NVCC) and its headers (the target CUDA::toolkit). Nothing of NVIDIA's is linked into gridlock.
# CMake's own FindCUDAToolkit does not know the layout of NVIDIA's wheels, which scripts/setup puts in .tools.
find_program(GRIDLOCK_NVCC nvcc REQUIRED
             HINTS ${PROJECT_SOURCE_DIR}/.tools/cuda/bin
             PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
file(REAL_PATH ${GRIDLOCK_NVCC} nvcc_file)
cmake_path(GET nvcc_file PARENT_PATH nvcc_folder)
cmake_path(GET nvcc_folder PARENT_PATH GRIDLOCK_TOOLKIT)
find_path(GRIDLOCK_CUDA_INCLUDE cuda_runtime_api.h REQUIRED HINTS ${GRIDLOCK_TOOLKIT}/include)

add_library(CUDA::toolkit INTERFACE IMPORTED)
target_include_directories(CUDA::toolkit INTERFACE ${GRIDLOCK_CUDA_INCLUDE})
