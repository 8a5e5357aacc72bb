// One GoogleTest test for each kernel and type. The test starts its own program as the worker.

#include <gtest/gtest.h>
#include <opfuzz/properties/rapidcheck.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include "core/durations.h"
#include "frontends/kernels/assertions.h"
#include "frontends/kernels/environment.h"
#include "frontends/kernels/registry.h"
#include "properties/workers/worker_main.h"
#include "properties/workers/worker_process.h"
#include "reports/forms.h"
#include "reports/progress_monitor.h"

namespace opfuzz::detail {
namespace {

/// RC_PARAMS, except that the seed is 0 unless it is given, so that runs repeat.
rc::detail::TestParams rapidcheck_parameters() {
  rc::detail::Configuration defaults;
  defaults.testParams.maxSuccess = 0;
  const char* text = std::getenv("RC_PARAMS");
  return rc::detail::configFromString(text == nullptr ? "" : text, defaults).testParams;
}

/// Each step is one test of a RapidCheck property. Shrinking is left to the supervisor, since a
/// crash would take RapidCheck's state with it.
void drive_with_rapidcheck(const std::function<bool()>& step) {
  rc::detail::TestParams parameters = rapidcheck_parameters();
  parameters.maxSuccess = INT32_MAX / 128;
  parameters.disableShrinking = true;
  rc::detail::TestListenerAdapter silent;
  std::exception_ptr error;
  const auto property = [&] {
    try {
      return step();
    } catch (const Error&) {
      error = std::current_exception();
      return false;
    }
  };
  rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters, silent);
  if (error) std::rethrow_exception(error);
}

std::string test_filter() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  return std::string("--gtest_filter=") + test.test_suite_name() + "." + test.name();
}

Host host_for(const KernelEntry& entry) {
  static const KernelLibrary library = registered_library();
  Host host{Manifest::parse(library.manifest, library.origin)};
  const TypeLabel types = parse_type_label(type_label(entry));
  std::erase_if(host.manifest.targets, [&](const Target& target) {
    return target.kernel != kernel_name(entry) || target.dtype != types.dtype ||
           target.result_dtype != types.result || target.weight_dtype != types.weights;
  });
  if (is_switched_on("OPFUZZ_IN_PROCESS")) {
    forget_assertions();  // Those of earlier tests.
    host.new_worker = [] {
      return std::make_unique<InProcessWorker>(library, drive_with_rapidcheck);
    };
    return host;
  }
  // The worker must run this one test, and leave the files of the real run alone.
  const Command command{{own_executable(), test_filter(), "--gtest_catch_exceptions=0",
                         "--gtest_also_run_disabled_tests"},
                        {"GTEST_OUTPUT", "GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX",
                         "GTEST_SHARD_STATUS_FILE", "XML_OUTPUT_FILE", "TEST_PREMATURE_EXIT_FILE"}};
  host.new_worker = [command] { return std::make_unique<WorkerProcess>(command); };
  return host;
}

RunOptions options_from_environment() {
  const rc::detail::TestParams parameters = rapidcheck_parameters();
  RunOptions options{.seed = parameters.seed,
                     .elements = range_at_size(parameters.maxSize),
                     .shrinks = !parameters.disableShrinking,
                     .corpus = project.findings,
                     .saved_cases = project.corpus};
  if (parameters.maxSuccess > 0) options.cases = parameters.maxSuccess;
  if_set("OPFUZZ_TIME", [&](const std::string& text) { options.seconds = parse_duration(text); });
  if_set("OPFUZZ_TIMEOUT",
         [&](const std::string& text) { options.timeout_seconds = parse_duration(text); });
  if_set("OPFUZZ_SHRINK_TIME",
         [&](const std::string& text) { options.shrink_seconds = parse_duration(text); });
  if_set("OPFUZZ_ACCURACY_BASELINE", [&](const std::string& path) {
    options.accuracy_baseline = read_accuracy_baseline(path);
  });
  options.replay_command = [](const Target&, const std::filesystem::path& path) {
    std::string timeout;
    if_set("OPFUZZ_TIMEOUT",
           [&](const std::string& text) { timeout = "OPFUZZ_TIMEOUT=" + shell_word(text) + " "; });
    return timeout + "OPFUZZ_REPLAY=" + shell_word(path.string()) + " " +
           shell_word(own_executable()) + " " + test_filter();
  };
  return options;
}

class KernelTest : public testing::Test {
 public:
  explicit KernelTest(const KernelEntry& entry) : entry_(entry) {}

  void TestBody() override {
    if (is_worker_process()) serve_as_worker(registered_library, drive_with_rapidcheck);
    const Host host = host_for(entry_);
    ASSERT_FALSE(host.manifest.targets.empty())
        << "Give the weights' type in OPFUZZ_TEST, as in u8-i8-u8, and not in `inputs`";
    RunOptions options = options_from_environment();
    std::vector<std::string> notes;
    std::string expected = project.expected;
    if_set("OPFUZZ_EXPECTED", [&](const std::string& path) { expected = path; });
    if (!expected.empty()) options.expectations = read_expectations(expected, host.manifest, notes);
    {
      ProgressMonitor monitor;
      options.progress = &monitor.progress();
      const char* path = std::getenv("OPFUZZ_REPLAY");
      Report report = path != nullptr ? replay(host, {path}, options) : check(host, options);
      monitor.finish();
      report.notes.insert(report.notes.begin(), notes.begin(), notes.end());
      deliver(report);
    }
    // The signal was meant for the whole program, which has only been kept alive to report.
    if (const int signal = ProgressMonitor::stop_signal(); signal != 0) std::raise(signal);
  }

 private:
  void deliver(const Report& report) const {
    for (const Finding& finding : report.findings) {
      ADD_FAILURE_AT(entry_.file, entry_.line) << finding_text(finding) << keep_advice(finding);
    }
    for (const std::string& error : report.all_errors())
      ADD_FAILURE_AT(entry_.file, entry_.line) << printable(error);
    for (const Finding& finding : report.expected) std::cout << finding_text(finding);
    for (const std::string& note : report.notes) std::cout << printable(note) << '\n';
    std::cout << summary_table(report) << std::flush;
    if (report.exit_status() != 0) return;
    const Conclusion conclusion = report.conclusion_of(report.targets.at(0));
    if (conclusion.result == TargetResult::skipped) GTEST_SKIP() << conclusion.reason;
  }

  static std::string keep_advice(const Finding& finding) {
    if (finding.discovery.cases == 0 || finding.path.empty()) return "";
    const std::filesystem::path kept = project.corpus / std::filesystem::path(finding.file);
    return "  Keep it: install -D -m 644 " + shell_word(finding.path.string()) + " " +
           shell_word(kept.string()) + "\n";
  }

  KernelEntry entry_;
};

}  // namespace

void register_kernel(const KernelEntry& entry) {
  add_kernel(entry);
  const auto [primary, weights, result] = entry.types;
  std::string name = std::string(entry.op) + "/" + std::string(primary);
  if (weights != primary) name.append("_by_").append(weights);
  if (result != primary) name.append("_to_").append(result);
  // As a plain Test, so that it can share a suite with TEST cases.
  testing::RegisterTest(entry.suite, name.c_str(), nullptr, nullptr, entry.file, entry.line,
                        [entry]() -> testing::Test* { return new KernelTest(entry); });
}

}  // namespace opfuzz::detail
