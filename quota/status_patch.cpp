#include "quota/status_patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "admission/base/text.h"
#include "admission/json/parser.h"

namespace allot {
namespace {

// The keys of a quota that are enforced, by index, and why the others are not.
struct Enforcement {
  std::vector<std::size_t> keys;
  std::vector<std::string> gaps;
};

std::optional<Enforcement> find_enforcement(const State& state, const QuotaSettings& settings, const Account& account) {
  Enforcement found{.gaps = account.quota->faults};
  for (std::size_t index = 0; index < account.meters.size(); ++index) {
    const Meter& meter = account.meters[index];
    if (const auto reason = why_unenforced(state, settings, meter)) {
      found.gaps.push_back(fmt::format("{}: {}", meter.key, *reason));
    } else if (state.is_complete(meter.resource)) {
      found.keys.push_back(index);
    } else {
      return std::nullopt;
    }
  }
  return found;
}

ResourceList used_list(const Account& account, const Usage& usage, const std::vector<std::size_t>& keys) {
  std::vector<ResourceList::Entry> entries;
  entries.reserve(keys.size());
  for (const std::size_t index : keys) entries.push_back({account.meters[index].key, usage.stored[index]});
  return ResourceList(std::move(entries));
}

// Namespaces by the largest share that each takes of any key.
std::string largest_users(const Account& account, const std::vector<std::size_t>& keys) {
  std::vector<std::pair<double, std::string_view>> ranked;
  for (const auto& [ns, usage] : account.members) {
    double share = 0;
    for (const std::size_t index : keys) share = std::max(share, part_used(usage.stored[index], account.hard(index)));
    ranked.emplace_back(-share, ns);
  }
  const auto shown = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(ranked.size(), max_status_namespaces));
  std::partial_sort(ranked.begin(), shown, ranked.end());
  std::vector<std::string> entries;
  for (auto user = ranked.begin(); user != shown; ++user)
    entries.push_back(fmt::format(R"({{"name":{},"used":{}}})", json_string(user->second),
                                  to_json(used_list(account, account.members.find(user->second)->second, keys))));
  return join(entries, ",");
}

std::string enforced_condition(const Quota& quota, const Enforcement& enforcement, const Field& stored, WallTime now) {
  const bool whole = enforcement.gaps.empty();
  const std::string_view status = whole ? "True" : "False";
  std::string since = format_timestamp(now);
  for (const Field condition : stored["conditions"].items())
    if (condition["type"].text() == "Enforced" && condition["status"].text() == status)
      since = condition["lastTransitionTime"].text();
  const std::string message = whole ? "Every key is enforced." : "Not enforced: " + join(enforcement.gaps, "; ");
  return fmt::format(R"({{"type":"Enforced","status":"{}","reason":"{}","message":{},"lastTransitionTime":{},)"
                     R"("observedGeneration":{}}})",
                     status, whole ? "AllKeysEnforced" : "KeysNotEnforced", json_string(printable(message, 4096)),
                     json_string(since), quota.generation);
}

std::optional<std::string> cluster_quota_patch(const Account& account, const Enforcement& enforcement,
                                               const Field& stored, WallTime now) {
  const Quota& quota = *account.quota;
  const ResourceList used = used_list(account, account.total, enforcement.keys);
  std::vector<std::string> summary;
  for (const auto& [key, amount] : used)
    summary.push_back(fmt::format("{}: {}/{}", key, amount.to_string(), quota.hard.find(key)->to_string()));
  const std::string status = fmt::format(
      R"({{"observedGeneration":{},"hard":{},"used":{},"namespaceCount":{},"namespaces":[{}],"summary":{},"conditions":[{}]}})",
      quota.generation, to_json(quota.hard), to_json(used), account.members.size(),
      largest_users(account, enforcement.keys), json_string(printable(join(summary, ", "), 256)),
      enforced_condition(quota, enforcement, stored, now));
  JsonParser parser;
  if (stored && *stored.value() == *parser.parse(status).value()) return std::nullopt;
  return fmt::format(
      R"([{{"op":"test","path":"/metadata/uid","value":"{}"}},{{"op":"add","path":"/status","value":{}}}])",
      quota.uid.to_string(), status);
}

// The members of a merge patch that bring `stored` to `wanted`, and drop the keys that `hard` no longer has.
std::string differences(const ResourceList& wanted, const ResourceList& stored, const ResourceList& hard) {
  std::vector<std::string> members;
  for (const auto& [key, amount] : wanted)
    if (const Quantity* found = stored.find(key); found == nullptr || *found != amount)
      members.push_back(fmt::format(R"({}:"{}")", json_string(key), amount.to_string()));
  for (const auto& entry : stored)
    if (hard.find(entry.name) == nullptr) members.push_back(json_string(entry.name) + ":null");
  return join(members, ",");
}

// The quota controller writes here too. Comparing amounts, not spellings, and leaving alone the keys that allot does
// not count, keeps the two from overwriting each other for ever.
std::optional<std::string> resource_quota_patch(const Account& account, const Enforcement& enforcement,
                                                const Field& stored) {
  const Quota& quota = *account.quota;
  if (!quota.faults.empty()) return std::nullopt;
  const std::string hard = differences(quota.hard, read_resource_list(stored["hard"]), quota.hard);
  const std::string used =
      differences(used_list(account, account.total, enforcement.keys), read_resource_list(stored["used"]), quota.hard);
  if (hard.empty() && used.empty()) return std::nullopt;
  return fmt::format(R"({{"metadata":{{"uid":"{}"}},"status":{{"hard":{{{}}},"used":{{{}}}}}}})", quota.uid.to_string(),
                     hard, used);
}

}  // namespace

std::optional<std::string> status_patch(const State& state, const QuotaSettings& settings, const Account& account,
                                        WallTime now) {
  const auto enforcement = find_enforcement(state, settings, account);
  if (!enforcement) return std::nullopt;
  const auto patch_over = [&](std::string_view status) {
    JsonParser parser;
    const Field stored = parser.parse(status);
    return account.quota->is_shared() ? cluster_quota_patch(account, *enforcement, stored, now)
                                      : resource_quota_patch(account, *enforcement, stored);
  };
  try {
    return patch_over(account.quota->status);
  } catch (const BadInput&) {
    return patch_over("null");  // Someone else wrote what cannot be read.
  }
}

}  // namespace allot
