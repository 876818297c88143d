#include "checking.h"

namespace allot::checking {
namespace {

std::string helm_hook(const std::string& events, const std::string& manifest, const std::string& more = "") {
  return with("annotations", "helm.sh/hook: '" + events + "', " + more, manifest);
}

std::string of_release(const std::string& manifest, const std::string& more = "") {
  return with("annotations", "meta.helm.sh/release-name: shop, " + more, manifest);
}

std::string revisions(int first, int last) {
  std::string secrets;
  for (int number = first; number <= last; ++number)
    secrets += object("v1", "Secret", fmt::format("sh.helm.release.v1.shop.v{}", number), "");
  return secrets;
}

Report upgrade(const std::string& stored, const std::string& manifests) {
  return check(stored, manifests, {.release = "shop"});
}

}  // namespace

TEST_CASE("a Helm hook must fit beside the release of its time") {
  struct Row {
    std::string events, cpu;
    bool fits;
  };
  const Row rows[] = {{"pre-upgrade", "1", true},  {"pre-upgrade", "1001m", false},
                      {"post-upgrade", "3", true}, {"post-upgrade", "3001m", false},
                      {"pre-install", "9", true},  {"Pre-Install, pre-upgrade", "2", false},
                      {"pre-delete", "9", true},   {"test", "9", true}};
  for (const Row& row : rows) {
    INFO(row.events << " " << row.cpu);
    const Report report = upgrade(quota("cpu: 4") + of_release(deployment("d", 3)),
                                  deployment("d", 1) + helm_hook(row.events, job("h", row.cpu)));
    CHECK(rules(report) == (row.fits ? Lines{} : Lines{"h: hook-does-not-fit"}));
    CHECK(used(report) == "cpu=1");
  }
}

TEST_CASE("Helm's hooks run by weight, and stay unless they are deleted on success") {
  const std::string one_job = quota("count/jobs.batch: 1");
  const std::string first = helm_hook("pre-install", job("a", "1"));
  CHECK(rules(upgrade(one_job, first + helm_hook("pre-install", job("b", "1")))) == Lines{"b: exceeded-quota"});
  CHECK(rules(upgrade(one_job, first + helm_hook("pre-install", job("b", "1"), "helm.sh/hook-weight: '-1'"))) ==
        Lines{"a: exceeded-quota"});
  CHECK(used(upgrade(one_job, first)) == "count/jobs.batch=1");
  CHECK(used(upgrade(one_job, helm_hook("pre-install", job("a", "1"), "helm.sh/hook-delete-policy: hook-succeeded"))) ==
        "count/jobs.batch=0");
}

TEST_CASE("an upgrade removes what its release made and the manifests lack") {
  const auto service = [](const std::string& name) { return object("v1", "Service", name, "spec: {}"); };
  const std::string stored = quota("services: 9") + of_release(service("goes")) + of_release(service("stays")) +
                             service("foreign") + of_release(service("kept"), "helm.sh/resource-policy: keep");
  CHECK(used(check(stored, service("stays"))) == "services=4");
  CHECK(used(upgrade(stored, service("stays"))) == "services=3");
  // Pods can wait for the room of what goes, and other objects cannot.
  CHECK(rules(upgrade(quota("cpu: 2") + of_release(deployment("old", 2)), deployment("new", 2))).empty());
  CHECK(rules(upgrade(quota("services: 1") + of_release(service("old")), service("new"))) ==
        Lines{"new: exceeded-quota"});
}

TEST_CASE("a hook that is no Job keeps its pods, and Helm does not wait for it") {
  const std::string database = helm_hook("pre-install", deployment("db", 2), "helm.sh/hook-weight: '-1'");
  CHECK(used(upgrade(quota("cpu: 3"), database)) == "cpu=2");
  CHECK(rules(upgrade(quota("cpu: 3"), database + helm_hook("pre-install", job("j", "1")))).empty());
  CHECK(rules(upgrade(quota("cpu: 3"), database + helm_hook("pre-install", job("j", "2")))) ==
        Lines{"j: hook-does-not-fit"});
  const Report too_large = upgrade(quota("cpu: 2"), helm_hook("post-install", deployment("db", 3)));
  CHECK(rules(too_large) == Lines{"db: pods-do-not-fit"});
  CHECK_THAT(findings(too_large).at(0), Catch::EndsWith("Raise q to 3."));
  CHECK(used(upgrade(quota("cpu: 3"), helm_hook("pre-install", deployment("db", 2),
                                                "helm.sh/hook-delete-policy: hook-succeeded"))) == "cpu=0");
}

TEST_CASE("a leftover hook is replaced only under before-hook-creation, which is the default") {
  const auto migration = [](const std::string& cpu, const std::string& policy,
                            const std::string& event = "pre-upgrade") {
    return helm_hook(event, job("j", cpu), policy.empty() ? "" : "helm.sh/hook-delete-policy: '" + policy + "'");
  };
  const std::string stored = quota("cpu: 2") + revisions(1, 1) + migration("2", "hook-succeeded");
  CHECK(upgrade(stored, migration("1", "")).findings.empty());
  CHECK(upgrade(stored, migration("1", "hook-succeeded,before-hook-creation")).findings.empty());
  CHECK(upgrade(stored, migration("1", "hook-succeeded", "pre-install")).findings.empty());
  CHECK(rules(upgrade(stored, migration("1", "hook-succeeded"))) == Lines{"j: leftover-hook", "j: immutable"});
  const Report unchanged = upgrade(stored, migration("2", "hook-succeeded"));
  CHECK(rules(unchanged).empty());
  CHECK(rules(unchanged, Severity::warning) == Lines{"j: leftover-hook"});
}

TEST_CASE("a full history needs room for one more Secret") {
  CHECK_THAT(findings(upgrade(quota("secrets: 10") + revisions(1, 10), pod("p", "1"))).at(0),
             Catch::Contains("one more Secret"));
  CHECK(rules(upgrade(quota("secrets: 11") + revisions(1, 10), pod("p", "1"))).empty());
}

TEST_CASE("Helm keeps the Secrets of ten revisions") {
  CHECK(used(upgrade(quota("secrets: 20"), pod("p", "1"))) == "secrets=1");
  CHECK(used(upgrade(quota("secrets: 20") + revisions(1, 9), pod("p", "1"))) == "secrets=10");
  CHECK(used(upgrade(quota("secrets: 20") + revisions(3, 14), pod("p", "1"))) == "secrets=10");
  CHECK(rules(upgrade(quota("secrets: 3") + revisions(7, 9), pod("p", "1"))) ==
        Lines{"sh.helm.release.v1.shop.v10: exceeded-quota"});
}

}  // namespace allot::checking
