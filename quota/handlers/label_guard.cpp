#include "quota/handlers/label_guard.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"

namespace allot {
namespace {

struct Change {
  std::string what;
  std::vector<std::string> leads;  // The namespaces whose leads may make it, from the nearest.
};

std::optional<std::string> guarded_label_change(const Labels& before, const Labels& after,
                                                const QuotaSettings& settings) {
  for (const Labels* labels : {&after, &before}) {
    auto label =
        std::partition_point(labels->begin(), labels->end(), [](auto& one) { return one.first < own_label_prefix; });
    for (; label != labels->end() && label->first.starts_with(own_label_prefix); ++label)
      if (find_label(before, label->first) != find_label(after, label->first)) return label->first;
  }
  for (const std::string& key : settings.guarded_labels)
    if (find_label(before, key) != find_label(after, key)) return key;
  return std::nullopt;
}

std::vector<std::string> leads_from(const Level* level) {
  std::vector<std::string> leads;
  for (; level != nullptr; level = level->parent)
    if (const std::string& ns = level->quota->division.shares_from; !ns.empty()) leads.push_back(ns);
  return leads;
}

const Level* common_ancestor(const Level* left, const Level* right) {
  while (left != right) {
    const Level*& deeper = left->depth > right->depth ? left : right;
    deeper = deeper->parent;
  }
  return left;
}

std::vector<Change> membership_changes(const Totals& totals, const Labels& before, const Labels& after, bool is_new) {
  const Totals::Memberships was = totals.selecting(before);
  const Totals::Memberships is = totals.selecting(after);
  const auto same_account = [](const Totals::Memberships& memberships, const Membership& membership) {
    const auto found = std::find_if(memberships.begin(), memberships.end(),
                                    [&](const Membership& one) { return one.account == membership.account; });
    return found == memberships.end() ? nullptr : found->level;
  };
  std::vector<Change> changes;
  for (const Membership& membership : was)
    if (same_account(is, membership) == nullptr)
      changes.push_back({"takes the namespace out of " + membership.root().title()});
  for (const Membership& membership : is) {
    const Level* from = same_account(was, membership);
    if (from == membership.level) continue;
    if (from == nullptr || is_new)
      changes.push_back({"puts the namespace into " + (is_new ? *membership.level->quota : membership.root()).title(),
                         leads_from(is_new ? membership.level : nullptr)});
    else
      changes.push_back(
          {fmt::format("moves the namespace from {} to {}", from->quota->title(), membership.level->quota->title()),
           leads_from(common_ancestor(from, membership.level))});
  }
  return changes;
}

Verdict ask(std::string ns) {
  Verdict verdict = Verdict::retry("allot could not ask the authorizer about this change of labels; try again",
                                   Verdict::Action::authorize);
  verdict.question = std::move(ns);
  return verdict;
}

Verdict judge_change(const Change& change, const Review& review, const Rights& rights) {
  if (!rights.may_edit_cluster_quotas) return ask("");
  for (const std::string& ns : change.leads) {
    const bool* may = find_in(rights.may_edit_shares, ns);
    if (may == nullptr) return ask(ns);
    if (*may) return Verdict::allow();
  }
  const std::string or_lead = change.leads.empty() ? ""
                                                   : fmt::format(", or {} in namespace {}", Quota::share_resource_name,
                                                                 join(change.leads, " or "));
  return Verdict::deny({{Rule::namespace_labels,
                         fmt::format("this {}, which needs the right to update {}{}, and user {} does not have it",
                                     change.what, Quota::cluster_resource_name, or_lead, in_quotes(review.user))}});
}

}  // namespace

Verdict judge_namespace_labels(const Totals& totals, const QuotaSettings& settings, const Review& review,
                               const Context& context) {
  const auto* ns = as<Namespace>(review.object);
  if (ns == nullptr || context.rights.may_edit_cluster_quotas.value_or(false)) return Verdict::allow();
  // A new namespace is compared with one that has only the label that the API server gives it.
  const auto* old = as<Namespace>(review.old_object);
  const Labels bare{{std::string(Namespace::name_label), ns->name}};
  const Labels& before = old != nullptr ? old->labels : bare;
  if (before == ns->labels) return Verdict::allow();
  if (!context.synced && context.mode == Mode::enforce)
    return Verdict::retry("allot does not know the ClusterQuotas yet; try again", Verdict::Action::wait);

  if (const auto key = guarded_label_change(before, ns->labels, settings))
    return judge_change({"changes the label " + *key}, review, context.rights);
  for (const Change& change : membership_changes(totals, before, ns->labels, old == nullptr))
    if (Verdict verdict = judge_change(change, review, context.rights); !verdict.allowed()) return verdict;
  return Verdict::allow();
}

}  // namespace allot
