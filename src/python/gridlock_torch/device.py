"""Reaches the memory of CUDA tensors from the host, through gridlock's library."""

import ctypes
from typing import Any

import torch

# The host's for each of the device's. PyTorch notices that operands overlap only if they share a storage.
Storages = dict[torch.UntypedStorage, torch.UntypedStorage]

_library = ctypes.CDLL(None)
_library.gridlockAwaitTurn.argtypes = [ctypes.c_void_p, ctypes.c_char_p]
_library.gridlockHostAddress.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.POINTER(ctypes.c_void_p)]
_library.gridlockNoteWrite.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
_library.cudaGetErrorString.restype = ctypes.c_char_p


def _check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"CUDA error: {_library.cudaGetErrorString(status).decode()}")


def _call_in_stream(device: torch.device, function: Any, *arguments: Any) -> None:
    with torch.cuda._DeviceGuard(device.index):  # the default stream is that of the current device
        _check(function(torch._C._cuda_getCurrentRawStream(device.index), *arguments))


def _span(tensor: torch.Tensor) -> int:
    """The bytes from its first element to the end of its last."""
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    return int((last + 1) * tensor.element_size())


def await_turn(device: torch.device, operation: str) -> None:
    """Returns when a kernel that was launched now would start."""
    _call_in_stream(device, _library.gridlockAwaitTurn, operation.encode())


def _on_host(storage: torch.UntypedStorage) -> torch.UntypedStorage:
    address = ctypes.c_void_p()
    _check(_library.gridlockHostAddress(storage.data_ptr(), storage.nbytes(), address))
    return torch._C._construct_storage_from_data_pointer(address.value, torch.device("cpu"), storage.nbytes())


def host_view(tensor: torch.Tensor, storages: Storages) -> torch.Tensor:
    """A CPU tensor over the same bytes. It does not keep them alive."""
    if tensor.numel() == 0:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cpu")
    storage = tensor.untyped_storage()
    if storage not in storages:
        storages[storage] = _on_host(storage)
    view = torch.empty(0, dtype=tensor.dtype, device="cpu")
    view.set_(storages[storage], tensor.storage_offset(), tensor.shape, tensor.stride())
    torch._C._set_conj(view, tensor.is_conj())
    torch._C._set_neg(view, tensor.is_neg())
    return view


def note_write(tensor: torch.Tensor) -> None:
    """Tells the checks that the tensor has been written through its view."""
    if tensor.numel() > 0:
        _call_in_stream(tensor.device, _library.gridlockNoteWrite, tensor.data_ptr(), _span(tensor))


def fill(tensor: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    host_view(tensor, {}).copy_(values)
    note_write(tensor)
    return tensor
