#include <fmt/format.h>
#include <opfuzz/properties/comparison.h>

#include <nlohmann/json.hpp>

#include "commands.h"
#include "core/files.h"
#include "model/files/npy.h"
#include "properties/findings/results.h"
#include "run_session.h"

namespace opfuzz::cli {
namespace {

struct CompareArguments {
  std::string actual;
  std::vector<std::string> others;
  std::string op;
  std::vector<std::string> inputs;
  std::vector<std::string> attributes;
  std::string dtype;
  size_t output = 0;
  std::optional<double> quantization_step;
  std::string json_path;
  Selection profile;
};

/// A shell takes the quotes off `mode="edge"`, so a bare word gets them back.
std::string attributes_as_toml(const std::vector<std::string>& attributes) {
  std::string toml;
  for (const std::string& attribute : attributes) {
    const size_t equals = attribute.find('=');
    if (equals == std::string::npos)
      throw Error(fmt::format("--attribute {}: expected NAME=VALUE", attribute));
    std::string value(trimmed(attribute.substr(equals + 1)));
    if (!value.empty() && std::isalpha(static_cast<unsigned char>(value[0])) != 0 &&
        value != "true" && value != "false") {
      value = nlohmann::json(value).dump();
    }
    toml += fmt::format("{} = {}\n", attribute.substr(0, equals), value);
  }
  return toml;
}

/// Reads arrays, with --dtype for those that are words of its size.
class ArrayReader {
 public:
  explicit ArrayReader(const std::string& dtype)
      : stated_(dtype.empty() ? std::nullopt : std::optional(parse_dtype(dtype))) {}

  Operand read(const std::string& path) {
    Operand array = read_npy(path, stated_);
    has_met_stated_ |= array.dtype == stated_;
    return array;
  }
  void require_stated_type() const {
    if (stated_ && !has_met_stated_) {
      throw Error(fmt::format("--dtype {0}: no file holds {0}, or raw words of {1}",
                              name_of(*stated_), counted(size_of(*stated_), "byte")));
    }
  }

