#include "quota/view/would_refuse.h"

#include <algorithm>
#include <map>

#include "admission/base/bad_input.h"
#include "admission/kinds/object.h"

namespace allot {

std::vector<WouldRefuse> read_would_refuse(const Field& status) {
  std::vector<WouldRefuse> summary;
  try {
    for (const Field entry : status["wouldRefuse"].items())
      if (summary.size() < max_would_refuse)
        summary.push_back({entry["namespace"].string(), entry["workload"].string(), entry["key"].string(),
                           std::clamp<std::int64_t>(entry["count"].integer().value_or(0), 0, std::int64_t{1} << 52),
                           read_timestamp(entry["lastTime"]).value_or(WallTime())});
  } catch (const BadInput&) {
    return summary;
  }
  return summary;
}

void write_json(JsonWriter& out, const WouldRefuse& entry) {
  out.object([&] {
    out.member("namespace", entry.ns);
    out.member("workload", entry.workload);
    out.member("key", entry.key);
    out.member("count", entry.count);
    out.member("lastTime", format_timestamp(entry.last));
  });
}

std::vector<WouldRefuse> merge_would_refuse(std::vector<WouldRefuse> summary, const std::vector<WouldRefuse>& more) {
  const auto subject = [](const WouldRefuse& one) { return std::tie(one.ns, one.workload, one.key); };
  for (const WouldRefuse& entry : more) {
    const auto known =
        std::find_if(summary.begin(), summary.end(), [&](auto& one) { return subject(one) == subject(entry); });
    if (known != summary.end()) {
      known->count += entry.count;
      known->last = std::max(known->last, entry.last);
      continue;
    }
    summary.push_back(entry);
    if (summary.size() <= max_would_refuse) continue;
    std::map<std::string, int> entries;
    for (const WouldRefuse& one : summary) --entries[one.ns];
    summary.erase(std::min_element(summary.begin(), summary.end(), [&](const auto& a, const auto& b) {
      return std::pair(entries[a.ns], a.last) < std::pair(entries[b.ns], b.last);
    }));
  }
  std::sort(summary.begin(), summary.end(), [&](const auto& a, const auto& b) { return subject(a) < subject(b); });
  return summary;
}

}  // namespace allot
