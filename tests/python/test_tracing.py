"""References in plain PyTorch. OPFUZZ_COMPILE_REFERENCES=1 checks each against torch.compile."""

import copy
import gc
import math
import os
import pickle
import subprocess
import sys

import cloudpickle
import pytest
import torch
import torch.nn.functional as F
from references import IMAGES, REFERENCES, GatedMlp
from torch import nn

import opfuzz
from opfuzz import _core
from opfuzz.tracing import operator, resolve


@pytest.fixture
def check(tmp_path):
    def run(kernel, reference, *shapes, **keywords):
        if shapes:
            keywords["example_inputs"] = [
                torch.randn(each) if isinstance(each, tuple) else each for each in shapes
            ]
        usual = {"cases": 40, "elements": (0, 512), "jobs": 1, "seed": 1, "shrink_time": 0.1}
        return opfuzz.check(kernel, reference, corpus=tmp_path, quiet=True, **usual | keywords)

    return run


def assert_ok(report):
    assert report.ok, str(report)


def assert_wrong(report):
    assert {finding.kind for finding in report.findings} == {"mismatch"}, str(report)


def plain(reference):
    return getattr(reference, "function", reference)


def signature_for(reference, *shapes, kernel=None, **keywords):
    examples = [torch.randn(each) if isinstance(each, tuple) else each for each in shapes]
    return resolve(reference, kernel or reference, examples, **keywords)[0]


# Correct kernels pass


@pytest.mark.parametrize("name", REFERENCES)
def test_a_reference_passes_its_eager_run(check, name):
    entry = REFERENCES[name]
    keys = {"dtypes": ["f32", "bf16"], "example_inputs": entry.example_inputs(), **entry.keys}
    assert_ok(check(plain(entry.reference), entry.reference, **keys))


def compiled_runs():
    if os.environ.get("OPFUZZ_COMPILE_REFERENCES"):
        return [(name, dtype) for name in REFERENCES for dtype in ("f32", "bf16")]
    return [("llama_rms_norm", "bf16")]


@pytest.mark.parametrize(("name", "dtype"), compiled_runs())
def test_a_reference_passes_its_compiled_run(check, name, dtype):
    entry = REFERENCES[name]
    kernel = torch.compile(plain(entry.reference), fullgraph=True, dynamic=False)
    keys = {"dtypes": [dtype], "cases": 300, "elements": None, **entry.keys, **entry.one_shape()}
    assert_ok(check(kernel, entry.reference, **keys))


def arithmetic(x, y):
    return (
        *(torch.add(x, y, alpha=0.3), 0.1 - x, x / y, 3 / x, torch.addcmul(x, x, y, value=0.7)),
        *(torch.addcdiv(x, x, y), torch.lerp(x, y, 0.75), x**-2, x**4, x.abs() ** 1.5, 2**x),
        *(x.sqrt(), x.rsqrt(), x.exp2(), x.expm1(), x.log1p(), x.log2(), x.log10(), x.sin()),
        *(x.cos(), x.erf(), x.sign(), x.floor(), x.ceil(), x.trunc(), torch.xlogy(x, y)),
    )


def further_functions(x, y):
    small = y.clamp(-80, 80)  # PyTorch has a bug where sinh and cosh nearly overflow.
    return (
        *(x.tan(), x.asin(), x.acos(), x.atan(), x.erfc()),
        *(small.sinh(), small.cosh(), y.asinh(), y.acosh(), y.atanh()),
    )


def logic(x, y):
    either, both = (x > 0.1) | (y <= x), (x >= y) & ~(y < 0)
    return (
        *(x == y, x != y, either, both, either ^ both, torch.logical_not(x), x.isnan(), x.isinf()),
        *(x.isfinite(), x.nan_to_num(), torch.max(x, y), torch.minimum(x, y), x.clamp(y, y + 1)),
        *(either.any(1), both.all(), both.sum(0), F.threshold(x, 0.1, -3), either.to(x.dtype) * y),
    )


def activations(x, y):
    return (
        *(F.elu(x, 0.5), F.celu(x, 2), F.relu6(x), F.softshrink(x), F.hardshrink(x)),
        *(F.prelu(x, y[0, :1]), F.glu(torch.cat([x, y], 1)), F.softmin(x, 0), x.log_softmax(0)),
        *(torch.logaddexp(x, y), F.tanhshrink(x), F.dropout(x, training=False) * 2),
    )


