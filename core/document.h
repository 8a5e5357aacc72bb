#pragma once

// Reads JSON and TOML through one interface, whose errors name the file, the place and the cause.
#include <opfuzz/core/dtype.h>
#include <opfuzz/core/error.h>
#include <opfuzz/core/shape.h>

#include <map>
#include <nlohmann/json.hpp>

namespace opfuzz {

using Json = nlohmann::json;

/// A quoted string, which TOML reads too.
std::string json_text(std::string_view text);

class Document;

/// A value, and where it stands.
class Field {
 public:
  Field(const Document& document, const Json& value, std::string path)
      : document_(&document), value_(&value), path_(std::move(path)) {}

  const Json& json() const { return *value_; }
  /// "file:line: a.b[0]"
  std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;
  /// Runs `action`, and adds this place to any Error that it throws.
  template <class Action>
  decltype(auto) blame(const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      fail(error.what());
    }
  }

  bool flag() const;
  int64_t integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX) const;
  double real() const;
  /// Finite, and not negative.
  double size() const;
  const std::string& text() const;
  /// The position of the text among these words, whatever its letter case.
  size_t word(const std::vector<std::string>& words) const;
  DType dtype() const;
  Dims dims(int most = Dims::kCapacity) const;

  /// A lone value counts as a list of one.
  std::vector<Field> items(size_t most = SIZE_MAX) const;
  Field item(size_t position) const;
  /// Keys are as they were typed.
  std::vector<std::pair<std::string, Field>> members() const;

 private:
  const Document* document_;
  const Json* value_;
  std::string path_;
};

/// A table with known keys, which match whatever their letter case.
class Table {
 public:
  /// Throws for any other key, and suggests the nearest.
  Table(const Field& field, const std::vector<std::string>& keys);

  std::optional<Field> find(std::string_view key) const;
  /// Throws if the key is missing.
  Field operator[](std::string_view key) const;

 private:
  Field field_;
  std::vector<std::pair<std::string, Field>> members_;
};

class Document {
 public:
  static constexpr int kMaxDepth = 32;
  static constexpr size_t kMaxTomlBytes = 1 << 20;

  Document(Json value, std::string origin) : value_(std::move(value)), origin_(std::move(origin)) {}
  static Document from_json(std::string_view text, std::string origin);
  static Document from_toml(std::string_view text, std::string origin);

  Field root() const { return {*this, value_, ""}; }

 private:
  friend class Field;

  Json value_;
  std::string origin_;
  std::map<std::string, uint32_t> lines_;
};

}  // namespace opfuzz
