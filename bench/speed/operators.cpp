// opfuzz's own time for every operator, type and layout class: all that a search does, less the
// time inside the kernel.

#include <fmt/format.h>

#include "core/stopwatch.h"
#include "execution/local_executor.h"
#include "model/manifest.h"
#include "properties/search/search.h"
#include "timing.h"

namespace speed {
namespace {

using namespace opfuzz;

decltype(KernelLibrary::run) run_untimed;
double seconds_in_kernel = 0;
double elements_seen = 0;

opfuzz_status run_timed(const Invocation* call) {
  const auto size_of_tensor = [](const DLTensor& tensor) {
    return Shape(std::span(tensor.shape, static_cast<size_t>(tensor.ndim))).product();
  };
  // A backward pass's last input has the shape of the forward pass's output.
  const DLTensor& result =
      call->target.op->forward != nullptr ? call->inputs[call->num_inputs - 1] : call->outputs[0];
  elements_seen +=
      static_cast<double>(std::max(size_of_tensor(call->inputs[0]), size_of_tensor(result)));
  const Stopwatch stopwatch;
  const opfuzz_status status = run_untimed(call);
  seconds_in_kernel += stopwatch.seconds();
  return status;
}

/// In nanoseconds for each element of a call's first input or output, whichever is larger.
double own_time(Checker& checker, const Target& target, ElementRange elements, int64_t cases) {
  SearchProgress progress;
  seconds_in_kernel = elements_seen = 0;
  const Stopwatch stopwatch;
  if (search(checker, target, {.elements = elements, .end = cases, .seconds = 0.25}, progress))
    throw Error(fmt::format("{} {} fails", target.kernel, target.type_label()));
  return 1e9 * (stopwatch.seconds() - seconds_in_kernel) / elements_seen;
}

}  // namespace

void time_operators(const std::string& only) {
  std::vector<std::pair<double, TextRow>> results;
  for (const auto& [plugin, suite] : {std::pair{"naive", "naive."}, {"linalg", "textbook."}}) {
    KernelLibrary library = KernelLibrary::load(test::kernels(plugin));
    run_untimed = std::exchange(library.run, run_timed);
    LocalExecutor executor(library);
    Checker checker(executor);
    for (Target target : Manifest::parse(library.manifest, library.origin).targets) {
      const bool is_wanted = only.empty() || only == target.op->name || only == target.type_label();
      if (!is_wanted || !target.kernel.starts_with(suite)) continue;
      TextRow row{target.op->name, target.type_label()};
      double worst = 0;
      const Layouts widest = target.limits.layouts;
      for (const Layouts layouts : {Layouts::dense, Layouts::rows, Layouts::any}) {
        target.limits.layouts = std::min(layouts, widest);
        const double small = own_time(checker, target, {64, 256}, 400);
        const double large = own_time(checker, target, {4096, 65536}, 12);
        row.insert(row.end(), {fmt::format("{:.1f}", small), fmt::format("{:.1f}", large)});
        worst = std::max(worst, large);
      }
      results.emplace_back(-worst, row);
    }
  }
  print_sorted(
      {"operator", "type", "dense small", "large", "rows small", "large", "any small", "large"}, 2,
      results);
}

}  // namespace speed
