#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/document.h"
#include "core/files.h"
#include "model/files/case_file.h"
#include "reports/forms.h"

namespace opfuzz {
namespace {

/// Unlike a Table, this lets through the keys that a merge has no use for.
class Record {
 public:
  explicit Record(const Field& field) : field_(field), members_(field.members()) {}

  const Field* find(std::string_view key) const {
    for (const auto& member : members_) {
      if (member.first == key) return &member.second;
    }
    return nullptr;
  }
  const Field& operator[](std::string_view key) const {
    const Field* member = find(key);
    if (member == nullptr)
      field_.fail(fmt::format(
          "this is not a report of this version of opfuzz: the key '{}' is missing", key));
    return *member;
  }

 private:
  Field field_;
  std::vector<std::pair<std::string, Field>> members_;
};

/// Leaves room to add the counts of many shards.
int64_t count_of(const Field& field) { return field.integer(0, int64_t{1} << 50); }

uint64_t bits_of(const Field& field) {
  return field.json().is_number_unsigned() ? field.json().get<uint64_t>() : field.integer(0);
}

std::vector<std::string> texts_of(const Field& field) {
  std::vector<std::string> texts;
  for (const Field& item : field.items()) texts.push_back(item.text());
  return texts;
}

std::vector<Field> tuple_of(const Field& field, size_t size) {
  std::vector<Field> items = field.items(size);
  if (items.size() != size) field.fail(fmt::format("expected a list of {}", size));
  return items;
}

MismatchPicture read_picture(const Record& record) {
  MismatchPicture picture{
      texts_of(record["map"]), record["caption"].text(), record["x_label"].text(), {}};
  for (const Field& point : record["points"].items()) {
    const std::vector<Field> at = tuple_of(point, 5);
    picture.points.push_back(
        {at[0].real(), at[1].real(), at[2].real(), at[3].real(), at[4].flag()});
  }
  return picture;
}

Finding read_finding(const Record& record) {
  Finding finding;
  finding.c = case_from_text(record["case"].text(), record["case"].place());
  finding.op = finding.c.op;
  finding.kernel = record["kernel"].text();
  finding.dtype = record["types"].text();
  finding.failure.kind =
      static_cast<FailureKind>(record["kind"].word({kFailureNames.begin(), kFailureNames.end()}));
  finding.failure.call = record["call"].integer(0, std::ssize(finding.c.calls) - 1);
  finding.failure.message = record["kernel_message"].text();
  finding.discovery.source = record["found_by"].text();
  if (const auto index = record.find("case_index"); index && !index->json().is_null())
    finding.discovery.case_index = count_of(*index);
  finding.discovery.cases = count_of(record["cases_to_find"]);
  finding.discovery.seconds = record["seconds_to_find"].size();
  const Field* traits = record.find("traits");
  finding.traits = Traits(
      traits != nullptr && traits->json().is_number_unsigned() ? traits->json().get<uint64_t>() : 0,
      finding.c);
  for (const Field& line : record["declare"].items()) {
    const size_t at = line.text().find(" = ");
    if (at == std::string::npos) line.fail("expected KEY = VALUE");
    finding.explanation.push_back({line.text().substr(0, at), line.text().substr(at + 3)});
  }
  finding.occurrences = count_of(record["occurrences"]);
  finding.shrink_seconds = record["seconds_to_shrink"].size();
  finding.file = record["file"].text();
  finding.replay = record["replay"].text();
  finding.reason = record["reason"].text();
  if (const Field* script = record.find("script")) finding.script = script->text();
  finding.recorded_text = record["report"].text();
  if (!record["picture"].json().is_null()) {
    finding.mismatch = Mismatch{};
    finding.mismatch->picture = read_picture(Record(record["picture"]));
  }
  return finding;
}

MeasuredError read_accuracy(const Record& record) {
  const int64_t elements = count_of(record["elements"]);
  const double rms = record["rms_ulp"].size();
  return {elements, rms * rms * static_cast<double>(elements), record["worst_ulp"].size()};
}

Document read_document(const std::filesystem::path& path) {
  constexpr uintmax_t kMostBytes = uintmax_t{1} << 30;
  return Document::from_json(read_file(path, kMostBytes), path.string());
}

TargetSummary read_target(const Record& record) {
  TargetSummary target;
  target.op = record["op"].text();
  target.kernel = record["kernel"].text();
  target.dtype = record["dtype"].text();
  target.seconds = record["seconds"].size();
  target.is_search = record["is_search"].flag();
  target.findings = count_of(record["findings"]);
  target.expected = count_of(record["expected"]);
  target.is_ended_by_time = record["ended_by_time"].flag();
  target.shortfalls = texts_of(record["shortfalls"]);
  Tally& tally = target.tally;
  tally.cases = count_of(record["cases"]);
  tally.elements = count_of(record["elements"]);
  tally.bounded = count_of(record["elements_bounded"]);
  const std::vector<Field> sizes = tuple_of(record["sizes"], tally.sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) {
    const std::vector<Field> size = tuple_of(sizes[i], 3);
    tally.sizes[i] = {count_of(size[0]), count_of(size[1]), count_of(size[2])};
  }
  const std::vector<Field> refusals = tuple_of(record["refusals"], tally.refusals.size());
  for (size_t kind = 0; kind < refusals.size(); ++kind) {
    const std::vector<Field> refusal = tuple_of(refusals[kind], 3);
    tally.refusals[kind].add(count_of(refusal[0]), count_of(refusal[1]), refusal[2].text());
  }
  if (const Field* classes = record.find("long_rows")) {
    const std::vector<Field> long_rows = tuple_of(*classes, tally.long_rows.size());
    for (size_t i = 0; i < long_rows.size(); ++i) {
      const Record rows(long_rows[i]);
      tally.long_rows[i] = {count_of(rows["cases"]), count_of(rows["elements_drawn"]),
                            count_of(rows["elements_bounded"])};
    }
  }
  if (const Field* accuracy = record.find("accuracy"))
    tally.error = read_accuracy(Record(*accuracy));
  const Operator& op = *record["op"].blame([&] { return &find_operator(target.op); });
  if (const Field* tried = record.find("tried")) {
    const Record groups(*tried);
    for (const CoverageClass& each : coverage_classes(op)) {
      const Field* names = groups.find(each.group);
      if (names != nullptr && std::ranges::count(texts_of(*names), each.name) > 0)
        tally.coverage.set(each.bit);
    }
  }
  return target;
}

SweepSummary read_sweep(const Record& record) {
  SweepSummary sweep{
      record["kernel"].text(), record["dtype"].text(), record["attributes"].text(), {}, {}};
  for (const Field& item : record["operands"].items(4)) {
    const Record operand(item);
    sweep.inputs.emplace_back(operand["name"].text(), operand["dtype"].dtype());
  }
  SweepStatistics& statistics = sweep.statistics;
  statistics.inputs = count_of(record["inputs"]);
  statistics.measured = count_of(record["measured"]);
  // JSON has no infinity, and holds null in its place.
  const auto real = [](const Field& field) {
    return field.json().is_null() ? HUGE_VAL : field.real();
  };
  statistics.signed_sum = real(record["bias_ulp"]) * static_cast<double>(statistics.measured);
  statistics.worst_ulp = real(record["worst_ulp"]);
  statistics.worst_input = bits_of(record["worst_bits"]);
  for (const Field& item : record["failing_ranges"].items()) {
    const Record range(item);
    statistics.ranges.push_back(
        {bits_of(range["first_bits"]), bits_of(range["last_bits"]), count_of(range["failing"])});
  }
  return sweep;
}

}  // namespace

Report read_report(const std::filesystem::path& path) {
  const Document document = read_document(path);
  const Record record(document.root());
  Report report;
  report.plugin = record["plugin"].text();
  report.seed = bits_of(record["seed"]);
  report.seconds = record["seconds"].size();
  report.shard.count = record["shards"].integer(1);
  report.shard.index = record["shard"].integer(1, report.shard.count) - 1;
  report.settings = record["settings"].text();
  report.errors = texts_of(record["errors"]);
  report.notes = texts_of(record["notes"]);
  for (const Field& item : record["findings"].items())
    report.findings.push_back(read_finding(Record(item)));
  for (const Field& item : record["expected"].items())
    report.expected.push_back(read_finding(Record(item)));
  for (const Field& item : record["targets"].items())
    report.targets.push_back(read_target(Record(item)));
  // These are worked out again, once the other parts are known.
  for (const std::string& error : report.target_errors()) std::erase(report.errors, error);
  for (const Field& item : record["progress"].items()) {
    const std::vector<Field> at = tuple_of(item, 3);
    report.timeline.push_back({at[0].size(), count_of(at[1]), count_of(at[2])});
  }
  if (const Field* sweeps = record.find("sweeps")) {
    for (const Field& item : sweeps->items()) report.sweeps.push_back(read_sweep(Record(item)));
  }
  return report;
}

std::map<std::pair<std::string, std::string>, MeasuredError> read_accuracy_baseline(
    const std::filesystem::path& path) {
  std::map<std::pair<std::string, std::string>, MeasuredError> errors;
  const Document document = read_document(path);
  // Only the figures, since the baseline's operators may be a plugin's own, or gone.
  const Record report(document.root());
  for (const Field& item : report["targets"].items()) {
    const Record target(item);
    if (const Field* accuracy = target.find("accuracy"))
      errors[{target["kernel"].text(), target["dtype"].text()}] = read_accuracy(Record(*accuracy));
  }
  if (errors.empty())
    throw Error(
        fmt::format("{} holds no accuracy figures. Write it with the --json of a default `check`",
                    path.string()));
  return errors;
}

}  // namespace opfuzz
