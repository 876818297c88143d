#include "quota/view/applied_quota.h"

#include <algorithm>

#include "admission/base/shared.h"
#include "admission/base/text.h"
#include "admission/kinds/cluster/namespace.h"
#include "quota/view/hours_json.h"
#include "quota/view/level_json.h"
#include "quota/view/member_usage.h"

namespace allot {
namespace {

void write_terms(JsonWriter& out, const Quota& root) {
  if (!root.scopes.empty())
    out.object("scopeSelector", [&] {
      out.objects("matchExpressions", root.scopes, [&](const Requirement& scope) {
        out.member("scopeName", scope.key);
        out.member("operator", scope.operator_name());
        if (!scope.values.empty()) out.values("values", scope.values);
      });
    });
  if (root.division.pod_selector) out.member("podSelector", *root.division.pod_selector);
  if (!root.division.limits_json.empty()) out.key("limits").raw(root.division.limits_json);
  write_units(out, root);
  if (root.division.pools.empty()) return;
  out.object("pools", [&] {
    for (const Quota::Pool& pool : root.division.pools)
      out.object(pool.name, [&] {
        out.member("nodeSelector", pool.selector);
        out.objects("taints", pool.taints, [&](const Node::Taint& taint) { write_members(out, taint); });
      });
  });
}

void write_level(JsonWriter& out, const LevelView& level, WallTime now) {
  out.member("kind", level.quota->kind());
  out.member_unless_empty("namespace", level.quota->ns);
  out.member("name", level.quota->name);
  out.member("hard", level.by_key([](const LineView& line) { return line.hard; }));
  out.member("floor", level.by_key([&](const LineView& line) { return if_any(line.floor); }));
  out.member("used", level.by_key([](const LineView& line) { return line.used; }));
  out.member("held", level.by_key([](const LineView& line) { return line.held(); }));
  out.member_unless_empty("perNamespace", level.by_key([](const LineView& line) { return line.per_namespace; }));
  write_holds_and_caps(out, level, true);
  write_hours(out, level.hours);
  out.member("namespaceCount", level.members);
  std::vector<Quota::Raise> raises = level.quota->division.raises;
  std::erase_if(raises, [&](const Quota::Raise& raise) { return raise.until <= now; });
  if (!raises.empty())
    out.objects("raises", raises, [&](const Quota::Raise& raise) {
      out.member("by", raise.by);
      out.member("until", format_timestamp(raise.until));
      out.member_unless_empty("reason", raise.reason);
    });
  out.objects("largestHolders", level.holders, [&](const Holder& holder) {
    out.member("kind", holder.is_share ? "QuotaShare" : "Namespace");
    out.member("name", holder.name);
    out.member("held", level.by_key([&](const LineView& line) { return if_any(level.used_by(holder, line)); }));
  });
}

ResourceList minus(const ResourceList& list, const ResourceList& other) {
  std::vector<ResourceList::Entry> entries;
  for (const auto& [key, amount] : list) entries.push_back({key, free_of(amount, other.amount_of(key))});
  return ResourceList(std::move(entries));
}

// A tenant cannot count the other namespaces that share a value with theirs. So such a cap stands as one for their own
// namespace, at what that uses and has available.
void fold_namespace_caps(const ResourceList& available, const ResourceList& own_used, Quota& quota) {
  std::erase_if(quota.division.per_label, [&](const Quota::LabelCap& cap) {
    if (cap.is_of_pods) return false;
    for (const auto& entry : cap.hard.amounts)
      for (const auto& [key, free] : available)
        if (QuotaKey(key) == quota.key(entry.name))
          quota.division.per_namespace.amounts.replace_with(
              ResourceList({{entry.name, own_used.amount_of(key) + free}}));
    return true;
  });
}

}  // namespace

std::uint64_t AppliedQuota::terms_hash() const {
  std::uint64_t hash = mix_hash(1, mode_name(mode));
  for (const LevelView& level : view.path) {
    hash = mix_hash(mix_hash(hash, level.quota->uid.low), static_cast<std::uint64_t>(level.quota->generation));
    for (const LineView& line : level.lines)
      hash = mix_hash(mix_hash(hash, line.hard.value_or(Quantity()).hash()),
                      line.floor.hash() + (line.counting.counted() ? 1 : 0));
  }
  return hash;
}

std::uint64_t AppliedQuota::figures_hash() const {
  std::uint64_t hash = terms_hash();
  for (const Quantity& own : view.own) hash = mix_hash(hash, own.hash());
  for (const LevelView& level : view.path)
    for (const LineView& line : level.lines) hash = mix_hash(mix_hash(hash, line.used.hash()), line.held().hash());
  for (const LevelView& level : view.path)
    for (const HoursView& budget : level.hours) hash = mix_hash(hash, hours_text(budget.left()));
  return hash;
}

bool AppliedQuota::has_moved_much(const ResourceList& written_as_available) const {
  const QuotaView::Room room = view.room();
  if (written_as_available.size() != room.available.size()) return true;
  return std::any_of(room.available.begin(), room.available.end(), [&](const ResourceList::Entry& entry) {
    const Quantity* was = written_as_available.find(entry.name);
    if (was == nullptr || was->is_zero() != entry.amount.is_zero()) return true;
    const Quantity moved = std::max(*was - entry.amount, entry.amount - *was);
    return moved.is_positive() && moved * 20 >= room.limits.amount_of(entry.name);
  });
}

std::string write_applied_quota(const std::string& ns, const AppliedQuota& applied, WallTime now) {
  const Quota& root = applied.view.root();
  const std::vector<Meter>& meters = applied.view.metering->meters();
  const ResourceList available = applied.view.room().available;
  std::vector<std::string> summary;
  std::vector<ResourceList::Entry> own;
  for (const auto& [key, amount] : available) summary.push_back(key + ": " + amount.to_string());
  for (std::size_t meter = 0; meter < meters.size(); ++meter)
    if (available.find(meters[meter].key.text) != nullptr)
      own.push_back({meters[meter].key.text, applied.view.own[meter]});

  return json_object([&](JsonWriter& out) {
    out.member("apiVersion", "allot.dev/v1alpha1");
    out.member("kind", "AppliedQuota");
    out.object("metadata", [&] {
      out.member("name", root.name);
      out.member("namespace", ns);
      out.objects("ownerReferences", std::array{&root}, [&](const Quota* owner) {
        out.member("apiVersion", "allot.dev/v1alpha1");
        out.member("kind", owner->kind());
        out.member("name", owner->name);
        out.member("uid", owner->uid.to_string());
      });
    });
    out.object("status", [&] {
      out.member("asOf", format_timestamp(now));
      out.member("mode", mode_name(applied.mode));
      out.member("available", available);
      out.member("used", ResourceList(std::move(own)));
      out.member("summary", printable(join(summary, ", "), 256));
      out.member("termsHash", std::to_string(applied.terms_hash()));
      if (applied.view.own_month) write_member_usage(out, *applied.view.own_month);
      write_terms(out, root);
      out.objects("nodes", applied.view.path, [&](const LevelView& level) { write_level(out, level, now); });
    });
  });
}

AppliedLevels read_applied_quota(const Field& object) {
  const Field status = object["status"];
  AppliedLevels read{.ns = std::string(object["metadata"]["namespace"].required_text()),
                     .own_used = read_resource_list(status["used"]),
                     .as_of = read_timestamp(status["asOf"]).value_or(WallTime())};
  std::vector<Field> levels;
  for (const Field level : status["nodes"].items()) levels.insert(levels.begin(), level);
  if (levels.empty() || levels.size() > Tree::max_depth + 1) status["nodes"].fail("must have from 1 to 9 entries");

  for (const Field& level : levels) {
    const auto quota = std::make_shared<Quota>();
    quota->resource = read.path.empty() ? Quota::cluster_resource_name : Quota::share_resource_name;
    quota->name = level["name"].required_text();
    quota->namespace_selector = {{{std::string(Namespace::name_label), Requirement::Operator::in, {read.ns}}}};
    if (quota->is_share()) {
      quota->ns = read.path.back()->division.shares_from = level["namespace"].required_text();
      quota->division.parent = read.path.back()->ref();
    }
    read_terms(status, level, true, *quota);
    fold_namespace_caps(read_resource_list(status["available"]), read.own_used, *quota);
    // Its `hard` has the raises in it. Taken apart again, they end when they should.
    for (const Quota::Raise& raise : quota->division.raises) quota->hard = minus(quota->hard, raise.by);
    quota->unseen_used = read_resource_list(level["used"]);
    quota->unseen_kept = minus(read_resource_list(level["held"]), quota->unseen_used);
    quota->status = to_json(level);
    read.path.push_back(quota);
  }
  return read;
}

}  // namespace allot
