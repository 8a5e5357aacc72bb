// The command, run from Python on Python's kernels.

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "frontends/cli/command_line.h"
#include "frontends/libfuzzer/libfuzzer_engine.h"
#include "properties/workers/worker_main.h"
#include "properties/workers/worker_process.h"
#include "python_kernels.h"
#include "reports/forms.h"
#include "reports/progress_monitor.h"
#include "scripts.h"

namespace opfuzz::python {
namespace {

/// A mistake in the keywords is placed by its key. Its line would be of text that nobody sees.
Host host_of(const KernelLibrary& library) {
  try {
    return Host::for_library(library);
  } catch (const Error& error) {
    const std::string_view text = error.what();
    if (!text.starts_with(library.origin)) throw;
    const size_t rest = text.find_first_not_of(":0123456789", library.origin.size());
    throw Error(library.origin + ":" + std::string(text.substr(std::min(rest, text.size()))));
  }
}

/// Asks a Session of _session.py. The command runs without the GIL, so each method takes it.
class PythonCaller : public cli::Caller {
 public:
  explicit PythonCaller(nb::handle session)
      : session_(session), takes_report_(nb::cast<bool>(session.attr("takes_report"))) {}

  Host open(const std::string& name, bool in_process) override {
    const std::string path = takes_report_ ? name : find_plugin(name);
    const nb::gil_scoped_acquire gil;
    if (!takes_report_ && !path.ends_with(".py"))
      return Host::for_plugin(path, in_process, nb::cast<std::string>(session_.attr("worker")));
    try {
      plugin_ = session_.attr("open")(path);
      fesetmode(&callers_modes);
      const KernelLibrary library = library_of(plugin_);
      Host host = host_of(library);
      if (in_process) return host;
      fesetmode(&library.modes);
      std::fflush(nullptr);
      const int socket = nb::cast<int>(session_.attr("start_server")());
      KernelLibrary::take_modes();
      const Command command{.server = std::make_shared<ForkServer>(socket)};
      host.new_worker = [command] { return std::make_unique<WorkerProcess>(command); };
      return host;
    } catch (const nb::python_error& error) {
      throw Error(nb::str(error.value()).c_str());
    }
  }

  std::vector<std::string> program() const override { return program_; }

  void complete(const Host& host, Report& report) override {
    if (!plugin_.is_valid()) return;
    const nb::gil_scoped_acquire gil;
    for (std::vector<Finding>* list : {&report.findings, &report.expected}) {
      for (Finding& finding : *list) {
        if (takes_report_ && !finding.path.empty()) {
          finding.replay =
              nb::cast<std::string>(session_.attr("replay")(absolute(finding.path).string()));
        }
        if (is_wrong_value(finding.failure.kind)) {
          for (const nb::handle remark : plugin_.attr("remarks")(finding.kernel))
            finding.remarks.push_back(nb::cast<std::string>(remark));
        }
        try {
          add_script(plugin_, host.manifest, finding);
        } catch (const std::exception& error) {
          report.errors.emplace_back(error.what());
        }
      }
    }
  }

  bool takes_report() const override { return takes_report_; }

  void take(const Report& report, bool shows_coverage) override {
    json = report_json(report);
    for (const std::string& finding : findings_by_cause(report)) text += finding + "\n";
    text += text_after_findings(report, shows_coverage);
    for (const std::string& note : report.all_notes()) text += "note: " + printable(note) + "\n";
    for (const std::string& error : report.all_errors())
      text += "opfuzz: " + printable(error) + "\n";
  }

  /// Kernels start in these floating-point modes, and opfuzz runs in the default ones.
  const femode_t callers_modes = KernelLibrary::take_modes();
  std::string json;
  std::string text;

 private:
  nb::handle session_;
  bool takes_report_;
  std::vector<std::string> program_ = nb::cast<std::vector<std::string>>(session_.attr("program"));
  nb::object plugin_;
};

/// The interpreter lives on after a run, and must be left as it was.
class Supervision {
 public:
  explicit Supervision(const femode_t& modes) : modes_(modes) {
    prctl(PR_GET_CHILD_SUBREAPER, &was_subreaper_);
    prepare_to_supervise();
  }
  Supervision(const Supervision&) = delete;
  Supervision& operator=(const Supervision&) = delete;
  ~Supervision() {
    prctl(PR_SET_CHILD_SUBREAPER, was_subreaper_);
    fesetmode(&modes_);
  }

 private:
  femode_t modes_;
  int was_subreaper_ = 0;
};

nb::tuple run(const std::vector<std::string>& arguments, nb::handle session) {
  PythonCaller caller(session);
  const Supervision supervision(caller.callers_modes);
  int status = 0;
  {
    const nb::gil_scoped_release others_may_run;
    status = cli::run_command(arguments, caller);
  }
  return nb::make_tuple(status, caller.json, nb::bytes(caller.text.data(), caller.text.size()),
                        ProgressMonitor::stop_signal());
}

pid_t fork_interpreter() {
  PyOS_BeforeFork();
  const pid_t id = fork();
  (id == 0 ? PyOS_AfterFork_Child : PyOS_AfterFork_Parent)();
  return id;
}

void serve(int socket, const nb::callable& load) {
  serve_forks(socket, fork_interpreter);
  serve_as_worker(
      [&] {
        try {
          return library_of(load().release());
        } catch (const nb::python_error& error) {
          throw Error(nb::str(error.value()).c_str());
        }
      },
      {}, linked_fuzz_engine());
}

}  // namespace

void bind_runs(nb::module_& module) {
  module.def("run", run);
  module.def("serve", serve);
}

}  // namespace opfuzz::python
