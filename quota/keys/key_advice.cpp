#include "quota/keys/key_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "admission/base/spelling.h"
#include "admission/base/text.h"
#include "admission/kinds/storage/storage_class.h"
#include "admission/known_kinds.h"
#include "quota/keys/counted_keys.h"

namespace allot {
namespace {

std::string no_effect(std::string_view cause, std::string_view meant) {
  return fmt::format("has no effect: {}.{}", cause, meant.empty() ? "" : fmt::format(" Did you mean {}?", meant));
}

std::optional<std::string> count_mistake(std::string_view resource) {
  if (can_be_counted(resource)) return std::nullopt;
  if (find_kind(resource) != nullptr) return no_effect("only what is in a namespace is counted", "");
  const std::string meant = looks_custom(resource) ? lower_case(resource) : std::string(likely_resource(resource));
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
  std::vector<std::string_view> plain_keys;
  for (const StandardKey& standard : standard_keys()) plain_keys.push_back(standard.text);
  if (const std::string_view plain = likely_spelling(key, plain_keys); !plain.empty()) return std::string(plain);
  for (const std::string_view prefix : {"limits.", "limit.", "request."})
    if (key.starts_with(prefix)) key.remove_prefix(prefix.size());
  const bool extended = key.find('.') < key.find('/') && key.find('/') != key.npos;
  if (extended || is_huge_pages(key) || key == "storage") {
    std::string request = fmt::format("requests.{}", key);
    if (!QuotaKey(request).counts_nothing()) return request;
  }
  const std::string_view resource = likely_resource(key.substr(key.find('/') + 1));
  return resource.empty() ? "" : std::string(count_prefix).append(resource);
}

// For a key that seems meant for a pool, and measures nothing.
std::optional<std::string> pool_key_mistake(std::string_view key) {
  const std::size_t end = key.find(".allot.dev/");
  if (end == key.npos || !QuotaKey(key).counts_nothing()) return std::nullopt;
  const std::string rest(key.substr(key.find('/', end) + 1));
  const std::string prefix = fmt::format("{}{}", key.substr(0, key.find('.')), pool_infix);
  for (const std::string& meant : {prefix + rest, prefix + likely_key(rest)})
    if (!QuotaKey(meant).counts_nothing()) return no_effect("nothing is measured under that name", meant);
  return no_effect("a pool limits only what pods use", "");
}

}  // namespace

std::optional<std::string> why_without_effect(const QuotaKey& key, bool in_cluster_quota) {
  const std::string_view text = key.text;
  if (key.needs_cluster_quota() && !in_cluster_quota) {
    if (!key.pool.empty()) return no_effect("only a ClusterQuota has pools", "");
    return no_effect(key.measure == QuotaKey::Measure::unit ? "only a ClusterQuota has units"
                                                            : "only what is in a namespace is counted",
                     "");
  }
  if (key.measure == QuotaKey::Measure::unit || key.measure == QuotaKey::Measure::namespaces) return std::nullopt;
  // OpenShift's own admission keeps these.
  if (text.starts_with("openshift.io/"))
    return in_cluster_quota ? std::optional(no_effect("only OpenShift's own quotas count it", "")) : std::nullopt;
  if (auto mistake = pool_key_mistake(text)) return mistake;
  if (text.starts_with(count_prefix)) return count_mistake(text.substr(count_prefix.size()));
  if (key.counts_nothing()) return no_effect("nothing is measured under that name", likely_key(text));
  return std::nullopt;
}

std::optional<std::string> key_mistake(const State& state, const QuotaKey& key, bool in_cluster_quota) {
  if (auto mistake = why_without_effect(key, in_cluster_quota)) return mistake;
  return key.resource == "persistentvolumeclaims" && !key.subject.empty() ? class_mistake(state, key.subject)
                                                                          : std::nullopt;
}

}  // namespace allot
