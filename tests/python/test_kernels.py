"""Kernels as people write them: what they get, and what is checked of what they give."""

import functools

import numpy as np
import pytest
import torch

import opfuzz

# An explicit index takes the way that a GPU does: operands are copied there and back.
DEVICES = pytest.mark.parametrize("device", ["cpu", "cpu:0"])


def only(report):
    assert len(report.findings) == 1, report
    return report.findings[0]


def poke(tensor, offset):
    """Stores beside a tensor, as a kernel with a wrong index does."""
    import ctypes

    ctypes.memset(tensor.data_ptr() + offset * tensor.element_size(), 0, tensor.element_size())


@DEVICES
def test_a_right_kernel_passes_on_any_strides(check, device):
    report = check(
        torch.add, "add", dtypes=[torch.float16, "i32"], layouts="any", cases=500, device=device
    )
    assert report
    assert [(each.dtype, each.result, each.cases) for each in report.targets] == [
        ("f16", "ok", 500),
        ("i32", "ok", 500),
    ]
    assert {"permuted", "stepped", "zero"} <= set(report.targets[0].tried.layouts)
    assert "negative" in report.targets[0].not_tried.layouts


@pytest.mark.parametrize(
    "dtype", ["f64", "bf16", "f8e4m3", "f8e5m2", "f8e4m3fnuz", "i64", "u8", "bool"]
)
@pytest.mark.parametrize("framework", ["torch", "numpy"])
def test_every_type_keeps_its_bits(check, framework, dtype):
    def transpose(x, *, perm):
        return x.permute(perm) if framework == "torch" else x.transpose(perm)

    assert check(transpose, "transpose", dtypes=[dtype], framework=framework, layouts="any")


