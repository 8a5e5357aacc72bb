#include "zoo/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/text_table.h"

namespace zoo {
namespace {

using Sample = std::vector<double>;

/// One method's figures over some trials. The samples cover the faults that it found.
struct Figures {
  Figures(const std::vector<Trial>& all, size_t method) : trials(all.size()) {
    for (const Trial& trial : all) {
      if (method >= trial.attempts.size() || !trial.attempts[method].failing) continue;
      const Attempt& attempt = trial.attempts[method];
      const int64_t size = attempt.failing->input_elements();
      cases.push_back(static_cast<double>(attempt.cases));
      find_milliseconds.push_back(1000 * attempt.find_seconds);
      shrink_milliseconds.push_back(1000 * attempt.shrink_seconds);
      if (attempt.is_crash) crash_milliseconds.push_back(1000 * attempt.shrink_seconds);
      elements.push_back(static_cast<double>(size));
      minimal += size == trial.minimum ? 1 : 0;
      within_a_second += attempt.find_seconds <= 1 ? 1 : 0;
    }
  }
  size_t found() const { return cases.size(); }

  size_t trials;
  size_t minimal = 0;
  size_t within_a_second = 0;
  Sample cases;
  Sample find_milliseconds;
  Sample shrink_milliseconds;
  Sample crash_milliseconds;
  Sample elements;
};

std::string quantile(Sample sample, size_t percent, int digits) {
  if (sample.empty()) return "-";
  std::ranges::sort(sample);
  return fmt::format("{:.{}f}", sample[std::min(sample.size() * percent / 100, sample.size() - 1)],
                     digits);
}

std::string share(size_t part, size_t whole) {
  return whole == 0 ? "-"
                    : fmt::format("{:.1f}%",
                                  100.0 * static_cast<double>(part) / static_cast<double>(whole));
}

template <class Key>
std::map<Key, std::vector<Trial>> grouped_by(const std::vector<Trial>& trials, Key Fault::* key) {
  std::map<Key, std::vector<Trial>> groups;
  for (const Trial& trial : trials) groups[trial.fault->*key].push_back(trial);
  return groups;
}

}  // namespace

std::string table_of_faults(const std::vector<Trial>& trials) {
  std::vector<TextRow> rows{{"fault", "found", "cases", "find ms", "shrunk", "minimum", "at it",
                             "shrink ms", "usual", "RapidCheck", "source"}};
  for (const auto& [name, own] : grouped_by(trials, &Fault::name)) {
    const Figures ours(own, 0);
    Sample minima;
    for (const Trial& trial : own) minima.push_back(static_cast<double>(trial.minimum));
    const std::string& source = own[0].fault->source;
    rows.push_back({name, fmt::format("{}/{}", ours.found(), ours.trials),
                    quantile(ours.cases, 50, 0), quantile(ours.find_milliseconds, 50, 1),
                    quantile(ours.elements, 50, 0), quantile(minima, 50, 0),
                    fmt::to_string(ours.minimal), quantile(ours.shrink_milliseconds, 50, 1),
                    fmt::to_string(Figures(own, 1).found()),
                    fmt::to_string(Figures(own, 2).found()),
                    source.empty() ? "" : "https://github.com/" + source});
  }
  return text_table(rows, "lrrrrrrrrrl");
}

std::string table_of_kinds(const std::vector<Trial>& trials) {
  std::vector<TextRow> rows{{"kind", "faults"}};
  rows[0].insert(rows[0].end(), kMethods.begin(), kMethods.end());
  for (const auto& [kind, own] : grouped_by(trials, &Fault::kind)) {
    TextRow& row = rows.emplace_back();
    row = {std::string(kKindNames[static_cast<size_t>(kind)]),
           fmt::to_string(grouped_by(own, &Fault::name).size())};
    for (size_t method = 0; method < own[0].attempts.size(); ++method)
      row.push_back(share(Figures(own, method).found(), own.size()));
    row.resize(rows[0].size(), "-");
  }
  return text_table(rows, "lrrrr");
}

std::string table_of_methods(const std::vector<Trial>& trials) {
  std::vector<TextRow> rows;
  for (size_t method = 0; method < trials.at(0).attempts.size(); ++method) {
    const Figures all(trials, method);
    const std::vector<std::pair<const char*, std::string>> column{
        {"", std::string(kMethods[method])},
        {"found", fmt::format("{} of {}", all.found(), all.trials)},
        {"share found", share(all.found(), all.trials)},
        {"found within 1 s", share(all.within_a_second, all.trials)},
        {"cases to find, median", quantile(all.cases, 50, 0)},
        {"cases to find, 95th percentile", quantile(all.cases, 95, 0)},
        {"ms to find, median", quantile(all.find_milliseconds, 50, 1)},
        {"ms to find, 95th percentile", quantile(all.find_milliseconds, 95, 1)},
        {"findings at the minimum", share(all.minimal, all.found())},
        {"ms to shrink, median", quantile(all.shrink_milliseconds, 50, 1)},
        {"ms to shrink a crash, median", quantile(all.crash_milliseconds, 50, 1)},
        {"ms to shrink a crash, most", quantile(all.crash_milliseconds, 100, 1)}};
    for (size_t i = 0; i < column.size(); ++i) {
      if (method == 0) rows.push_back({column[i].first});
      rows[i].push_back(column[i].second);
    }
  }
  return text_table(rows, std::string("lrrr").substr(0, rows[0].size()));
}

std::string shortfalls(const std::vector<Trial>& trials) {
  std::string text;
  for (const auto& [fault, seed, minimum, attempts] : trials) {
    const auto add = [&, name = fmt::format("{}, seed {}", fault->name, seed)](
                         const std::string& what) { text += fmt::format("{}: {}\n", name, what); };
    const Attempt& ours = attempts[0];
    if (!ours.failing)
      add(fmt::format("missed in {} cases; its minimum is {}", ours.cases, minimum));
    if (ours.failing && ours.failing->input_elements() != minimum)
      add(fmt::format("shrunk to {} elements, not {}", ours.failing->input_elements(), minimum));
    if (ours.findings > 1) add(fmt::format("{} findings", ours.findings));
  }
  return text;
}

}  // namespace zoo
