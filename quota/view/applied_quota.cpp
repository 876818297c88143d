#include "quota/view/applied_quota.h"

#include <algorithm>

#include "admission/base/shared.h"
#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"

namespace allot {
namespace {

ResourceList by_key(const Applied& applied, const Level& level, auto amount_of) {
  std::vector<ResourceList::Entry> entries;
  for (std::size_t index = 0; index < level.lines.size(); ++index)
    if (const std::optional<Quantity> amount = amount_of(index); amount && applied.counted[level.lines[index].meter])
      entries.push_back({std::string(level.lines[index].key), *amount});
  return ResourceList(std::move(entries));
}

// Under the spelling nearest to the root.
ResourceList by_binding_limit(const Applied& applied, bool want_hard) {
  std::map<std::uint32_t, std::pair<Quantity, Quantity>> least;
  for (const Standing::Limit& limit : applied.standing.limits()) {
    if (!applied.counted[limit.line->meter]) continue;
    const Quantity free = free_of(limit.hard, limit.used + limit.kept);
    const auto [known, is_new] = least.try_emplace(limit.line->meter, free, limit.hard);
    if (free < known->second.first) known->second = {free, limit.hard};
  }
  std::vector<ResourceList::Entry> entries;
  for (const auto& [meter, amounts] : least)
    entries.push_back({applied.standing.metering->meters()[meter].key, want_hard ? amounts.second : amounts.first});
  return ResourceList(std::move(entries));
}

void write_terms(JsonWriter& out, const Quota& root) {
  if (!root.scopes.empty())
    out.object("scopeSelector", [&] {
      out.objects("matchExpressions", root.scopes, [&](const Requirement& scope) {
        out.member("scopeName", scope.key);
        out.member("operator", scope.operator_name());
        if (!scope.values.empty()) out.values("values", scope.values);
      });
    });
  if (root.division.pools.empty()) return;
  out.object("pools", [&] {
    for (const Quota::Pool& pool : root.division.pools)
      out.object(pool.name, [&] {
        out.member("nodeSelector", pool.selector);
        out.objects("taints", pool.taints, [&](const Node::Taint& taint) { write_members(out, taint); });
      });
  });
}

void write_node(JsonWriter& out, const Applied& applied, std::size_t index, WallTime now) {
  const Level& level = applied.standing.path[index];
  const auto list = [&](auto amount_of) { return by_key(applied, level, amount_of); };
  out.member("kind", level.quota->kind());
  out.member_unless_empty("namespace", level.quota->ns);
  out.member("name", level.quota->name);
  out.member("hard", list([&](std::size_t line) { return level.lines[line].hard; }));
  out.member("floor", list([&](std::size_t line) {
               return level.floor(line).is_positive() ? std::optional(level.floor(line)) : std::nullopt;
             }));
  out.member("used", list([&](std::size_t line) { return std::optional(level.lines[line].used.stored); }));
  out.member("held", list([&](std::size_t line) { return std::optional(level.held(line, &Tally::stored)); }));
  out.member_unless_empty("perNamespace", list([&](std::size_t line) { return level.lines[line].per_namespace; }));
  out.member("namespaceCount", applied.members[index]);
  std::vector<Quota::Raise> raises = level.quota->division.raises;
  std::erase_if(raises, [&](const Quota::Raise& raise) { return raise.until <= now; });
  if (!raises.empty())
    out.objects("raises", raises, [&](const Quota::Raise& raise) {
      out.member("by", raise.by);
      out.member("until", format_timestamp(raise.until));
      out.member_unless_empty("reason", raise.reason);
    });
  out.objects("largestHolders", applied.holders[index], [&](const Holder& holder) {
    out.member("kind", holder.is_share ? "QuotaShare" : "Namespace");
    out.member("name", holder.name);
    out.object("held", [&] { out.member(level.lines[applied.fullest[index]].key, holder.amount.to_string()); });
  });
}

ResourceList minus(ResourceList list, const ResourceList& other) {
  std::vector<ResourceList::Entry> entries;
  for (const auto& [key, amount] : list)
    entries.push_back({key, other.find(key) != nullptr ? free_of(amount, *other.find(key)) : amount});
  return ResourceList(std::move(entries));
}

}  // namespace

Applied::Applied(const State& state, const QuotaSettings& settings, const Membership& membership, Mode namespace_mode,
                 bool with_holders)
    : standing(membership.standing()), mode(std::max(namespace_mode, membership.root().division.mode)) {
  for (const Meter& meter : membership.metering().meters())
    counted.push_back(counting_of(state, settings, meter).counted());
  for (const Tier* tier = membership.tier; tier != nullptr; tier = tier->parent) {
    const auto part = [](const Level::Line& line) { return line.hard ? part_used(line.used.stored, *line.hard) : -1; };
    const auto line =
        std::max_element(tier->lines.begin(), tier->lines.end(), [&](auto& a, auto& b) { return part(a) < part(b); });
    fullest.push_back(static_cast<std::size_t>(line - tier->lines.begin()));
    members.push_back(tier->member_count);
    holders.push_back(with_holders && line != tier->lines.end() ? largest_holders(*tier, fullest.back(), 5)
                                                                : std::vector<Holder>());
  }
}

ResourceList Applied::available() const { return by_binding_limit(*this, false); }
ResourceList Applied::scale() const { return by_binding_limit(*this, true); }

std::uint64_t Applied::terms_hash() const {
  std::uint64_t hash = mix_hash(1, mode_name(mode));
  for (const Level& level : standing.path) {
    hash = mix_hash(mix_hash(hash, level.quota->uid.low), static_cast<std::uint64_t>(level.quota->generation));
    for (std::size_t line = 0; line < level.lines.size(); ++line)
      hash = mix_hash(mix_hash(hash, level.lines[line].hard.value_or(Quantity()).hash()),
                      level.floor(line).hash() + (counted[level.lines[line].meter] ? 1 : 0));
  }
  return hash;
}

std::uint64_t Applied::figures_hash() const {
  std::uint64_t hash = terms_hash();
  for (const Tally& own : standing.own) hash = mix_hash(hash, own.stored.hash());
  for (const Level& level : standing.path)
    for (std::size_t line = 0; line < level.lines.size(); ++line)
      hash = mix_hash(mix_hash(hash, level.lines[line].used.stored.hash()), level.kept(line, &Tally::stored).hash());
  return hash;
}

bool has_moved_much(const ResourceList& written, const Applied& applied) {
  const ResourceList available = applied.available();
  const ResourceList scale = applied.scale();
  if (written.size() != available.size()) return true;
  return std::any_of(available.begin(), available.end(), [&](const ResourceList::Entry& now) {
    const Quantity* was = written.find(now.name);
    if (was == nullptr || was->is_zero() != now.amount.is_zero()) return true;
    return *was != now.amount && std::max(*was - now.amount, now.amount - *was) * 20 >= *scale.find(now.name);
  });
}

std::string write_applied_quota(const std::string& ns, const Applied& applied, WallTime now) {
  const Quota& root = applied.standing.root();
  const std::vector<Meter>& meters = applied.standing.metering->meters();
  const ResourceList available = applied.available();
  std::vector<std::string> summary;
  std::vector<ResourceList::Entry> own;
  for (const auto& [key, amount] : available) summary.push_back(key + ": " + amount.to_string());
  for (std::size_t meter = 0; meter < meters.size(); ++meter)
    if (available.find(meters[meter].key) != nullptr)
      own.push_back({meters[meter].key, applied.standing.own[meter].stored});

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
      write_terms(out, root);
      out.array("nodes", [&] {
        for (std::size_t index = 0; index < applied.standing.path.size(); ++index)
          out.object([&] { write_node(out, applied, index, now); });
      });
    });
  });
}

