#include <catch2/catch.hpp>

#include <fstream>

#include "admission/base/text.h"
#include "admission/json/writer.h"
#include "admission/kinds/pods/pod.h"
#include "admission/response.h"
#include "reviews.h"
#include "source_folder.h"

namespace allot {
namespace {

using namespace sample;

Quantity amount(const std::string& text) { return Quantity::parse(text).value(); }

// "allowed", or the code of the denial, or "HTTP 400".
std::string outcome(Judge& judge, const Field& document) {
  try {
    const Verdict verdict = judge.judge(read_review(document, {}), {});
    return verdict.allowed() ? "allowed" : std::to_string(verdict.code);
  } catch (const BadInput&) {
    return "HTTP 400";
  }
}

void for_each_value(rapidjson::Value& value, const std::string& path,
                    const std::function<void(rapidjson::Value&, const std::string&)>& visit) {
  visit(value, path);
  if (value.IsArray())
    for (auto& item : value.GetArray()) for_each_value(item, path + "[]", visit);
  if (value.IsObject())
    for (auto& member : value.GetObject()) for_each_value(member.value, path + "." + member.name.GetString(), visit);
}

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

TEST_CASE("sums are exact at any size") {
  CHECK((amount("9223372036854775807") + amount("1")).to_string() == "9223372036854775808");
  CHECK((amount("1e100") + amount("1n") - amount("1e100")).to_string() == "1e-9");
  CHECK((amount("7Ei") * 2'000'000'000 * 2'000'000'000).times_fitting(amount("7Ei")) == 4'000'000'000'000'000'000);
  CHECK(amount("1e100") > amount("9e99"));
  CHECK(amount("1e1000").times_fitting(amount("1m")) == std::numeric_limits<std::int64_t>::max());
  Quantity doubled = amount("1e26");
  for (int times = 0; times < 40; ++times) doubled += Quantity(doubled);
  CHECK(doubled.to_string() == "109951162777600e24");
  CHECK(amount("1e1000").to_string() == "10e999");
  CHECK(amount("1099511627776e998").to_string() == "109951162777600e996");
  CHECK(amount(std::string(200, '7') + "000E").to_string() == std::string(200, '7') + "000E");
  CHECK(!Quantity::parse("1e1001"));
  CHECK(!Quantity::parse("1e-99999999999999999999"));
  CHECK(Quantity::parse(std::string(256, '9')));
  CHECK(!Quantity::parse(std::string(257, '9')));
}

TEST_CASE("pods share their sums only where they print alike") {
  const auto footprint = [](const std::string& cpu) { return as<Pod>(pod({.name = "p", .cpu = cpu}))->footprint; };
  CHECK(&*footprint("1024") == &*footprint("1024"));
  for (const std::string cpu : {"1024", "1Ki", "+1024", "1024"})
    CHECK(footprint(cpu)->requests.find("cpu")->to_string() == cpu);
}

TEST_CASE("pods share the name of their node, and each keeps its own among more nodes than are remembered") {
  const auto on = [](const std::string& node) {
    return as<Pod>(pod({.name = "p", .more_spec = "'nodeName':'" + node + "',"}))->node_name;
  };
  const SharedName first = on("first");
  CHECK(first.is(on("first")));
  CHECK(on("")->empty());

  std::vector<SharedName> names;
  for (std::size_t node = 0; node < 50'000; ++node) names.push_back(shared_name(std::to_string(node)));
  std::size_t kept = 0;
  while (kept < names.size() && *names[kept] == std::to_string(kept)) ++kept;
  CHECK(kept == names.size());
  CHECK(first == on("first"));
}

TEST_CASE("an error names the field and the cause") {
  CHECK_THROWS_WITH(quota("'memory':'2GB'"),
                    "spec.hard.memory: \"2GB\" is not a quantity (write it like 500m, 2G or 2Gi)");
  CHECK_THROWS_WITH(pod({.name = "p", .cpu = "-1"}),
                    "spec.containers[0].resources.requests.cpu: \"-1\" must be greater than or equal to 0");
  CHECK_THROWS_WITH(object("pods", "{'spec':{'containers':{}}}"), "spec.containers: expected a list, found an object");
  CHECK_THROWS_WITH(team_quota("", "{'team':'x'}"),
                    "spec.namespaceSelector.team: is not a field of a selector (use matchLabels or matchExpressions)");

  const auto read_config = [](const std::string& entry) {
    JsonParser parser;
    return read_quota_configuration(parser.parse(
        json("{'apiVersion':'apiserver.config.k8s.io/v1','kind':'ResourceQuotaConfiguration','limitedResources':[" +
             entry + "]}")));
  };
  CHECK_THROWS_WITH(read_config("{'matchContains':['x']}"), "limitedResources[0].resource: is required");
  CHECK_THROWS_WITH(read_config("{'resource':'pods','matchContain':['x']}"),
                    Catch::StartsWith("limitedResources[0].matchContain: is not a known field"));
  CHECK_THROWS_WITH(read_config("{'resource':'pods','matchScopes':[{'scopeName':'PriorityClass','operator':'In'}]}"),
                    "limitedResources[0].matchScopes[0].values: must have a value for In");
}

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

TEST_CASE("no missing or mistyped field of a review lets a pod past its quota") {
  std::ifstream file(source_folder() + "/test/benchmark/pod-review.json");
  rapidjson::Document document;
  document.Parse(std::string(std::istreambuf_iterator<char>(file), {}).c_str());
  Judge judge;
  judge.state.put(quota("'pods':'0'", "bench"));
  REQUIRE(outcome(judge, Field(document)) == "403");

  rapidjson::Document others;
  others.Parse(R"([null, true, 7, 1.5, "", [], {}, [null], [[]]])");
  int refused_as_unreadable = 0;
  for_each_value(document, "", [&](rapidjson::Value& value, const std::string& path) {
    for (auto& other : others.GetArray()) {
      value.Swap(other);
      const std::string found = outcome(judge, Field(document));
      if (found == "allowed") FAIL_CHECK(path << " = " << to_json(Field(value)));
      if (found != "403") ++refused_as_unreadable;
      value.Swap(other);
    }
  });
  CHECK(refused_as_unreadable > 100);
}

TEST_CASE("what is stored but unreadable can still lose a finalizer") {
  Judge judge;
  judge.state.put(quota("'pods':'0'"));
  const std::string unreadable = pod_text({.name = "p", .cpu = "1e5000"});
  CHECK(judge.judge(write("pods", unreadable), {}).code == 400);
  CHECK(judge.judge(write("pods", unreadable, unreadable), {}).allowed());
  CHECK(judge.judge(write("pods", pod_text({.name = "p", .cpu = "2e5000"}), unreadable, "resize"), {}).code == 400);
}

TEST_CASE("users' text stays text") {
  CHECK(printable("a\nb\x1b[31m\xff\xc2\x85 é") == "a\\nb\\x1b[31m\\xff\\x85 é");
  CHECK(printable("éééé", 7) == "éé...");
  std::string text;
  write_response("\"\xff", Verdict::retry("two\nlines \"x\""), text);
  CHECK(text ==
        R"({"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"\"\ufffd","allowed":false,)"
        R"("status":{"status":"Failure","code":429,"reason":"TooManyRequests","message":"two\\nlines \"x\"",)"
        R"("details":{"retryAfterSeconds":1}}}})"
        "\n");
}

TEST_CASE("warnings stay within what the API server passes on whole") {
  std::vector<std::string> warnings{"", "twice", "twice"};
  for (int count = 0; count < 100; ++count) warnings.push_back(std::string(98, 'w') + fmt::format("{:02}", count));
  const auto fitted = fit_warnings(warnings);
  CHECK(join(fitted, "").size() <= max_warning_bytes);
  CHECK(fitted.size() == 42);
  CHECK(fitted.back() == "and 60 more: `allot check` lists them all");
}

}  // namespace allot
