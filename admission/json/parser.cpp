#include "admission/json/parser.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>

#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "admission/base/text.h"
#include "admission/json/scanner.h"

namespace allot {
namespace {

// UTF-8, under a name of our own so that RapidJSON can be told how to copy it.
struct PaddedUtf8 : rapidjson::UTF8<> {};

}  // namespace
}  // namespace allot

// RapidJSON moves a string one byte at a time, which is half the cost of a parse. This moves a whole run at once.
template <>
struct rapidjson::Transcoder<allot::PaddedUtf8, allot::PaddedUtf8> {
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
  static bool Transcode(InsituStringStream& from, InsituStringStream& to) {
    const std::ptrdiff_t size = allot::end_of_plain_text(from.src_) - from.src_;
    if (to.dst_ != from.src_) std::memmove(to.dst_, from.src_, size);  // Only after an escape.
    from.src_ += size;
    to.dst_ += size;
    return true;
  }
  static bool Validate(InsituStringStream& from, InsituStringStream& to) { return Transcode(from, to); }
  // NOLINTEND(readability-identifier-naming)
};

namespace allot {
namespace {

// Passes RapidJSON's events on to a document, steps over what is unread, and stops at the limits.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Builder(rapidjson::Document& document, rapidjson::InsituStringStream& stream, JsonParser::IsUnread is_unread,
          JsonParser::Extremes extremes)
      : document_(document), stream_(stream), is_unread_(is_unread), extremes_(extremes) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
  bool Null() { return count() && document_.Null(); }
  bool Bool(bool value) { return count() && document_.Bool(value); }
  bool String(const char* text, rapidjson::SizeType size, bool copy) {
    return count() && document_.String(text, size, copy);
  }
  // RapidJSON's own conversion rounds wrongly, reads 9e308 as infinity, and overflows an int on a long exponent.
  bool RawNumber(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (const auto whole = parse_whole<std::int64_t>({text, size})) return count() && document_.Int64(*whole);
    if (const auto whole = parse_whole<std::uint64_t>({text, size})) return count() && document_.Uint64(*whole);
    const double real = std::strtod(text, nullptr);
    if (!std::isfinite(real)) return extremes_ == JsonParser::Extremes::skip && count() && document_.Int(0);
    return count() && document_.Double(real);
  }
  bool Key(const char* text, rapidjson::SizeType size, bool copy) {
    key_ = {text, size};
    key_at_ = values_ + 1;
    return String(text, size, copy);
  }
  bool StartObject() { return descend() && document_.StartObject(); }
  bool StartArray() { return descend() && document_.StartArray(); }
  bool EndObject(rapidjson::SizeType size) { return ascend() && document_.EndObject(size); }
  bool EndArray(rapidjson::SizeType size) { return ascend() && document_.EndArray(size); }
  // NOLINTEND(readability-identifier-naming)

  std::string passed_limit() const {
    if (depth_ > max_json_depth) return fmt::format("JSON is nested more than {} deep", max_json_depth);
    if (values_ <= max_json_values) return "JSON has a number that is too large";
    return fmt::format("JSON has more than {} keys and values", max_json_values);
  }

 private:
  bool count() { return ++values_ <= max_json_values; }
  bool descend() {
    if (values_ == key_at_ && is_unread_ != nullptr && is_unread_(key_)) skip_contents();
    if (++depth_ == max_json_depth && extremes_ == JsonParser::Extremes::skip)
      skip_to(match_json_brackets(stream_.src_ - 1));
    return depth_ <= max_json_depth && count();
  }
  bool ascend() { return depth_-- > 0; }

  // The stream is just past an opening bracket. If the contents are well-formed, the closing one comes next.
  void skip_contents() {
    const char* const end = depth_ + max_scan_depth < max_json_depth ? scan_json_value(stream_.src_ - 1) : nullptr;
    // Each failure wastes a scan, and nested ones could waste the same bytes over and over.
    if (!skip_to(end) && ++failed_skips_ == 8) is_unread_ = nullptr;
  }

  bool skip_to(const char* end) {
    if (end != nullptr) stream_.src_ += end - 1 - stream_.src_;
    return end != nullptr;
  }

  rapidjson::Document& document_;
  rapidjson::InsituStringStream& stream_;
  JsonParser::IsUnread is_unread_;
  JsonParser::Extremes extremes_;
  std::string_view key_;
  std::size_t key_at_ = std::string::npos;  // `values_` just after `key_`.
  int failed_skips_ = 0;
  std::size_t depth_ = 0;
  std::size_t values_ = 0;
};

}  // namespace

struct JsonParser::Memory {
  static constexpr std::size_t usual_bytes = 64 << 10;
  static constexpr std::size_t stack_bytes = 2048;

  // Throws BadJson.
  Field parse(std::string_view source, IsUnread is_unread, Extremes extremes, bool mended = false) {
    text.reserve(source.size() + json_scan_padding);
    text.assign(source).append(json_scan_padding, '\0');
    if (mended) mend_json(text.data(), extremes == Extremes::skip);
    document.reset();
    pool.Clear();
    document.emplace(&pool, stack_bytes, &heap);

    rapidjson::InsituStringStream stream(text.data());
    Builder builder(*document, stream, is_unread, extremes);
    rapidjson::ParseResult result;
    auto generate = [&](rapidjson::Document&) {
      constexpr unsigned flags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag;
      result = rapidjson::GenericReader<PaddedUtf8, rapidjson::UTF8<>>(&heap).Parse<flags>(stream, builder);
      return !result.IsError();
    };
    document->Populate(generate);
    // RapidJSON takes a zero byte for the end of the text.
    if (!result.IsError() && stream.Tell() != source.size())
      result.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
    if (!result.IsError()) return Field(*document);
    const bool go_reads_it = result.Code() == rapidjson::kParseErrorStringUnicodeSurrogateInvalid ||
                             (extremes == Extremes::skip && result.Code() == rapidjson::kParseErrorNumberTooBig);
    if (go_reads_it && !mended) return parse(source, is_unread, extremes, true);
    if (result.Code() == rapidjson::kParseErrorTermination) throw BadJson(builder.passed_limit(), result.Offset());
    throw BadJson(
        fmt::format("not valid JSON at byte {}: {}", result.Offset(), rapidjson::GetParseError_En(result.Code())),
        result.Offset());
  }

  std::string text;
  alignas(std::max_align_t) std::array<char, 32 << 10> first_chunk;
  rapidjson::CrtAllocator heap;
  rapidjson::MemoryPoolAllocator<> pool{first_chunk.data(), first_chunk.size(), usual_bytes, &heap};
  std::optional<rapidjson::Document> document;
};

JsonParser::JsonParser(ManagedFields managed_fields, Extremes extremes)
    : managed_fields_(managed_fields), extremes_(extremes) {}
JsonParser::JsonParser(JsonParser&&) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&&) noexcept = default;
JsonParser::~JsonParser() = default;

Field JsonParser::parse(std::string_view text) {
  const IsUnread is_managed_fields = [](std::string_view key) { return key == "managedFields"; };
  return parse(text, managed_fields_ == ManagedFields::skip ? is_managed_fields : nullptr);
}

Field JsonParser::parse(std::string_view text, IsUnread is_unread) {
  if (!memory_) memory_ = std::make_unique_for_overwrite<Memory>();
  return memory_->parse(text, is_unread, extremes_);
}

void JsonParser::trim() {
  if (memory_ && memory_->text.capacity() > Memory::usual_bytes) memory_.reset();
}

}  // namespace allot
