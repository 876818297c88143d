#include "admission/json.h"

#include <fmt/core.h>
#include <rapidjson/error/en.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "admission/text.h"

namespace allot {

struct JsonParser::Memory {
  std::string text;
  rapidjson::Document document;
};

JsonParser::JsonParser(ManagedFields managed_fields) : managed_fields_(managed_fields) {}
JsonParser::JsonParser(JsonParser&&) noexcept = default;
JsonParser& JsonParser::operator=(JsonParser&&) noexcept = default;
JsonParser::~JsonParser() = default;

Field JsonParser::parse(std::string_view text) {
  memory_ = std::make_unique<Memory>();
  memory_->text = text;
  auto& document = memory_->document;
  if (document.ParseInsitu<rapidjson::kParseIterativeFlag>(memory_->text.data()).HasParseError())
    throw BadJson(rapidjson::GetParseError_En(document.GetParseError()), document.GetErrorOffset());
  return Field(document);
}

void JsonParser::trim() { memory_.reset(); }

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
