#include "quota/handlers/rights.h"

#include <fmt/core.h>

#include "admission/base/text.h"

namespace allot {
namespace {

Verdict ask_about(std::string ns) {
  Verdict verdict =
      Verdict::retry("allot could not ask the authorizer about this change; try again", Verdict::Action::authorize);
  verdict.question = std::move(ns);
  return verdict;
}

}  // namespace

Verdict require_right(Rule rule, const Change& change, const Review& review, const Rights& rights) {
  if (!rights.may_edit_cluster_quotas) return ask_about("");
  if (*rights.may_edit_cluster_quotas) return Verdict::allow();
  for (const std::string& ns : change.leads) {
    const bool* may = find_in(rights.may_edit_shares, ns);
    if (may == nullptr) return ask_about(ns);
    if (*may) return Verdict::allow();
  }
  const std::string or_lead = change.leads.empty() ? ""
                                                   : fmt::format(", or {} in namespace {}", Quota::share_resource_name,
                                                                 join(change.leads, " or "));
  return Verdict::deny(
      {{rule, fmt::format("this {}, which needs the right to update {}{}, and user {} does not have it", change.what,
                          Quota::cluster_resource_name, or_lead, in_quotes(review.user))}});
}

}  // namespace allot
