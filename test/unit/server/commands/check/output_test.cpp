#include "checking.h"

namespace allot::checking {

TEST_CASE("a warning that many objects share is told once") {
  std::string manifests;
  for (const auto* name : {"a", "b", "c"}) manifests += pod(name, "1", "x: 1, x: 2");
  const Report report = check(quota("cpu: 9"), manifests);
  CHECK_THAT(report_as_text(report, false),
             Catch::StartsWith("app:2: warning: Pod/a: \"x\" is set again further down, so this one is ignored "
                               "(Likewise Pod/b, Pod/c.) [repeated]\n\n") &&
                 Catch::Contains("3 warnings"));
  CHECK_THAT(report_as_text(report, false, true), Catch::Contains("app:6: warning: Pod/c: "));
}

TEST_CASE("the workload table has the keys that a quota limits") {
  const std::string limited =
      deployment("d", 2, "containers: [{name: c, resources: {limits: {cpu: 2, memory: 1Gi}, requests: {cpu: 1}}}]");
  CHECK_THAT(report_as_text(check(quota("limits.cpu: 9"), limited), false),
             Catch::Contains("pods=2 cpu=2 memory=2Gi limits.cpu=4   pods=3") && !Catch::Contains("limits.memory"));
}

TEST_CASE("a long table keeps the rows that need attention") {
  std::string manifests;
  for (int number = 0; number <= 100; ++number) manifests += deployment(fmt::format("d{}", number), 1);
  const Report report = check(quota("cpu: 100"), manifests);
  CHECK_THAT(report_as_text(report, false), Catch::Contains("Deployment/d100   0/1") && !Catch::Contains("1/1") &&
                                                Catch::Contains("100 of 101 rows of the workload table are left out"));
  CHECK_THAT(report_as_text(report, false, true), Catch::Contains("Deployment/d7     1/1"));
}

TEST_CASE("each JUnit case has a name of its own") {
  const Report report = check("", deployment("d", 1, "containers: [{name: c, resources: {request: {}, limit: {}}}]"));
  CHECK_THAT(report_as_junit(report), Catch::Contains(R"(name="Deployment default/d: unknown-field")") &&
                                          Catch::Contains(R"x(name="Deployment default/d: unknown-field (2)")x"));
}

}  // namespace allot::checking
