#include <opfuzz/oracles/integer_domain.h>
#include <opfuzz/oracles/interval_screen.h>

namespace opfuzz::oracle {
namespace {

void screen_exact(const OutputJob& job, const Arithmetic& arithmetic, const Elements& actual,
                  const Suspect& suspect, Workspace& workspace) {
  Evaluator<IntegerDomain> evaluator(job.formula, job.output, arithmetic, workspace);
  visit_word(job.dtype, [&](auto word) {
    using Word = decltype(word);
    for (int64_t start = 0; start < actual.size(); start += IntegerDomain::kBlock) {
      const int64_t count = std::min(IntegerDomain::kBlock, actual.size() - start);
      const int64_t* expected = evaluator.read(job.output.node, start, count).lanes[0];
      const auto* given = reinterpret_cast<const Word*>(actual.at(start));
      Word difference = 0;
      for (int64_t i = 0; i < count; ++i) difference |= given[i] ^ static_cast<Word>(expected[i]);
      for (int64_t i = 0; difference != 0 && i < count; ++i) {
        if (given[i] != static_cast<Word>(expected[i]) && !suspect(start + i)) return;
      }
    }
  });
}

}  // namespace

int64_t opfuzz_screen(const OutputJob& job, const Elements& actual, const Suspect& suspect) {
  const Arithmetic arithmetic = job.arithmetic(Purpose::screen);
  Workspace workspace;
  if (job.is_exact) {
    screen_exact(job, arithmetic, actual, suspect, workspace);
    return actual.size();
  }
  IntervalScreen<Doubles> screen(job, arithmetic, workspace);
  screen.run_all(actual, suspect);
  return screen.bounded();
}

}  // namespace opfuzz::oracle
