#include <fmt/format.h>
#include <gmock/gmock.h>

#include <map>
#include <sstream>

#include "support/programs.h"

namespace opfuzz {
namespace {

using Row = std::vector<std::string>;

/// The rows of the pages' tables that have this many cells and start with code, without backticks.
std::map<std::string, Row> documented_rows(size_t cells) {
  std::string pages = test::read_text(OPFUZZ_SOURCE_DIR "/docs/operators.md");
  for (const auto& family :
       std::filesystem::directory_iterator(OPFUZZ_SOURCE_DIR "/docs/operators"))
    pages += test::read_text(family.path());
  std::istringstream page(pages);
  std::map<std::string, Row> rows;
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| `")) continue;
    std::erase(line, '`');
    std::istringstream text(line.substr(1));
    Row row;
    for (std::string cell; std::getline(text, cell, '|');)
      row.push_back(cell.size() < 2 ? "" : cell.substr(1, cell.size() - 2));
    if (row.size() == cells) rows[row[0]] = row;
  }
  return rows;
}

std::string spaced(const nlohmann::json& words) {
  return fmt::format("{}", fmt::join(words.get<Row>(), " "));
}

/// Spells out the names that the page gives to groups of types.
std::string spelled_out(const std::string& types, const std::map<std::string, Row>& groups) {
  std::istringstream text(types);
  Row words;
  for (std::string word; text >> word;)
    words.push_back(groups.contains(word) ? groups.at(word)[1] : word);
  return spaced(words);
}

TEST(OperatorsPage, SaysWhatTheListCommandSays) {
  const std::map<std::string, Row> groups = documented_rows(2);
  std::map<std::string, Row> rows = documented_rows(5);
  const test::Result list = test::opfuzz_report({"list"});
  ASSERT_FALSE(list.report.empty()) << list.output;
  for (const nlohmann::json& op : list.report) {
    const auto entry = rows.extract(op["operator"].get<std::string>());
    EXPECT_TRUE(entry) << "the page lacks " << op;
    if (!entry) continue;
    const Row& row = entry.mapped();
    EXPECT_EQ(row[1], op["signature"].get<std::string>());
    EXPECT_EQ(row[2], spaced(op["attributes"])) << row[0];
    EXPECT_EQ(spelled_out(row[3], groups), spaced(op["types"])) << row[0];
    EXPECT_NE(row[4], "") << row[0];
  }
  EXPECT_THAT(rows, testing::IsEmpty()) << "these are no operators";
}

}  // namespace
}  // namespace opfuzz
