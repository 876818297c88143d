#include "server/manifests/text_input.h"

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <utility>

#include "server/manifests/event.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;

bool is_odd_control(char byte) { return static_cast<unsigned char>(byte) < 0x20 && byte != '\n' && byte != '\t'; }

}  // namespace

ByteSource bytes_of(std::string_view bytes) {
  return [bytes](std::span<char> buffer) mutable {
    const std::size_t size = bytes.copy(buffer.data(), buffer.size());
    bytes.remove_prefix(size);
    return size;
  };
}

std::size_t TextInput::line() {
  const std::string_view passed = std::string_view(text_).substr(0, at_);
  for (auto end = passed.find('\n', counted_); end != std::string_view::npos; end = passed.find('\n', end + 1)) ++line_;
  counted_ = at_;
  return line_;
}

void TextInput::refill() {
  line();
  text_.erase(0, at_);
  at_ = counted_ = 0;
  if (bytes_ - bytes_at_progress_ > max_value_bytes)
    throw BadLine(line_at_progress_, fmt::format("a value is longer than the limit of {} MiB", max_value_bytes >> 20));

  raw_.resize(read_bytes);
  std::string_view bytes(raw_.data(), source_(raw_));
  ended_ = bytes.size() < read_bytes;
  const bool first = bytes_ == 0;
  bytes_ += bytes.size();
  if (bytes_ > max_file_bytes) fail_at_end(fmt::format("is larger than the limit of {} GiB", max_file_bytes >> 30));
  if (first) bytes = drop_byte_order_mark(bytes);
  if (encoding_ == Encoding::utf8) return append(bytes);
  append(from_utf16(bytes));
}

std::string_view TextInput::drop_byte_order_mark(std::string_view bytes) {
  if (bytes.starts_with(utf8_byte_order_mark)) return bytes.substr(utf8_byte_order_mark.size());
  if (bytes.starts_with("\xFF\xFE")) encoding_ = Encoding::utf16_little;
  if (bytes.starts_with("\xFE\xFF")) encoding_ = Encoding::utf16_big;
  return encoding_ == Encoding::utf8 ? bytes : bytes.substr(2);
}

std::string TextInput::from_utf16(std::string_view bytes) {
  const std::size_t high = encoding_ == Encoding::utf16_big ? 0 : 1;
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(bytes[index]); };
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2)
    units_.push_back(static_cast<char16_t>(byte(at + high) << 8 | byte(at + 1 - high)));
  const bool split_pair = !ended_ && !units_.empty() && (units_.back() & 0xFC00) == 0xD800;
  const std::size_t whole = units_.size() - (split_pair ? 1 : 0);

  using Utf16 = rapidjson::UTF16<char16_t>;
  rapidjson::GenericStringStream<Utf16> from(units_.c_str());
  rapidjson::StringBuffer to;
  bool valid = bytes.size() % 2 == 0;
  while (valid && from.Tell() < whole) valid = rapidjson::Transcoder<Utf16, rapidjson::UTF8<>>::Transcode(from, to);
  std::string text(to.GetString(), to.GetSize());
  if (!valid) {
    append(text);
    fail_at_end("starts as UTF-16 but does not go on so: save it as UTF-8");
  }
  units_.erase(0, whole);
  return text;
}

void TextInput::append(std::string_view utf8) {
  while (!utf8.empty()) {
    if (std::exchange(after_return_, false) && utf8.front() == '\n') utf8.remove_prefix(1);
    const auto plain = static_cast<std::size_t>(
        std::find_if(utf8.begin(), utf8.end(), [](char byte) { return is_odd_control(byte); }) - utf8.begin());
    text_.append(utf8.substr(0, plain));
    if (plain == utf8.size()) return;
    if (utf8[plain] != '\r')
      fail_at_end(fmt::format("holds the control character 0x{:02x}: save it as UTF-8 text", int{utf8[plain]}));
    text_.push_back('\n');
    after_return_ = true;
    utf8.remove_prefix(plain + 1);
  }
}

void TextInput::fail_at_end(const std::string& cause) {
  at_ = text_.size();
  throw BadLine(line(), "the file " + cause);
}

}  // namespace allot
