"""In numba-cuda: a product of matrices, a cooperative launch, a debug build, or a barrier that fills an H100."""

import sys

import numpy as np
from numba import cuda, float32

TILE = 16


@cuda.jit
def multiply(a, b, product):
    left = cuda.shared.array((TILE, TILE), float32)
    right = cuda.shared.array((TILE, TILE), float32)
    column, row = cuda.grid(2)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    total = float32(0)
    for start in range(0, a.shape[1], TILE):
        left[y, x] = a[row, start + x]
        right[y, x] = b[start + y, column]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    product[row, column] = total


@cuda.jit(lineinfo=True)
def meet(arrived):
    if cuda.threadIdx.x == 0:
        cuda.atomic.add(arrived, 0, 1)
        while cuda.atomic.add(arrived, 0, 0) < cuda.gridDim.x:
            pass
    cuda.syncthreads()


@cuda.jit
def rotate(values, rounds):
    grid = cuda.cg.this_grid()
    i = cuda.grid(1)
    for _ in range(rounds):
        following = values[(i + 1) % values.size]
        grid.sync()
        values[i] = following
        grid.sync()


@cuda.jit(device=True, debug=True, opt=False)
def double(number):
    return 2 * number


@cuda.jit(device=True, debug=True, opt=False)
def quadruple(number):
    return double(double(number))


@cuda.jit(debug=True, opt=False)
def sextuple(values):
    values[0] = quadruple(values[0]) + double(values[0])


if sys.argv[1] == "sextuple":
    values = cuda.to_device(np.array([7]))
    sextuple[1, 1](values)
    assert values.copy_to_host()[0] == 42
elif sys.argv[1] == "rotate":
    values = cuda.to_device(np.arange(640))
    rotate[10, 64](values, 70)
    np.testing.assert_array_equal(values.copy_to_host(), np.roll(np.arange(640), -70))
elif sys.argv[1] == "multiply":
    a, b = np.random.default_rng(1).random((2, 64, 64), np.float32)
    product = cuda.device_array_like(a)
    multiply[(4, 4), (TILE, TILE)](cuda.to_device(a), cuda.to_device(b), product)
    np.testing.assert_allclose(product.copy_to_host(), a @ b, rtol=1e-5)
else:
    arrived = cuda.to_device(np.zeros(1, np.int32))
    meet[2 * 132, 1024](arrived)
    assert arrived.copy_to_host()[0] == 2 * 132
