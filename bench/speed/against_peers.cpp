// Runs `opfuzz check` and a peer on the same shapes. Times are processor time, which for opfuzz
// includes starting its processes.

#include <fmt/format.h>

#include "execution/kernel_library.h"
#include "model/manifest.h"
#include "peers.h"
#include "timing.h"

namespace speed {
namespace {

using namespace opfuzz;

struct Size {
  ElementRange elements;
  int64_t cases;
};
constexpr Size kSmall{{64, 256}, 100000};
constexpr Size kLarge{{4096, 65536}, 3000};
constexpr Size kMatrices{{4096, 262144}, 250};
constexpr Size kImages{{65536, 1048576}, 60};

/// The shapes are drawn beforehand, off the peer's clock.
std::vector<Call> shapes_of(const Target& target, const Size& size) {
  CaseGenerator generator(target, size.elements);
  std::vector<Call> calls;
  for (int64_t index = 0; index < size.cases; ++index) {
    for (Call call : generator.generate(0, index).calls) {
      for (Operand& input : call.inputs) input.values = {};
      calls.push_back(std::move(call));
    }
  }
  return calls;
}

std::pair<double, TextRow> compare(const Target& target, const Size& size, const char* peer_name,
                                   const Peer& peer) {
  const std::vector<Call> calls = shapes_of(target, size);
  double elements = 0;
  for (const Call& call : calls)
    elements += static_cast<double>(std::max(call.inputs[0].size(), call.outputs[0].size()));
  const std::string command = fmt::format(
      "{}check {}--kernel {} --dtype {} --jobs 1 --cases {} --elements {}", kOpfuzz, kSpeedKernels,
      target.kernel, target.type_label(), size.cases, range_text(size.elements));
  // Each side's best of three, in turn, since other work on the machine only ever adds time.
  double theirs = HUGE_VAL;
  double ours = HUGE_VAL;
  for (int round = 0; round < 3; ++round) {
    const double before = own_cpu_seconds();
    for (const Call& call : calls) {
      if (peer(call) > 0) throw Error(target.kernel + " fails its peer's test");
    }
    theirs = std::min(theirs, own_cpu_seconds() - before);
    ours = std::min(ours, cost_of(command).cpu_seconds);
  }
  return {theirs / ours,
          {target.op->name, target.type_label(), range_text(size.elements), peer_name,
           fmt::format("{:.2f}", 1e9 * theirs / elements),
           fmt::format("{:.2f}", 1e9 * ours / elements), fmt::format("{:.2f}", theirs / ours)}};
}

}  // namespace

void compare_with_peers(const std::string& only) {
  const KernelLibrary library = KernelLibrary::load(SPEED_KERNELS);
  std::vector<std::pair<double, TextRow>> results;
  for (const Target& target : Manifest::parse(library.manifest, library.origin).targets) {
    const std::string& op = target.op->name;
    if (!only.empty() && op != only) continue;
    const Peer quantized = quantized_loop(op);
    const Peer loop = quantized ? quantized : hand_written_loop(op, target.dtype);
    if (op.ends_with("matmul") || op == "attention" || op == "linear" || op.ends_with("conv2d")) {
      results.push_back(
          compare(target, op.ends_with("conv2d") ? kImages : kMatrices, "loop", loop));
      continue;
    }
    results.push_back(compare(target, kLarge, "loop", loop));
    if (target.dtype == DType::f32 || op == "swiglu" || quantized)
      results.push_back(compare(target, kSmall, "loop", loop));
    if (target.dtype == DType::f32 && op == "swiglu") {
      results.push_back(
          compare(target, {kSmall.elements, kSmall.cases / 4}, "RapidCheck", plain_rapidcheck()));
    }
  }
  print_sorted(
      {"operator", "type", "elements", "peer", "peer ns/element", "opfuzz ns/element", "speed-up"},
      4, results);
}

}  // namespace speed
