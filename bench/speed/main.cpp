#include <fmt/format.h>

#include "core/isa.h"
#include "timing.h"

int main(int argc, char** argv) {
  const std::string benchmark = argc > 1 ? argv[1] : "";
  const std::string only = argc > 2 ? argv[2] : "";
  try {
    fmt::print("{}\n", opfuzz::active_isa());
    if (benchmark == "peers") {
      speed::compare_with_peers(only);
    } else if (benchmark == "operators") {
      speed::time_operators(only);
    } else if (benchmark == "scaling") {
      speed::measure_scaling();
    } else if (benchmark == "commands") {
      speed::time_commands();
    } else {
      throw opfuzz::Error(
          "usage: speed_benchmark peers [OP] | operators [OP | TYPE] | scaling | commands");
    }
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
