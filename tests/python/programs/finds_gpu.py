"""Prints the GPUs as NVML and PyTorch each see them."""

import pynvml
import torch

pynvml.nvmlInit()
for index in range(pynvml.nvmlDeviceGetCount()):
    handle, properties = pynvml.nvmlDeviceGetHandleByIndex(index), torch.cuda.get_device_properties(index)
    assert pynvml.nvmlDeviceGetUUID(handle) == f"GPU-{properties.uuid}"
    assert pynvml.nvmlDeviceGetPciInfo(handle).bus == properties.pci_bus_id
    assert pynvml.nvmlDeviceGetMemoryInfo(handle, pynvml.nvmlMemory_v2).total == properties.total_memory
    assert pynvml.nvmlDeviceGetName(handle) == properties.name
    print(properties.name, pynvml.nvmlDeviceGetCudaComputeCapability(handle))
