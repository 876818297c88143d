#include "quota/advice/keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "admission/base/text.h"
#include "admission/objects/kinds.h"
#include "admission/objects/storage.h"
#include "quota/meter.h"

namespace allot {
namespace {

constexpr auto plain_keys = std::to_array<std::string_view>(
    {"cpu", "memory", "ephemeral-storage", "requests.cpu", "requests.memory", "requests.storage",
     "requests.ephemeral-storage", "limits.cpu", "limits.memory", "limits.ephemeral-storage", "pods", "services",
     "services.nodeports", "services.loadbalancers", "persistentvolumeclaims", "configmaps", "secrets",
     "replicationcontrollers", "resourcequotas"});

// Kubernetes' own namespaced resources. The list is whole for the groups without a dot, which no CRD can join.
constexpr auto built_in = std::to_array<std::string_view>({"pods",
                                                           "services",
                                                           "persistentvolumeclaims",
                                                           "configmaps",
                                                           "secrets",
                                                           "replicationcontrollers",
                                                           "resourcequotas",
                                                           "limitranges",
                                                           "serviceaccounts",
                                                           "endpoints",
                                                           "podtemplates",
                                                           "deployments.apps",
                                                           "replicasets.apps",
                                                           "statefulsets.apps",
                                                           "daemonsets.apps",
                                                           "controllerrevisions.apps",
                                                           "jobs.batch",
                                                           "cronjobs.batch",
                                                           "horizontalpodautoscalers.autoscaling",
                                                           "poddisruptionbudgets.policy",
                                                           "ingresses.networking.k8s.io",
                                                           "networkpolicies.networking.k8s.io",
                                                           "roles.rbac.authorization.k8s.io",
                                                           "rolebindings.rbac.authorization.k8s.io",
                                                           "endpointslices.discovery.k8s.io",
                                                           "leases.coordination.k8s.io",
                                                           "resourceclaims.resource.k8s.io",
                                                           "resourceclaimtemplates.resource.k8s.io"});

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (letter == to[at - 1] ? 0 : 1);
      diagonal = row[at];
      row[at] = std::min({replaced, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

// The built-in resource whose plural is like that of `resource`, whatever its group.
std::string_view likely_resource(std::string_view resource) {
  std::array<std::string_view, built_in.size()> plurals;
  std::transform(built_in.begin(), built_in.end(), plurals.begin(), plural_of);
  const std::string_view plural = likely_spelling(plural_of(resource), plurals);
  if (plural.empty()) return {};
  return built_in.at(std::find(plurals.begin(), plurals.end(), plural) - plurals.begin());
}

std::string no_effect(std::string_view cause, std::string_view meant) {
  return fmt::format("has no effect: {}.{}", cause, meant.empty() ? "" : fmt::format(" Did you mean {}?", meant));
}

std::optional<std::string> count_mistake(std::string_view resource) {
  if (std::find(built_in.begin(), built_in.end(), resource) != built_in.end()) return std::nullopt;
  if (const Kind* kind = find_kind(resource); kind != nullptr && !kind->namespaced)
    return no_effect("only what is in a namespace is counted", "");
  const std::string_view group = group_of(resource);
  const std::string_view likely = likely_resource(resource);
  const std::string lower = lower_case(resource);
  const bool custom = group.find('.') != group.npos && (likely.empty() || group != group_of(likely)) &&
                      !(group.starts_with("v1.") && group.substr(3) == group_of(likely));
  if (custom && lower == resource) return std::nullopt;
  const std::string_view meant = custom ? lower : likely;
  return no_effect("no such resource is counted", meant.empty() ? "" : std::string(count_prefix).append(meant));
}

std::optional<std::string> class_mistake(const State& state, std::string_view name) {
  if (!state.is_complete(StorageClass::resource_name) || state.get<StorageClass>("", name) != nullptr)
    return std::nullopt;
  std::vector<std::string_view> names;
  state.for_each<StorageClass>("", [&](const StorageClass& known) { names.push_back(known.name); });
  if (names.empty())
    return fmt::format("names the storage class {}, which does not exist: no StorageClass is known.", in_quotes(name));
  const std::string_view meant = likely_spelling(name, names);
  return fmt::format("names the storage class {}, which does not exist.{}", in_quotes(name),
                     meant.empty() ? "" : fmt::format(" Did you mean {}?", meant));
}

// For a key that nothing is measured under.
std::string likely_key(std::string_view key) {
  if (const std::size_t at = key.find(".storageclass"); at != key.npos)
    return fmt::format("{}{}{}", key.substr(0, at), class_infix,
                       key.ends_with("storage") ? "requests.storage" : "persistentvolumeclaims");
  if (const std::string_view plain = likely_spelling(key, plain_keys); !plain.empty()) return std::string(plain);
  for (const std::string_view prefix : {"limits.", "limit.", "request."})
    if (key.starts_with(prefix)) key.remove_prefix(prefix.size());
  const bool extended = key.find('.') < key.find('/') && key.find('/') != key.npos;
  if (extended || is_huge_pages(key) || key == "storage") {
    std::string request = fmt::format("requests.{}", key);
    if (Meter(request).what != Meter::What::nothing) return request;
  }
  const std::string_view resource = likely_resource(key.substr(key.find('/') + 1));
  return resource.empty() ? "" : std::string(count_prefix).append(resource);
}

}  // namespace

std::string_view likely_spelling(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t longest_name = 253;
  if (word.size() > longest_name) return {};
  const std::string lower = lower_case(word);
  std::string_view best;
  std::size_t least = word.size() < 4 ? 2 : word.size() < 10 ? 3 : 4;  // Short words are all alike.
  for (const std::string_view candidate : candidates) {
    if (candidate.size() >= word.size() + least) continue;
    if (const std::size_t distance = edit_distance(lower, lower_case(candidate)); distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::optional<std::string> key_mistake(const State& state, std::string_view key) {
  if (key.starts_with(count_prefix)) return count_mistake(key.substr(count_prefix.size()));
  if (Meter(key).what == Meter::What::nothing) return no_effect("nothing is measured under that name", likely_key(key));
  if (const std::size_t at = key.find(class_infix); at != key.npos) return class_mistake(state, key.substr(0, at));
  return std::nullopt;
}

}  // namespace allot
