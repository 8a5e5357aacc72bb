#include "kernel_table.h"

#include <algorithm>
#include <sstream>

namespace backend {
namespace {

const Plugin& plugin() {
  static const Plugin described = describe_plugin();
  return described;
}

std::string manifest_text() {
  std::ostringstream toml;
  toml << "abi = 1\nname = '" << plugin().name << "'\n" << plugin().numerics << '\n';
  for (const Kernel& kernel : plugin().kernels) {
    const std::string op = kernel.name.substr(kernel.name.find('.') + 1);
    toml << "[kernels.'" << kernel.name << "']\nop = '" << op << "'\ndtypes = [";
    std::istringstream dtypes(kernel.dtypes);
    for (std::string dtype; dtypes >> dtype;) toml << '\'' << dtype << "', ";
    toml << "]\n" << kernel.declaration << '\n';
  }
  return toml.str();
}

}  // namespace

Operand::Operand(const DLTensor& tensor) : present(tensor.ndim >= 0) {
  if (!present) return;
  const auto view = opfuzz::tensor_from<std::byte>(tensor);
  dtype = opfuzz::dtype_from(tensor.dtype);
  shape = view.shape();
  strides = view.strides();
  data = view.data();
}

Call::Call(const opfuzz_call& call)
    : inputs(call.inputs, call.inputs + call.num_inputs),
      outputs(call.outputs, call.outputs + call.num_outputs),
      call_(call) {
  const char* const* type = call.types;
  for (Operand& input : inputs) input.type_name = *type++;
  for (Operand& output : outputs) output.type_name = *type++;
}

Dims Call::ints(std::string_view name) const {
  const opfuzz_attribute& found = attribute(name);
  return std::span(found.ints, found.num_ints);
}

const opfuzz_attribute& Call::attribute(std::string_view name) const {
  for (const opfuzz_attribute& candidate : std::span(call_.attributes, call_.num_attributes)) {
    if (candidate.name == name) return candidate;
  }
  throw std::logic_error("the operator has no attribute " + std::string(name));
}

}  // namespace backend

const char* opfuzz_manifest() {
  static const std::string text = backend::manifest_text();
  return text.c_str();
}

opfuzz_status opfuzz_run(const opfuzz_call* call) {
  return opfuzz::status_of(*call, [&] {
    const std::vector<backend::Kernel>& kernels = backend::plugin().kernels;
    const auto kernel =
        std::ranges::find(kernels, std::string_view(call->kernel), &backend::Kernel::name);
    backend::decline_unless(kernel != kernels.end(), "there is no such kernel");
    kernel->run(backend::Call(*call));
  });
}
