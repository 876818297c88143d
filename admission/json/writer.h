#pragma once

#include <rapidjson/prettywriter.h>
#include <rapidjson/writer.h>

#include <concepts>
#include <string>
#include <string_view>
#include <variant>

#include "admission/json/field.h"

namespace allot {

// Writes one JSON document, with RapidJSON. Stray bytes in text become U+FFFD, which RapidJSON would pass through.
class JsonWriter {
 public:
  enum class Layout { compact, indented };

  explicit JsonWriter(Layout layout = Layout::compact);
  JsonWriter(const JsonWriter&) = delete;
  JsonWriter& operator=(const JsonWriter&) = delete;

  JsonWriter& key(std::string_view name);
  void value(std::string_view text);
  void value(const char* text) { value(std::string_view(text)); }
  void value(bool flag);
  void value(std::integral auto number) { integer(static_cast<std::int64_t>(number)); }
  void value(const Field& field);
  void null();
  // Text that is JSON already.
  void raw(std::string_view json);

  // A type of ours says how it is written, with a `write_json` beside it.
  template <class T>
  requires requires(JsonWriter& out, const T& one) { write_json(out, one); }
  void value(const T& one) { write_json(*this, one); }

  void member(std::string_view name, const auto& one) { key(name).value(one); }
  void member_unless_empty(std::string_view name, const auto& one) {
    if (!one.empty()) member(name, one);
  }

  void object(std::invocable auto fill) {
    open(true);
    fill();
    close(true);
  }
  void array(std::invocable auto fill) {
    open(false);
    fill();
    close(false);
  }
  void object(std::string_view name, auto fill) { key(name).object(fill); }
  void array(std::string_view name, auto fill) { key(name).array(fill); }

  // A list of the items themselves, or of one object for each.
  void values(std::string_view name, const auto& items) {
    array(name, [&] {
      for (const auto& item : items) value(item);
    });
  }
  void objects(std::string_view name, const auto& items, auto fill) {
    array(name, [&] {
      for (const auto& item : items) object([&] { fill(item); });
    });
  }

  std::string take() { return std::move(stream_.text); }

 private:
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON names these.
  struct Stream {
    using Ch = char;
    void Put(char byte) { text.push_back(byte); }
    void Flush() {}
    std::string text;
  };
  // NOLINTEND(readability-identifier-naming)

  void integer(std::int64_t number);
  void open(bool is_object);
  void close(bool is_object);

  Stream stream_;
  rapidjson::CrtAllocator heap_;
  std::variant<std::monostate, rapidjson::Writer<Stream>, rapidjson::PrettyWriter<Stream>> writer_;
};

// The text of the object whose members `fill(JsonWriter&)` writes.
std::string json_object(auto fill, JsonWriter::Layout layout = JsonWriter::Layout::compact) {
  JsonWriter out(layout);
  out.object([&] { fill(out); });
  return out.take();
}

// Compact JSON text of a value; "null" if it is absent.
std::string to_json(const Field& field);

// `text` as a JSON string, quotes included.
std::string json_string(std::string_view text);

}  // namespace allot