@pytest.mark.parametrize(("offset", "passes"), [(8, True), (7, False)])
def test_blocks_arrive_as_bytes(check, offset, passes):
    def linear(x, weight):
        blocks = weight.reshape(len(weight), weight.shape[1] // 18, 18)
        scales = blocks[..., :2].copy().view(np.float16).astype(np.float32)
        levels = np.concatenate([blocks[..., 2:] & 15, blocks[..., 2:] >> 4], axis=-1)
        decoded = (levels.astype(np.float32) - offset) * scales
        return x @ decoded.reshape(len(weight), x.shape[1]).T

    report = check(linear, "linear", dtypes=["f32-q4_0-f32"], framework="numpy", cases=200)
    assert [each.kind for each in report.findings][:1] == ([] if passes else ["mismatch"]), report
    assert bool(report) == passes


@pytest.mark.parametrize(("rounding", "passes"), [(torch.round, True), (torch.floor, False)])
def test_a_requantized_result_has_no_step_of_tolerance(check, rounding, passes):
    def requantize(x, x_scale, x_zero_point, y_scale, y_zero_point):
        steps = (x.float() - x_zero_point.float()) * (x_scale / y_scale)
        return (rounding(steps) + y_zero_point).clamp(-128, 127).to(torch.int8)

    assert bool(check(requantize, "requantize", dtypes=["i8"], cases=200)) == passes


def test_numpy_gets_negative_strides(check):
    def forward_only(x):
        return np.abs(np.flip(x) if min(x.strides, default=0) < 0 else x)

    assert (
        "negative"
        in only(check(forward_only, "abs", framework="numpy", layouts="any", cases=300)).report
    )


def test_attributes_and_out_go_by_name(check):
    def softmax(x, *, axis, out):
        assert out.numel() == 0 or not (out.abs() < 1e30).any(), "it is poisoned"
        out.copy_(torch.softmax(x.double(), axis))

    assert check(softmax, "softmax")


def test_inputs_go_by_name_only_if_all_are_named(check):
    assert check(lambda b, a: a - b, "sub")
    assert check(lambda left, a: left - a, "sub")


def test_optional_inputs_that_are_not_taken_are_left_out(check):
    def gemm(a, b, block=64, *, alpha, transA, transB):
        assert block == 64
        return (alpha * ((a.T if transA else a).double() @ (b.T if transB else b).double())).float()

    assert check(gemm, "gemm")


def test_variadic_operands_are_lists(check):
    assert check(lambda parts, axis: torch.cat(parts, axis), "concat")
    assert check(lambda *parts, axis: torch.cat(parts, axis), "concat")
    assert check(lambda x, axis, split: x.split(split, axis), "split")


def test_closures_partials_and_modules_are_kernels(check):
    slope = 0.25
    assert check(
        lambda x: torch.where(x < 0, x * slope, x), "leaky_relu", attributes={"alpha": [slope]}
    )
    assert check(functools.partial(torch.div, rounding_mode=None), "div")
    assert check(torch.nn.ReLU(), "relu").targets[0].kernel == "ReLU"


def test_an_attribute_that_is_not_taken_is_pointed_out(check):
    report = check(torch.nn.functional.leaky_relu, "leaky_relu")
    assert "The kernel is not given alpha" in report.findings[0].report


def test_a_kernel_may_work_in_place_if_it_says_so(check):
    assert check(torch.relu_, "relu", in_place=True, layouts="any", cases=300)
    assert only(check(torch.relu_, "relu")).kind in ("aliasing", "input_modified")


@pytest.mark.parametrize(
    ("kernel", "kind", "words"),
    [
        (lambda x: x.relu().double(), "wrong_type", "returned f64 for output 'y', which is f32"),
        (lambda x: x.relu().to(torch.complex64), "wrong_type", "torch.complex64"),
        (lambda x: x.relu().to("meta"), "wrong_type", "on meta"),
        (lambda x: x.relu().numpy(), "wrong_type", "ndarray"),
        (lambda x: None, "wrong_type", "has no parameter `out`"),
        (lambda x: x.relu().flatten(), "wrong_shape", "returned the shape [1]"),
        (lambda x: (x.relu(), x.relu()), "wrong_shape", "returned 2 tensors"),
        (lambda x: x if (x >= 0).all() else x.relu(), "aliasing", "in the memory of input 'x'"),
        (lambda x: x.unsqueeze_(0).relu()[0], "input_modified", "shape or the strides"),
        (lambda x, out: out.unsqueeze_(0).copy_(x.relu()), "wrong_shape", "strides of out"),
    ],
)
def test_what_is_returned_is_checked(check, kernel, kind, words):
    finding = only(check(kernel, "relu", cases=8))
    assert (finding.kind, finding.input_elements <= 1) == (kind, True)
    assert words in finding.message


@DEVICES
@pytest.mark.parametrize("allocate", [torch.empty_like, torch.zeros_like, torch.clone])
def test_a_store_beside_an_allocation_is_found(check, allocate, device):
    def relu(x):
        y = allocate(x).copy_(x.relu())
        if x.numel() % 16 == 5:
            poke(y, x.numel())
        return y

    finding = only(check(relu, "relu", device=device))
    assert finding.input_elements == 5
    assert finding.message == "wrote 1 element past the end of a tensor that it allocated"


@DEVICES
def test_a_store_into_a_gap_is_found(check, device):
    def relu(x, out):
        if out.dim() == 1 and len(out) > 1 and out.stride(0) > 1:
            poke(out, 1)
        out.copy_(x.relu())

    assert (
        "into a gap" in only(check(relu, "relu", layouts="any", max_rank=1, device=device)).message
    )


def test_allocations_behave_as_usual(check):
    kept = []

    def relu(x):
        kept.append(torch.full((3,), 7.0))
        assert all(each.tolist() == [7, 7, 7] for each in kept[:: len(kept) // 4 + 1])
        y = torch.empty(1).resize_(x.shape)
        assert torch.empty(2, 3, 4, 5, memory_format=torch.channels_last).stride(1) == 1
        assert torch.empty(3).data_ptr() % 64 == 0
        torch.vmap(torch.zeros_like)(torch.ones(2, 2))
        return torch.clamp(x, min=0, out=y)

    assert check(relu, "relu", cases=300)


def test_a_missing_device_is_a_skip(check):
    if torch.cuda.is_available():
        pytest.skip("this machine has one")
    target = check(torch.relu, "relu", device="cuda").targets[0]
    assert (target.result, target.reason) == ("skipped", "there is no cuda device")


def picky(x):
    if x.dim() == 3:
        raise NotImplementedError("no rank 3")
    return x.relu()


def test_an_exception_is_a_finding_with_its_traceback(check):
    finding = only(check(picky, "relu", refusals=[ValueError, (NotImplementedError, "rank 4")]))
    assert (finding.kind, finding.input_shapes) == ("error", [[1, 1, 1]])
    assert "in picky\n" in finding.report
    assert "_runner.py" not in finding.report


@pytest.mark.parametrize("refusals", [NotImplementedError, [(RuntimeError, "rank 3")]])
def test_a_declared_exception_is_a_refusal(check, refusals):
    report = check(picky, "relu", refusals=refusals, cases=300)
    assert report
    assert report.targets[0].declined > 0


def test_refusing_everything_is_no_pass(check):
    report = check(lambda x: opfuzz.decline("never"), "relu")
    assert (bool(report), report.exit_status, report.targets[0].result) == (
        False,
        2,
        "inconclusive",
    )


def test_an_import_error_is_a_failed_set_up(check, tmp_path):
    def relu(x):
        import no_such_module

        return no_such_module.relu(x)

    report = check(relu, "relu")
    assert (report.findings, report.exit_status) == ([], 2)
    assert "No module named 'no_such_module'" in report.errors[0]
    assert list(tmp_path.rglob("*.json")) == []


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        ((torch.relu, "rellu"), {}, "did you mean 'relu'"),
        (("relu", torch.relu), {}, "the kernel comes first"),
        ((torch.relu, "relu"), {"layout": "any"}, "of relu: kernels.relu.layout: .*'layouts'"),
        ((torch.relu, "relu"), {"dtypes": []}, "dtypes is empty"),
        ((torch.relu, "relu"), {"dtypes": ["f17"]}, "f17"),
        ((torch.relu, "relu"), {"dtypes": [torch.complex64]}, "torch.complex64 is not one"),
        ((torch.relu, "relu"), {"framework": "tf"}, "torch, numpy, jax"),
        ((torch.relu, "relu"), {"cases": -1}, "--cases"),
        ((torch.relu, "relu"), {"dims": {"last": object()}}, "dims.last"),
        ((torch.relu, "relu"), {"refusals": ["oops"]}, "not an exception class"),
        ((lambda a: a, "add"), {}, "no parameter for 'b'"),
        ((lambda x, *, axsi: x, "softmax"), {}, "did you mean 'axis'"),
    ],
)
def test_a_mistake_is_named(check, arguments, keywords, words):
    with pytest.raises(opfuzz.Error, match=words):
        check(*arguments, **keywords)


def test_names_stay_text(check, run_script):
    name = 'a "b"\n]\\ é😀'
    finding = only(check(lambda x: -x, "relu", name=name, cases=2))
    assert finding.kernel == name
    assert "AssertionError" in run_script(finding).stderr
