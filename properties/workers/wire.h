#pragma once

// Messages between a supervisor and its worker, which are the same build.

#include "properties/workers/in_process_worker.h"
#include "properties/workers/recent_inputs.h"

namespace opfuzz {

/// The descriptors on which a worker process finds its socket and its shared memory.
inline constexpr int kSocketDescriptor = 198;
inline constexpr int kMemoryDescriptor = 199;
inline constexpr const char* kWorkerVariable = "OPFUZZ_WORKER";

/// The memory that the two share.
struct SharedState : WorkerState {
  RecentInputs recent_inputs;
};

enum class Request : uint8_t { execute, search, sweep, fuzz };
enum class Reply : uint8_t { done, error };

/// Each type's fields are listed once, and serve both writing and reading.
class Message {
 public:
  template <class... Fields>
  static Message of(const Fields&... fields) {
    Message message;
    // Writing only reads the fields.
    message.transfer(const_cast<Fields&>(fields)...);
    return message;
  }
  template <class... Fields>
  void read(Fields&... fields) {
    is_reading_ = true;
    transfer(fields...);
  }

  /// These return false if the other side has gone.
  bool send(int socket) const;
  bool receive(int socket);

 private:
  void bytes(void* data, size_t size);

  template <class... Fields>
  void transfer(Fields&... fields) {
    (one(fields), ...);
  }
  template <class T>
  void one(T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    bytes(&value, sizeof value);
  }
  template <class T>
  void one(std::vector<T>& list) {
    size_t size = list.size();
    one(size);
    list.resize(size);
    for (T& item : list) one(item);
  }
  template <class T>
  void one(std::optional<T>& value) {
    bool is_set = value.has_value();
    one(is_set);
    if (is_reading_) value = is_set ? std::optional(T{}) : std::nullopt;
    if (value) one(*value);
  }
  void one(std::string& text);
  void one(Elements& values);
  void one(Attribute& a) { transfer(a.ints, a.real, a.text); }
  void one(Operand& o) {
    transfer(o.dtype, o.present, o.alias, o.shape, o.strides, o.placement, o.values);
  }
  void one(Call& c) { transfer(c.attributes, c.inputs, c.outputs, c.poison); }
  void one(Case& c) { transfer(c.op, c.calls, c.runs, c.judges_accuracy); }
  void one(Failure& f) { transfer(f.kind, f.call, f.output, f.position, f.message, f.printed); }
  void one(Refusal& r) { transfer(r.kind, r.reason, r.is_too_slow); }
  void one(Execution& e) { transfer(e.outputs, e.failure, e.refusal); }
  void one(SearchResult& r) { transfer(r.failure, r.execution); }

  void one(SweepStatistics& s) {
    transfer(s.inputs, s.measured, s.signed_sum, s.worst_ulp, s.worst_input, s.ranges);
  }
  void one(SweepResult& r) {
    transfer(r.settings, r.failure, r.first_wrong_case, r.first_wrong_run);
  }

  std::string buffer_;
  size_t position_ = 0;
  bool is_reading_ = false;
};

}  // namespace opfuzz
