#include "properties/workers/wire.h"

#include <sys/socket.h>

#include <cerrno>

namespace opfuzz {
namespace {

template <class Byte, class Transfer>
bool transfer_all(Byte* data, size_t size, const Transfer& transfer) {
  while (size > 0) {
    const ssize_t done = transfer(data, size);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    data += done;
    size -= done;
  }
  return true;
}

}  // namespace

bool Message::send(int socket) const {
  const auto write = [&](const char* data, size_t size) {
    return ::send(socket, data, size, MSG_NOSIGNAL);
  };
  const size_t size = buffer_.size();
  const std::string framed =
      std::string(reinterpret_cast<const char*>(&size), sizeof size) + buffer_;
  return transfer_all(framed.data(), framed.size(), write);
}

bool Message::receive(int socket) {
  const auto read = [&](char* data, size_t size) { return recv(socket, data, size, 0); };
  size_t size = 0;
  if (!transfer_all(reinterpret_cast<char*>(&size), sizeof size, read)) return false;
  buffer_.resize(size);
  position_ = 0;
  return transfer_all(buffer_.data(), size, read);
}

void Message::bytes(void* data, size_t size) {
  if (size == 0) return;
  if (is_reading_) {
    position_ += buffer_.copy(static_cast<char*>(data), size, position_);
  } else {
    buffer_.append(static_cast<const char*>(data), size);
  }
}

void Message::one(std::string& text) {
  size_t size = text.size();
  one(size);
  text.resize(size);
  bytes(text.data(), size);
}

void Message::one(Elements& values) {
  DType dtype = values.dtype();
  int64_t size = values.size();
  transfer(dtype, size);
  if (is_reading_) values.reset(dtype, size);
  bytes(values.data(), values.size_bytes());
}

}  // namespace opfuzz
