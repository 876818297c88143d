#include "quota/view/status_patch.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "quota/view/hours_json.h"
#include "quota/view/level_json.h"

namespace allot {
namespace {

bool is_pending(const LevelView& view) {
  return std::any_of(view.lines.begin(), view.lines.end(),
                     [](const LineView& line) { return line.counting.is == Counting::Is::pending; });
}

ResourceList used_of(const LevelView& view) {
  return view.by_key([](const LineView& line) { return line.used; });
}

// The resources whose creates its own keys count.
std::set<std::string> resources_of(const LevelView& view) {
  std::set<std::string> resources;
  for (const QuotaKey& key : view.quota->keys)
    if (!key.resource.empty()) resources.insert(key.resource);
  return resources;
}

std::vector<std::string> gaps_of(const LevelView& view) {
  std::vector<std::string> gaps = view.quota->faults;
  for (const LineView& line : view.lines)
    if (!line.counting.reason.empty()) gaps.push_back(fmt::format("{}: {}", line.key, line.counting.reason));
  gaps.insert(gaps.end(), view.gaps.begin(), view.gaps.end());
  return gaps;
}

class SharedStatus {
 public:
  SharedStatus(const Quota& stored, std::int64_t generation, const StatusFacts& facts)
      : quota_(stored), generation_(generation), facts_(facts) {}

  std::optional<std::string> patch(auto write_members) {
    const std::string status = json_object([&](JsonWriter& out) {
      out.member("observedGeneration", generation_);
      write_members(out);
      out.object("writer", [&] {
        out.member("namespace", facts_.surroundings.home);
        out.member("namespaceUID", facts_.surroundings.home_uid.to_string());
      });
    });
    JsonParser parser = parser_for_stored();
    if (const Field stored = parser.parse(quota_.status);
        stored && *stored.value() == *JsonParser().parse(status).value())
      return std::nullopt;
    JsonWriter out;
    const auto operation = [&](const char* op, const char* path, const std::string& json) {
      out.object([&] {
        out.member("op", op);
        out.member("path", path);
        out.key("value").raw(json);
      });
    };
    out.array([&] {
      operation("test", "/metadata/uid", json_string(quota_.uid.to_string()));
      operation("add", "/status", status);
    });
    return out.take();
  }

  void condition(JsonWriter& out, std::string_view type, bool holds, std::string_view reason,
                 const std::string& message) const {
    const std::string_view status = holds ? "True" : "False";
    out.object([&] {
      out.member("type", type);
      out.member("status", status);
      out.member("reason", reason);
      out.member("message", printable(message, 4096));
      out.member("lastTransitionTime", format_timestamp(since(type, status)));
      out.member("observedGeneration", generation_);
    });
  }

 private:
  WallTime since(std::string_view type, std::string_view status) const {
    const StoredStatus::Condition* earlier = stored_.condition(type);
    return earlier != nullptr && earlier->status == status ? earlier->since.value_or(facts_.now) : facts_.now;
  }

