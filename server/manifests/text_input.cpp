#include "server/manifests/text_input.h"

#include <fmt/core.h>

#include <utility>

#include "server/manifests/event.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;

}  // namespace

ByteSource bytes_of(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable {
    const std::size_t size = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(size);
    return size;
  };
}

TextInput::TextInput(ByteSource source) : source_(std::move(source)) { refill(); }

std::string_view TextInput::peek(std::size_t wanted) {
  while (window_.size() - at_ < wanted && !ended_) refill();
  return std::string_view(window_).substr(at_);
}

void TextInput::refill() {
  if (bytes_ - bytes_at_progress_ > max_value_bytes)
    throw BadLine(line_at_progress_, fmt::format("a value is longer than the limit of {} MiB", max_value_bytes >> 20));
  window_.erase(0, std::exchange(at_, 0));
  const std::size_t kept = window_.size();
  window_.resize(kept + read_bytes);
  window_.resize(kept + source_(std::span(window_).subspan(kept)));
  ended_ = window_.size() == kept;
  bytes_ += window_.size() - kept;
  if (bytes_ > max_file_bytes)
    throw BadLine(line_, fmt::format("the file is larger than the limit of {} GiB", max_file_bytes >> 30));
}

}  // namespace allot
