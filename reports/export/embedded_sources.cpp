#include <map>

#include "reports/export/export.h"

namespace opfuzz {

std::string_view embedded_source(std::string_view file_name) {
  static const std::map<std::string_view, std::string_view> sources{
#include "export_sources.inc"
  };
  return sources.at(file_name);
}

}  // namespace opfuzz
