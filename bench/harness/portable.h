// Lets one kernel source build as CUDA and as OpenCL C. Each macro expands to
// what a programmer of that API would write by hand.
#ifndef BENCH_PORTABLE_H
#define BENCH_PORTABLE_H

#ifdef __CUDACC__
#define KERNEL extern "C" __global__ void
#define DEVICE static __device__ inline
#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__
#define INDEX int
#define SHARED __shared__
#define SYNC() __syncthreads()
#define THREAD_X threadIdx.x
#define THREAD_Y threadIdx.y
#define BLOCK_X blockIdx.x
#define BLOCK_Y blockIdx.y
#define BLOCK_DIM_X blockDim.x
#define GRID_DIM_X gridDim.x
#define GLOBAL_X (blockIdx.x * blockDim.x + threadIdx.x)
#define GLOBAL_Y (blockIdx.y * blockDim.y + threadIdx.y)
#define GLOBAL_Z (blockIdx.z * blockDim.z + threadIdx.z)
#define ATOMIC_ADD(p, v) atomicAdd(p, v)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define KERNEL __kernel void
#define DEVICE static inline
#define IN(T) __global const T* restrict
#define OUT(T) __global T* restrict
#define INDEX long
#define SHARED __local
#define SYNC() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD_X get_local_id(0)
#define THREAD_Y get_local_id(1)
#define BLOCK_X get_group_id(0)
#define BLOCK_Y get_group_id(1)
#define BLOCK_DIM_X get_local_size(0)
#define GRID_DIM_X get_num_groups(0)
#define GLOBAL_X get_global_id(0)
#define GLOBAL_Y get_global_id(1)
#define GLOBAL_Z get_global_id(2)
#define ATOMIC_ADD(p, v) atomic_add(p, v)
#define expf(x) exp(x)
#define logf(x) log(x)
#define sqrtf(x) sqrt(x)
#define rsqrtf(x) rsqrt(x)
#define fabsf(x) fabs(x)
#define fmaxf(x, y) fmax(x, y)
#endif

#endif
