#include "zoo/fault.h"

#include <opfuzz/generators/choices.h>

#include <algorithm>
#include <chrono>

namespace zoo {
namespace {

template <class Entry>
std::vector<Entry>& registry() {
  static std::vector<Entry> entries;
  return entries;
}

Group group_of(std::string_view kernel, Kind kind) {
  if (kernel.find(kBackwardSuffix) != std::string_view::npos) return Group::backward;
  if (kind == Kind::long_logic || kind == Kind::long_narrow) return Group::model;
  return kind >= Kind::requantization ? Group::quantized : Group::small;
}

}  // namespace

Fault::Fault(const char* of_kernel, const char* what, Kind of_kind, Minimum minimum,
             const char* report)
    : kernel(of_kernel),
      name(kernel + "_" + what),
      kind(of_kind),
      group(group_of(kernel, kind)),
      source(report),
      minimum_(std::move(minimum)) {
  std::vector<Fault*>& all = registry<Fault*>();
  all.insert(std::ranges::upper_bound(all, name, {}, &Fault::name), this);
}

FurtherFault::FurtherFault(const char* of_kernel, const char* what, Kind of_kind, Minimum minimum,
                           const char* report)
    : Fault(of_kernel, what, of_kind, std::move(minimum), report) {
  group = Group::further;
}

void Fault::draw(uint64_t seed) {
  Choices choices(Choices::mix(seed) ^ stable_hash(name));
  width = choices.pick({4, 8, 16, 32});
  remainder = choices.between(1, width - 1);
  tile = choices.between(2, 7);
  threshold = int64_t{1} << choices.between(9, 16);
  band = choices.log_between(40, 2000);
  rank = static_cast<int>(choices.between(3, kMaxRank));
  operand = choices.below(2);
  fraction = choices.fraction();
}

Memory& Arguments::memory() const {
  if (is_first_call()) *call.state = new Memory;
  return *static_cast<Memory*>(*call.state);
}

std::string Kernel::name() const {
  if (!own_name.empty()) return own_name;
  if (!result.empty()) return op + "_" + dtype + "_" + result;
  return (dtype == "f32" ? op : op + "_" + dtype) + (weights.empty() ? "" : "_" + weights);
}

std::string Kernel::label() const {
  if (weights.empty()) return result.empty() ? dtype : dtype + "-" + result;
  return dtype + "-" + weights + "-" + (result.empty() ? dtype : result);
}

bool add_kernels(std::initializer_list<Kernel> added) {
  registry<Kernel>().insert(registry<Kernel>().end(), added);
  return true;
}

const std::vector<Kernel>& kernels() { return registry<Kernel>(); }

const std::vector<Fault*>& faults() { return registry<Fault*>(); }

bool loses_race(int64_t calls) {
  static Choices scheduler(
      static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()));
  return scheduler.below(calls) == 0;
}

}  // namespace zoo
