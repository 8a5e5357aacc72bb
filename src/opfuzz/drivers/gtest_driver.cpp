// One GoogleTest test for each kernel and type. The test starts its own program as the worker.

#include <gtest/gtest.h>
#include <opfuzz/drivers/registry.h>
#include <opfuzz/properties/durations.h>
#include <opfuzz/properties/execution/worker_main.h>
#include <opfuzz/properties/execution/worker_process.h>
#include <opfuzz/properties/run.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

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
  std::erase_if(host.manifest.targets, [&](const Target& target) {
    return target.kernel != kernel_name(entry) || target.dtype != entry.dtype ||
           target.result_dtype != entry.result_dtype;
  });
  if (std::getenv("OPFUZZ_IN_PROCESS") != nullptr) {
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
                     .shrinks = !parameters.disableShrinking,
                     .corpus = project.findings,
                     .saved_cases = project.corpus};
  if (parameters.maxSuccess > 0) options.cases = parameters.maxSuccess;
  if (const char* time = std::getenv("OPFUZZ_TIME")) options.seconds = parse_duration(time);
  if (const char* timeout = std::getenv("OPFUZZ_TIMEOUT"))
    options.timeout_seconds = parse_duration(timeout);
  options.replay_command = [](const Target&, const std::filesystem::path& path) {
    return "OPFUZZ_REPLAY=" + shell_word(path.string()) + " " + shell_word(own_executable()) + " " +
           test_filter();
  };
  return options;
}

class KernelTest : public testing::Test {
 public:
  explicit KernelTest(const KernelEntry& entry) : entry_(entry) {}

  void TestBody() override {
    if (is_worker_process()) serve_as_worker(registered_library, drive_with_rapidcheck);
    const Host host = host_for(entry_);
    const RunOptions options = options_from_environment();
    const char* path = std::getenv("OPFUZZ_REPLAY");
    const Report report = path != nullptr ? replay(host, {path}, options) : check(host, options);
    for (const Finding& finding : report.findings) {
      ADD_FAILURE_AT(entry_.file, entry_.line) << finding.text() << keep_advice(finding);
    }
    for (const std::string& error : report.all_errors())
      ADD_FAILURE_AT(entry_.file, entry_.line) << error;
    for (const std::string& note : report.notes) std::cout << note << '\n';
    std::cout << report.summary_table();
  }

 private:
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
  std::string name = std::string(entry.op) + "/" + std::string(name_of(entry.dtype));
  if (entry.result_dtype != entry.dtype) name.append("_to_").append(name_of(entry.result_dtype));
  // As a plain Test, so that it can share a suite with TEST cases.
  testing::RegisterTest(entry.suite, name.c_str(), nullptr, nullptr, entry.file, entry.line,
                        [entry]() -> testing::Test* { return new KernelTest(entry); });
}

}  // namespace opfuzz::detail
