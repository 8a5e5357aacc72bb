#include "core/document.h"

#include <fmt/format.h>
#include <opfuzz/core/text.h>

#include <cmath>

namespace opfuzz {

std::string Field::place() const {
  std::string place = document_->origin_;
  if (const auto line = document_->lines_.find(path_); line != document_->lines_.end()) {
    place += fmt::format(":{}", line->second);
  }
  return path_.empty() ? place : fmt::format("{}: {}", place, path_);
}

void Field::fail(std::string_view cause) const {
  throw Error(printable(fmt::format("{}: {}", place(), cause)));
}

bool Field::flag() const {
  if (!value_->is_boolean()) fail("expected true or false");
  return value_->get<bool>();
}

int64_t Field::integer(int64_t min, int64_t max) const {
  // Some tools write every number with a point.
  const bool is_whole =
      value_->is_number_float() && std::fabs(real()) < 0x1p53 && real() == std::trunc(real());
  if (!value_->is_number_integer() && !is_whole) fail("expected an integer");
  const auto value = value_->get<int64_t>();
  if ((value_->is_number_unsigned() && value < 0) || value < min || value > max) {
    fail(fmt::format("{} is outside the range {} to {}", value_->dump(), min, max));
  }
  return value;
}

double Field::real() const {
  if (!value_->is_number()) fail("expected a number");
  return value_->get<double>();
}

double Field::size() const {
  if (!(real() >= 0) || std::isinf(real())) fail("expected a finite number that is not negative");
  return real();
}

const std::string& Field::text() const {
  if (!value_->is_string()) fail("expected text in quotes");
  return value_->get_ref<const std::string&>();
}

size_t Field::word(const std::vector<std::string>& words) const {
  const auto found = std::ranges::find(words, folded(text()), folded);
  if (found == words.end()) fail(unknown_name("value", text(), words));
  return found - words.begin();
}

DType Field::dtype() const {
  const std::string& name = text();
  return blame([&] { return parse_dtype(name); });
}

Dims Field::dims(int most) const {
  Dims values;
  for (const Field& entry : items(most)) values.push_back(entry.integer());
  return values;
}

std::vector<Field> Field::items(size_t most) const {
  if (!value_->is_array()) return {*this};
  if (value_->size() > most)
    fail(fmt::format("has {} entries, and the limit is {}", value_->size(), most));
  std::vector<Field> fields;
  for (size_t i = 0; i < value_->size(); ++i) fields.push_back(item(i));
  return fields;
}

Field Field::item(size_t position) const {
  return {*document_, (*value_)[position], fmt::format("{}[{}]", path_, position)};
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  if (!value_->is_object()) fail("expected a table of keys and values");
  std::vector<std::pair<std::string, Field>> fields;
  for (const auto& [key, value] : value_->items()) {
    fields.emplace_back(key, Field(*document_, value, path_.empty() ? key : path_ + "." + key));
  }
  return fields;
}

Table::Table(const Field& field, const std::vector<std::string>& keys) : field_(field) {
  for (const auto& [key, value] : field.members()) {
    const auto known = std::ranges::find(keys, folded(key), folded);
    if (known == keys.end()) value.fail(unknown_name("key", key, keys));
    if (find(*known)) value.fail("the key is given twice, in different letter case");
    members_.emplace_back(*known, value);
  }
}

std::optional<Field> Table::find(std::string_view key) const {
  for (const auto& [name, value] : members_) {
    if (name == key) return value;
  }
  return std::nullopt;
}

Field Table::operator[](std::string_view key) const {
  std::optional<Field> value = find(key);
  if (!value) field_.fail(fmt::format("the key '{}' is missing", key));
  return *std::move(value);
}

std::string json_text(std::string_view text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace opfuzz
