#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "commands.h"
#include "core/files.h"
#include "core/text_table.h"
#include "selection.h"

namespace opfuzz::cli {
namespace {

std::string spaced(const std::vector<std::string>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

std::vector<TextRow> operator_rows(const Selection& selection) {
  std::vector<TextRow> rows{{"operator", "signature", "attributes", "types", "gradient"}};
  std::vector<std::string> names = operator_names();
  // A gradient has a row of its own only where it is asked for.
  if (selection.names_operators()) std::ranges::move(gradient_names(), std::back_inserter(names));
  for (const std::string& name : names) {
    const Operator& op = find_operator(name);
    std::vector<std::string> types;
    for (const DType dtype : op.types) {
      if (selection.wants(dtype)) types.emplace_back(name_of(dtype));
    }
    if (selection.wants(op) && !types.empty()) {
      rows.push_back({name, std::string(op.signature.text), spaced(op.signature.attribute_names()),
                      spaced(types), op.has_gradient() ? "yes" : ""});
    }
  }
  return rows;
}

std::vector<TextRow> kernel_rows(const Manifest& manifest) {
  std::vector<TextRow> rows{{"kernel", "operator", "layouts", "types", "numerics"}};
  for (const Target& target : manifest.targets) {
    std::vector<std::string> lines;
    for (const NumericsLine& line : changed_lines(target.numerics)) lines.push_back(line.text());
    const std::string numerics = lines.empty() ? "ieee" : fmt::format("{}", fmt::join(lines, "; "));
    if (rows.size() > 1 && rows.back()[0] == target.kernel && rows.back()[4] == numerics) {
      rows.back()[3] += " " + target.type_label();
    } else {
      rows.push_back({target.kernel, target.op->name,
                      std::string(kLayoutNames[static_cast<size_t>(target.limits.layouts)]),
                      target.type_label(), numerics});
    }
  }
  return rows;
}

std::string rows_as_json(const std::vector<TextRow>& rows) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (size_t row = 1; row < rows.size(); ++row) {
    for (size_t column = 0; column < rows[0].size(); ++column) {
      const std::string& heading = rows[0][column];
      nlohmann::ordered_json& cell = list[row - 1][heading] = rows[row][column];
      if (heading == "types" || heading == "attributes")
        cell = CLI::detail::split_up(rows[row][column]);
    }
  }
  return list.dump(1) + "\n";
}

Action set_up_list(CLI::App& command) {
  const auto selection = std::make_shared<Selection>();
  const auto json_path = std::make_shared<std::string>();
  selection->add_plugin_options(command, false);
  command.get_option("--kernel")->needs("plugin");
  command.add_option("--json", *json_path, "Also write the list here")->type_name("FILE");
  return [selection, json_path] {
    const std::vector<TextRow> rows = selection->has_plugin()
                                          ? kernel_rows(selection->open().manifest)
                                          : operator_rows(*selection);
    fmt::print("{}", text_table(rows, "lllll"));
    if (!json_path->empty()) write_file(*json_path, rows_as_json(rows));
    return 0;
  };
}

const bool kHasList = add_subcommand(
    {"list", "List the operators and types that opfuzz knows, or that a plugin offers",
     "opfuzz list\n  opfuzz list xnnpack", set_up_list});

}  // namespace
}  // namespace opfuzz::cli
