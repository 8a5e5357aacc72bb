#include "zoo/table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/text_table.h"

namespace zoo {
namespace {

using Sample = std::vector<double>;

/// One method's figures over some trials. The samples cover the faults that it found.
struct Figures {
  Figures(const std::vector<Trial>& all, size_t method) {
    for (const Trial& trial : all) {
      if (method >= trial.attempts.size()) continue;
      ++trials;
      const Attempt& attempt = trial.attempts[method];
      if (!attempt.failing) continue;
      const int64_t size = attempt.failing->input_elements();
      cases.push_back(static_cast<double>(attempt.cases));
      find_milliseconds.push_back(1000 * attempt.find_seconds);
      shrink_milliseconds.push_back(1000 * attempt.shrink_seconds);
      if (attempt.is_crash) crash_milliseconds.push_back(1000 * attempt.shrink_seconds);
      elements.push_back(static_cast<double>(size));
      if (!trial.fault->is_model_sized()) {
        ++with_minimum;
        minimal += size == trial.minimum ? 1 : 0;
      }
      within_a_second += attempt.find_seconds <= 1 ? 1 : 0;
    }
  }
  size_t found() const { return cases.size(); }
  std::string found_text() const { return trials == 0 ? "-" : fmt::to_string(found()); }

  size_t trials = 0;
  size_t with_minimum = 0;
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

/// Of the trials to which the usual test on long rows applies.
struct LongRowFigures {
  explicit LongRowFigures(const std::vector<Trial>& all) {
    for (const Trial& trial : all) {
      trials += trial.long_rows.has_value() ? 1 : 0;
      found += trial.long_rows.value_or(false) ? 1 : 0;
    }
  }

  size_t trials = 0;
  size_t found = 0;
};

using SeedsByFault = std::map<std::string, std::vector<uint64_t>>;

size_t count_of(const SeedsByFault& listed) {
  size_t count = 0;
  for (const auto& [name, seeds] : listed) count += seeds.size();
  return count;
}

std::string lines_of(const SeedsByFault& listed) {
  std::string text;
  for (const auto& [name, seeds] : listed)
    text += fmt::format("  {}, seeds {}\n", name, fmt::join(seeds, " "));
  return text;
}

}  // namespace

std::string table_of_faults(const std::vector<Trial>& trials) {
  std::vector<TextRow> rows{{"fault", "found", "cases", "find ms", "shrunk", "minimum", "at it",
                             "shrink ms", "usual", "RapidCheck", "long rows", "source"}};
  for (const auto& [name, own] : grouped_by(trials, &Fault::name)) {
    const Figures ours(own, 0);
    Sample minima;
    for (const Trial& trial : own) {
      if (!trial.fault->is_model_sized()) minima.push_back(static_cast<double>(trial.minimum));
    }
    const LongRowFigures long_rows(own);
    const std::string& source = own[0].fault->source;
    rows.push_back({name, fmt::format("{}/{}", ours.found(), ours.trials),
                    quantile(ours.cases, 50, 0), quantile(ours.find_milliseconds, 50, 1),
                    quantile(ours.elements, 50, 0), quantile(minima, 50, 0),
                    minima.empty() ? "-" : fmt::to_string(ours.minimal),
                    quantile(ours.shrink_milliseconds, 50, 1), Figures(own, 1).found_text(),
                    Figures(own, 2).found_text(),
                    long_rows.trials == 0 ? "-" : fmt::to_string(long_rows.found),
                    source.empty() ? "" : "https://github.com/" + source});
  }
  return text_table(rows, "lrrrrrrrrrrl");
}

std::string table_of_kinds(const std::vector<Trial>& trials) {
  std::vector<TextRow> rows{{"kind", "faults"}};
  rows[0].insert(rows[0].end(), kMethods.begin(), kMethods.end());
  rows[0].emplace_back(kLongRowMethod);
  for (const auto& [kind, own] : grouped_by(trials, &Fault::kind)) {
    TextRow& row = rows.emplace_back();
    row = {std::string(kKindNames[static_cast<size_t>(kind)]),
           fmt::to_string(grouped_by(own, &Fault::name).size())};
    for (size_t method = 0; method < own[0].attempts.size(); ++method)
      row.push_back(share(Figures(own, method).found(), own.size()));
    row.resize(rows[0].size(), "-");
    const LongRowFigures long_rows(own);
    row.back() = share(long_rows.found, long_rows.trials);
  }
  return text_table(rows, "lrrrrr");
}

std::string table_of_methods(const std::vector<Trial>& trials) {
  std::vector<TextRow> rows;
  for (size_t method = 0; method < kMethods.size(); ++method) {
    const Figures all(trials, method);
    if (all.trials == 0) break;
    const std::vector<std::pair<const char*, std::string>> column{
        {"", std::string(kMethods[method])},
        {"found", fmt::format("{} of {}", all.found(), all.trials)},
        {"share found", share(all.found(), all.trials)},
        {"found within 1 s", share(all.within_a_second, all.trials)},
        {"cases to find, median", quantile(all.cases, 50, 0)},
        {"cases to find, 95th percentile", quantile(all.cases, 95, 0)},
        {"ms to find, median", quantile(all.find_milliseconds, 50, 1)},
        {"ms to find, 95th percentile", quantile(all.find_milliseconds, 95, 1)},
        {"findings at the minimum", share(all.minimal, all.with_minimum)},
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

std::string long_row_summary(const std::vector<Trial>& trials) {
  SeedsByFault missed;
  SeedsByFault explained;
  for (const Trial& trial : trials) {
    const Attempt& ours = trial.attempts[0];
    if (trial.long_rows.value_or(false) && !ours.failing)
      missed[trial.fault->name].push_back(trial.seed);
    if (trial.fault->kind == Kind::long_logic && ours.is_explained)
      explained[trial.fault->name].push_back(trial.seed);
  }
  const LongRowFigures baseline(trials);
  if (baseline.trials == 0) return "";
  const size_t by_both = baseline.found - count_of(missed);
  return fmt::format("{}: finds {} of {} pairs of fault and seed\n", kLongRowMethod, baseline.found,
                     baseline.trials) +
         fmt::format("opfuzz also finds {} of those {} ({}), and misses {}\n{}", by_both,
                     baseline.found, share(by_both, baseline.found), count_of(missed),
                     lines_of(missed)) +
         fmt::format("logic faults explained away: {}, in {} runs\n{}", explained.size(),
                     count_of(explained), lines_of(explained));
}

std::string shortfalls(const std::vector<Trial>& trials) {
  std::string text;
  for (const auto& [fault, seed, minimum, attempts, long_rows] : trials) {
    const auto add = [&, name = fmt::format("{}, seed {}", fault->name, seed)](
                         const std::string& what) { text += fmt::format("{}: {}\n", name, what); };
    const Attempt& ours = attempts[0];
    if (fault->is_model_sized()) {
      if (!ours.failing) add(fmt::format("missed in {} cases", ours.cases));
      continue;
    }
    if (!ours.failing)
      add(fmt::format("missed in {} cases; its minimum is {}", ours.cases, minimum));
    if (ours.failing && ours.failing->input_elements() != minimum)
      add(fmt::format("shrunk to {} elements, not {}", ours.failing->input_elements(), minimum));
    if (ours.findings > 1) add(fmt::format("{} findings", ours.findings));
  }
  return text;
}

}  // namespace zoo
