#include "commands.h"
#include "run_session.h"

namespace opfuzz::cli {

Action set_up_check(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  session->add_search_options(command);
  return [session] { return session->run(check); };
}

Action set_up_replay(CLI::App& command) {
  const auto session = std::make_shared<RunSession>(command);
  const auto paths = std::make_shared<std::vector<std::string>>();
  command.add_option("paths", *paths, "Case files, or folders of them")->required()->type_name("");
  return [session, paths] {
    return session->run([&](const Host& host, const RunOptions& options) {
      return replay(host, {paths->begin(), paths->end()}, options);
    });
  };
}

}  // namespace opfuzz::cli
