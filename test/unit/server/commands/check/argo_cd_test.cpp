#include "checking.h"

namespace allot::checking {
namespace {

std::string argo_hook(const std::string& event, const std::string& manifest, const std::string& more = "") {
  return with("annotations", "argocd.argoproj.io/hook: " + event + ", " + more, manifest);
}

std::string in_wave(int wave, const std::string& manifest) {
  return with("annotations", fmt::format("argocd.argoproj.io/sync-wave: '{}'", wave), manifest);
}

std::string of_app(const std::string& manifest) { return with("labels", "app: shop", manifest); }

Report sync_and_prune(const std::string& stored, const std::string& manifests, std::string_view selector = "app=shop") {
  return check(stored, manifests, {.prune = parse_label_selector(selector)});
}

}  // namespace

TEST_CASE("a hook of Argo CD must fit beside the application of its time") {
  struct Row {
    std::string event, cpu;
    bool fits;
  };
  const Row rows[] = {{"PreSync", "1", true},   {"PreSync", "1001m", false}, {"Sync", "3", true},
                      {"Sync", "3001m", false}, {"PostSync", "3", true},     {"PostSync", "3001m", false},
                      {"Skip", "9", true},      {"SyncFail", "9", true},     {"PostDelete", "9", true}};
  for (const Row& row : rows) {
    INFO(row.event << " " << row.cpu);
    const Report report =
        check(quota("cpu: 4") + deployment("d", 3), deployment("d", 1) + argo_hook(row.event, job("h", row.cpu)));
    CHECK(rules(report) == (row.fits ? Lines{} : Lines{"h: hook-does-not-fit"}));
    CHECK(used(report) == "cpu=1");
    if (!row.fits)
      CHECK_THAT(findings(report).at(0), Catch::StartsWith("h: Argo CD would wait in vain for this " + row.event));
  }
  CHECK(used(check(quota("cpu: 4"), argo_hook("Skip", deployment("d", 3)))) == "cpu=0");
  CHECK(used(check(quota("cpu: 4"), argo_hook("Skip", deployment("d", 3)), {.release = "shop"})) == "cpu=3");
}

TEST_CASE("a wave has only the room that earlier waves leave") {
  const std::string stored = quota("cpu: 3") + deployment("old", 3);
  CHECK(rules(check(stored, deployment("new", 2) + deployment("old", 1))).empty());
  CHECK(rules(check(stored, deployment("new", 2) + in_wave(-1, deployment("old", 1)))).empty());
  CHECK(rules(check(stored, deployment("new", 2) + in_wave(1, deployment("old", 1)))) == Lines{"new: pods-do-not-fit"});
  CHECK(rules(check(stored, deployment("new", 2) + in_wave(-1, quota("cpu: 5")))).empty());
  CHECK(rules(check(stored, deployment("new", 2) + in_wave(1, quota("cpu: 5, pods: 9")))) ==
        Lines{"new: pods-do-not-fit"});
  CHECK(rules(check(stored, argo_hook("PreSync", job("h", "1")) + quota("cpu: 5"))) == Lines{"h: hook-does-not-fit"});
  // With no quota stored, the one among the manifests is what the user asks about.
  CHECK(rules(check("", deployment("new", 2) + in_wave(1, quota("cpu: 1")))) == Lines{"new: pods-do-not-fit"});
}

TEST_CASE("a Job of an earlier wave ends before the next wave starts") {
  CHECK(rules(check(quota("cpu: 2"), in_wave(-1, job("j", "2")) + deployment("d", 2))).empty());
  const Report blocked = check(quota("cpu: 2") + deployment("d", 2), in_wave(-1, job("j", "1")) + deployment("d", 1));
  CHECK_THAT(findings(blocked).at(0), Catch::StartsWith("j: Argo CD would wait in vain for this Job of wave -1: "));
}

TEST_CASE("a Job that the tool makes anew may change") {
  const std::string stored = quota("cpu: 2") + job("j", "2");
  CHECK(rules(check(stored, job("j", "1"))) == Lines{"j: immutable"});
  for (const auto* annotation : {"argocd.argoproj.io/sync-options: 'Force=true,Replace=true'",
                                 "kustomize.toolkit.fluxcd.io/force: enabled", "argocd.argoproj.io/hook: Sync"})
    CHECK(check(stored, with("annotations", annotation, job("j", "1"))).findings.empty());
}

TEST_CASE("a pruned workload gives its room to the one that replaces it") {
  const auto renamed = [](const std::string& annotations, std::string_view selector = "app=shop") {
    return rules(sync_and_prune(quota("cpu: 2") + with("annotations", annotations, of_app(deployment("old", 2))),
                                deployment("new", 2), selector));
  };
  const Lines no_room{"new: pods-do-not-fit"};
  CHECK(renamed("").empty());
  CHECK(renamed("", "app=blog") == no_room);
  CHECK(
      renamed("argocd.argoproj.io/tracking-id: 'blog:apps/Deployment:default/old'", "argocd.argoproj.io/instance=blog")
          .empty());
  CHECK(renamed("argocd.argoproj.io/sync-options: Prune=false") == no_room);
  CHECK(renamed("argocd.argoproj.io/sync-options: PruneLast=true") == no_room);
  CHECK(renamed("kustomize.toolkit.fluxcd.io/prune: disabled") == no_room);
}

TEST_CASE("pruning leaves what the manifests have, and what controllers made") {
  const std::string stored = quota("persistentvolumeclaims: 9") + of_app(claim("goes", "1Gi")) +
                             of_app(claim("stays", "1Gi")) + of_app(claim("data-db-0", "1Gi")) +
                             claim("foreign", "1Gi");
  CHECK(used(sync_and_prune(stored, claim("stays", "1Gi"))) == "persistentvolumeclaims=3");
}

}  // namespace allot::checking
