#include "zoo/long_rows/long_fault.h"

namespace zoo {
namespace {

std::vector<const SumFault*>& sum_faults() {
  static std::vector<const SumFault*> all;
  return all;
}

}  // namespace

SumFault::SumFault(const char* of_kernel, const char* what, Kind of_kind, int64_t from,
                   Slip its_slip, Stage its_stage)
    : LongFault(of_kernel, what, of_kind, from), slip(its_slip), stage(its_stage) {
  sum_faults().push_back(this);
}

Slips::Slips(Stage stage, int64_t rows) : rows_(rows) {
  for (const SumFault* fault : sum_faults()) {
    if (fault->is_on && fault->stage == stage) active_.push_back(fault);
  }
}

std::span<float> Slips::apply(std::span<float> terms) {
  for (const SumFault* fault : active_) {
    if (!fault->at(std::ssize(terms))) continue;
    Row correct(terms.begin(), terms.end());
    fault->slip({*fault, terms, previous_, row_, rows_});
    previous_ = std::move(correct);
  }
  ++row_;
  return terms;
}

}  // namespace zoo
