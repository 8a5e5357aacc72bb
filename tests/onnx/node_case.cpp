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
    case TensorProto::BOOL: return DType::boolean;
    default: throw Error("opfuzz has no type " + TensorProto::DataType_Name(type));
  }
}

/// The type is given apart, since the files store bfloat16 as uint16.
Operand operand_from(const TensorProto& tensor, int type) {
  const Shape shape(std::span(tensor.dims().data(), tensor.dims().size()));
  Elements values(dtype_from(type), shape.product());
  if (tensor.raw_data().size() != values.size_bytes())
    throw std::runtime_error("a tensor is not stored as raw bytes");
  tensor.raw_data().copy(reinterpret_cast<char*>(values.data()), values.size_bytes());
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
    tensors[weight.name()] = operand_from(weight, weight.data_type());
  const auto read_files = [&](const auto& declared, std::string_view kind) {
    int file = 0;
    for (const onnx::ValueInfoProto& value : declared) {
      if (tensors.contains(value.name())) continue;
      const auto path = folder / fmt::format("test_data_set_0/{}_{}.pb", kind, file++);
      tensors[value.name()] =
          operand_from(read_message<TensorProto>(path), value.type().tensor_type().elem_type());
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
