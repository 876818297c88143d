#include "quota/handlers/namespaces/label_guard.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "quota/handlers/policy/lead_edits.h"
#include "quota/handlers/rights.h"

namespace allot {
namespace {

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

// The highest level that would hold more than it may grow to, if the namespace took its usage to another share.
std::optional<std::pair<std::size_t, std::string>> overdraft_of_move(const Viewer& viewer, const Membership& to,
                                                                     const Level& from, const std::string& ns) {
  const Member* member = find_in(to.account->members(), ns);
  if (member == nullptr) return std::nullopt;
  const QuotaView left = viewer.path({to.account, &from, nullptr});
  const QuotaView entered = viewer.path(to);
  const std::size_t shared = common_ancestor(&from, to.level)->depth + 1;
  const auto below = [&](const QuotaView& view) { return std::span(view.path).first(view.path.size() - shared); };
  Overdraft highest;
  for (std::uint32_t meter = 0; meter < member->usage.size(); ++meter) {
    const Quantity moved = member->usage[meter].taken(&Tally::all);
    Overdraft of_the_leads_own;
    const Quantity change = pass_up(below(left), meter, moved * -1, of_the_leads_own) +
                            pass_up(below(entered), meter, moved, of_the_leads_own);
    pass_up(std::span(entered.path).last(shared), meter, change, highest);
  }
  if (highest.level == nullptr) return std::nullopt;
  return std::pair(highest.level->depth, say_overdraft(highest));
}

// The lead of a level may take that level past its limit, and no level above it.
Change move_between_shares(const Viewer& viewer, const Membership& to, const Level& from, const std::string& ns) {
  Change change{fmt::format("moves the namespace from {} to {}", from.quota->title(), to.level->quota->title())};
  const Level* lowest = common_ancestor(&from, to.level);
  if (const auto overdraft = overdraft_of_move(viewer, to, from, ns); overdraft && overdraft->first < lowest->depth) {
    while (lowest->depth > overdraft->first) lowest = lowest->parent;
    change.what += " and " + overdraft->second;
  }
  change.leads = leads_from(lowest);
  return change;
}

// Whoever could choose the value could choose their cap.
void add_capped_labels(const Level* level, const Labels& before, const Labels& after, std::vector<Change>& changes) {
  for (; level != nullptr; level = level->parent)
    for (const CapByLabel& cap : level->caps)
      if (!cap.spec->is_of_pods && find_label(before, cap.spec->label) != find_label(after, cap.spec->label))
        changes.push_back(
            {fmt::format("changes the label {}, by which {} caps usage", cap.spec->label, level->quota->title()),
             leads_from(level)});
}

std::vector<Change> membership_changes(const Totals& totals, const Viewer& viewer, const Labels& before,
                                       const Namespace& ns, bool is_new) {
  const Labels& after = ns.labels;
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
    if (from != nullptr) add_capped_labels(membership.level, before, after, changes);
    if (from == membership.level) continue;
    if (from == nullptr || is_new)
      changes.push_back({"puts the namespace into " + (is_new ? *membership.level->quota : membership.root()).title(),
                         leads_from(is_new ? membership.level : nullptr)});
    else
      changes.push_back(move_between_shares(viewer, membership, *from, ns.name));
  }
  return changes;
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
    return require_right(Rule::namespace_labels, {"changes the label " + *key}, review, context.rights);
  for (const Change& change : membership_changes(totals, {totals.books().state, settings}, before, *ns, old == nullptr))
    if (Verdict verdict = require_right(Rule::namespace_labels, change, review, context.rights); !verdict.allowed())
      return verdict;
  return Verdict::allow();
}

}  // namespace allot