  const Quota& quota_;
  const std::int64_t generation_;
  const StatusFacts& facts_;
  const StoredStatus stored_ = read_status(quota_);
};

void write_conditions(JsonWriter& out, const SharedStatus& status, const LevelView& view,
                      const Enforcement& enforcement, const StatusFacts& facts) {
  const Quota& quota = *view.quota;
  status.condition(out, "Enforced", enforcement.is_whole(), enforcement.reason, enforcement.message);
  if (!quota.division.floor.empty()) {
    const std::vector<std::string> lacking = view.short_floors();
    status.condition(out, "FloorFunded", lacking.empty(), lacking.empty() ? "Funded" : "FloorShort",
                     lacking.empty() ? "Its floor is kept free for it." : "Its floor is short: " + join(lacking, "; "));
  }
  if (!view.lost.empty())
    status.condition(out, "SoleSelector", false, "Overlap",
                     fmt::format("It also picks namespace {}, which belongs to a sibling that comes first by name.",
                                 join(view.lost, ", ")));
  if (!quota.division.pools.empty())
    status.condition(out, "PoolsMatchNodes", facts.pool_faults.empty(),
                     facts.pool_faults.empty() ? "Match" : "Mismatch",
                     facts.pool_faults.empty() ? "Each pool has Nodes, with the taints that it declares."
                                               : join(facts.pool_faults, "; "));
}

// Drops the keys that `hard` no longer has. Returns whether there was any difference.
bool write_differences(JsonWriter& out, std::string_view name, const ResourceList& wanted, const ResourceList& stored,
                       const ResourceList& hard) {
  bool any = false;
  out.object(name, [&] {
    for (const auto& [key, amount] : wanted) {
      if (const Quantity* found = stored.find(key); found != nullptr && *found == amount) continue;
      out.member(key, amount.to_string());
      any = true;
    }
    for (const auto& entry : stored) {
      if (hard.find(entry.name) != nullptr) continue;
      out.key(entry.name).null();
      any = true;
    }
  });
  return any;
}

}  // namespace

std::optional<std::string> shared_status_patch(const Quota& stored, LevelView view, const StatusFacts& facts) {
  if (is_pending(view)) return std::nullopt;
  const Enforcement enforcement = judge_enforcement(facts.surroundings, facts.mode, facts.namespaces, gaps_of(view),
                                                    resources_of(view), !view.hours.empty());
  const ResourceList hard = view.quota->raised(facts.now);
  const ResourceList used = used_of(view);
  std::vector<std::string> summary;
  for (const auto& [key, amount] : used)
    if (const Quantity* limit = hard.find(key); limit != nullptr || view.quota->is_share())
      summary.push_back(
          fmt::format("{}: {}{}", key, amount.to_string(), limit != nullptr ? "/" + limit->to_string() : ""));

  SharedStatus status(stored, view.quota->generation, facts);
  return status.patch([&](JsonWriter& out) {
    out.member("hard", hard);
    out.member("used", used);
    if (view.is_divided) {
      out.member_unless_empty("floor", view.by_key([](const LineView& line) {
        return line.wanted_floor.is_positive() ? std::optional(line.floor) : std::nullopt;
      }));
      out.member("held", view.by_key([](const LineView& line) { return line.held(); }));
      out.member("available", view.by_key([](const LineView& line) { return line.available; }));
    }
    write_holds_and_caps(out, view, false);
    write_hours(out, view.hours, &stored);
    out.member("namespaceCount", view.holders.size());
    view.rank_holders(max_status_namespaces);
    out.objects("namespaces", view.holders, [&](const Holder& member) {
      out.member("name", member.name);
      out.member("used", view.by_key([&](const LineView& line) { return view.used_by(member, line); }));
    });
    out.member("summary", printable(join(summary, ", "), 256));
    out.member("mode", enforcement.mode);
    out.member_unless_empty("exempt", join_some(enforcement.exempt, 10));
    if (!facts.would_refuse.empty() && enforcement.mode != mode_name(Mode::enforce))
      out.values("wouldRefuse", facts.would_refuse);
    out.array("conditions", [&] { write_conditions(out, status, view, enforcement, facts); });
  });
}

std::optional<std::string> detached_status_patch(const Quota& stored, const std::string& fault,
                                                 const StatusFacts& facts) {
  SharedStatus status(stored, stored.generation, facts);
  std::vector<std::string> causes = stored.faults;
  causes.insert(causes.begin(), fault);
  return status.patch([&](JsonWriter& out) {
    out.array("conditions",
              [&] { status.condition(out, "Enforced", false, "NoParent", "It binds no one: " + join(causes, "; ")); });
  });
}

// The quota controller writes here too. Comparing amounts, not spellings, and leaving alone the keys that allot does
// not count, keeps the two from overwriting each other for ever.
std::optional<std::string> resource_quota_status_patch(const Quota& stored, const LevelView& view) {
  if (is_pending(view) || !stored.faults.empty() || stored.hard != view.quota->hard) return std::nullopt;
  const LevelView reported = read_status(stored).level;
  const auto given_usage = [](const LineView& line) {
    return line.is_known() ? std::optional(line.used) : std::nullopt;
  };
  bool differs = false;
  std::string patch = json_object([&](JsonWriter& out) {
    out.object("metadata", [&] { out.member("uid", stored.uid.to_string()); });
    out.object("status", [&] {
      differs = write_differences(out, "hard", stored.hard,
                                  reported.by_key([](const LineView& line) { return line.hard; }), stored.hard);
      differs = write_differences(out, "used", used_of(view), reported.by_key(given_usage), stored.hard) || differs;
    });
  });
  return differs ? std::optional(std::move(patch)) : std::nullopt;
}

}  // namespace allot
