import warnings

import numpy as np
import timing
from numba import cuda


@cuda.jit
def increment(counter: np.ndarray) -> None:
    counter[0] += 1


warnings.simplefilter("ignore")  # that one thread does not fill a GPU
counter = cuda.to_device(np.zeros(1, np.int32))
timing.main(lambda: increment[1, 1](counter), lambda: counter.copy_to_host()[0])
