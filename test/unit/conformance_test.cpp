#include <catch2/catch.hpp>

#include <fstream>

#include "admission/json.h"
#include "admission/kinds.h"
#include "admission/response.h"
#include "server/judge.h"
#include "source_folder.h"

namespace allot {
namespace {

// Later than every timestamp of the recordings, but for those that are meant to lie ahead.
const WallTime now = *parse_timestamp("2027-01-01T00:00:00Z");

template <class Check>
void for_each_case(const std::string& name, Check check) {
  std::ifstream file(source_folder() + "/test/conformance/" + name + ".jsonl");
  int cases = 0;
  JsonParser parser;
  for (std::string line; std::getline(file, line); ++cases) check(parser.parse(line));
  REQUIRE(cases > 0);
}

std::string resource_of(const Field& object) {
  const std::string_view version = object["apiVersion"].text();
  const std::string_view group =
      version.find('/') == std::string_view::npos ? "" : version.substr(0, version.find('/'));
  if (const Kind* kind = find_kind(group, object["kind"].text())) return std::string(kind->resource);
  std::string plural = object["kind"].string() + "s";
  for (char& letter : plural) letter = static_cast<char>(std::tolower(letter));
  return qualified_resource(plural, group);
}

}  // namespace

TEST_CASE("reviews get the verdicts that Kubernetes gave") {
  const std::string name =
      GENERATE("quota-compute", "quota-limited", "quota-objects", "quota-scopes", "quota-storage", "limitrange",
               "quantities", "random", "volumes", "volumes-legacy", "priority-levels");
  for_each_case(name, [](const Field& recorded) {
    if (!recorded["review"]) return;
    INFO(recorded["name"].text());
    Judge judge({.deny_bindings = true});
    if (recorded["config"]) judge.settings.quota.limited = read_quota_configuration(recorded["config"]);
    for (const Field object : recorded["state"].items())
      judge.state.put(read_object(resource_of(object), object, {.now = now}));

    JsonParser parser;
    const Review review = read_review(parser, to_json(recorded["review"]), now);
    std::string text;
    write_response(review.uid, judge.judge(review, {}), text);
    INFO(text);
    const Field response = parser.parse(text)["response"];
    const Field expected = recorded["expect"];
    CHECK(response["uid"].text() == recorded["review"]["request"]["uid"].text());
    CHECK(response["allowed"].boolean() == expected["allowed"].boolean());
    CHECK(response["status"]["code"].integer().value_or(0) == expected["code"].integer().value_or(0));
    CHECK_THAT(response["status"]["message"].string(), Catch::Contains(expected["message"].string()));
  });
}

TEST_CASE("quantities print as the API server prints them") {
  for_each_case("quantity", [](const Field& recorded) {
    INFO(recorded["text"].text());
    const auto quantity = Quantity::parse(recorded["text"].text());
    CHECK((quantity ? quantity->to_string() : "") == recorded["canonical"].string());
  });
}

TEST_CASE("an amount past the range of a double still has an approximation") {
  CHECK(Quantity::parse("1e40")->to_double() == Approx(1e40));
  CHECK(Quantity::parse("1e500")->to_double() == Approx(1.07e298).epsilon(0.01));
  CHECK(Quantity::parse("-1e1000")->to_double() == Approx(-1.07e298).epsilon(0.01));
}

}  // namespace allot