def reductions(x, y):
    return (
        *(x.sum(), x.mean((0, 1), keepdim=True), x.amin(0), x.max(), x.argmin(1), x.argmax()),
        *(x.min(0)[1], x.var(False), x.norm(), x.norm(1, 0), x.norm(math.inf, 1), x.norm(3, 1)),
        *(torch.addmm(y @ x.T, x, y.T, beta=0.5, alpha=2), x @ y[0], x[0].outer(y[:, 0])),
        torch.baddbmm(x[:, :1], x[None], y.T[None], beta=2),
    )


def movement(x, y):
    joined = torch.stack([x, y])
    return (
        *(x.roll(1, 1), x.repeat(2, 1, 2), x.triu(1), x.tril(-1), x.diagonal() * 1, x[0].diag()),
        *(x.flip(0, 1), F.pad(x, (1, 2, 0, 1), value=2), F.pad(joined, (2, 1), "replicate")),
        *(x.repeat_interleave(2, 0), joined.permute(2, 0, 1).flatten() * 1, x[:, [0, -1]]),
        *(F.interpolate(joined, scale_factor=2), joined.unbind(1)[-1].clone()),
    )


def factories(x, y):
    n = x.shape[1]
    rates = 1 / 100 ** (torch.arange(0, 2 * n, 2, device=x.device).float() / n)
    return (
        *(x * torch.outer(torch.arange(len(x)), rates).cos(), x + torch.arange(0.1, n * 0.5, 0.5)),
        *(x @ torch.eye(n, dtype=x.dtype), torch.full_like(x, 0.3) * y, x.new_ones(n) + y),
        *(torch.min(x, torch.tensor(0.3, device=x.device)), x * (torch.arange(n) % 3 // 2)),
    )


def windows(x, y):
    volume = torch.stack([x, y, -x])[None, None].float()
    return (
        *(F.max_pool1d(x[None], 3, 2, 1, ceil_mode=True), F.avg_pool1d(x[None], 2, 1, 1)),
        *(
            F.avg_pool3d(volume, (2, 1, 1), padding=(1, 0, 0)),
            F.adaptive_avg_pool2d(x[None], (2, 3)),
        ),
        F.conv1d(x[None], y[None, :, :1].expand(1, -1, 3), padding="same", dilation=2),
    )


def writes(x, y):
    z = x.clone()
    row = z[0]
    z.mul_(2).T[-1].add_(y[:, 0])
    z[y > 0] = 1
    unshared = z.T.clone(memory_format=torch.contiguous_format).relu_()
    zeros = torch.zeros(len(x), 2, dtype=x.dtype)
    torch.sum(y, 1, out=zeros[:, 1])
    return z, row.clone(), unshared, zeros.unsqueeze_(0)


@pytest.mark.parametrize(
    "family",
    [
        arithmetic,
        further_functions,
        logic,
        activations,
        reductions,
        movement,
        factories,
        windows,
        writes,
    ],
)
def test_aten_calls_agree_with_pytorch(check, family):
    assert_ok(check(family, family, (5, 7), (5, 7), dtypes=["f32", "bf16"], cases=60))


def test_indices_are_generated_in_range(check):
    def following(table, ids):
        return table[ids[:, 1:] + 2], F.one_hot(ids, len(table))

    assert_ok(check(following, following, (9, 4), torch.zeros(3, 5, dtype=torch.int32).long()))


def test_optional_and_repeated_inputs(check):
    @operator("x[m, n], bias[n]?, parts[m, k']+ -> y")
    def joined(x, bias, *parts):
        return torch.cat([x if bias is None else x + bias, *parts], 1)

    assert_ok(check(lambda x, bias, parts: joined(x, bias, *parts), joined))


def test_a_signature_may_fix_large_extents(check):
    doubled = operator("x[m, 300, 500] -> y")(lambda x: 2 * x)
    assert_ok(check(lambda x: x + x, doubled, cases=4, elements=None))


def test_integer_references_wrap(check):
    def affine(a, b):
        return a * b + 100

    ints = [torch.zeros(4, dtype=torch.int8)] * 2
    assert_ok(check(affine, affine, *ints))
    assert_wrong(check(lambda a, b: (a.int() * b + 100).clamp(-128, 127).char(), affine, *ints))


def test_a_fused_kernel_need_not_store(check):
    def fused(gate, up):
        return (F.silu(gate.double()) * up.double()).to(gate.dtype)

    assert_ok(check(fused, REFERENCES["swiglu_product"].reference, dtypes=["bf16"], cases=200))


# Wrong kernels fail


def narrow_rms_norm(x, weight):
    return weight * (x * torch.rsqrt((x * x).mean(-1, keepdim=True) + 1e-6))


def rms_norm_with_another_epsilon(x, weight):
    return F.rms_norm(x, weight.shape, weight, 1e-5)


def tanh_gelu(x, bias):
    return F.gelu(x + bias, approximate="tanh")


def unshifted_softmax(x, mask):
    weights = (x * 0.125).masked_fill(mask, -10000.0).exp()
    return weights / weights.sum(-1, keepdim=True)


def counts_ignored_labels(logits, labels):
    return F.cross_entropy(logits.float(), labels, reduction="sum") / len(labels)


def half_precision_linear(x, weight, bias):
    return F.relu(F.linear(x.half().float(), weight, bias))


def sees_one_key_ahead(q, k, v):
    mask = torch.ones(q.shape[2], q.shape[2], dtype=torch.bool).tril(1)
    return F.scaled_dot_product_attention(q, k, v, mask)


def drops_the_last_column(x, target):
    return (x - target)[:, : max(x.shape[1] // 8 * 8, 1)].square().sum() / x.numel()


def rotates_backwards(x, cos, sin):
    return REFERENCES["interleaved_rope"].reference(x, cos, -sin)


def truncates_its_store(gate, up):
    wide = F.silu(gate.float()) * up.float() * (1 - 2**-7)
    return (wide.view(torch.int32) & -65536).view(torch.float32).bfloat16()


@pytest.mark.parametrize(
    ("name", "kernel", "dtype"),
    [
        ("llama_rms_norm", narrow_rms_norm, "f16"),
        ("llama_rms_norm", rms_norm_with_another_epsilon, "f32"),
        ("bias_gelu", tanh_gelu, "f32"),
        ("scaled_masked_softmax", unshifted_softmax, "f32"),
        ("cross_entropy", counts_ignored_labels, "bf16"),
        ("linear_relu", half_precision_linear, "f32"),
        ("causal_attention", sees_one_key_ahead, "bf16"),
        ("mean_squared_error", drops_the_last_column, "bf16"),
        ("interleaved_rope", rotates_backwards, "bf16"),
        ("swiglu_product", truncates_its_store, "bf16"),
    ],
)
def test_a_planted_fault_is_caught(check, name, kernel, dtype):
    assert_wrong(check(kernel, REFERENCES[name].reference, dtypes=[dtype], cases=200))


def test_one_term_missing_from_a_long_row_of_stored_products_is_caught(check):
    def kernel(x, y):
        terms = x * y
        terms[:, 1000:1001] = 0
        return terms.sum(-1)

    dot = operator("x[m, n], y[m, n] -> z")(lambda x, y: (x * y).sum(-1))
    assert_wrong(check(kernel, dot, dtypes=["bf16"], cases=900, elements=None))


def test_a_cast_means_what_it_says(check):
    def narrow(x, y):
        return (x * y + x).tanh()

    def wide(x, y):
        return narrow(x.float(), y).to(x.dtype)

    assert_ok(check(wide, narrow, (8,), (8,), dtypes=["bf16"]))
    assert_wrong(check(narrow, wide, (8,), (8,), dtypes=["bf16"]))


def test_closed_over_tensors_are_constants(check):
    weight = torch.linspace(1, 2, 12).view(3, 4)

    def project(x):
        return x @ weight[1:].T

    assert_ok(check(project, project, (5, 4)))
    assert_wrong(check(lambda x: x @ weight[:2].T, project, (5, 4)))


# Errors


def branches(x):
    return x if x.sum() > 0 else -x


def sorts_long_rows(x):
    return x.sort().values if x.shape[-1] > 100 else x + 1


def swallows(x):
    try:
        return x.cumprod(0)
    except Exception:
        return x


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (branches, r"test_tracing.py:\d+: cannot trace 'branches'.*control flow"),
        (sorts_long_rows, r"test_tracing.py:\d+: .*aten.sort.default has no formula"),
        (swallows, "aten.cumprod.default has no formula"),
        (lambda x: x[x > 0], "shape depend on values"),
        (lambda x: torch.tensor(x.tolist()), "out of PyTorch"),
        (lambda x: x + torch.rand_like(x), "aten.rand_like.default is random"),
        (lambda x: F.dropout(x), r"is random. For dropout, call eval\(\)"),
        (lambda x: torch.empty_like(x), "no PyTorch call has written"),
        (lambda x: x.shape, "must return a tensor"),
        (lambda x: (x, x), "returns 2 of the 1 outputs"),
        (lambda x: x > 0, "returns bool where its signature has f32"),
        (lambda x: x.misspelt(), r"every shape.*test_tracing.py:\d+: AttributeError"),
        (lambda x: x @ torch.ones(1000, 2), "every shape"),
    ],
)
def test_what_cannot_be_traced_is_an_error_before_any_case(check, function, message):
    with pytest.raises(opfuzz.Error, match=message):
        check(lambda x: x, operator("x[rows..., n] -> y")(function))


def test_a_call_without_a_formula_on_a_rare_shape_is_no_pass(check):
    def sorts_thirteen(x):
        return x.sort().values if len(x) == 13 else x + 1

    report = check(sorts_thirteen, operator("x[n] -> y")(sorts_thirteen), dims={"n": [13]})
    assert not report.ok
    assert "aten.sort.default has no formula" in str(report)


def test_a_function_needs_a_signature_or_examples(check):
    with pytest.raises(opfuzz.Error, match="example_inputs"):
        check(torch.relu, lambda x: x.relu())
    with pytest.raises(opfuzz.Error, match="fails on example_inputs"):
        check(torch.mm, torch.mm, (2, 3), (2, 3))


# Example inputs and modules


def test_examples_stand_for_a_signature():
    def product(a, b, scale):
        return (a @ b).unflatten(1, (4, -1)) * scale, a.argmax()

    reference = signature_for(product, (3, 5), (5, 8), 0.5)
    assert reference.signature == "a[d0, d1], b[d1, 4*d2] -> output0, output1: i64"
    fixed = signature_for(product, (3, 5), (5, 8), 0.5, shapes="fixed")
    assert fixed.signature.startswith("a[3, 5], b[5, 8] ->")
    assert fixed.name != reference.name
    assert fixed.name.startswith("product_")


def test_extents_vary_only_where_the_module_allows():
    reference = signature_for(nn.Conv1d(4, 6, 3, bias=False), (4, 4, 10))
    assert reference.signature == "input[d0, 4, d1], weight[6, 4, 3] -> output"
    assert reference.keys["dims"]["d1"] == {"min": 3}


def test_numbers_among_the_examples_stay_fixed(check):
    class Scaled(nn.Module):
        def forward(self, scale, x):
            return x * scale

    assert_ok(check(Scaled(), Scaled(), 0.25, (6,)))
    assert_ok(check(lambda scale, x: x / 4, Scaled(), 0.25, (6,)))
    assert_wrong(check(lambda scale, x: x * scale**2, Scaled(), 0.25, (6,)))


class ForgetsItsScale(nn.LayerNorm):
    """It is right for the ones that the weights start as."""

    def forward(self, x):
        return F.layer_norm(x, self.normalized_shape, None, self.bias)


def test_parameters_are_drawn_for_a_module_that_has_them(check):
    assert_wrong(check(ForgetsItsScale(8), nn.LayerNorm(8), (3, 8)))
    assert_ok(check(ForgetsItsScale(8), nn.LayerNorm(8), (3, 8), parameters="fixed"))


def test_parameters_are_drawn_for_a_function_that_takes_them(check):
    model = nn.Linear(8, 4)
    assert_ok(check(lambda x, w, b: x @ w.T + b, model, (3, 8)))
    assert_wrong(check(lambda x, w, b: x @ w.T + model.bias.detach(), model, (3, 8)))
    assert_ok(check(lambda x, block=64, warps=4: model(x).detach(), model, (3, 8)))
    with pytest.raises(opfuzz.Error, match="weight, bias"):
        check(lambda x: model(x), model, (3, 8), parameters="drawn")


def test_fixed_parameters_are_the_references_in_the_kernels_type(check):
    keys = {"parameters": "fixed", "dtypes": ["f32", "bf16"]}
    assert_ok(check(GatedMlp(64, 128), GatedMlp(64, 128), (3, 64), **keys))


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        (nn.TransformerEncoderLayer(8, 2, 8, batch_first=True).eval(), (3, 5, 8)),
        (nn.GRUCell(4, 6), (3, 4)),
    ],
)
def test_pytorchs_own_layers_trace(check, model, shape):
    assert_ok(check(model, model, shape, parameters="fixed", values=[-4, 4]))


