#include "admission/json/writer.h"
#include "quota/view/hours_json.h"
#include "quota/view/level_json.h"
#include "server/commands/status/overview.h"

namespace allot {
namespace {

using Basis = Overview::Basis;
using Line = LineView;

void write_subject(JsonWriter& out, const Overview::Blocked& subject) {
  out.member("kind", subject.kind);
  out.member("namespace", subject.ns);
  out.member("name", subject.name);
}

std::string_view basis_name(Basis basis) {
  if (basis == Basis::counted) return "counted";
  if (basis == Basis::reported) return "status";
  return basis == Basis::at_least ? "partial" : "none";
}

std::string text_of(const std::optional<Quantity>& amount) { return amount ? amount->to_string() : ""; }

void write_by_key(JsonWriter& out, const Overview::QuotaUsage& quota, std::string_view name, auto text_for) {
  out.object(name, [&] {
    for (const Line& line : quota.lines) out.member_unless_empty(line.key, text_for(line));
  });
}

void write_division(JsonWriter& out, const Overview::QuotaUsage& quota) {
  const auto by_key = [&](std::string_view name, auto text_for) { write_by_key(out, quota, name, text_for); };
  out.member_unless_empty("parent", quota.parent);
  out.member("namespaceCount", quota.members);
  by_key("floor", [](const Line& line) { return line.floor.is_positive() ? line.floor.to_string() : ""; });
  by_key("held", [](const Line& line) { return line.is_known() ? line.held().to_string() : ""; });
  by_key("available", [](const Line& line) { return line.is_known() ? text_of(line.available) : ""; });
  by_key("perNamespace", [](const Line& line) { return text_of(line.per_namespace); });
  out.objects("raises", quota.raises, [&](const Quota::Raise& raise) {
    out.member("by", raise.by);
    out.member("until", format_timestamp(raise.until));
    out.member("reason", raise.reason);
  });
  write_holds(out, quota);
  if (!quota.label_caps.empty())
    out.objects("perLabel", quota.label_caps, [&](const CapView& cap) {
      out.member(cap.is_of_pods ? "pod" : "namespace", cap.label);
      out.member("hard", cap.hard);
      out.member("basis", basis_name(cap.basis));
      write_largest_values(out, cap.largest);
    });
  write_units(out, *quota.quota);
  write_hours(out, quota.hours);
  out.values("wouldRefuse", quota.would_refuse);
  if (const auto& enforced = quota.enforced)
    out.object("enforced", [&] {
      out.member("status", enforced->status);
      out.member("reason", enforced->reason);
      out.member("message", enforced->message);
      out.member("mode", enforced->mode);
      out.member("exempt", enforced->exempt);
      out.member("stale", enforced->stale);
    });
}

// `used` and `free` hold only what is whole, so that a script cannot take a part for it.
void write_quota(JsonWriter& out, const Overview::QuotaUsage& quota) {
  const auto by_key = [&](std::string_view name, auto text_for) { write_by_key(out, quota, name, text_for); };
  out.member("kind", quota.quota->kind());
  out.member("namespace", quota.quota->ns);
  out.member("name", quota.quota->name);
  out.values("scopes", say_scopes(*quota.quota));
  by_key("hard", [](const Line& line) { return text_of(line.hard); });
  by_key("used", [](const Line& line) { return line.is_known() ? line.used.to_string() : ""; });
  by_key("free", [](const Line& line) { return line.is_known() && line.hard ? line.free().to_string() : ""; });
  by_key("usedAtLeast", [](const Line& line) { return line.basis == Basis::at_least ? line.used.to_string() : ""; });
  by_key("basis", [](const Line& line) { return basis_name(line.basis); });
  out.objects("largestUsers", quota.holders, [&](const Holder& user) {
    out.member("name", user.name);
    by_key("used", [&](const Line& line) {
      const Quantity& used = quota.used_by(user, line);
      return used.is_zero() ? "" : used.to_string();
    });
  });
  if (quota.quota->is_shared()) write_division(out, quota);
}

void write_reserve_holder(JsonWriter& out, const Overview::ReserveHolder& holder) {
  out.member("kind", holder.workload->kind());
  out.member("namespace", holder.workload->ns);
  out.member("name", holder.workload->name);
  out.member("quota", holder.quota->title());
  out.member("extraPods", holder.extra_pods);
  out.member("used", holder.used);
  out.member("since", format_timestamp(holder.since));
  out.member("lasting", holder.is_lasting);
}

void write_ranking(JsonWriter& out, const Overview::Ranking& ranking) {
  out.member("kind", ranking.quota->kind());
  out.member("namespace", ranking.quota->ns);
  out.member("name", ranking.quota->name);
  out.member("resource", ranking.line.key);
  out.objects("holders", ranking.holders, [&](const Overview::Ranking::Entry& holder) {
    out.member("name", holder.name);
    out.member("depth", holder.depth);
    out.member("used", holder.used.to_string());
  });
}

}  // namespace

std::string overview_as_json(const Overview& overview) {
  return json_object(
             [&](JsonWriter& out) {
               out.objects("quotas", overview.quotas,
                           [&](const Overview::QuotaUsage& quota) { write_quota(out, quota); });
               out.objects("room", overview.rooms, [&](const Overview::Room& room) {
                 out.member("name", room.quota);
                 out.member("available", room.available);
               });
               for (const auto& [name, workloads] :
                    {std::pair("blocked", &overview.blocked), std::pair("atRisk", &overview.at_risk)})
                 out.objects(name, *workloads, [&](const Overview::Blocked& workload) {
                   write_subject(out, workload);
                   out.member("replicas", workload.replicas);
                   out.member("fit", workload.fit);
                   out.values("reasons", workload.reasons);
                 });
               out.objects("notJudged", overview.not_judged, [&](const Overview::Blocked& workload) {
                 write_subject(out, workload);
                 out.values("reasons", workload.reasons);
               });
               out.objects("inReserve", overview.in_reserve,
                           [&](const Overview::ReserveHolder& one) { write_reserve_holder(out, one); });
               out.objects("nodes", overview.nodes, [&](const Overview::NodeVolumes& node) {
                 out.member("name", node.node);
                 out.member("driver", node.driver);
                 out.member("limit", node.limit);
                 out.member("used", node.used);
                 out.member("basis", basis_name(overview.nodes_basis));
               });
               if (overview.is_whole_cluster) out.values("uncovered", overview.uncovered);
               if (overview.rankings)
                 out.objects("rankings", *overview.rankings,
                             [&](const Overview::Ranking& one) { write_ranking(out, one); });
               out.values("notes", overview.notes);
             },
             JsonWriter::Layout::indented) +
         "\n";
}

}  // namespace allot
