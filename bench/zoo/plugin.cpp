// Offers each correct kernel under its own name, and each fault as a kernel too.

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "zoo/fault.h"

namespace zoo {
namespace {

struct Offer {
  const Kernel* kernel = nullptr;
  std::vector<Fault*> switched;
};

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

std::vector<std::string> offered_names() {
  if (const char* chosen = std::getenv(kKernelsVariable)) return split(chosen, ',');
  std::vector<std::string> names;
  for (const Kernel& kernel : kernels()) names.push_back(kernel.name());
  for (const Fault* fault : faults()) names.push_back(fault->name);
  return names;
}

Offer offer_of(const std::string& name) {
  const char* seed = std::getenv(kSeedVariable);
  Offer offer;
  for (const std::string& part : split(name, '+')) {
    const auto fault = std::ranges::find(faults(), part, &Fault::name);
    if (fault == faults().end()) continue;
    (*fault)->draw(seed == nullptr ? 0 : std::strtoull(seed, nullptr, 10));
    offer.switched.push_back(*fault);
  }
  const auto kernel = std::ranges::find(
      kernels(), offer.switched.empty() ? name : offer.switched[0]->kernel, &Kernel::name);
  if (kernel == kernels().end()) throw Error("the zoo has no kernel or fault named " + name);
  offer.kernel = &*kernel;
  return offer;
}

const std::map<std::string, Offer, std::less<>>& offers() {
  static const auto all = [] {
    std::map<std::string, Offer, std::less<>> by_name;
    for (const std::string& name : offered_names()) by_name[name] = offer_of(name);
    return by_name;
  }();
  return all;
}

std::string manifest() {
  std::string text = "abi = 1\nname = 'zoo'\n";
  for (const auto& [name, offer] : offers()) {
    const Kernel& kernel = *offer.kernel;
    text += "[kernels.'" + name + "']\nop = '" + kernel.op + "'\nlayouts = 'any'\n";
    text += "dtypes = ['" + kernel.label() + "']\n";
    if (kernel.in_place) text += "in_place = true\n";
    text += kernel.declaration;
  }
  return text;
}

}  // namespace
}  // namespace zoo

const char* opfuzz_manifest() {
  static const std::string text = zoo::manifest();
  return text.c_str();
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  const zoo::Offer& offer = zoo::offers().find(call->kernel)->second;
  for (zoo::Fault* fault : offer.switched) fault->is_on = true;
  const opfuzz_status status = opfuzz::status_of(*call, [&] { offer.kernel->run({*call}); });
  for (zoo::Fault* fault : offer.switched) fault->is_on = false;
  return status;
}

void opfuzz_release(void* state) { delete static_cast<zoo::Memory*>(state); }
