#include "server/manifests/text_input.h"

#include <fmt/core.h>
#include <rapidjson/encodings.h>
#include <rapidjson/stringbuffer.h>

#include <rapidjson/encodedstream.h>
#include <algorithm>
#include <utility>

#include "server/manifests/event.h"
#include "server/manifests/limits.h"

namespace allot {
namespace {

constexpr std::size_t read_bytes = std::size_t{64} << 10;

bool is_odd_control(char byte) { return static_cast<unsigned char>(byte) < 0x20 && byte != '\n' && byte != '\t'; }

// NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
class ByteStream {
 public:
  using Ch = char;

  explicit ByteStream(ByteSource source) : source_(std::move(source)) { refill(); }

  bool ended() const { return rest_.empty(); }
  bool overrun() const { return overrun_; }
  std::string_view rest() const { return rest_; }
  void refill() { rest_ = {buffer_.data(), source_(buffer_)}; }

  // Zeros follow a short file, which may be no more than a mark.
  const char* Peek4() const { return rest_.size() >= 2 ? rest_.data() : nullptr; }
  char Take() {
    overrun_ = ended();
    if (overrun_) return '\0';
    const char byte = rest_.front();
    rest_.remove_prefix(1);
    if (rest_.empty()) refill();
    return byte;
  }

 private:
  ByteSource source_;
  std::string buffer_ = std::string(read_bytes, '\0');
  std::string_view rest_;
  bool overrun_ = false;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace

// RapidJSON tells the encoding and drops the byte order mark. It reads one code unit ahead.
class TextInput::Decoder {
 public:
  explicit Decoder(ByteSource source) : bytes_(std::move(source)) {}

  bool ended() const { return bytes_.overrun(); }

  // Appends the next part. False if it is malformed. UTF-8 passes unchecked, as it does for kubectl.
  bool read(std::string& utf8) {
    if (units_.GetType() == rapidjson::kUTF8) {
      if (ended()) return true;
      utf8.assign(1, static_cast<char>(units_.Peek())).append(bytes_.rest());
      bytes_.refill();
      units_.Take();
      return true;
    }
    rapidjson::StringBuffer out;
    bool valid = true;
    while (valid && !ended() && out.GetSize() < read_bytes)
      valid = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(units_, out);
    utf8.assign(out.GetString(), out.GetSize());
    return valid && (!ended() || units_.Peek() == 0);
  }

 private:
  ByteStream bytes_;
  rapidjson::AutoUTFInputStream<unsigned, ByteStream> units_{bytes_};
};

TextInput::TextInput(ByteSource source) : decoder_(std::make_unique<Decoder>(std::move(source))) {}
TextInput::~TextInput() = default;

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

void TextInput::note_template(std::string path) {
  constexpr std::size_t most_ahead = 16;
  if (templates_.size() == most_ahead) templates_.pop_front();
  templates_.emplace_back(line(), std::move(path));
}

std::string TextInput::take_template(std::size_t before_line) {
  std::string path;
  for (; !templates_.empty() && templates_.front().first < before_line; templates_.pop_front())
    path = std::move(templates_.front().second);
  return path;
}

void TextInput::refill() {
  line();
  text_.erase(0, at_);
  at_ = counted_ = 0;
  if (bytes_ - bytes_at_progress_ > max_value_bytes)
    throw BadLine(line_at_progress_, fmt::format("a value is longer than the limit of {} MiB", max_value_bytes >> 20));

  std::string utf8;
  const bool valid = decoder_->read(utf8);
  ended_ = decoder_->ended();
  bytes_ += utf8.size();
  if (bytes_ > max_file_bytes) fail_at_end(fmt::format("is larger than the limit of {} GiB", max_file_bytes >> 30));
  append(utf8);
  if (!valid) fail_at_end("starts as UTF-16 but does not go on so: save it as UTF-8");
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
