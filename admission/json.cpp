#include "admission/json.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <array>
#include <cstring>
#include <optional>

#include "admission/json_scan.h"
#include "admission/text.h"

namespace allot {
namespace {

// Passes RapidJSON's events on to a document, and stops at the limits.
class LimitedBuilder {
 public:
  explicit LimitedBuilder(rapidjson::Document& document) : document_(document) {}

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
  bool Null() { return count() && document_.Null(); }
  bool Bool(bool value) { return count() && document_.Bool(value); }
  bool Int(int value) { return count() && document_.Int(value); }
  bool Uint(unsigned value) { return count() && document_.Uint(value); }
  bool Int64(std::int64_t value) { return count() && document_.Int64(value); }
  bool Uint64(std::uint64_t value) { return count() && document_.Uint64(value); }
  bool Double(double value) { return count() && document_.Double(value); }
  bool String(const char* text, rapidjson::SizeType size, bool copy) {
    return count() && document_.String(text, size, copy);
  }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool copy) { return String(text, size, copy); }
  bool Key(const char* text, rapidjson::SizeType size, bool copy) { return String(text, size, copy); }
  bool StartObject() { return descend() && document_.StartObject(); }
  bool StartArray() { return descend() && document_.StartArray(); }
  bool EndObject(rapidjson::SizeType size) { return ascend() && document_.EndObject(size); }
  bool EndArray(rapidjson::SizeType size) { return ascend() && document_.EndArray(size); }
  // NOLINTEND(readability-identifier-naming)

  std::string passed_limit() const {
    if (depth_ > max_json_depth) return fmt::format("JSON is nested more than {} deep", max_json_depth);
    return fmt::format("JSON has more than {} keys and values", max_json_values);
  }

 private:
  bool count() { return ++values_ <= max_json_values; }
  bool descend() { return ++depth_ <= max_json_depth && count(); }
  bool ascend() { return depth_-- > 0; }

  rapidjson::Document& document_;
  std::size_t depth_ = 0;
  std::size_t values_ = 0;
};

// Empties each well-formed `"managedFields":[...]` in `text`, which is padded with zeros, and returns the new size.
// Those bytes cannot be part of a string, since a quote inside one has a backslash before it. If what stands before
// them is malformed it still is afterwards, as the key stays.
std::size_t cut_managed_fields(char* text, std::size_t size) {
  constexpr std::string_view key = "\"managedFields\":[";
  constexpr std::size_t rare_letter = key.find('F');
  const char* const end = text + size;
  const char* kept_from = text;
  char* write = text;
  for (const char* at = text; (at = static_cast<const char*>(std::memchr(at, 'F', end - at))) != nullptr; ++at) {
    if (at - kept_from <= std::ptrdiff_t{rare_letter}) continue;
    const char* const found = at - rare_letter;
    if (found[-1] == '\\' || std::memcmp(found, key.data(), key.size()) != 0) continue;
    const char* const inside = found + key.size();
    const char* const after = scan_json_value(inside - 1);
    if (after == nullptr) break;  // Going on could scan the same bytes again and again.
    if (write != kept_from) std::memmove(write, kept_from, inside - kept_from);
    write += inside - kept_from;
    at = kept_from = after - 1;
  }
  if (write != kept_from) std::memmove(write, kept_from, end - kept_from + 1);
  return (write - text) + (end - kept_from);
}

}  // namespace

struct JsonParser::Memory {
  static constexpr std::size_t usual_bytes = 64 << 10;
  static constexpr std::size_t stack_bytes = 1000;

  // Throws BadJson.
  Field parse(std::string_view source, ManagedFields managed_fields) {
    text.reserve(source.size() + json_scan_padding);
    text.assign(source).append(json_scan_padding, '\0');
    const std::size_t size =
        managed_fields == ManagedFields::skip ? cut_managed_fields(text.data(), source.size()) : source.size();
    document.reset();
    pool.Clear();
    document.emplace(&pool, stack_bytes, &heap);

    rapidjson::InsituStringStream stream(text.data());
    LimitedBuilder builder(*document);
    rapidjson::ParseResult result;
    auto generate = [&](rapidjson::Document&) {
      result = rapidjson::Reader(&heap).Parse<rapidjson::kParseInsituFlag>(stream, builder);
      return !result.IsError();
    };
    document->Populate(generate);
    // RapidJSON takes a zero byte for the end of the text.
    if (!result.IsError() && stream.Tell() != size)
      result.Set(rapidjson::kParseErrorDocumentRootNotSingular, stream.Tell());
    if (!result.IsError()) return Field(*document);
    if (result.Code() == rapidjson::kParseErrorTermination) throw BadJson(builder.passed_limit(), result.Offset());
    // The offset must be one in the whole text.
    if (size != source.size()) parse(source, ManagedFields::keep);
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

JsonParser::JsonParser(ManagedFields managed_fields) : managed_fields_(managed_fields) {}
JsonParser::JsonParser(JsonParser&&) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&&) noexcept = default;
JsonParser::~JsonParser() = default;

Field JsonParser::parse(std::string_view text) {
  if (!memory_) memory_ = std::make_unique_for_overwrite<Memory>();
  return memory_->parse(text, managed_fields_);
}

void JsonParser::trim() {
  if (memory_ && memory_->text.capacity() > Memory::usual_bytes) memory_.reset();
}

std::string to_json(const Field& field) {
  if (!field) return "null";
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  field.value()->Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

}  // namespace allot
