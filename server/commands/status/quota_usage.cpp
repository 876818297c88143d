#include "server/commands/status/quota_usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/pod.h"
#include "admission/kinds/storage/claim.h"
#include "admission/kinds/workloads/workload.h"
#include "admission/known_kinds.h"
#include "admission/policy/quota.h"
#include "quota/handlers/key_advice.h"
#include "quota/view/tier_view.h"
#include "server/state_source/reported.h"

namespace allot {
namespace {

using Basis = Overview::Basis;
using Users = std::map<std::string, Amounts>;

bool is_whole(const State& state, const LoadedSource& loaded, const Account& account, std::string_view resource) {
  if (!account.quota().is_shared()) return loaded.has_all(resource, account.quota().ns);
  return state.is_complete(Namespace::resource_name) &&
         (loaded.has_all(resource) ||
          std::all_of(account.members().begin(), account.members().end(),
                      [&](const auto& member) { return loaded.has_all(resource, member.first); }));
}

std::string describe(const Requirement& scope) {
  if (scope.op == Requirement::Operator::exists) return scope.key;
  const std::string values = scope.values.empty() ? "" : fmt::format(" ({})", join(scope.values, ", "));
  return fmt::format("{} {}{}", scope.key, scope.operator_name(), values);
}

std::string title_of(const Object& object) {
  const Kind* kind = find_kind(object.resource);
  return fmt::format("{}/{}",
                     as<Workload>(&object) != nullptr ? as<Workload>(&object)->kind()
                     : kind != nullptr                ? kind->name
                                                      : object.resource,
                     object.name);
}

// What each workload uses through its pods, and each pod or claim that has none. One Secret is no larger than another.
Users users_in_namespace(const State& state, const Account& account) {
  const std::string& ns = account.quota().ns;
  std::unordered_map<Uid, const Object*> workloads;
  state.for_each_workload(ns, [&](const Workload& workload) {
    if (workload.uid) workloads[workload.uid] = &workload;
  });
  const auto owner_of = [&](const Object* object) {
    const auto* owner = find_in(workloads, object->owner);
    return owner != nullptr ? *owner : object;
  };
  Users users;
  for (const std::string_view resource : {Pod::resource_name, Claim::resource_name}) {
    if (!account.metering().looks_at(resource)) continue;
    for (const ObjectPtr& object : state.in(resource, ns)) {
      Amounts amounts;
      for (const Level::Line& line : account.root().lines)
        amounts.push_back(account.metering().covers(*object) ? account.metering().measure(line.meter, *object, 0)
                                                             : Quantity());
      Amounts& sum = users[title_of(*owner_of(owner_of(object.get())))];
      sum.resize(amounts.size());
      for (std::size_t index = 0; index < sum.size(); ++index) sum[index] += amounts[index];
    }
  }
  return users;
}

// NOLINTNEXTLINE(misc-no-recursion): a tree's depth is bounded.
void add_members(const Tier& tier, const Tier& below, Users& users) {
  for (const auto& [ns, member] : below.outside)
    for (const Level::Line& line : tier.lines) users[std::string(ns)].push_back(member->usage[line.meter].stored);
  for (const Tier* share : below.children) add_members(tier, *share, users);
}

// Those that an AppliedQuota names. It has one key of each.
Users reported_holders(const Quota& stand_in, const std::vector<Overview::Line>& lines) {
  Users users;
  JsonParser parser;
  for (const Field holder : parser.parse(stand_in.status)["largestHolders"].items()) {
    const ResourceList held = read_resource_list(holder["held"]);
    Amounts& amounts = users[(holder["kind"].text() == "QuotaShare" ? "QuotaShare/" : "") + holder["name"].string()];
    for (const Overview::Line& line : lines)
      amounts.push_back(held.find(line.meter.key) != nullptr ? *held.find(line.meter.key) : Quantity());
  }
  return users;
}

Users member_namespaces(const Tier& tier, const Reported& reported, const std::vector<Overview::Line>& lines) {
  Users users;
  add_members(tier, tier, users);
  for (const auto& [ns, used] : reported.members) {
    for (std::size_t index = 0; index < lines.size(); ++index) {
      const Quantity* amount = used.find(lines[index].meter.key);
      if (amount == nullptr || lines[index].basis != Basis::reported) continue;
      Amounts& amounts = users[ns];
      amounts.resize(lines.size());
      amounts[index] = std::max(amounts[index], *amount);
    }
  }
  return users;
}

// Users are ranked by the largest part that they take of any one limit.
std::vector<Overview::User> largest(Users users, const std::vector<Overview::Line>& lines, std::size_t most) {
  const auto part = [&](const Overview::User& user, std::size_t line) {
    return part_used(user.used[line], lines[line].hard.value_or(lines[line].used));
  };
  std::vector<Overview::User> ranked;
  for (auto& [name, used] : users) {
    Overview::User user{name, std::move(used)};
    for (std::size_t line = 0; line < lines.size(); ++line)
      if (part(user, line) > part(user, user.main_line)) user.main_line = line;
    if (!lines.empty() && part(user, user.main_line) > 0) ranked.push_back(std::move(user));
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [&](const auto& a, const auto& b) { return part(a, a.main_line) > part(b, b.main_line); });
  ranked.resize(std::min(ranked.size(), most));
  return ranked;
}

}  // namespace

Overview::QuotaUsage survey_quota(const Judge& judge, const LoadedSource& loaded, const Account& account,
                                  const Tier& tier, std::size_t most_users) {
  const State& state = judge.state;
  const Quota& quota = *tier.quota;
  const Reported reported(quota);
  const bool stands_in = account.quota().is_shared() && loaded.applied_as_of.contains(account.quota().name);
  Overview::QuotaUsage usage{.kind = quota.kind(),
                             .ns = quota.ns,
                             .name = quota.name,
                             .depth = tier.depth,
                             .parent = tier.parent != nullptr ? tier.parent->quota->title() : "",
                             .is_divided = !tier.floors.empty(),
                             .members = tier.member_count,
                             .raises = quota.division.raises};
  std::erase_if(usage.raises, [&](const Quota::Raise& raise) { return raise.until <= judge.facts.now; });
  for (const Requirement& scope : quota.scopes) usage.scopes.push_back(describe(scope));
  for (std::size_t index = 0; index < tier.lines.size(); ++index) {
    const Level::Line& own = tier.lines[index];
    Overview::Line line{.meter = account.metering().meters()[own.meter],
                        .hard = own.hard,
                        .used = own.used.stored,
                        .floor = tier.floor(index),
                        .kept = tier.kept(index, &Tally::stored),
                        .per_namespace = own.per_namespace,
                        .available = available_at(tier, own.meter)};
    const bool is_counted = counting_of(state, judge.settings.quota, line.meter).counted();
    line.meter.key = own.key;
    const bool misspelled =
        line.meter.what == Meter::What::objects && line.used.is_zero() && key_mistake(state, line.meter.key);
    if (misspelled || (!is_counted && state.is_complete(line.meter.resource))) {
      line.basis = Basis::no_effect;
    } else if (stands_in) {
      line.basis = Basis::reported;
    } else if (!is_whole(state, loaded, account, line.meter.resource)) {
      // A status below what was seen is out of date.
      const Quantity* amount = reported.used.find(line.meter.key);
      line.basis = amount != nullptr && *amount >= line.used ? Basis::reported : Basis::at_least;
      if (line.basis == Basis::reported) line.used = *amount;
      line.available.reset();
    }
    usage.lines.push_back(std::move(line));
  }
  if (stands_in)
    usage.members =
        static_cast<std::size_t>(parser_for_stored().parse(quota.status)["namespaceCount"].integer().value_or(0));
  usage.users = largest(stands_in           ? reported_holders(quota, usage.lines)
                        : quota.is_shared() ? member_namespaces(tier, reported, usage.lines)
                                            : users_in_namespace(state, account),
                        usage.lines, most_users);
  return usage;
}

Overview::QuotaUsage reported_share(const Quota& share) {
  Overview::QuotaUsage usage{.kind = share.kind(), .ns = share.ns, .name = share.name, .is_divided = true};
  try {
    JsonParser parser = parser_for_stored();
    const Field status = parser.parse(share.status.empty() ? "null" : share.status);
    usage.members = static_cast<std::size_t>(std::max<std::int64_t>(status["namespaceCount"].integer().value_or(0), 0));
    for (const ResourceList::Entry& used : read_resource_list(status["used"])) {
      const auto figure = [&](std::string_view name) {
        const Field field = status[name][used.name];
        return field ? std::optional(read_quantity(field)) : std::nullopt;
      };
      usage.lines.push_back({.meter = Meter(used.name),
                             .hard = figure("hard"),
                             .used = used.amount,
                             .basis = Basis::reported,
                             .floor = figure("floor").value_or(Quantity()),
                             .kept = free_of(figure("held").value_or(Quantity()), used.amount),
                             .available = figure("available")});
    }
  } catch (const BadInput&) {
    usage.lines.clear();
  }
  return usage;
}

}  // namespace allot
