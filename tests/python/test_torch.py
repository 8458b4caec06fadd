"""PyTorch: from its PTX if this build has any, else with its operations on the host."""

import pytest
import torch
from programs.torch_operations import DTYPES, OPERATIONS

ships_ptx = "compute_" in torch._C._cuda_getArchFlags()


@pytest.fixture(scope="module")
def results(gridlock):
    run = gridlock("torch_operations.py")
    run.expect("pass")
    assert bool(run.report["launches"]) or not ships_ptx
    return dict(line.split(": ", 1) for line in run.stdout.splitlines())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("operation", OPERATIONS)
def test_an_operation_equals_the_cpus(results, operation, dtype):
    assert results[f"{operation} {dtype}"] == "equal"


@pytest.mark.parametrize("gpu", ["t4", "a100", "b200", "rtx5090"])
def test_other_gpus(gridlock, gpu):
    run = gridlock("torch_operations.py", "zeros", "add", "sum", options=["--gpu", gpu])
    run.expect("pass")
    assert run.stdout.count(": equal") == 9, run.stdout


@pytest.mark.parametrize("model", ["mlp", "convolution", "recurrent", "transformer"])
def test_training_follows_the_cpus(gridlock, model):
    gridlock("torch_training.py", model).expect("pass")


def test_checks_find_nothing_in_training(gridlock):
    gridlock("torch_training.py", "mlp", options=["--check", "all"]).expect("pass")


@pytest.mark.parametrize(
    "behaviour",
    [
        *("random_numbers", "numbers_as_operands", "mixed_devices", "second_gpu"),
        *("views_and_outputs", "overlapping_operands", "layout_of_a_grown_output"),
        *("mixed_precision", "statistics_of_narrow_floats"),
    ],
)
def test_behaviour(gridlock, behaviour):
    gridlock("torch_behaviour.py", behaviour, options=["--devices", "2"]).expect("pass")


@pytest.mark.skipif(ships_ptx, reason="this build has PTX")
def test_a_kernel_without_ptx_is_unsupported(gridlock):
    finding = gridlock("-c", "import torch; torch.cuda._sleep(1)").expect("unsupported")
    assert "libtorch_cuda.so has machine code" in finding["message"]


def test_a_type_that_the_cpu_lacks_is_explained(gridlock):
    script = "import torch; torch.histc(torch.ones(1, dtype=torch.long, device='cuda'))"
    assert "gridlock runs aten::histc on the CPU" in gridlock("-c", script, variables={"GRIDLOCK_TORCH": "host"}).stderr


def test_a_graph_is_replayed_or_unsupported(gridlock):
    gridlock("torch_behaviour.py", "graph").expect("pass" if ships_ptx else "unsupported")


def test_nvml_sees_the_same_gpus(gridlock):
    pytest.importorskip("pynvml")
    run = gridlock("finds_gpu.py", options=["--gpu", "h20", "--devices", "2"])
    run.expect("pass")
    assert run.stdout == "NVIDIA H20 (9, 0)\n" * 2
