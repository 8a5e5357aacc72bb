#include "node.h"

#include <cstring>
#include <map>

// The field numbers and the codes are those of onnx.proto.

namespace backend {
namespace {

constexpr int kIrVersion = 11;
constexpr int kOpset = 24;
constexpr std::string_view kContribDomain = "com.microsoft";
/// TensorProto.DataType
const std::map<DType, int> kOnnxTypes{
    {DType::f32, 1},         {DType::u8, 2},      {DType::i8, 3},          {DType::i32, 6},
    {DType::i64, 7},         {DType::boolean, 9}, {DType::f16, 10},        {DType::f64, 11},
    {DType::bf16, 16},       {DType::f8e4m3, 17}, {DType::f8e4m3fnuz, 18}, {DType::f8e5m2, 19},
    {DType::f8e5m2fnuz, 20}, {DType::u4, 21},     {DType::i4, 22}};
enum AttributeKind : uint8_t { kFloat = 1, kInt = 2, kString = 3, kInts = 7 };

std::string varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string field(uint64_t number, int64_t value) { return varint(number << 3) + varint(value); }

std::string field(uint64_t number, std::string_view bytes) {
  return (varint(number << 3 | 2) + varint(bytes.size())).append(bytes);
}

std::string float_field(uint64_t number, float value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  return varint(number << 3 | 5).append(bytes.data(), bytes.size());
}

std::string value_info(const Binding& tensor) {
  return field(1, tensor.name) + field(2, field(1, field(1, tensor.onnx_type)));
}

std::string initializer(const Binding& tensor) {
  std::string fields;
  for (const int64_t extent : tensor.shape) fields += field(1, extent);
  return fields + field(2, tensor.onnx_type) + field(8, tensor.name) +
         field(9, std::string_view(static_cast<const char*>(tensor.data), tensor.bytes));
}

std::string operator_fields(std::string_view op_type) {
  if (!op_type.starts_with(kContribDomain)) return field(4, op_type);
  return field(4, op_type.substr(kContribDomain.size() + 1)) + field(7, kContribDomain);
}

Binding binding(std::string name, DType dtype, const Dims& shape, void* data) {
  return {std::move(name), kOnnxTypes.at(dtype), shape, data,
          static_cast<size_t>(shape.product() * size_of(dtype))};
}

std::vector<Binding> bind_all(const std::vector<Operand>& operands, const std::string& prefix) {
  std::vector<Binding> all;
  for (const Operand& operand : operands) {
    std::string name = operand.present ? prefix + std::to_string(all.size()) : "";
    all.push_back(binding(std::move(name), operand.dtype, operand.shape, operand.data));
  }
  return all;
}

}  // namespace

Node::Node(const Call& source, std::string_view op_type)
    : call(source),
      inputs(bind_all(source.inputs, "input")),
      outputs(bind_all(source.outputs, "output")),
      fields_(operator_fields(op_type)) {}

Node& Node::attribute(std::string_view name, int kind, const std::string& value) {
  fields_ += field(5, field(1, name) + value + field(20, kind));
  return *this;
}

Node& Node::integer(std::string_view name, int64_t value) {
  return attribute(name, kInt, field(3, value));
}

Node& Node::ints(std::string_view name) {
  std::string entries;
  for (const int64_t entry : call.ints(name)) entries += field(8, entry);
  return attribute(name, kInts, entries);
}

Node& Node::real(std::string_view name) {
  return attribute(name, kFloat, float_field(2, static_cast<float>(call.real(name))));
}

Node& Node::text(std::string_view name) {
  return attribute(name, kString, field(4, call.text(name)));
}

Node& Node::own_input(std::string_view name, DType dtype, const Dims& shape, const Dims& words) {
  inputs.push_back(
      binding(std::string(name), dtype, shape, own_values_.emplace_back(words).begin()));
  return *this;
}

Node& Node::list_input(std::string_view name) { return list_input(name, call.ints(name)); }

Node& Node::list_input(std::string_view name, const Dims& list) {
  return own_input(name, DType::i64, {list.rank()}, list);
}

Node& Node::scalar_input(std::string_view name) {
  return own_input(name, DType::i64, {}, call.ints(name));
}

Node& Node::element_input(std::string_view name) {
  const DType dtype = call.inputs[0].dtype;
  int64_t word = 0;
  opfuzz::visit_dtype(dtype, [&]<class T>(T /*zero*/) {
    const auto element = static_cast<T>(call.real(name));
    std::memcpy(&word, &element, sizeof element);
  });
  return own_input(name, dtype, {}, {word});
}

Node& Node::take_inputs(const Dims& positions) {
  std::vector<Binding> taken;
  for (const int64_t position : positions)
    taken.push_back(position < 0 ? Binding{} : inputs.at(position));
  inputs = std::move(taken);
  return *this;
}

Node& Node::repeat_input(size_t position, const Dims& shape) {
  Binding& input = inputs.at(position);
  const auto* once = static_cast<const std::byte*>(input.data);
  std::vector<std::byte>& all = repeated_values_.emplace_back();
  for (int64_t i = 0; i < shape.product(); i += input.shape.product())
    all.insert(all.end(), once, once + input.bytes);
  input.shape = shape;
  input.data = all.data();
  input.bytes = all.size();
  return *this;
}

Node& Node::constants(const Dims& positions) {
  for (const int64_t position : positions) inputs.at(position).is_constant = true;
  return *this;
}

Node& Node::channels_last() {
  for (Binding* image : {&inputs[0], &outputs[0]})
    image->shape = image->shape.permuted({0, 2, 3, 1});
  return integer("channels_last", 1);
}

void Binding::hold_nibbles(DType dtype, const Dims& logical_shape) {
  onnx_type = kOnnxTypes.at(dtype);
  shape = logical_shape;
}

std::string Node::model() const {
  std::string node = fields_;
  std::string graph = field(2, "one node");
  size_t listed = inputs.size();
  while (inputs[listed - 1].name.empty()) --listed;
  for (const Binding& input : std::span(inputs).first(listed)) {
    node += field(1, input.name);
    if (input.name.empty()) continue;
    graph += input.is_constant ? field(5, initializer(input)) : field(11, value_info(input));
  }
  for (const Binding& output : outputs) {
    node += field(2, output.name);
    graph += field(12, value_info(output));
  }
  return field(1, kIrVersion) + field(7, field(1, node) + graph) + field(8, field(2, kOpset)) +
         field(8, field(1, kContribDomain) + field(2, 1));
}

}  // namespace backend