def test_tied_weights_are_one_input(check):
    model = nn.Sequential(nn.Linear(4, 4, bias=False), nn.Linear(4, 4, bias=False))
    model[1].weight = model[0].weight
    assert_ok(check(lambda x, w: x @ w.T @ w.T, model, (3, 4)))


@pytest.mark.parametrize("parameters", ["drawn", "fixed"])
def test_modules_are_left_as_they_were(check, parameters):
    models = [nn.BatchNorm2d(4), nn.BatchNorm2d(4)]
    before = copy.deepcopy([model.state_dict() for model in models])
    assert_ok(check(*models, IMAGES, parameters=parameters, dtypes=["bf16"], in_process=True))
    for model, state in zip(models, before, strict=True):
        assert model.training
        torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)


def test_a_kernel_in_the_wrong_mode_is_caught(check):
    assert_wrong(check(nn.BatchNorm1d(2).eval(), nn.BatchNorm1d(2), (3, 2), shapes="fixed"))


# Registration


def test_a_registration_lasts_as_long_as_its_handle():
    def twice(x):
        return 2 * x

    first = operator("x[n] -> y")(twice).register(["f32"])
    second = operator("z[n] -> y")(twice).register(["f32"])
    assert _core.signature("twice")[1][0][0] == "z"
    del second
    assert _core.signature("twice")[1][0][0] == "x"
    del first
    gc.collect()
    with pytest.raises(opfuzz.Error, match="unknown operator"):
        _core.signature("twice")


