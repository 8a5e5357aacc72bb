#include <onnxruntime_c_api.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <unordered_map>

#include "node.h"

namespace backend {
namespace {

constexpr size_t kMostSessions = 256;

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

const OrtApi& api() {
  static const OrtApi* const functions = OrtGetApiBase()->GetApi(ORT_API_VERSION);
  return *functions;
}

/// Drops what a message says of the library's own source files.
std::string gist(std::string_view message) {
  constexpr std::string_view kEndOfCondition = " was false. ";
  const size_t end = message.rfind(kEndOfCondition);
  return std::string(end == std::string_view::npos ? message
                                                   : message.substr(end + kEndOfCondition.size()));
}

/// The shape that the node wanted, if it failed because its output has another.
std::optional<Dims> requested_shape(const std::string& message) {
  constexpr std::string_view kLabel = "Requested shape:{";
  const size_t label = message.find(kLabel);
  if (label == std::string::npos) return std::nullopt;
  std::istringstream list(message.substr(label + kLabel.size()));
  Dims shape;
  for (int64_t extent = 0; list >> extent; list.ignore()) shape.push_back(extent);
  return shape;
}

void check(OrtStatus* status) {
  if (status == nullptr) return;
  const Owned<OrtStatus> owned(status, api().ReleaseStatus);
  if (api().GetErrorCode(status) == ORT_NOT_IMPLEMENTED)
    throw Declined(api().GetErrorMessage(status));
  throw std::runtime_error(gist(api().GetErrorMessage(status)));
}

class Runtime {
 public:
  Runtime() {
    check(api().CreateEnv(ORT_LOGGING_LEVEL_FATAL, "opfuzz", &environment_));
    check(api().CreateSessionOptions(&options_));
    check(api().SetIntraOpNumThreads(options_, 1));
    check(api().SetSessionLogSeverityLevel(options_, ORT_LOGGING_LEVEL_FATAL));
    // An arena for each cached session would keep the memory of its largest case.
    check(api().DisableCpuMemArena(options_));
    check(api().CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &memory_));
  }

  /// Making a session costs far more than running it, so sessions outlive kernel instances. One
  /// that holds a case's weights would not be used again.
  std::shared_ptr<OrtSession> session_for(const Node& node) {
    const std::string model = node.model();
    if (const auto found = sessions_.find(model); found != sessions_.end()) return found->second;
    if (sessions_.size() == kMostSessions) sessions_.clear();
    OrtSession* made = nullptr;
    check(api().CreateSessionFromArray(environment_, model.data(), model.size(), options_, &made));
    std::shared_ptr<OrtSession> session(made, api().ReleaseSession);
    if (std::ranges::none_of(node.inputs, &Binding::is_constant)) sessions_.emplace(model, session);
    return session;
  }

  const OrtMemoryInfo* memory() const { return memory_; }

 private:
  OrtEnv* environment_ = nullptr;
  OrtSessionOptions* options_ = nullptr;
  OrtMemoryInfo* memory_ = nullptr;
  std::unordered_map<std::string, std::shared_ptr<OrtSession>> sessions_;
};

/// Tensors over the operands' own memory.
struct Values {
  Values(const std::vector<Binding>& bindings, const OrtMemoryInfo* memory) {
    for (const Binding& tensor : bindings) {
      if (tensor.name.empty() || tensor.is_constant) continue;
      OrtValue* value = nullptr;
      check(api().CreateTensorWithDataAsOrtValue(
          memory, tensor.data, tensor.bytes, tensor.shape.data(), tensor.shape.size(),
          static_cast<ONNXTensorElementDataType>(tensor.onnx_type), &value));
      owned.emplace_back(value, api().ReleaseValue);
      values.push_back(value);
      names.push_back(tensor.name.c_str());
    }
  }
  std::vector<Owned<OrtValue>> owned;
  std::vector<OrtValue*> values;
  std::vector<const char*> names;
};

}  // namespace

void run(const Node& node) {
  // Never destroyed: at exit, the library's own statics may already be gone.
  static Runtime& runtime = *new Runtime;
  const std::shared_ptr<OrtSession> session = runtime.session_for(node);
  const Values in(node.inputs, runtime.memory());
  Values out(node.outputs, runtime.memory());
  try {
    check(api().Run(session.get(), nullptr, in.names.data(), in.values.data(), in.values.size(),
                    out.names.data(), out.names.size(), out.values.data()));
  } catch (const std::runtime_error& error) {
    const std::optional<Dims> shape = requested_shape(error.what());
    if (!shape || node.outputs.size() > 1) throw;
    node.call.report_shape(*shape);
  }
}

}  // namespace backend
