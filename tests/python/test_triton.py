import pytest

KERNELS = ["softmax", "autotuned_layer_norm", "matmul", "matmul_with_descriptors", "attention", "compiled"]


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_kernel_is_right(gridlock, kernel):
    run = gridlock("triton_kernels.py", kernel)
    run.expect("pass")
    assert run.report["launches"]


def test_split_k_is_right_on_h100(gridlock):
    gridlock("triton_split_k.py").expect("pass")


def test_split_k_hangs_on_h20_at_its_python_line(gridlock, line_of):
    finding = gridlock("triton_split_k.py", options=["--gpu", "h20"]).expect("hang", "residency")
    assert finding["file"].endswith("triton_split_k.py")
    assert finding["line"] == line_of("triton_split_k.py", "while tl.atomic_cas")


def test_bounds_are_exact_under_check(gridlock, line_of):
    run = gridlock("triton_kernels.py", "one_row_too_many", options=["--check", "uninit"])
    assert run.expect("finding", "out-of-bounds")["line"] == line_of("triton_kernels.py", "values = tl.load")


def test_the_users_cache_is_left_alone(gridlock, tmp_path):
    variables = {"TRITON_CACHE_DIR": str(tmp_path), "TRITON_DISABLE_LINE_INFO": "1"}
    gridlock("triton_kernels.py", "softmax", variables=variables).expect("pass")
    assert [entry.name for entry in tmp_path.iterdir()] == ["gridlock"]
