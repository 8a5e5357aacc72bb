#include <fmt/format.h>
#include <opfuzz/core/text.h>
#include <toml++/toml.h>

#include <set>

#include "core/document.h"

namespace opfuzz {
namespace {

/// Refuses deep nesting and repeated keys, of which the parser would silently keep the last.
class JsonChecker : public nlohmann::detail::json_sax_acceptor<Json> {
 public:
  bool start_object(size_t /*size*/) { return enter(); }
  bool start_array(size_t /*size*/) { return enter(); }
  bool end_object() { return leave(); }
  bool end_array() { return leave(); }
  bool key(const std::string& name) {
    if (!keys_.back().insert(name).second)
      throw Error(fmt::format("the key '{}' is given twice", name));
    return true;
  }
  static bool parse_error(size_t /*position*/, const std::string& /*token*/,
                          const Json::exception& error) {
    const std::string_view message = error.what();
    throw Error(std::string(message.substr(message.find(']') + 2, 300)));
  }

 private:
  bool enter() {
    if (keys_.size() == Document::kMaxDepth) throw Error("it is nested more than 32 levels deep");
    keys_.emplace_back();
    return true;
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
};

Json to_json(const toml::node& node, const std::string& path, int depth,
             std::map<std::string, uint32_t>& lines) {
  if (depth > Document::kMaxDepth) throw Error("it is nested more than 32 levels deep");
  if (!path.empty()) lines[path] = node.source().begin.line;
  if (const toml::table* table = node.as_table()) {
    Json object = Json::object();
    for (const auto& [key, value] : *table) {
      const std::string name(key.str());
      object[name] =
          to_json(value, path.empty() ? name : fmt::format("{}.{}", path, name), depth + 1, lines);
    }
    return object;
  }
  if (const toml::array* array = node.as_array()) {
    Json list = Json::array();
    for (const toml::node& value : *array) {
      list.push_back(to_json(value, fmt::format("{}[{}]", path, list.size()), depth + 1, lines));
    }
    return list;
  }
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return integer->get();
  if (const auto* real = node.as_floating_point()) return real->get();
  if (const auto* flag = node.as_boolean()) return flag->get();
  return nullptr;
}

/// toml++ limits nested values, but recurses once for each part of a dotted key.
void refuse_long_keys(std::string_view text) {
  constexpr int kMostDots = 512;
  int dots = 0;
  for (const char letter : text) {
    dots = letter == '\n' ? 0 : dots + (letter == '.' ? 1 : 0);
    if (dots > kMostDots) throw Error("a line has more than 512 dots");
  }
}

}  // namespace

Document Document::from_json(std::string_view text, std::string origin) {
  Document document(nullptr, std::move(origin));
  document.root().blame([&] {
    JsonChecker checker;
    Json::sax_parse(text, &checker);
  });
  document.value_ = Json::parse(text);
  return document;
}

Document Document::from_toml(std::string_view text, std::string origin) {
  Document document(nullptr, std::move(origin));
  try {
    document.root().blame([&] {
      if (text.size() > kMaxTomlBytes) throw Error("it is larger than the limit of 1 MiB");
      refuse_long_keys(text);
      document.value_ = to_json(toml::parse(text), "", 0, document.lines_);
    });
  } catch (const toml::parse_error& error) {
    const toml::source_position place = error.source().begin;
    throw Error(printable(fmt::format("{}:{}:{}: {}", document.origin_, place.line, place.column,
                                      error.description())));
  }
  return document;
}

}  // namespace opfuzz
