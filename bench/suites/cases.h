// Every case, by suite and kernel.
#pragma once

#include "core/cases.h"
#include "more/cases.h"
#include "unseen/cases.h"

#define BENCH_KERNELS(X)    \
  X(core, saxpy)            \
  X(core, matmul_tiled)     \
  X(core, matmul_naive)     \
  X(core, reduce)           \
  X(core, scan)             \
  X(core, transpose)        \
  X(core, stencil)          \
  X(core, histogram)        \
  X(core, nbody)            \
  X(core, black_scholes)    \
  X(core, mandelbrot)       \
  X(core, spmv)             \
  X(more, bitonic)          \
  X(more, conv2d)           \
  X(more, softmax)          \
  X(more, bfs)              \
  X(more, wavefront)        \
  X(more, heat3d)           \
  X(more, particles)        \
  X(more, median)           \
  X(more, sobel)            \
  X(unseen, conv1d)         \
  X(unseen, layer_norm)     \
  X(unseen, hash_lookup)    \
  X(unseen, nearest)        \
  X(unseen, floyd_warshall) \
  X(unseen, potential)      \
  X(unseen, merge_sort)     \
  X(unseen, life)           \
  X(unseen, kmeans)         \
  X(unseen, gemv)           \
  X(unseen, max_pool)
