#include "admission/json/field.h"

#include <fmt/core.h>

#include "admission/base/text.h"

namespace allot {
namespace {

struct Step {
  std::string name;
  bool is_index;
};

// Leaves the way from `from` to `target` in `steps`, last step first.
bool find_steps(const rapidjson::Value& from, const rapidjson::Value* target, std::vector<Step>& steps) {
  if (&from == target) return true;
  if (from.IsObject()) {
    for (const auto& member : from.GetObject()) {
      if (!find_steps(member.value, target, steps)) continue;
      steps.push_back({std::string(member.name.GetString(), member.name.GetStringLength()), false});
      return true;
    }
  } else if (from.IsArray()) {
    for (rapidjson::SizeType index = 0; index < from.Size(); ++index) {
      if (!find_steps(from[index], target, steps)) continue;
      steps.push_back({std::to_string(index), true});
      return true;
    }
  }
  return false;
}

std::string describe(const rapidjson::Value* value) {
  if (value == nullptr) return "nothing";
  if (value->IsObject()) return "an object";
  if (value->IsArray()) return "a list";
  if (value->IsString()) return "the string " + in_quotes({value->GetString(), value->GetStringLength()});
  if (value->IsBool()) return value->GetBool() ? "true" : "false";
  if (value->IsInt64()) return fmt::format("the number {}", value->GetInt64());
  return fmt::format("the number {}", value->GetDouble());
}

}  // namespace

std::string_view Field::required_text() const {
  const std::string_view found = text();
  if (found.empty()) fail("is required");
  return found;
}

std::vector<std::string> Field::strings() const {
  std::vector<std::string> all;
  for (const Field item : items()) all.push_back(item.string());
  return all;
}

std::optional<std::int64_t> Field::integer() const {
  if (!*this) return std::nullopt;
  if (!value_->IsInt64()) wrong_type("a whole number");
  return value_->GetInt64();
}

std::optional<std::int32_t> Field::integer32() const {
  if (!*this) return std::nullopt;
  if (!value_->IsInt()) wrong_type("a whole number of 32 bits");
  return value_->GetInt();
}

std::optional<bool> Field::boolean() const {
  if (!*this) return std::nullopt;
  if (!value_->IsBool()) wrong_type("true or false");
  return value_->GetBool();
}

void Field::wrong_type(std::string_view wanted) const {
  fail(fmt::format("expected {}, found {}", wanted, describe(value())));
}

void Field::fail(std::string_view cause) const {
  std::vector<Step> steps;
  if (missing_.data() != nullptr) steps.push_back({std::string(missing_), false});
  find_steps(*root_, value_, steps);
  std::string path;
  std::vector<std::string> names;
  for (; !steps.empty(); steps.pop_back()) {
    const Step& step = steps.back();
    path += step.is_index ? fmt::format("[{}]", step.name) : (path.empty() ? "" : ".") + printable(step.name, 100);
    names.push_back(step.name);
  }
  throw BadInput(path.empty() ? std::string(cause) : fmt::format("{}: {}", path, cause), std::move(names));
}

}  // namespace allot
