#include "quota/label_guard.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/objects/cluster_objects.h"

namespace allot {
namespace {

std::optional<std::string> own_label_change(const Labels& before, const Labels& after) {
  for (const Labels* labels : {&after, &before})
    for (const auto& [key, value] : *labels)
      if (key.starts_with(own_label_prefix) && find_label(before, key) != find_label(after, key))
        return "changes the label " + key;
  return std::nullopt;
}

std::optional<std::string> membership_change(const Totals& totals, const Labels& before, const Labels& after) {
  const auto was_in = totals.selecting(before);
  const auto is_in = totals.selecting(after);
  for (const Account* account : was_in)
    if (std::find(is_in.begin(), is_in.end(), account) == is_in.end())
      return "takes the namespace out of ClusterQuota " + account->quota->name;
  for (const Account* account : is_in)
    if (std::find(was_in.begin(), was_in.end(), account) == was_in.end())
      return "puts the namespace into ClusterQuota " + account->quota->name;
  return std::nullopt;
}

}  // namespace

Verdict judge_namespace_labels(const Totals& totals, const Review& review, const Context& context) {
  const auto* ns = as<Namespace>(review.object);
  if (ns == nullptr || context.may_edit_cluster_quotas.value_or(false)) return Verdict::allow();
  // A new namespace is compared with one that has only the label that the API server gives it.
  const auto* old = as<Namespace>(review.old_object);
  const Labels before = old != nullptr ? old->labels : Labels{{std::string(Namespace::name_label), ns->name}};
  if (before == ns->labels) return Verdict::allow();
  if (!context.synced && context.mode == Mode::enforce)
    return Verdict::retry("allot does not know the ClusterQuotas yet; try again", Verdict::Action::wait);

  auto change = own_label_change(before, ns->labels);
  if (!change) change = membership_change(totals, before, ns->labels);
  if (!change) return Verdict::allow();
  if (!context.may_edit_cluster_quotas)
    return Verdict::retry("allot could not ask the authorizer about this change of labels; try again",
                          Verdict::Action::authorize);
  return Verdict::deny({fmt::format("this {}, which needs the right to update {}, and user {} does not have it",
                                    *change, Quota::cluster_resource_name, in_quotes(review.user))});
}

}  // namespace allot
