// Runs `opfuzz check` and a peer on the same shapes, and prints the slowest ratio first.
// Times are CPU time, which for opfuzz includes starting its processes.

#include <fmt/format.h>
#include <opfuzz/core/isa.h>
#include <opfuzz/properties/kernel_library.h>
#include <opfuzz/properties/manifest.h>
#include <opfuzz/properties/text_table.h>
#include <sys/resource.h>

#include <algorithm>

#include "peers.h"
#include "support/programs.h"

namespace {

using namespace opfuzz;

struct Size {
  ElementRange elements;
  int64_t cases;
};
constexpr Size kSmall{{64, 256}, 60000};
constexpr Size kLarge{{4096, 65536}, 2500};
constexpr Size kMatrices{{4096, 262144}, 250};

double cpu_seconds(int who) {
  rusage usage{};
  getrusage(who, &usage);
  const auto seconds = [](timeval time) {
    return static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_usec);
  };
  return seconds(usage.ru_utime) + seconds(usage.ru_stime);
}

double time_opfuzz(const Target& target, const Size& size) {
  const double before = cpu_seconds(RUSAGE_CHILDREN);
  const test::Result result = test::opfuzz_in(
      {}, {"check", SPEED_KERNELS, "--kernel", target.kernel, "--dtype", target.type_label(),
           "--jobs", "1", "--cases", std::to_string(size.cases), "--elements",
           fmt::format("{}:{}", size.elements.min, size.elements.max)});
  if (result.status != 0) throw Error(result.output);
  return cpu_seconds(RUSAGE_CHILDREN) - before;
}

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
                                   const speed::Peer& peer) {
  const std::vector<Call> calls = shapes_of(target, size);
  double elements = 0;
  const double before = cpu_seconds(RUSAGE_SELF);
  for (const Call& call : calls) {
    if (peer(call) > 0) throw Error(target.kernel + " fails its peer's test");
    elements += static_cast<double>(std::max(call.inputs[0].size(), call.outputs[0].size()));
  }
  const double theirs = cpu_seconds(RUSAGE_SELF) - before;
  const double ours = time_opfuzz(target, size);
  return {theirs / ours,
          {target.op->name, target.type_label(),
           fmt::format("{} to {}", grouped(size.elements.min), grouped(size.elements.max)),
           peer_name, fmt::format("{:.2f}", 1e9 * theirs / elements),
           fmt::format("{:.2f}", 1e9 * ours / elements), fmt::format("{:.2f}", theirs / ours)}};
}

void run(std::string_view only) {
  const KernelLibrary library = KernelLibrary::load(SPEED_KERNELS);
  std::vector<std::pair<double, TextRow>> results;
  for (const Target& target : Manifest::parse(library.manifest, library.origin).targets) {
    const std::string& op = target.op->name;
    if (!only.empty() && op != only) continue;
    const speed::Peer loop = speed::hand_written_loop(op, target.dtype);
    results.push_back(compare(target, op == "matmul" ? kMatrices : kLarge, "loop", loop));
    if (op != "matmul" && target.dtype == DType::f32)
      results.push_back(compare(target, kSmall, "loop", loop));
    if (op == "swiglu" && target.dtype == DType::f32) {
      results.push_back(compare(target, {kSmall.elements, kSmall.cases / 4}, "RapidCheck",
                                speed::plain_rapidcheck()));
    }
  }
  std::ranges::sort(results);
  std::vector<TextRow> rows{
      {"operator", "type", "elements", "peer", "peer ns/element", "opfuzz ns/element", "speed-up"}};
  for (const auto& result : results) rows.push_back(result.second);
  fmt::print("{}\n{}", active_isa(), text_table(rows, "llllrrr"));
}

}  // namespace

int main(int argc, char** argv) {
  try {
    run(argc > 1 ? argv[1] : "");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
