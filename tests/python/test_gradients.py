"""grad=True, on autograd functions whose backward passes are right or wrong in one way."""

import pytest
import torch
import torch.nn.functional as F

import opfuzz


def rms_norm(fault=None):
    class RmsNorm(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, scale, epsilon):
            rstd = torch.rsqrt(x.float().square().mean(-1, keepdim=True) + epsilon)
            ctx.save_for_backward(x, scale, rstd)
            return (x.float() * rstd * scale.float()).to(x.dtype)

        @staticmethod
        def backward(ctx, grad):
            x, scale, rstd = ctx.saved_tensors
            if fault == "dense" and 0 not in grad.stride():
                grad = grad.as_strided(grad.shape, x.stride())
            if fault == "expanded" and grad.numel() > 1 and not any(grad.stride()):
                grad = grad * 0
            normal, scaled = x.float() * rstd, grad.float() * scale.float()
            grad_x = torch.empty(x.shape, dtype=x.dtype)
            slope = 0 if fault == "term" else (scaled * normal).mean(-1, keepdim=True)
            if fault != "unwritten" or x.shape[-1] != 3:
                grad_x.copy_(rstd * (scaled - normal * slope))
            rows = (grad.float() * normal).reshape(-1, x.shape[-1])
            total = rows[: 1024 if fault == "rows" else None].sum(0).to(x.dtype)
            if fault == "saved":
                rstd.mul_(2)
            if fault == "incoming" and grad.is_contiguous():
                grad.copy_(grad_x)
            return grad_x, None if fault == "frozen" else total, None

    return lambda x, scale, epsilon: RmsNorm.apply(x, scale, epsilon)


NORM = {"attributes": {"axis": [-1]}, "empty": False, "name": "norm", "grad": True}


def kinds(report):
    return {(each.kernel, each.kind) for each in report.findings}


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_a_right_backward_pass_is_a_second_target_that_passes(check, dtype):
    report = check(rms_norm(), "rms_norm", dtypes=[dtype], **NORM)
    assert [(each.op, each.result) for each in report.targets] == [
        ("rms_norm", "ok"),
        ("rms_norm_backward", "ok"),
    ]


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("term", "mismatch"),
        ("rows", "mismatch"),
        ("dense", "mismatch"),
        ("expanded", "mismatch"),
        ("frozen", "mismatch"),
        ("unwritten", "unwritten"),
        ("saved", "input_modified"),
        ("incoming", "input_modified"),
    ],
)
def test_a_wrong_one_is_found(check, fault, kind):
    report = check(rms_norm(fault), "rms_norm", dtypes=["bf16"], cases=300, shrink_time=0.5, **NORM)
    assert ("norm_backward", kind) in kinds(report)
    assert {kernel for kernel, _ in kinds(report)} == {"norm_backward"}


def test_what_is_declared_is_no_fault(check):
    assert check(rms_norm("frozen"), "rms_norm", **NORM | {"grad": ["x"]})
    assert check(rms_norm("incoming"), "rms_norm", **NORM | {"grad": {"overwrites": True}})


@pytest.mark.parametrize("fault", ["term", "saved"])
def test_a_finding_has_a_script_that_fails_alone(check, run_script, fault):
    result = run_script(check(rms_norm(fault), "rms_norm", shrink_time=1, **NORM).findings[0])
    assert result.returncode == 1
    assert ("AssertionError" if fault == "term" else "changed a saved tensor") in result.stderr


def test_ties_must_share_one_gradient(check):
    def to_all_ties(a, b):
        y = torch.maximum(a, b)
        return (
            y.detach()
            + torch.where(a >= b, a - a.detach(), 0)
            + torch.where(b >= a, b - b.detach(), 0)
        )

    report = check(to_all_ties, "maximum", grad=True, values="finite", shrink_time=1)
    assert kinds(report) == {("to_all_ties_backward", "unbalanced")}


def test_a_result_that_autograd_cannot_follow_is_a_finding(check):
    report = check(lambda x: x.detach().exp(), "exp", grad=True, name="cut", shrink_time=0.3)
    assert kinds(report) == {("cut_backward", "wrong_type")}


@opfuzz.operator("x[rows..., n], r[rows..., n] -> y")
def add_softmax(x, r):
    return torch.softmax(x + r, -1)


@opfuzz.operator("x[n] -> y")
def rounded_through(x):
    return x + (x.round() - x).detach()


@opfuzz.operator("table[words, n], ids[tokens]: i64 -> y")
def padded_embedding(table, ids):
    return F.embedding(ids, table, padding_idx=0)


@pytest.mark.parametrize(
    ("reference", "wrong"),
    [
        (add_softmax, lambda x, r: torch.softmax(x + r.detach(), -1)),
        (rounded_through, lambda x: x.round()),
        (padded_embedding, lambda table, ids: F.embedding(ids, table)),
    ],
)
def test_a_traced_reference_has_the_gradient_that_autograd_gives_it(check, reference, wrong):
    keys = {"grad": True, "profile": "torch-cpu", "values": [-100, 100], "shrink_time": 0.3}
    # PyTorch sums an embedding's gradient in the table's own type.
    dtypes = ["f32"] if reference is padded_embedding else ["f32", "bf16"]
    assert check(reference.function, reference, dtypes=dtypes, **keys)
    assert kinds(check(wrong, reference, name="k", **keys)) == {("k_backward", "mismatch")}


def test_jax_goes_through_vjp(python, write):
    script = """
        import jax, opfuzz

        @jax.custom_vjp
        def wrong(x):
            return jax.numpy.tanh(x)

        wrong.defvjp(lambda x: (wrong(x), wrong(x)), lambda y, g: (g * (1 - y),))
        keys = dict(framework="jax", profile="jax-cpu", grad=True, cases=6, shrink_time=0.5, jobs=1)
        assert not opfuzz.check(jax.numpy.tanh, "tanh", **keys).findings
        found = opfuzz.check(lambda x: wrong(x), "tanh", **keys).findings
        assert {each.op for each in found} == {"tanh_backward"}
    """
    result = python(write("script.py", script))
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("operator", "keys", "words"),
    [
        ("floor", {"grad": True}, "'floor' has no gradient"),
        ("exp", {"grad": "yes"}, "grad is 'yes'"),
        ("exp", {"grad": ["z"]}, "the inputs with one are x"),
        ("exp", {"grad": True, "framework": "numpy"}, "NumPy has no gradients"),
    ],
)
def test_a_mistake_is_named(check, operator, keys, words):
    with pytest.raises(opfuzz.Error, match=words):
        check(lambda x: x, operator, **keys)
