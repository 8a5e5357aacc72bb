"""Kernels in a C++ extension, which allocates where Python cannot see."""

SOURCE = """
    #include <ATen/core/Tensor.h>
    #include <ATen/ops/empty_like.h>
    #include <torch/library.h>

    at::Tensor negate(const at::Tensor& x, int64_t more) {
      at::Tensor y = at::empty_like(x);
      const int64_t n = x.numel();
      float *from = x.data_ptr<float>(), *to = y.data_ptr<float>();
      for (int64_t i = 0; i < n + (n >= 5 ? more : 0); ++i) to[i] = i < n ? -from[i] : 0;
      return y;
    }
    TORCH_LIBRARY(planted, m) {
      m.def("direct", negate);
      m.def("for_cpu(Tensor x, int more) -> Tensor");
      m.impl("for_cpu", c10::kCPU, negate);
    }
    """
SCRIPT = """
    import opfuzz, tempfile, torch
    from torch.utils.cpp_extension import load

    load("planted", ["planted.cpp"], is_python_module=False, build_directory=".")

    def findings(kernel):
        corpus = tempfile.mkdtemp(dir=".")
        report = opfuzz.check(kernel, "neg", cases=2, jobs=1, corpus=corpus, elements=(17, 23))
        assert report.ok or report.findings
        return [(each.kind, each.input_elements) for each in report.findings]

    for op in (torch.ops.planted.direct, torch.ops.planted.for_cpu):
        kernels = [lambda x, more=more: op(x, more) for more in (0, -1, 1)]
        assert list(map(findings, kernels)) == [[], [("unwritten", 5)], [("out_of_bounds", 5)]]

    backend = lambda graph, examples: lambda *inputs: [2 * y for y in graph(*inputs)]
    assert findings(torch.compile(lambda x: -x, backend=backend)), "it ran the eager code"
    """


def test_their_allocations_are_poisoned_and_guarded(python, write):
    write("planted.cpp", SOURCE)
    done = python(write("script.py", SCRIPT))
    assert done.returncode == 0, done.stdout + done.stderr
