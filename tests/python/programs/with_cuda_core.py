"""A scaled sum, or a barrier over as many blocks as an H100 holds, in cuda.core."""

import sys

import numpy as np
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

SOURCE = """
template <class T>
__global__ void saxpy(T a, const T* x, T* y, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

extern "C" __global__ void meet(int* arrived) {
  if (threadIdx.x == 0) {
    atomicAdd(arrived, 1);
    while (*(volatile int*)arrived < gridDim.x) {}
  }
  __syncthreads();
}
"""

device = Device()
device.set_current()
stream = device.create_stream()
program = Program(SOURCE, code_type="c++", options=ProgramOptions(arch=f"sm_{device.arch}"))
module = program.compile("cubin", name_expressions=("saxpy<float>",))


def run(name, blocks, array, arguments):
    """Runs a kernel on a copy of `array`, and returns that copy."""
    host = LegacyPinnedMemoryResource().allocate(array.nbytes)
    view = np.from_dlpack(host).view(array.dtype)
    view[:] = array
    memory = device.allocate(array.nbytes, stream=stream)
    memory.copy_from(host, stream=stream)
    launch(stream, LaunchConfig(grid=blocks, block=1024), module.get_kernel(name), *arguments(memory))
    memory.copy_to(host, stream=stream)
    stream.sync()
    return view.copy()


if sys.argv[1] == "multiply":
    x = np.arange(3000, dtype=np.float32)
    y = run("saxpy<float>", 3, x, lambda memory: (np.float32(2), memory, memory, np.int32(x.size)))
    np.testing.assert_array_equal(y, 3 * x)
else:
    assert run("meet", 2 * 132, np.zeros(1, np.int32), lambda memory: (memory,))[0] == 2 * 132
