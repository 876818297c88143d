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

}  // namespace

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
