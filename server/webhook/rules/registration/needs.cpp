#include "server/webhook/rules/registration/needs.h"

#include <algorithm>

#include "quota/keys/counted_keys.h"
#include "quota/tree/tree.h"

namespace allot {
namespace {

// The ClusterQuota that a share divides. Null if there is none, or if a parent takes no shares from that namespace.
const Quota* stored_root_of(const Quota& share, const StoredQuotas& stored) {
  const Quota* level = &share;
  for (std::size_t depth = 0; level->is_share(); ++depth) {
    const auto parent = level->division.parent ? stored.find(*level->division.parent) : stored.end();
    if (depth > Tree::max_depth || parent == stored.end() || parent->second->division.shares_from != level->ns)
      return nullptr;
    level = parent->second.get();
  }
  return level;
}

// A level's keys include those of its reserve, caps and hours, and the terms of its units.
std::set<std::string> resources_counted_by(const Quota& level) {
  std::set<std::string> resources = further_resources(level);
  for (const QuotaKey& key : level.keys) resources.insert(key.resource);
  return resources;
}

std::set<std::string> labels_read_by(const std::optional<LabelSelector>& selector) {
  std::set<std::string> labels;
  if (selector)
    for (const Requirement& requirement : selector->requirements) labels.insert(requirement.key);
  return labels;
}

bool counts_namespaces(const Quota& level) {
  return std::any_of(level.keys.begin(), level.keys.end(),
                     [](const QuotaKey& key) { return key.measure == QuotaKey::Measure::namespaces; });
}

// Adds what one level of a tree reads to the needs of that tree.
void add_level(const Quota& level, QuotaNeeds& tree, PolicyNeeds& all) {
  const Quota::Division& division = level.division;
  tree.resources.merge(resources_counted_by(level));
  tree.counts_namespaces = tree.counts_namespaces || counts_namespaces(level);
  tree.judges_pod_deletes = tree.judges_pod_deletes || !division.hours.hard.empty();
  tree.has_leads = tree.has_leads || !division.shares_from.empty();
  tree.pod_labels.merge(labels_read_by(division.pod_selector));
  all.guarded_labels.merge(labels_read_by(level.namespace_selector));
  for (const Quota::LabelCap& cap : division.per_label)
    (cap.is_of_pods ? tree.pod_labels : all.guarded_labels).insert(cap.label);
}

}  // namespace

PolicyNeeds find_needs(const StoredQuotas& stored, const QuotaSettings& settings,
                       const std::set<std::string>& watched) {
  PolicyNeeds needs{.guarded_labels = {settings.guarded_labels.begin(), settings.guarded_labels.end()}};
  // Where allot stands in for the ResourceQuota plugin, it is like one more quota, which selects every namespace.
  QuotaNeeds everywhere;
  std::map<QuotaRef, QuotaNeeds> trees;
  for (const auto& [ref, quota] : stored) {
    if (!quota->is_shared()) {
      if (settings.enforce_resource_quota) everywhere.resources.merge(resources_counted_by(*quota));
      continue;
    }
    const Quota* root = stored_root_of(*quota, stored);
    if (root == nullptr || !root->namespace_selector) continue;
    const auto [tree, is_new] = trees.try_emplace(root->ref());
    if (is_new) tree->second = {.namespaces = *root->namespace_selector, .mode = root->division.mode};
    add_level(*quota, tree->second, needs);
  }

  const auto is_unseen = [&](const std::string& resource) {
    return !settings.is_sent(resource) || !can_be_counted(resource) || !watched.contains(resource);
  };
  for (auto& [ref, tree] : trees) {
    std::erase_if(tree.resources, is_unseen);
    needs.quotas.push_back(std::move(tree));
  }
  std::erase_if(everywhere.resources, is_unseen);
  // A limited resource is refused for having no quota, so it need not be watched.
  for (const LimitedResource& limited : settings.limited) everywhere.resources.insert(limited.resource);
  if (!everywhere.resources.empty()) needs.quotas.push_back(std::move(everywhere));
  return needs;
}

}  // namespace allot
