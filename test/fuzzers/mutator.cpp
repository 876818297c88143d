// Nearly every change to the bytes of JSON is a syntax error. So most changes to JSON here replace one whole value.

#include <algorithm>
#include <array>
#include <random>

#include "admission/json/parser.h"
#include "admission/json/writer.h"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t max_size);

namespace allot {
namespace {

constexpr auto odd_values = std::to_array<std::string_view>({"null",
                                                             "true",
                                                             "0",
                                                             "1",
                                                             "-1",
                                                             "0.5",
                                                             "2147483647",
                                                             "-2147483648",
                                                             "9223372036854775807",
                                                             "1e308",
                                                             "[]",
                                                             "[null]",
                                                             "{}",
                                                             R"("")",
                                                             R"("0")",
                                                             R"("1n")",
                                                             R"("8Ei")",
                                                             R"("1e1000")",
                                                             R"("0%")",
                                                             R"("2147483647%")",
                                                             R"("a\u0000\n")"});

void collect(const Field& field, std::vector<Field>& values) {
  values.push_back(field);
  if (!field) return;
  if (field.value()->IsArray())
    for (const Field item : field.items()) collect(item, values);
  if (field.value()->IsObject())
    for (const auto& member : field.members()) collect(member.second, values);
}

// Empty if `text` is no JSON object.
std::string replace_a_value(std::string_view text, std::minstd_rand& random) {
  static JsonParser parser(JsonParser::ManagedFields::keep);
  if (!text.starts_with('{')) return {};
  std::vector<Field> values;
  try {
    collect(parser.parse(text), values);
  } catch (const BadJson&) {
    return {};
  }
  const auto any_value = [&] { return values[random() % values.size()]; };
  const std::string replacement =
      random() % 3 == 0 ? to_json(any_value()) : std::string(odd_values.at(random() % odd_values.size()));
  const Field target = any_value();
  if (!target) return {};
  // The document is this function's own. A mark in place of the value shows where it was printed.
  const_cast<rapidjson::Value*>(target.value())->SetString("@mark@");
  std::string changed = to_json(values.front());
  const std::string mark = json_string("@mark@");
  return changed.replace(changed.find(mark), mark.size(), replacement);
}

}  // namespace
}  // namespace allot

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  const std::string changed =
      random() % 4 == 0 ? "" : allot::replace_a_value({reinterpret_cast<const char*>(data), size}, random);
  if (changed.empty() || changed.size() > max_size) return LLVMFuzzerMutate(data, size, max_size);
  std::copy(changed.begin(), changed.end(), data);
  return changed.size();
}
