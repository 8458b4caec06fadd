import numpy as np
import timing
from cuda.core import Device, LaunchConfig, LegacyPinnedMemoryResource, Program, ProgramOptions, launch

SOURCE = 'extern "C" __global__ void increment(int* counter) { ++*counter; }'

device = Device()
device.set_current()
stream = device.create_stream()
kernel = Program(SOURCE, "c++", ProgramOptions(arch=f"sm_{device.arch}")).compile("cubin").get_kernel("increment")
counter = LegacyPinnedMemoryResource().allocate(4)
view = np.from_dlpack(counter).view(np.int32)
view[0] = 0
config = LaunchConfig(grid=1, block=1)


def count() -> float:
    stream.sync()
    return float(view[0])


timing.main(lambda: launch(stream, config, kernel, counter), count)
