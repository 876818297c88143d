#include "plain_tree.h"

#include <fmt/format.h>

#include <algorithm>

#include "reviews.h"

namespace allot::plain {
namespace {

constexpr int deepest_share = 8;

std::int64_t amount_or(const Limits& limits, Key key, std::int64_t otherwise) {
  return limits.contains(key) ? limits.at(key) : otherwise;
}

std::int64_t use_of(const Usage& usage, const std::string& ns, Key key) {
  const auto found = usage.find(ns);
  return found == usage.end() ? 0 : found->second[key];
}

std::string_view key_name(Key key, std::string_view cpu_key = "cpu") {
  return key == cpu ? cpu_key : key == pods ? "pods" : "gpu.pool.allot.dev/pods";
}

std::string labels_text(const Labels& labels) {
  std::vector<std::string> members;
  for (const auto& [key, value] : labels) members.push_back(fmt::format("'{}':'{}'", key, value));
  return fmt::to_string(fmt::join(members, ","));
}

// Takes from `namespaces` those that the node selects.
std::vector<std::string> take_picked(std::vector<std::string>& namespaces, const Node& node, const Policy& policy) {
  std::vector<std::string> picked;
  std::erase_if(namespaces, [&](const std::string& ns) {
    const Labels& labels = policy.namespaces.at(ns);
    const bool picks = std::includes(labels.begin(), labels.end(), node.selector.begin(), node.selector.end());
    if (picks) picked.push_back(ns);
    return picks;
  });
  return picked;
}

}  // namespace

Amounts operator+(Amounts left, const Amounts& right) {
  for (const Key key : keys) left[key] += right[key];
  return left;
}

Amounts larger_of(Amounts left, const Amounts& right) {
  for (const Key key : keys) left[key] = std::max(left[key], right[key]);
  return left;
}

std::string Node::text() const {
  const auto list = [&](const Limits& limits, const std::map<Key, int>& percents = {}) {
    std::vector<std::string> members;
    for (const auto& [key, amount] : limits)
      members.push_back(fmt::format("'{}':'{}m'", key_name(key, cpu_key), amount));
    for (const auto& [key, part] : percents) members.push_back(fmt::format("'{}':'{}%'", key_name(key, cpu_key), part));
    return fmt::format("{{{}}}", fmt::join(members, ","));
  };
  std::vector<std::string> raised;
  for (const Raise& raise : raises)
    raised.push_back(fmt::format("{{'by':{},'until':'{}'}}", list(raise.by), format_timestamp(raise.until)));
  const std::string of_its_kind =
      name.first.empty()
          ? "'pools':{'gpu':{'nodeSelector':{'matchLabels':{'gpu':'yes'}}}}"
          : fmt::format("'floor':{},'parent':{{'kind':'{}','namespace':'{}','name':'{}'}}", list(floor),
                        parent.first.empty() ? "ClusterQuota" : "QuotaShare", parent.first, parent.second);
  return fmt::format(
      "{{'metadata':{{'namespace':'{0}','name':'{1}','uid':'{0}/{1}'}},'spec':{{'namespaceSelector':{{'matchLabels':"
      "{{{2}}}}},'hard':{3},'perNamespace':{4},'raises':[{5}],'sharesFrom':'{6}',{7}}}}}",
      name.first, name.second, labels_text(selector), list(hard), list(per_namespace, per_namespace_percent),
      fmt::join(raised, ","), shares_from, of_its_kind);
}

std::shared_ptr<Object> Node::object() const {
  JsonParser parser;
  return read_object(name.first.empty() ? Quota::cluster_resource_name : Quota::share_resource_name,
                     parser.parse(sample::json(text())), {});
}

std::shared_ptr<Object> namespace_object(const std::string& name, const Labels& labels) {
  JsonParser parser;
  auto made =
      read_object("namespaces", parser.parse(sample::json(sample::namespace_text(name, labels_text(labels)))), {});
  made->uid = Uid::from(name);
  return made;
}

Tree::Tree(const Policy& policy, WallTime now) : now_(now) {
  std::vector<std::string> namespaces;
  for (const auto& [ns, labels] : policy.namespaces) namespaces.push_back(ns);
  Amounts funds{};
  for (const auto& [key, amount] : policy.root.hard) funds[key] = amount;
  add(policy, policy.root, take_picked(namespaces, policy.root, policy), funds, 0);
}

std::size_t Tree::add(const Policy& policy, const Node& node, std::vector<std::string> members, Amounts funded,
                      int depth) {
  Branch branch{node.name, node.hard, node.per_namespace, funded, members};
  for (const Node::Raise& raise : node.raises)
    for (const auto& [key, amount] : raise.by) branch.hard.at(key) += now_ < raise.until ? amount : 0;
  for (const auto& [key, part] : node.per_namespace_percent)
    branch.per_namespace[key] = branch.hard.at(key) * part / 100;

  const std::size_t index = branches_.size();
  branches_.emplace_back();
  for (const auto& [name, share] : policy.shares) {
    if (share.parent != node.name || name.first != node.shares_from || depth == deepest_share) continue;
    Amounts given{};
    for (const auto& [key, floor] : share.floor) {
      given[key] = std::min({floor, amount_or(share.hard, key, floor), funded[key]});
      funded[key] -= given[key];
    }
    branch.shares.push_back(add(policy, share, take_picked(members, share, policy), given, depth + 1));
  }
  branch.outside = std::move(members);
  branches_[index] = std::move(branch);
  return index;
}

Amounts Tree::used(const Branch& branch, const Usage& usage) const {
  Amounts sum{};
  for (const std::string& ns : branch.members)
    if (const auto found = usage.find(ns); found != usage.end()) sum = sum + found->second;
  return sum;
}

Amounts Tree::held(const Branch& branch, const Usage& usage) const {
  Amounts sum{};
  for (const std::string& ns : branch.outside)
    if (const auto found = usage.find(ns); found != usage.end()) sum = sum + found->second;
  for (const std::size_t share : branch.shares)
    sum = sum + larger_of(branches_[share].funded, held(branches_[share], usage));
  return sum;
}

bool Tree::is_within_a_floor(const Branch& above, const std::string& ns, Key key, const Usage& usage) const {
  for (const std::size_t index : above.shares) {
    const Branch& share = branches_[index];
    if (std::find(share.members.begin(), share.members.end(), ns) == share.members.end()) continue;
    return held(share, usage)[key] <= share.funded[key] ||
           (used(share, usage)[key] <= share.funded[key] && is_within_a_floor(share, ns, key, usage));
  }
  return false;
}

bool Tree::admits(const std::string& ns, const std::vector<Key>& grown, const Usage& after) const {
  for (const Branch& branch : branches_) {
    if (std::find(branch.members.begin(), branch.members.end(), ns) == branch.members.end()) continue;
    for (const Key key : grown) {
      if (branch.per_namespace.contains(key) && use_of(after, ns, key) > branch.per_namespace.at(key)) return false;
      if (!branch.hard.contains(key)) continue;
      if (used(branch, after)[key] > branch.hard.at(key)) return false;
      if (held(branch, after)[key] > branch.hard.at(key) && !is_within_a_floor(branch, ns, key, after)) return false;
    }
  }
  return true;
}

std::optional<std::string> Tree::excess(const Usage& usage) const {
  for (const Branch& branch : branches_) {
    const Amounts holds = held(branch, usage);
    for (const auto& [key, hard] : branch.hard)
      if (holds[key] > hard)
        return fmt::format("{} uses {}m and holds {}m of {}, and its hard is {}m", branch.name.second,
                           used(branch, usage)[key], holds[key], key_name(key), hard);
    for (const auto& [key, cap] : branch.per_namespace)
      for (const std::string& ns : branch.members)
        if (use_of(usage, ns, key) > cap)
          return fmt::format("namespace {} uses {}m of {}, and {} caps it at {}m", ns, use_of(usage, ns, key),
                             key_name(key), branch.name.second, cap);
  }
  return std::nullopt;
}

}  // namespace allot::plain
