#include "server/commands/check/input/hooks.h"

#include <algorithm>

#include "admission/base/text.h"

namespace allot {
namespace {

using Words = std::vector<std::string>;

Words words_of(const Field& annotation) {
  std::string text = annotation && annotation.value()->IsString() ? lower_case(annotation.text()) : "";
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\n'; });
  return split(text, ',');
}

bool has(const Words& words, std::string_view word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

std::optional<std::int64_t> number_of(const Field& annotation) {
  const Words words = words_of(annotation);
  if (words.empty()) return std::nullopt;
  std::string_view text = words.front();
  if (text.starts_with('+')) text.remove_prefix(1);
  return parse_whole<std::int64_t>(text);
}

}  // namespace

Hook::Hook(const Field& metadata, bool by_helm) {
  const Field annotations = metadata["annotations"];
  if (!by_helm) events = words_of(annotations["argocd.argoproj.io/hook"]);
  is_of_argo_cd = !events.empty();
  if (!is_of_argo_cd) events = words_of(annotations["helm.sh/hook"]);
  weight = number_of(annotations["helm.sh/hook-weight"]).value_or(0);
  if (!by_helm) weight = read_wave(metadata).value_or(weight);

  Words policies = words_of(annotations["helm.sh/hook-delete-policy"]);
  if (!by_helm)
    for (std::string& policy : words_of(annotations["argocd.argoproj.io/hook-delete-policy"]))
      policies.push_back(std::move(policy));
  is_deleted_on_success = has(policies, "hook-succeeded") || has(policies, "hooksucceeded");
  replaces_leftover = policies.empty() || has(policies, "before-hook-creation") || has(policies, "beforehookcreation");
}

std::string Hook::title() const {
  Words spelt = events;
  for (std::string& event : spelt)
    for (const auto* name : {"PreSync", "Sync", "PostSync", "SyncFail", "PreDelete", "PostDelete"})
      if (event == lower_case(name)) event = name;
  return join(spelt, ",");
}

bool Hook::runs(Phase phase, bool is_upgrade, bool is_certain) const {
  if (phase == Phase::test) return has(events, "test") || has(events, "test-success");
  if (phase == Phase::during) return has(events, "sync");
  if (is_of_argo_cd) return has(events, phase == Phase::before ? "presync" : "postsync");
  // With nothing of the release in sight, what is stored may just be hidden, so an upgrade's hooks are judged too.
  const std::string when = phase == Phase::before ? "pre-" : "post-";
  return (!is_upgrade && has(events, when + "install")) ||
         ((is_upgrade || !is_certain) && has(events, when + "upgrade"));
}

bool Hook::is_optional() const {
  const auto ever_runs = [&](Phase phase) { return runs(phase, false, false); };
  return *this && !ever_runs(Phase::before) && !ever_runs(Phase::during) && !ever_runs(Phase::after);
}

std::optional<std::int64_t> read_wave(const Field& metadata) {
  return number_of(metadata["annotations"]["argocd.argoproj.io/sync-wave"]);
}

bool has_sync_option(const Field& metadata, std::string_view option) {
  return has(words_of(metadata["annotations"]["argocd.argoproj.io/sync-options"]), option);
}

bool is_recreated_on_change(const Field& metadata) {
  constexpr std::string_view flux_force = "kustomize.toolkit.fluxcd.io/force";
  return has_sync_option(metadata, "force=true") || has(words_of(metadata["annotations"][flux_force]), "enabled") ||
         has(words_of(metadata["labels"][flux_force]), "enabled");
}

}  // namespace allot
