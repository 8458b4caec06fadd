"""Runs one of PyTorch's operations on CUDA tensors with its kernel for the CPU."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import device

# The arguments that may lie on the CPU while the others are on a GPU.
MAY_BE_ON_CPU = {"indices", "input_lengths", "target_lengths", "targets", "scalars"}
COPIES = {"aten::copy_", "aten::_foreach_copy_"}


def mapped(function: Callable[[torch.Tensor], Any], value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return function(value)
    if type(value) in (list, tuple):
        return type(value)(mapped(function, item) for item in value)
    return value


def tensors_in(value: Any) -> list[torch.Tensor]:
    found: list[torch.Tensor] = []
    mapped(found.append, value)
    return found


@contextlib.contextmanager
def drawing_from(generator: torch.Generator) -> Iterator[None]:
    """Makes the CPU's random numbers depend on a GPU's generator alone, and moves that one on."""
    if generator.device.type != "cuda":
        raise RuntimeError(f"Expected a 'cuda' device type for generator but found '{generator.device.type}'")
    offset = generator.get_offset()
    generator.set_offset(offset + 4)
    state = torch.default_generator.get_state()
    torch.default_generator.manual_seed(hash((generator.initial_seed(), offset)))
    try:
        yield
    finally:
        torch.default_generator.set_state(state)


class Operation:
    def __init__(self, overload: Any) -> None:
        self.overload = overload
        schema = overload._schema
        self.name: str = schema.name
        self.argument_names = [argument.name for argument in schema.arguments]
        written = [argument for argument in schema.arguments if argument.alias_info and argument.alias_info.is_write]
        self.outputs = [argument.name for argument in written if argument.is_out]
        self.changed = [argument.name for argument in written if not argument.is_out]
        takes_numbers = torch._C._should_allow_numbers_as_tensors(self.name.removeprefix("aten::"))
        tensors = [argument.name for argument in schema.arguments if str(argument.type) == "Tensor"]
        self.must_be_tensors = [] if takes_numbers else tensors
        self.is_random = torch.Tag.nondeterministic_seeded in overload.tags

    def __call__(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given = dict(zip(self.argument_names, positional, strict=False)) | keywords
        self.restore_tensors(given)
        gpu = self.device_of(given)
        for involved in {gpu, *(tensor.device for tensor in tensors_in(list(given.values())) if tensor.is_cuda)}:
            device.await_turn(involved, self.name)
        originals: dict[int, torch.Tensor] = {}
        storages: device.Storages = {}
        on_host = {name: self.to_host(name, value, originals, storages) for name, value in given.items()}
        generator = given.get("generator") or torch.cuda.default_generators[gpu.index]
        with drawing_from(generator) if self.is_random else contextlib.nullcontext():
            values = list(on_host.values())
            result = self.overload(*values[: len(positional)], **{name: on_host[name] for name in keywords})
        self.write_back(given, on_host)
        return mapped(lambda tensor: self.to_device(tensor, gpu, originals), result)

    def restore_tensors(self, given: dict[str, Any]) -> None:
        """PyTorch makes a tensor of the 1 in `x & 1`, and hands it to Python as a number again."""
        for name in self.must_be_tensors:
            number = given.get(name)
            if isinstance(number, (int, float, complex)):
                partner = tensors_in(list(given.values()))[0]
                exact = torch.tensor(number, dtype=type(number), device="cpu")
                given[name] = exact.to(torch.result_type(partner, number))

    def device_of(self, given: dict[str, Any]) -> torch.device:
        """Refuses tensors on different devices, as the operation's kernel would."""
        named = [(name, tensor) for name, value in given.items() for tensor in tensors_in(value)]
        gpu = next((tensor.device for _, tensor in named if tensor.is_cuda), given.get("device"))
        if gpu is None or gpu.index is None:
            gpu = torch.device("cuda", torch.cuda.current_device())
        for name, tensor in named:
            may_differ = self.name in COPIES or (tensor.is_cpu and (tensor.dim() == 0 or name in MAY_BE_ON_CPU))
            if tensor.device != gpu and not may_differ:
                raise RuntimeError(
                    "Expected all tensors to be on the same device, but found at least two devices, "
                    f"{gpu} and {tensor.device}! (when checking argument {name} of {self.name})"
                )
        return gpu

    def to_host(self, name: str, value: Any, originals: dict[int, torch.Tensor], storages: device.Storages) -> Any:
        def view(tensor: torch.Tensor) -> torch.Tensor:
            # An output may have to grow, which a view cannot.
            needs_own = name in self.outputs and tensor.is_cuda
            stand_in = device.host_view(tensor, storages) if tensor.is_cuda else tensor
            stand_in = stand_in.clone() if needs_own else stand_in
            originals[id(stand_in)] = tensor
            return stand_in

        if isinstance(value, torch.device):
            return torch.device("cpu")
        return None if isinstance(value, torch.Generator) else mapped(view, value)

    def write_back(self, given: dict[str, Any], on_host: dict[str, Any]) -> None:
        for name in self.changed:
            for tensor in tensors_in(given.get(name)):
                if tensor.is_cuda:
                    device.note_write(tensor)
        for name in self.outputs:
            for tensor, values in zip(tensors_in(given[name]), tensors_in(on_host[name]), strict=True):
                if tensor.shape != values.shape:
                    tensor.resize_(values.shape).as_strided_(values.shape, values.stride())
                device.fill(tensor, values)

    @staticmethod
    def to_device(tensor: torch.Tensor, gpu: torch.device, originals: dict[int, torch.Tensor]) -> torch.Tensor:
        if id(tensor) in originals:
            return originals[id(tensor)]
        if tensor.layout != torch.strided:
            return tensor.to(gpu)
        return device.fill(torch.empty_like(tensor, device=gpu), tensor)
