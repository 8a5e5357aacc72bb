#include "frontends/kernels/assertions.h"

#include <gtest/gtest.h>
#include <opfuzz/call.h>

#include <atomic>
#include <mutex>

// Weak, so that GoogleTest is linked only into a plugin whose kernels use it. These are the mangled
// names of UnitTest::GetInstance, UnitTest::listeners and TestEventListeners::Append.
asm(".weak _ZN7testing8UnitTest11GetInstanceEv");
asm(".weak _ZN7testing8UnitTest9listenersEv");
asm(".weak _ZN7testing18TestEventListeners6AppendEPNS_17TestEventListenerE");

namespace opfuzz::detail {
namespace {

class Listener : public testing::EmptyTestEventListener {
 public:
  void OnTestPartResult(const testing::TestPartResult& result) override {
    const std::scoped_lock lock(mutex);
    if (result.passed() || (has_result && !is_skip)) return;
    is_skip = result.skipped();
    const std::string_view summary = trimmed(result.summary());
    text = is_skip ? std::string(summary)
                   : std::string(result.file_name() != nullptr ? result.file_name() : "?") + ":" +
                         std::to_string(result.line_number()) + ": " + std::string(summary);
    has_result = true;
  }

  std::mutex mutex;
  std::atomic<bool> has_result = false;
  bool is_skip = false;
  std::string text;
};

/// Null without GoogleTest, which otherwise owns it.
Listener* listener() {
  static Listener* const instance = []() -> Listener* {
    auto* volatile unit_test = &testing::UnitTest::GetInstance;
    if (unit_test == nullptr) return nullptr;
    auto* added = new Listener;
    unit_test()->listeners().Append(added);
    return added;
  }();
  return instance;
}

}  // namespace

void listen_for_assertions() { listener(); }

void forget_assertions() {
  if (listener() != nullptr) listener()->has_result = false;
}

void throw_for_assertions() {
  Listener* heard = listener();
  if (heard == nullptr || !heard->has_result) return;
  const std::scoped_lock lock(heard->mutex);
  forget_assertions();
  if (heard->is_skip) throw Skipped(heard->text);
  throw std::runtime_error("an assertion failed at " + heard->text);
}

}  // namespace opfuzz::detail
