#include "admission/json/parser.h"

#include <catch2/catch.hpp>

#include "admission/json/writer.h"

namespace allot {
namespace {

std::string parse_error(const std::string& text,
                        JsonParser::ManagedFields managed_fields = JsonParser::ManagedFields::skip) {
  try {
    JsonParser(managed_fields).parse(text);
    return "";
  } catch (const BadJson& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("JSON past a limit is refused") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(parse_error(nested(max_json_depth)).empty());
  CHECK(parse_error(nested(max_json_depth + 1)) == "JSON is nested more than 1000 deep");
  CHECK(parse_error(R"({"managedFields":)" + nested(1'000'000) + "}") == "JSON is nested more than 1000 deep");
  std::string many = "[0";
  for (std::size_t count = 0; count < max_json_values; ++count) many += ",0";
  CHECK(parse_error(many + "]") == "JSON has more than 4000000 keys and values");
  CHECK(parse_error("[1e308]").empty());
  CHECK(parse_error("[9e308]") == "JSON has a number that is too large");
  CHECK(!parse_error(std::string("{}\0{", 4)).empty());
}

TEST_CASE("a number reads as the nearest that can be held") {
  JsonParser parser;
  CHECK(to_json(
            parser.parse("[-9223372036854775808,18446744073709551615,-0.5,1E2,0.00000000000000000001e-2147483639]")) ==
        "[-9223372036854775808,18446744073709551615,-0.5,100.0,0.0]");
  CHECK(parser.parse("0.1234567890123456789").value()->GetDouble() == 0.1234567890123456789);
}

TEST_CASE("what is stored is read at any depth, without its deepest part") {
  const std::string deep = std::string(10'000, '[') + R"("]\"}")" + std::string(10'000, ']');
  JsonParser parser = parser_for_stored();
  CHECK(parser.parse(R"({"a":)" + deep + R"(,"b":2})")["b"].integer() == 2);
  CHECK_THROWS_AS(parser.parse(std::string(10'000, '[')), BadJson);
}

TEST_CASE("a skipped string may end anywhere in a block") {
  for (std::size_t size = 0; size < 140; ++size)
    for (const std::string end : {"", "\\\\", "\\\"", "\\n"}) {
      const std::string text = R"({"managedFields":[")" + std::string(size, 'x') + end + R"(",""],"b":"\""})";
      REQUIRE(to_json(JsonParser().parse(text)) == R"({"managedFields":[],"b":"\""})");
    }
}

TEST_CASE("skipping managedFields accepts and refuses just what parsing them does") {
  const std::string text =
      R"({"a\"managedFields":[1],"managedFields":[{"k:{\"a\"}":{".":{}},"n":[-1.5,true,null,"\n"]}],"b":2})";
  JsonParser parser;
  CHECK(to_json(parser.parse(text)) == R"({"a\"managedFields":[1],"managedFields":[],"b":2})");
  for (std::size_t at = 0; at < text.size(); ++at) {
    for (const std::string other :
         {"", "\"", "\\", "{", "}", "[", "]", ",", ":", "0", "e", ".", "-", "\n", "\x01", "x"}) {
      const std::string changed = std::string(text).replace(at, 1, other);
      INFO(changed);
      CHECK(parse_error(changed) == parse_error(changed, JsonParser::ManagedFields::keep));
    }
  }
}

TEST_CASE("what an API server passes on is read, though it is not Unicode") {
  JsonParser parser;
  CHECK(parser.parse(R"({"a":"x\ud83dy\ud83d\ude00"})")["a"].text() == "x\uFFFDy\U0001F600");
  CHECK(parser.parse(R"({"managedFields":[{"\ud83d":{}}],"b":2})")["b"].integer() == 2);
  CHECK(parser.parse("{\"a\":\"caf\xE9\",\"b\":2}")["b"].integer() == 2);
  CHECK(parser_for_stored().parse(R"({"a":1e999,"b":2})")["b"].integer() == 2);
}

TEST_CASE("a written string holds no stray byte and nothing that moves a terminal") {
  CHECK(json_string("é\"\\\xFF\x1B\xC2\x9B\xE2\x80\xA8") == "\"é\\\"\\\\\\ufffd\\u001b\\u009b\\u2028\"");
}

}  // namespace allot
