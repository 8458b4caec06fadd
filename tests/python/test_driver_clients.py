"""Frameworks that compile their kernels at run time, and reach the GPU through the driver API."""

import pytest

SCRIPTS = ["with_cuda_core.py", "with_numba.py"]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_kernel_computes_the_right_result(gridlock, script):
    run = gridlock(script, "multiply")
    run.expect("pass")
    assert [launch["count"] for launch in run.report["launches"]] == [1]


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_barrier_for_an_h100_hangs_on_an_h20(gridlock, script):
    gridlock(script, "meet", options=["--gpu", "h100"]).expect("pass")
    hang = gridlock(script, "meet", options=["--gpu", "h20"]).expect("hang", "residency")
    assert "meet" in hang["kernel"]


def test_numba_names_the_kernel_and_the_line_as_python_does(gridlock, line_of):
    hang = gridlock("with_numba.py", "meet", options=["--gpu", "h20"]).expect("hang", "residency")
    assert hang["kernel"].startswith("__main__::meet(")
    assert hang["line"] == line_of("with_numba.py", "while cuda.atomic.add")


def test_numba_synchronises_a_grid(gridlock):
    gridlock("with_numba.py", "rotate", options=["--check", "races"]).expect("pass")


def test_a_debug_build_links_one_function_twice(gridlock):
    gridlock("with_numba.py", "sextuple").expect("pass")


def test_cuda_bindings_gets_the_runtime(gridlock):
    script = "from cuda.bindings import runtime; print(runtime.cudaGetDeviceProperties(0)[1].multiProcessorCount)"
    run = gridlock("-c", script, options=["--gpu", "h20"])
    run.expect("pass")
    assert run.stdout == "78\n"


def test_another_sitecustomize_still_runs(gridlock, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('customised')")
    assert gridlock("-c", "", variables={"PYTHONPATH": str(tmp_path)}).stdout == "customised\n"


def test_explore_finds_the_gpu_that_hangs(gridlock):
    run = gridlock("with_cuda_core.py", "meet", verb="explore", options=["--gpu", "h100,h20", "--runs", "2"])
    run.expect("hang", "residency")
    assert {gpu["gpu"]: gpu["verdict"] for gpu in run.report["gpus"]} == {"h100": "pass", "h20": "hang"}
