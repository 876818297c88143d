#include "admission/json/writer.h"

#include "admission/base/text.h"

namespace allot {
namespace {

void visit(auto& writer, auto use) {
  if (writer.index() == 1)
    use(std::get<1>(writer));
  else
    use(std::get<2>(writer));
}

}  // namespace

JsonWriter::JsonWriter(Layout layout) {
  stream_.text.reserve(256);
  if (layout == Layout::compact)
    writer_.emplace<1>(stream_, &heap_);
  else
    writer_.emplace<2>(stream_, &heap_).SetIndent(' ', 2);
}

JsonWriter& JsonWriter::key(std::string_view name) {
  value(name);
  return *this;
}

void JsonWriter::value(std::string_view text) {
  // RapidJSON writes what goes before a value. Its own escaping would pass stray bytes and direction overrides on.
  visit(writer_, [](auto& out) { out.RawValue("", 0, rapidjson::kStringType); });
  append_json_string(stream_.text, text);
}

void JsonWriter::value(bool flag) {
  visit(writer_, [&](auto& out) { out.Bool(flag); });
}

void JsonWriter::value(const Field& field) {
  if (!field) return null();
  visit(writer_, [&](auto& out) { field.value()->Accept(out); });
}

void JsonWriter::null() {
  visit(writer_, [](auto& out) { out.Null(); });
}

void JsonWriter::raw(std::string_view json) {
  visit(writer_, [&](auto& out) { out.RawValue(json.data(), json.size(), rapidjson::kObjectType); });
}

void JsonWriter::integer(std::int64_t number) {
  visit(writer_, [&](auto& out) { out.Int64(number); });
}

void JsonWriter::open(bool is_object) {
  visit(writer_, [&](auto& out) { return is_object ? out.StartObject() : out.StartArray(); });
}

void JsonWriter::close(bool is_object) {
  visit(writer_, [&](auto& out) { return is_object ? out.EndObject() : out.EndArray(); });
}

std::string to_json(const Field& field) {
  JsonWriter out;
  out.value(field);
  return out.take();
}

std::string json_string(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

}  // namespace allot