 private:
  std::optional<DType> stated_;
  bool has_met_stated_ = false;
};

Mismatch against_operator(const CompareArguments& arguments, const Operand& actual,
                          ArrayReader& reader) {
  if (!arguments.inputs.empty() && !arguments.others.empty()) {
    fmt::print(stderr,
               "note: with --op the expected values come from the inputs, so {} is not read\n",
               printable(arguments.others[0]));
  }
  const Operator& op = find_operator(arguments.op);
  std::vector<Operand> inputs;
  for (const std::string& path : arguments.inputs.empty() ? arguments.others : arguments.inputs) {
    inputs.push_back(path == "-" ? Operand{.present = false} : reader.read(path));
  }
  reader.require_stated_type();
  const Call call =
      make_call(op.name, std::move(inputs), attributes_as_toml(arguments.attributes), actual.dtype);
  if (arguments.output >= call.outputs.size())
    throw Error(fmt::format("{} has no output {}", op.name, arguments.output));
  const DType dtype = op.signature.primary_dtype(call);
  const Target target(op.name, dtype, op.signature.weight_dtype(call),
                      op.signature.output(arguments.output).text.fixed_type ? dtype : actual.dtype);
  const Numerics numerics = arguments.profile.profile({}).look_up(query_for(target));
  return compare_with_operator(op.name, call, numerics, actual, arguments.output);
}

Mismatch against_expected(const CompareArguments& arguments, const Operand& actual,
                          ArrayReader& reader) {
  if (arguments.others.size() != 1) {
    throw Error("give either one file of expected values, or --op and the inputs");
  }
  ProfileQuery query = query_for(actual.dtype, actual.dtype);
  query.is_quantized |= arguments.quantization_step.has_value();
  Numerics numerics = arguments.profile.profile(Profile::load("pytorch")).look_up(query);
  if (arguments.quantization_step) {
    numerics.atol =
        numerics.atol.value_or(0) + numerics.qtol.value_or(0) * *arguments.quantization_step;
  }
  const Operand expected = reader.read(arguments.others[0]);
  reader.require_stated_type();
  return compare_with_expected(expected, numerics, actual);
}

Conclusion conclusion_of(const Mismatch& mismatch) {
  const int64_t elements = mismatch.shape.product();
  TargetSummary summary{.tally = {.cases = 1, .elements = elements, .bounded = mismatch.bounded},
                        .findings = mismatch.count > 0 ? 1 : 0,
                        .is_search = false};
  summary.tally.sizes[0] = {1, elements, mismatch.bounded};
  return conclude(summary);
}

std::string mismatch_json(const Mismatch& mismatch, const Conclusion& conclusion) {
  const nlohmann::ordered_json target{{"result", name_of(conclusion.result)},
                                      {"reason", conclusion.reason}};
  nlohmann::ordered_json findings = nlohmann::ordered_json::array();
  if (mismatch.count > 0)
    findings.push_back(
        {{"kind", "mismatch"}, {"dtype", name_of(mismatch.dtype)}, {"report", mismatch.text()}});
  return nlohmann::ordered_json{{"cases", 1},
                                {"elements", mismatch.shape.product()},
                                {"elements_bounded", mismatch.bounded},
                                {"mismatched", mismatch.count},
                                {"targets", nlohmann::ordered_json::array({target})},
                                {"findings", findings}}
             .dump(1) +
         "\n";
}

Action set_up_compare(CLI::App& command) {
  const auto arguments = std::make_shared<CompareArguments>();
  command.add_option("actual", arguments->actual, "The tensor to judge")->required()->type_name("");
  command
      .add_option("expected", arguments->others,
                  "The expected tensor, within the profile's tolerance (default pytorch); with "
                  "--op, the inputs")
      ->type_name("");
  command
      .add_option("--op", arguments->op,
                  "Judge by the intervals of this operator (default profile ieee)")
      ->type_name("NAME");
  command
      .add_option("--input", arguments->inputs,
                  "The operator's next input, or - for an absent one (repeatable)")
      ->allow_extra_args(false)
      ->type_name("FILE");
  command
      .add_option("--attribute", arguments->attributes,
                  "One of its attributes, as in axis=-1 (repeatable)")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
  command
      .add_option("--output-index", arguments->output, "Which of its outputs this is (default 0)")
      ->type_name("N");
  command
      .add_option("--dtype", arguments->dtype,
                  "What integer or raw words of its size are: bf16, f8e4m3 or f8e5m2")
      ->type_name("NAME");
  command
      .add_option_function<double>(
          "--quantization-step", [arguments](double step) { arguments->quantization_step = step; },
          "The scale of dequantized values, by which qtol is multiplied")
      ->check(CLI::PositiveNumber)
      ->type_name("X");
  for (const char* name : {"--input", "--attribute", "--output-index"})
    command.get_option(name)->needs("--op");
  arguments->profile.add_profile_options(command);
  command.add_option("--json", arguments->json_path, "Also write the result here")
      ->type_name("FILE");
  return [arguments] {
    ArrayReader reader(arguments->dtype);
    const Operand actual = reader.read(arguments->actual);
    const Mismatch mismatch =
        (arguments->op.empty() ? against_expected : against_operator)(*arguments, actual, reader);
    const Conclusion conclusion = conclusion_of(mismatch);
    if (!arguments->json_path.empty())
      write_file(arguments->json_path, mismatch_json(mismatch, conclusion));
    fmt::print("{}\n", mismatch.text());
    if (conclusion.result == TargetResult::findings) return 1;
    fmt::print("Bounded elements: {}\n", percentage(mismatch.bounded, actual.size()));
    if (conclusion.result == TargetResult::ok) return 0;
    print_messages("opfuzz: inconclusive", {conclusion.reason});
    return 2;
  };
}

const bool kHasCompare =
    add_subcommand({"compare", "The mismatch report for .npy tensors that were computed elsewhere",
                    "opfuzz compare actual.npy expected.npy --profile executorch-vulkan\n"
                    "  opfuzz compare y.npy --op softmax --input x.npy --attribute axis=-1",
                    set_up_compare});

}  // namespace
}  // namespace opfuzz::cli
