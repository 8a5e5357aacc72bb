#pragma once

// The registry: built-in profiles, a project's own files and manifests, all in one TOML format.

#include <opfuzz/model/numerics_keys.h>

#include <filesystem>
#include <memory>

namespace opfuzz {

/// What a profile is asked about.
struct ProfileQuery {
  std::string op;
  std::optional<DType> dtype;
  std::string kernel;
  /// Whether an operand is an 8-bit integer, which selects a `[numerics.quantized]` table.
  bool is_quantized = false;
  std::string types;      ///< For a conversion, its pair, as in `[numerics.f32-f16]`.
  std::string weights{};  ///< Their type, if they have their own, as in `[numerics.q4_0]`.
};

struct TypeLabel {
  DType dtype;
  DType weights;
  std::optional<DType> result;
};

/// Reads "f16", or "f32-f16" with a result type, or "u8-i8-u8" with one for the weights between
/// them. Throws Error.
TypeLabel parse_type_label(std::string_view label);

/// Numerics by kernel, operator and type.
class Profile {
 public:
  /// A built-in name, or the path of a TOML file relative to `folder`. Throws Error.
  static Profile load(std::string_view name_or_path, const std::filesystem::path& folder = {});
  static std::vector<std::string> built_in_names();

  /// Each key comes from the most specific table that sets it: kernel and type, kernel, operator
  /// and type, operator, type, default. A gradient's own come before its operator's. Only then is
  /// the inherited profile asked.
  Numerics look_up(const ProfileQuery& query) const;
  /// Where each key that look_up set was written.
  std::map<std::string, std::string> places(const ProfileQuery& query) const;

  /// Reads the `profile` key of a document in `folder`, for one kernel or with "" for all.
  void inherit(const Field& name_or_path, const std::filesystem::path& folder,
               const std::string& kernel);
  /// Reads a `numerics` table, and the tables for single types inside it.
  void add(const Field& numerics, const std::string& op, const std::string& kernel);
  /// TOML lines that win over every table.
  void override_with(std::string_view toml, const std::string& origin);

  std::string name = "ieee";
  std::string source;  ///< Where its figures were published.

 private:
  struct Rule {
    int rank;
    std::string op;
    std::string kernel;
    std::string type;
    Setting setting;
  };

  static Profile parse(std::string_view toml, const std::string& origin,
                       const std::filesystem::path& folder);
  /// From the weakest to the strongest.
  std::vector<const Setting*> settings(const ProfileQuery& query) const;

  std::map<std::string, std::shared_ptr<const Profile>> parents_;
  /// Hundreds of kernels may name one profile, which is read once.
  std::map<std::filesystem::path, std::shared_ptr<const Profile>> loaded_;
  std::vector<Rule> rules_;
};

}  // namespace opfuzz