AppliedNodes read_applied_quota(const Field& object) {
  const Field status = object["status"];
  AppliedNodes read{.ns = std::string(object["metadata"]["namespace"].required_text()),
                    .own_used = read_resource_list(status["used"]),
                    .as_of = read_timestamp(status["asOf"]).value_or(WallTime())};
  std::vector<Field> nodes;
  for (const Field node : status["nodes"].items()) nodes.insert(nodes.begin(), node);
  if (nodes.empty() || nodes.size() > Tree::max_depth + 1) status["nodes"].fail("must have from 1 to 9 entries");

  for (const Field& node : nodes) {
    const Quota* parent = read.path.empty() ? nullptr : read.path.back().get();
    const std::string text = json_object([&](JsonWriter& out) {
      out.object("metadata", [&] {
        out.member("name", node["name"]);
        out.member("namespace", node["namespace"]);
      });
      out.object("spec", [&] {
        out.member("namespaceSelector",
                   LabelSelector{{{std::string(Namespace::name_label), Requirement::Operator::in, {read.ns}}}});
        for (const std::string_view field : {"hard", "floor", "perNamespace"}) out.member(field, node[field]);
        for (const std::string_view field : {"scopeSelector", "pools"}) out.member(field, status[field]);
        if (parent == nullptr) return;
        out.object("parent", [&] {
          out.member("kind", parent->kind());
          out.member("namespace", parent->ns);
          out.member("name", parent->name);
        });
      });
    });
    JsonParser parser;
    const auto quota = std::static_pointer_cast<Quota>(read_object(
        parent == nullptr ? Quota::cluster_resource_name : Quota::share_resource_name, parser.parse(text), {}));
    // A raise stays a raise, so that it ends.
    for (const Field raise : node["raises"].items()) {
      quota->division.raises.push_back({read_resource_list(raise["by"]),
                                        read_timestamp(raise["until"]).value_or(WallTime()), raise["reason"].string()});
      quota->hard = minus(quota->hard, quota->division.raises.back().by);
    }
    quota->unseen_used = read_resource_list(node["used"]);
    quota->unseen_kept = minus(read_resource_list(node["held"]), quota->unseen_used);
    quota->division.mode = parse_mode(status["mode"].text()).value_or(Mode::enforce);
    quota->status = to_json(node);
    if (parent != nullptr) read.path.back()->division.shares_from = quota->ns;
    read.path.push_back(quota);
  }
  return read;
}

}  // namespace allot
