#include <fmt/format.h>

#include "commands.h"
#include "core/text_table.h"
#include "selection.h"

namespace opfuzz::cli {
namespace {

struct ProfileArguments {
  std::string name;
  std::string op;
  std::string dtype;
  std::string kernel;
  Selection overrides;
};

ProfileQuery query_from(const ProfileArguments& arguments) {
  ProfileQuery query;
  if (!arguments.dtype.empty()) {
    const auto [dtype, weights, result] = parse_type_label(arguments.dtype);
    query = query_for(dtype, result.value_or(dtype));
    if (weights != dtype) query.weights = name_of(weights);
  }
  if (!arguments.op.empty()) query.op = find_operator(arguments.op).name;
  query.kernel = arguments.kernel;
  return query;
}

void print_profile(const Profile& profile, const ProfileQuery& query) {
  Numerics numerics = profile.look_up(query);
  const std::map<std::string, std::string> places = profile.places(query);
  const bool is_fixed = numerics.has_fixed_tolerance();
  if (!is_fixed) {
    numerics.compute = numerics.compute_dtype(query.dtype == DType::f64);
    numerics.accumulate = numerics.accumulate_dtype(query.dtype == DType::f64);
    for (const std::string_view name : kFunctionNames)
      numerics.functions.emplace(name, usual_accuracy(name));
  }
  std::vector<TextRow> rows;
  for (const NumericsLine& line : numerics_lines(numerics)) {
    const auto place = places.find(line.key);
    if (place != places.end() || !is_fixed)
      rows.push_back(
          {line.text(), "# " + (place == places.end() ? "the global default" : place->second)});
  }
  if (!profile.source.empty()) fmt::print("# Source: {}\n", printable(profile.source));
  fmt::print("{}", text_table(rows, "ll"));
}

Action set_up_profile(CLI::App& command) {
  const auto arguments = std::make_shared<ProfileArguments>();
  command
      .add_option("name", arguments->name,
                  "A built-in name or a file; without one, the names are listed")
      ->type_name("");
  command.add_option("--op", arguments->op, "For this operator")->type_name("NAME");
  command.add_option("--dtype", arguments->dtype, "For this type, or a pair such as f32-f16")
      ->type_name("NAME");
  command.add_option("--kernel", arguments->kernel, "For this kernel")->type_name("NAME");
  arguments->overrides.add_profile_options(command);
  command.remove_option(command.get_option("--profile"));
  for (const char* name : {"--op", "--dtype", "--kernel", "--numerics"})
    command.get_option(name)->needs("name");
  return [arguments] {
    if (arguments->name.empty()) {
      fmt::print("{}\n", fmt::join(Profile::built_in_names(), "\n"));
    } else {
      print_profile(arguments->overrides.profile(Profile::load(arguments->name)),
                    query_from(*arguments));
    }
    return 0;
  };
}

const bool kHasProfile = add_subcommand(
    {"profile", "Show what a profile says, and where each value comes from",
     "opfuzz profile\n  opfuzz profile vulkan --op exp --dtype f16", set_up_profile});

}  // namespace
}  // namespace opfuzz::cli
