#include "node_case.h"

#include <fmt/format.h>

#include "support/programs.h"

#define ONNX_ML 1
#include <onnx/onnx_pb.h>

namespace opfuzz::test {
namespace {

using onnx::TensorProto;

template <class Message>
Message read_message(const std::filesystem::path& path) {
  Message message;
  if (!message.ParseFromString(read_text(path)))
    throw std::runtime_error("cannot parse " + path.string());
  return message;
}

DType dtype_from(int type) {
  switch (type) {
    case TensorProto::DOUBLE: return DType::f64;
    case TensorProto::FLOAT: return DType::f32;
    case TensorProto::FLOAT16: return DType::f16;
    case TensorProto::BFLOAT16: return DType::bf16;
    case TensorProto::INT64: return DType::i64;
    case TensorProto::INT32: return DType::i32;
    case TensorProto::INT8: return DType::i8;
    case TensorProto::UINT8: return DType::u8;
    case TensorProto::BOOL:
      return DType::boolean;
      // These are newer than some versions of the message classes.
    case 17: return DType::f8e4m3;
    case 18: return DType::f8e4m3fnuz;
    case 19: return DType::f8e5m2;
    case 20: return DType::f8e5m2fnuz;
    case 21: return DType::u4;
    case 22: return DType::i4;
    case 23: return DType::f4e2m1;
    default: throw Error(fmt::format("opfuzz has no type for ONNX's number {}", type));
  }
}

/// The elements' bytes, from whichever field holds them.
std::string bytes_of(const TensorProto& tensor, DType dtype) {
  std::string bytes = tensor.raw_data();
  const auto append = [&](const auto& field) {
    for (const auto& entry : field)
      bytes.append(reinterpret_cast<const char*>(&entry), size_of(dtype));
  };
  append(tensor.float_data());
  append(tensor.double_data());
  append(tensor.int32_data());
  append(tensor.int64_data());
  return bytes;
}

Operand operand_from(const TensorProto& tensor) {
  const Shape shape(std::span(tensor.dims().data(), tensor.dims().size()));
  const DType dtype = dtype_from(tensor.data_type());
  Elements values(dtype, shape.product());
  const std::string bytes = bytes_of(tensor, dtype);
  if (bytes.size() != (is_packed(dtype) ? (values.size_bytes() + 1) / 2 : values.size_bytes()))
    throw std::runtime_error("a tensor's data does not fit its shape");
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  for (int64_t i = 0; is_packed(dtype) && i < values.size(); ++i) {
    const unsigned half = static_cast<unsigned char>(bytes[i / 2]) >> (i % 2 * 4) & 15U;
    values.set_bits(i, dtype == DType::i4 ? (half ^ 8U) - 8U : half);
  }
  return dense_operand(shape, std::move(values));
}

std::string toml_from(const onnx::AttributeProto& attribute) {
  switch (attribute.type()) {
    case onnx::AttributeProto::FLOAT: return fmt::format("{}", double{attribute.f()});
    case onnx::AttributeProto::INT: return std::to_string(attribute.i());
    case onnx::AttributeProto::STRING: return "'" + attribute.s() + "'";
    case onnx::AttributeProto::INTS: return fmt::format("[{}]", fmt::join(attribute.ints(), ", "));
    default: throw std::runtime_error("cannot read the attribute " + attribute.name());
  }
}

}  // namespace

std::optional<std::string> op_type_in(const std::filesystem::path& folder) {
  const auto model = read_message<onnx::ModelProto>(folder / "model.onnx");
  if (model.graph().node_size() != 1) return std::nullopt;
  return model.graph().node(0).op_type();
}

NodeCase read_node_case(const std::filesystem::path& folder) {
  const auto model = read_message<onnx::ModelProto>(folder / "model.onnx");
  const onnx::GraphProto& graph = model.graph();
  std::map<std::string, Operand> tensors{{"", {.present = false}}};
  for (const TensorProto& weight : graph.initializer())
    tensors[weight.name()] = operand_from(weight);
  const auto read_files = [&](const auto& declared, std::string_view kind) {
    int file = 0;
    for (const onnx::ValueInfoProto& value : declared) {
      if (tensors.contains(value.name())) continue;
      const auto path = folder / fmt::format("test_data_set_0/{}_{}.pb", kind, file++);
      tensors[value.name()] = operand_from(read_message<TensorProto>(path));
    }
  };
  read_files(graph.input(), "input");
  read_files(graph.output(), "output");

  const onnx::NodeProto& node = graph.node(0);
  NodeCase c{.op_type = node.op_type()};
  for (const auto& attribute : node.attribute())
    c.attributes[attribute.name()] = toml_from(attribute);
  for (const std::string& name : node.input()) c.inputs.push_back(tensors.at(name));
  for (const std::string& name : node.output()) c.outputs.push_back(tensors.at(name));
  return c;
}

}  // namespace opfuzz::test
