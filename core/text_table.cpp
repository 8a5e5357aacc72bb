#include "core/text_table.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>

namespace opfuzz {

std::string text_table(const std::vector<TextRow>& rows, std::string_view alignment) {
  std::vector<size_t> widths(alignment.size());
  for (const TextRow& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TextRow& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      text += fmt::format(fmt::runtime(alignment[i] == 'r' ? "{:>{}}  " : "{:<{}}  "),
                          printable(row[i]), widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string grouped(int64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

}  // namespace opfuzz
