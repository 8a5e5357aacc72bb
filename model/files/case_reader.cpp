#include <fmt/format.h>
#include <opfuzz/core/value_movement.h>

#include "core/files.h"
#include "model/attribute_field.h"
#include "model/files/case_file.h"
#include "model/validation.h"

namespace opfuzz {
namespace {

uint64_t element_at(const Field& list, size_t position, DType dtype) {
  try {
    return parse_element(list.json()[position], dtype);
  } catch (const Error& error) {
    list.item(position).fail(error.what());
  }
}

Elements read_values(const Field& field, const Table& table, const Operand& operand) {
  const DType dtype = operand.dtype;
  const int64_t size = operand.size();
  if (const std::optional<Field> fill = table.find("fill")) {
    if (table.find("values")) field.fail("give either 'values' or 'fill', not both");
    Elements values(dtype, size);
    values.fill_bits(fill->blame([&] { return parse_element(fill->json(), dtype); }));
    const std::optional<Field> exceptions = table.find("except");
    int64_t next = 0;
    for (const Field& pair : exceptions ? exceptions->items(size) : std::vector<Field>{}) {
      if (!pair.json().is_array() || pair.json().size() != 2)
        pair.fail("expected [position, value]");
      const int64_t position = pair.item(0).integer(0, size - 1);
      if (position < std::exchange(next, position + 1)) pair.fail("positions must rise");
      values.set_bits(position, element_at(pair, 1, dtype));
    }
    return values;
  }
  if (table.find("except")) field.fail("'except' needs a 'fill'");
  const Field list = table["values"];
  if (!list.json().is_array() || std::ssize(list.json()) != size) {
    list.fail(fmt::format("shape {} needs a list of {}", to_string(operand.shape),
                          counted(size, "value")));
  }
  Elements values(dtype, size);
  for (int64_t i = 0; i < size; ++i) values.set_bits(i, element_at(list, i, dtype));
  return values;
}

/// `room` counts down the elements that the case may still hold, before any is allocated.
Operand read_operand(const Field& field, const std::string& name, bool is_input, int64_t& room) {
  if (field.json().is_null()) return {.present = false};
  std::vector<std::string> keys{"name",  "dtype",    "shape",       "strides",
                                "guard", "distance", "byte_offset", "alias"};
  if (is_input) keys.insert(keys.end(), {"values", "fill", "except", "gradient"});
  const Table table(field, keys);
  if (const auto given = table.find("name"); given && folded(given->text()) != folded(name)) {
    given->fail(fmt::format("expected '{}' in this position", name));
  }
  const Field shape_field = table["shape"];
  const Shape shape = shape_field.dims(kMaxRank);
  room -= shape_field.blame([&] { return checked_size(shape); });
  if (room < 0) shape_field.fail("the case has more than 2^30 elements");
  Operand operand = dense_operand(table["dtype"].dtype(), shape);
  if (const auto strides = table.find("strides")) operand.strides = strides->dims(kMaxRank);
  if (const auto guard = table.find("guard"))
    operand.placement.guard = static_cast<Guard>(guard->word({"front", "back"}));
  if (const auto distance = table.find("distance"))
    operand.placement.distance = distance->integer();
  if (const auto offset = table.find("byte_offset"))
    operand.placement.byte_offset = offset->integer();
  if (const auto alias = table.find("alias"))
    operand.alias = static_cast<int>(alias->integer(0, INT8_MAX));
  if (const auto gradient = is_input ? table.find("gradient") : std::nullopt)
    operand.needs_gradient = gradient->flag();
  if (is_input) operand.values = read_values(field, table, operand);
  return operand;
}

Call read_call(const Field& field, const Signature& signature, int64_t& room) {
  constexpr size_t kMostOperands = 64;
  const Table table(field, {"attributes", "poison", "inputs", "outputs"});
  Call call;

  if (const auto poison = table.find("poison"))
    call.poison = static_cast<Poison>(poison->word({"nan", "number"}));
  for (const Field& output : table["outputs"].items(kMostOperands)) {
    call.outputs.push_back(
        read_operand(output, signature.output_name(call.outputs.size()), false, room));
  }
  const DType result = call.outputs.empty() ? DType::f32 : call.outputs[0].dtype;
  signature.add_open_bounds(call.attributes, result);
  if (call.attributes.size() < signature.attributes.size() || table.find("attributes")) {
    const Table attributes(table["attributes"], signature.attribute_names());
    call.attributes.clear();
    for (const AttributeSpec& spec : signature.attributes)
      call.attributes.push_back(read_attribute(attributes, spec, result));
  }
  const std::vector<Field> inputs = table["inputs"].items(kMostOperands);
  for (const Field& input : inputs) {
    call.inputs.push_back(
        read_operand(input, signature.input_name(call.inputs.size(), inputs.size()), true, room));
  }
  return call;
}

void require_known_format(const Field& root) {
  // A later format may have keys that this release does not know, so this is looked at first.
  for (const auto& [key, value] : root.members()) {
    if (folded(key) != "format") continue;
    const int64_t format = value.integer(1);
    if (format <= kCaseFormat) return;
    value.fail(
        fmt::format("format {} is newer than this opfuzz, which reads up to {}; upgrade opfuzz",
                    format, kCaseFormat));
  }
  root.fail("this is not a case file: the key 'format' is missing");
}

}  // namespace

Case case_from_text(std::string_view text, const std::string& origin, std::string* note,
                    const std::string& as_op) {
  const Document document = Document::from_json(text, origin);
  const Field root = document.root();
  require_known_format(root);
  const Table table(root, {"format", "op", "note", "runs", "accuracy", "calls"});
  const std::string& name = as_op.empty() ? table["op"].text() : as_op;
  const Operator& op = *table["op"].blame([&] { return &find_operator(name); });
  Case c{.op = op.name};
  if (const auto runs = table.find("runs")) c.runs = runs->integer(1, kMaxRuns);
  if (const auto accuracy = table.find("accuracy")) c.judges_accuracy = accuracy->flag();
  int64_t room = kMaxCaseElements;
  for (const Field& call : table["calls"].items(kMaxCalls)) {
    c.calls.push_back(read_call(call, op.signature, room));
  }
  root.blame([&] { validate(c); });
  if (const auto text_of_note = table.find("note");
      note != nullptr && text_of_note && text_of_note->json().is_string())
    *note = text_of_note->text();
  return c;
}

Case read_case(const std::filesystem::path& path, std::string* note, const std::string& as_op) {
  return case_from_text(read_file(path, kMaxCaseFileBytes), path.string(), note, as_op);
}

bool may_hold_case_of(const std::filesystem::path& path,
                      const std::function<bool(const std::string& op)>& is_wanted) {
  try {
    const Document document = Document::from_json(read_file(path, kMaxCaseFileBytes), "");
    if (!document.root().json().is_object()) return false;
    bool has_calls = false;
    for (const auto& [key, value] : document.root().members()) {
      if (folded(key) == "op" && !is_wanted(folded(value.text()))) return false;
      has_calls |= folded(key) == "calls";
    }
    return has_calls;
  } catch (const Error&) {
    return true;  // Reading it as a case will say what is wrong with it.
  }
}

}  // namespace opfuzz
