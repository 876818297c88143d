#include <catch2/catch.hpp>

#include "admission/json/parser.h"
#include "admission/json/writer.h"
#include "admission/response.h"
#include "recordings.h"
#include "server/judge/judge.h"
#include "server/manifests/kind_names.h"
#include "server/manifests/objects.h"

namespace allot {
namespace {

// Later than every timestamp of the recordings, but for those that are meant to lie ahead.
const WallTime now = *parse_timestamp("2027-01-01T00:00:00Z");

ObjectPtr stored(const Field& object) {
  const Manifest manifest{.object = object, .api_version = object["apiVersion"].text(), .kind = object["kind"].text()};
  const auto read = read_manifest_object(manifest, "", now);
  if (read->resource.empty()) CustomKinds().place(manifest.group(), manifest.kind, *read);
  return read;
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
    for (const Field object : recorded["state"].items()) judge.state.put(stored(object));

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
