#include "quota/view/status_patch.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "quota/handlers/shares.h"

namespace allot {
namespace {

bool is_pending(const TierView& view) {
  return std::any_of(view.counting.begin(), view.counting.end(),
                     [](auto& one) { return one.is == Counting::Is::pending; });
}

// The counted lines for which `amount_of(index)` gives something.
ResourceList by_key(const TierView& view, auto amount_of) {
  std::vector<ResourceList::Entry> entries;
  for (std::size_t index = 0; index < view.level.lines.size(); ++index)
    if (const std::optional<Quantity> amount =
            view.counting[index].counted() ? amount_of(index) : std::optional<Quantity>())
      entries.push_back({std::string(view.level.lines[index].key), *amount});
  return ResourceList(std::move(entries));
}

ResourceList used_of(const TierView& view) {
  return by_key(view, [&](std::size_t index) { return std::optional(view.level.lines[index].used.stored); });
}

// Namespaces by the largest part that each takes of any key.
std::vector<const TierView::User*> largest_users(const TierView& view) {
  std::vector<std::tuple<double, std::string_view, const TierView::User*>> ranked;
  for (const TierView::User& user : view.users) {
    double part = 0;
    for (std::size_t index = 0; index < user.used.size(); ++index) {
      const Level::Line& line = view.level.lines[index];
      if (view.counting[index].counted())
        part = std::max(part, part_used(user.used[index], line.hard.value_or(line.used.stored)));
    }
    ranked.emplace_back(-part, user.name, &user);
  }
  const auto shown = ranked.begin() + static_cast<std::ptrdiff_t>(std::min(ranked.size(), max_status_namespaces));
  std::partial_sort(ranked.begin(), shown, ranked.end());
  std::vector<const TierView::User*> users;
  for (auto one = ranked.begin(); one != shown; ++one) users.push_back(std::get<2>(*one));
  return users;
}

std::vector<std::string> gaps_of(const TierView& view) {
  std::vector<std::string> gaps = view.level.quota->faults;
  for (std::size_t index = 0; index < view.counting.size(); ++index)
    if (!view.counting[index].reason.empty())
      gaps.push_back(fmt::format("{}: {}", view.level.lines[index].key, view.counting[index].reason));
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
    if (stored_ && *stored_.value() == *JsonParser().parse(status).value()) return std::nullopt;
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
  // Someone else may have written what cannot be read.
  WallTime since(std::string_view type, std::string_view status) const try {
    for (const Field condition : stored_["conditions"].items())
      if (condition["type"].text() == type && condition["status"].text() == status)
        return read_timestamp(condition["lastTransitionTime"]).value_or(facts_.now);
    return facts_.now;
  } catch (const BadInput&) {
    return facts_.now;
  }

  const Quota& quota_;
  const std::int64_t generation_;
  const StatusFacts& facts_;
  JsonParser parser_ = parser_for_stored();
  const Field stored_ = parser_.parse(quota_.status);
};

void write_conditions(JsonWriter& out, const SharedStatus& status, const TierView& view, const Enforcement& enforcement,
                      const StatusFacts& facts) {
  const Quota& quota = *view.level.quota;
  status.condition(out, "Enforced", enforcement.is_whole(), enforcement.reason, enforcement.message);
  if (!quota.division.floor.empty()) {
    const std::vector<std::string> lacking = short_floors(view.level);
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
    for (const auto& [key, amount] : wanted)
      if (const Quantity* found = stored.find(key); found == nullptr || *found != amount)
        out.member(key, amount.to_string()), any = true;
    for (const auto& entry : stored)
      if (hard.find(entry.name) == nullptr) out.key(entry.name).null(), any = true;
  });
  return any;
}

ResourceList stored_list(const Quota& quota, std::string_view name) try {
  return read_resource_list(parser_for_stored().parse(quota.status)[name]);
} catch (const BadInput&) {
  return {};
}

}  // namespace

std::optional<std::string> shared_status_patch(const Quota& stored, const TierView& view, const StatusFacts& facts) {
  if (is_pending(view)) return std::nullopt;
  const Level& level = view.level;
  const Enforcement enforcement = judge_enforcement(facts.surroundings, view.mode, view.namespaces, gaps_of(view));
  const ResourceList hard = level.quota->raised(facts.now);
  const ResourceList used = used_of(view);
  std::vector<std::string> summary;
  for (const auto& [key, amount] : used)
    if (const Quantity* limit = hard.find(key); limit != nullptr || level.quota->is_share())
      summary.push_back(
          fmt::format("{}: {}{}", key, amount.to_string(), limit != nullptr ? "/" + limit->to_string() : ""));

  SharedStatus status(stored, level.quota->generation, facts);
  return status.patch([&](JsonWriter& out) {
    out.member("hard", hard);
    out.member("used", used);
    if (!level.floors.empty()) {
      out.member_unless_empty("floor", by_key(view, [&](std::size_t line) {
                                return level.floors[line].wanted.is_positive() ? std::optional(level.floor(line))
                                                                               : std::nullopt;
                              }));
      out.member("held",
                 by_key(view, [&](std::size_t line) { return std::optional(level.held(line, &Tally::stored)); }));
      out.member("available", by_key(view, [&](std::size_t line) { return view.available[line]; }));
    }
    out.member("namespaceCount", view.users.size());
    out.objects("namespaces", largest_users(view), [&](const TierView::User* user) {
      out.member("name", user->name);
      out.member("used", by_key(view, [&](std::size_t line) { return std::optional(user->used[line]); }));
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
std::optional<std::string> resource_quota_status_patch(const Quota& stored, const TierView& view) {
  if (is_pending(view) || !stored.faults.empty() || stored.hard != view.level.quota->hard) return std::nullopt;
  bool differs = false;
  std::string patch = json_object([&](JsonWriter& out) {
    out.object("metadata", [&] { out.member("uid", stored.uid.to_string()); });
    out.object("status", [&] {
      differs = write_differences(out, "hard", stored.hard, stored_list(stored, "hard"), stored.hard);
      differs = write_differences(out, "used", used_of(view), stored_list(stored, "used"), stored.hard) || differs;
    });
  });
  return differs ? std::optional(std::move(patch)) : std::nullopt;
}

}  // namespace allot
