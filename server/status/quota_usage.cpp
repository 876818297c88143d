#include "server/status/quota_usage.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/objects/claim.h"
#include "admission/objects/kinds.h"
#include "admission/objects/namespace.h"
#include "admission/objects/pod.h"
#include "admission/objects/quota.h"
#include "admission/objects/workload.h"
#include "quota/advice/keys.h"

namespace allot {
namespace {

using Basis = Overview::Basis;
using Users = std::map<std::string, Amounts>;

constexpr std::size_t max_users = 5;

// A quota's status, as far as it can be trusted. Whoever may write it may write anything.
class Reported {
 public:
  explicit Reported(const Quota& quota) {
    try {
      const Field status = parser_.parse(quota.status);
      // An older spec may have had other members or scopes.
      if (quota.is_shared() && status["observedGeneration"].integer() != quota.generation) return;
      used = read_resource_list(status["used"]);
      for (const Field member : status["namespaces"].items())
        members[member["name"].string()] = read_resource_list(member["used"]);
    } catch (const BadInput&) {
      used = {};
      members.clear();
    }
  }

  ResourceList used;
  std::map<std::string, ResourceList, std::less<>> members;

 private:
  JsonParser parser_;
};

bool is_whole(const State& state, const LoadedSource& loaded, const Account& account, std::string_view resource) {
  if (!account.quota().is_shared()) return loaded.has_all(resource, account.quota().ns);
  return state.is_complete(Namespace::resource_name) &&
         std::all_of(account.members().begin(), account.members().end(),
                     [&](const auto& member) { return loaded.has_all(resource, member.first); });
}

std::string describe(const Requirement& scope) {
  if (scope.op == Requirement::Operator::exists) return scope.key;
  const std::string values = scope.values.empty() ? "" : fmt::format(" ({})", join(scope.values, ", "));
  return fmt::format("{} {}{}", scope.key, scope.operator_name(), values);
}

std::string title_of(const Object& object) {
  const Kind* kind = find_kind(object.resource);
  return fmt::format("{}/{}", kind != nullptr ? kind->name : object.resource, object.name);
}

// What each workload uses through its pods, and each pod or claim that has none. One Secret is no larger than another.
Users users_in_namespace(const State& state, const Account& account) {
  const std::string& ns = account.quota().ns;
  std::unordered_map<Uid, const Object*> workloads;
  for (const std::string_view resource : Workload::resource_names)
    for (const ObjectPtr& workload : state.in(resource, ns))
      if (workload->uid) workloads[workload->uid] = workload.get();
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

Users member_namespaces(const Account& account, const Reported& reported, const std::vector<Overview::Line>& lines) {
  Users users;
  for (const auto& [ns, usage] : account.members())
    for (std::size_t index = 0; index < lines.size(); ++index)
      users[ns].push_back(usage.usage[account.root().lines[index].meter].stored);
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
std::vector<Overview::User> largest(Users users, const std::vector<Overview::Line>& lines) {
  const auto part = [&](const Overview::User& user, std::size_t line) {
    return part_used(user.used[line], lines[line].hard);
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
  ranked.resize(std::min(ranked.size(), max_users));
  return ranked;
}

}  // namespace

bool reports_member(const Quota& quota, std::string_view ns) { return Reported(quota).members.contains(ns); }

Overview::QuotaUsage survey_quota(const State& state, const LoadedSource& loaded, const Account& account) {
  const Quota& quota = account.quota();
  const Reported reported(quota);
  Overview::QuotaUsage usage{.kind = quota.kind(), .ns = quota.ns, .name = quota.name};
  for (const Requirement& scope : quota.scopes) usage.scopes.push_back(describe(scope));
  for (std::size_t index = 0; index < quota.hard.size(); ++index) {
    Overview::Line line{Meter(quota.hard[index].name), account.hard(index), account.used(index).stored};
    const bool misspelled =
        line.meter.what == Meter::What::objects && line.used.is_zero() && key_mistake(state, line.meter.key);
    if (line.meter.what == Meter::What::nothing || misspelled) {
      line.basis = Basis::no_effect;
    } else if (!is_whole(state, loaded, account, line.meter.resource)) {
      // A status below what was seen is out of date.
      const Quantity* amount = reported.used.find(line.meter.key);
      line.basis = amount != nullptr && *amount >= line.used ? Basis::reported : Basis::at_least;
      if (line.basis == Basis::reported) line.used = *amount;
    }
    usage.lines.push_back(std::move(line));
  }
  usage.users = largest(
      quota.is_shared() ? member_namespaces(account, reported, usage.lines) : users_in_namespace(state, account),
      usage.lines);
  return usage;
}

}  // namespace allot
