#include <nlohmann/json.hpp>

#include "model/files/case_file.h"
#include "properties/findings/causes.h"
#include "reports/charts.h"

namespace opfuzz {
namespace {

using Object = nlohmann::ordered_json;

Object tally_json(const Tally& tally, double seconds) {
  return {{"cases", tally.cases},
          {"declined", tally.declined()},
          {"elements_drawn", tally.drawn()},
          {"elements", tally.elements},
          {"elements_bounded", tally.bounded},
          {"seconds", seconds}};
}

Object target_json(const TargetSummary& target, const Conclusion& conclusion) {
  Object object{{"op", target.op},
                {"kernel", target.kernel},
                {"dtype", target.dtype},
                {"result", name_of(conclusion.result)},
                {"reason", conclusion.reason},
                {"findings", target.findings},
                {"expected", target.expected},
                {"is_search", target.is_search},
                {"ended_by_time", target.is_ended_by_time},
                {"shortfalls", target.shortfalls}};
  object.update(tally_json(target.tally, target.seconds));
  for (const auto& [cases, drawn, bounded] : target.tally.sizes)
    object["sizes"].push_back({cases, drawn, bounded});
  for (size_t i = 0; i < Tally::kRowLengths.size(); ++i) {
    const auto& [cases, drawn, bounded] = target.tally.long_rows[i];
    object["long_rows"].push_back({{"from_length", Tally::kRowLengths[i]},
                                   {"cases", cases},
                                   {"elements_drawn", drawn},
                                   {"elements_bounded", bounded}});
  }
  if (const MeasuredError& error = target.tally.error; error.elements > 0)
    object["accuracy"] = {
        {"elements", error.elements}, {"rms_ulp", error.rms_ulp()}, {"worst_ulp", error.worst_ulp}};
  for (const auto& [cases, elements, reason] : target.tally.refusals)
    object["refusals"].push_back({cases, elements, reason.data()});
  if (target.tally.declined() > 0)
    object["decline_reason"] = target.tally.refusals[Refusal::declined].first_reason.data();
  for (const CoverageClass& each : coverage_classes(find_operator(target.op))) {
    object[target.tally.coverage[each.bit] ? "tried" : "not_tried"][std::string(each.group)]
        .push_back(each.name);
  }
  return object;
}

Object picture_json(const Finding& finding) {
  const MismatchPicture picture = picture_of(finding);
  if (picture.map.empty()) return {};
  Object points = Object::array();
  for (const auto& [x, error, low, high, is_wrong] : picture.points)
    points.push_back({x, error, low, high, is_wrong});
  return {{"map", picture.map},
          {"caption", picture.caption},
          {"x_label", picture.x_label},
          {"points", points}};
}

Object finding_json(const Finding& finding) {
  std::vector<std::string> keys;
  std::vector<std::string> lines;
  for (const NumericsLine& line : finding.explanation) {
    const std::string key = line.key.substr(0, line.key.find('.'));
    if (keys.empty() || keys.back() != key) keys.push_back(key);
    lines.push_back(line.text());
  }
  const Call& call = finding.c.calls[finding.failure.call];
  Object shapes = Object::array();
  for (const Operand& input : call.inputs) {
    shapes.push_back(input.present
                         ? Object(std::vector<int64_t>(input.shape.begin(), input.shape.end()))
                         : Object());
  }
  const Discovery& discovery = finding.discovery;
  return {{"op", finding.op},
          {"kernel", finding.kernel},
          {"dtype", finding.dtype.substr(0, finding.dtype.find('-'))},
          {"types", finding.dtype},
          {"kind", name_of(finding.failure.kind)},
          {"message", finding.headline()},
          {"input_elements", finding.c.input_elements()},
          {"input_shapes", shapes},
          {"traits", finding.traits.rare()},
          {"explained_by", keys},
          {"declare", lines},
          {"file", finding.file},
          {"replay", finding.replay},
          {"script", finding.script},
          {"found_by", discovery.source},
          {"case_index", discovery.case_index ? Object(*discovery.case_index) : Object()},
          {"cases_to_find", discovery.cases},
          {"seconds_to_find", discovery.seconds},
          {"seconds_to_shrink", finding.shrink_seconds},
          {"occurrences", finding.occurrences},
          {"reason", finding.reason},
          {"call", finding.failure.call},
          {"kernel_message", finding.failure.message},
          {"case", case_to_text(finding.c)},
          {"picture", picture_json(finding)},
          {"report", finding_text(finding)}};
}

Object sweep_json(const SweepSummary& sweep) {
  const SweepStatistics& statistics = sweep.statistics;
  Object operands = Object::array();
  for (const auto& [name, dtype] : sweep.inputs)
    operands.push_back({{"name", name}, {"dtype", name_of(dtype)}});
  Object ranges = Object::array();
  for (const auto& [first, last, failing] : statistics.ranges) {
    ranges.push_back({{"first_bits", first}, {"last_bits", last}, {"failing", failing}});
  }
  return {{"kernel", sweep.kernel},
          {"dtype", sweep.dtype},
          {"attributes", sweep.attributes},
          {"inputs", statistics.inputs},
          {"failing", statistics.failing()},
          {"worst_ulp", statistics.worst_ulp},
          {"worst_at", swept_input_text(sweep, statistics.worst_input)},
          {"bias_ulp", statistics.bias_ulp()},
          {"operands", operands},
          {"measured", statistics.measured},
          {"worst_bits", statistics.worst_input},
          {"failing_ranges", ranges}};
}

}  // namespace

std::string report_json(const Report& report) {
  Object object{{"plugin", report.plugin},
                {"seed", report.seed},
                {"shard", report.shard.index + 1},
                {"shards", report.shard.count},
                {"settings", report.settings}};
  object.update(tally_json(report.total(), report.seconds));
  for (const char* list : {"findings", "expected", "targets", "progress"})
    object[list] = Object::array();
  object["errors"] = report.all_errors();
  object["notes"] = report.notes;
  for (const SweepSummary& sweep : report.sweeps) object["sweeps"].push_back(sweep_json(sweep));
  for (const Finding& finding : report.findings)
    object["findings"].push_back(finding_json(finding));
  const std::vector<std::vector<size_t>> causes = group_by_cause(report.findings);
  for (size_t cause = 0; cause < causes.size(); ++cause) {
    for (const size_t member : causes[cause]) object["findings"][member]["cause"] = cause;
  }
  object["declare"] = lines_to_declare(report);
  for (const Finding& finding : report.expected)
    object["expected"].push_back(finding_json(finding));
  for (const Milestone& at : report.timeline)
    object["progress"].push_back({at.seconds, at.cases, at.findings});
  for (const TargetSummary& target : report.targets)
    object["targets"].push_back(target_json(target, report.conclusion_of(target)));
  return object.dump(1, ' ', false, Object::error_handler_t::replace) + "\n";
}

}  // namespace opfuzz