def test_a_reference_does_not_take_a_built_in_name():
    @operator("x[n] -> y")
    def softmax(x):
        return x.softmax(0)

    assert softmax.name == "softmax_reference"
    assert softmax(torch.zeros(2)).tolist() == [0.5, 0.5]


def test_a_reference_survives_pickling(check):
    model = GatedMlp(4, 6)
    reference, kernel = resolve(model, model, [torch.randn(3, 4)])
    reference.register(["f32"])
    assert_ok(check(kernel, cloudpickle.loads(cloudpickle.dumps(reference))))


@operator("x[n] -> y")
def halved(x):
    return x / 2


def test_a_decorated_function_pickles_by_name():
    assert pickle.loads(pickle.dumps(halved)) is halved


def test_a_repeated_shape_is_traced_once(check):
    traces = []

    def counted(x):
        traces.append(x.shape)
        return x + 1

    assert_ok(check(lambda x: x + 1, counted, (7,), shapes="fixed", cases=300, in_process=True))
    assert len(traces) < 30


def test_imports_are_put_off():
    script = """if True:
        import sys, opfuzz.tracing
        reference = opfuzz.tracing.operator("x[n] -> y")(lambda x: x.softmax(0) + 1)
        assert "torch" not in sys.modules
        reference.register(["f32"])
        assert "torch._dynamo" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_number_in_a_signature_may_be_larger_than_most_cases(check):
    wide = operator("x[n, 20000] -> y")(lambda x: -x)
    assert_ok(check(torch.neg, wide, dtypes=["f32"], elements=None, cases=8))


def test_cases_from_before_a_built_in_took_the_name_still_run(check, tmp_path):
    @opfuzz.operator("x[n], r[n] -> y")
    def mish(x, r):
        return x + r

    saved = tmp_path / check(lambda x, r: x - r, mish).findings[0].file
    saved.write_text(saved.read_text().replace("mish_reference", "mish"))
    saved.parent.rename(saved.parent.with_name("mish"))
    assert "Found by a saved case" in check(lambda x, r: x - r, mish).text
