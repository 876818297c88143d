#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <type_traits>

#include "admission/base/string_map.h"
#include "quota/ledger/totals.h"

namespace allot {

// On whose behalf something is done.
struct Party {
  // In place of a namespace, for work that no one is waiting for. While other work waits, all of it together gets at
  // most one in eight of its team's turns.
  static constexpr std::string_view background = "(background)";

  std::string team;  // A ClusterQuota's name. The namespaces that are under none are one team, with no name.
  std::string ns;

  // A namespace that is under several ClusterQuotas is in the team of the last by name.
  static Party of_namespace(const Totals& totals, const std::string& name) {
    const Totals::Memberships memberships = totals.memberships(name);
    const bool has_team = !memberships.empty() && memberships.back().root().is_shared();
    return {has_team ? memberships.back().root().name : "", name};
  }
  Party in_background() const { return {team, std::string(background)}; }
};

// How one write ended.
struct WriteResult {
  enum class Is {
    written,
    not_needed,
    refused,     // The API server will not take this object.
    unanswered,  // The API server is out of reach, or too busy.
  };

  Is is = Is::written;
  Uid uid;  // Of what was written.
  ResourceVersion version = 0;
  std::string cause;

  bool has_failed() const { return is == Is::refused || is == Is::unanswered; }
};

// The one way in which the leader shares out what it writes and reports.
//
// Teams take turns, and within a team its namespaces do, so an item waits for one item of each other team, however many
// those have. A team has one item under way at a time, so a write that hangs holds up only its team. An item that fails
// backs off alone. All items together keep to one rate.
template <class Item>
class FairQueue {
 public:
  static constexpr std::chrono::milliseconds first_backoff{500};
  static constexpr std::chrono::seconds longest_backoff{30};
  static constexpr std::chrono::seconds longest_backoff_unanswered{4};

  // One item is taken for each `spacing`, and after a quiet time `burst` at once.
  explicit FairQueue(Duration spacing = {}, int burst = 1) : spacing_(spacing), burst_(burst) {}
  void set_spacing(Duration spacing) { spacing_ = spacing; }

  // An item that waits already keeps its place and its back-off, except that it leaves the background. One that is
  // under way comes again.
  void add(const Item& item, Party party, Instant not_before = Instant::min()) {
    const auto [at, is_new] = entries_.try_emplace(item);
    Entry& entry = at->second;
    const bool leaves_background = entry.party.ns == Party::background && party.ns != Party::background;
    if (is_new) {
      entry.party = std::move(party);
      later_.emplace(not_before, ++entry_serial_, item);
    } else if (entry.stage == Stage::taken) {
      entry.again = {std::move(party), not_before};
    } else if (leaves_background) {
      entry.party = std::move(party);
      if (entry.stage == Stage::in_line) put_in_line(item, entry);
    }
  }
  bool contains(const Item& item) const { return entries_.contains(item); }
  bool empty() const { return entries_.empty(); }

  // Call `finish` for what this gives.
  std::optional<Item> take(Instant now) {
    for (int left = steps_per_call; left > 0 && is_any_due(now); --left) {
      const Item item = std::get<2>(std::move(later_.extract(later_.begin()).value()));
      put_in_line(item, entries_.at(item));
    }
    while (now >= opens_at() && !turns_.empty()) {
      const auto team = teams_.find(turns_.front());
      turns_.pop_front();
      std::optional<Item> item = next_of(team->second);
      if (!item) {
        teams_.erase(team);
        continue;
      }
      Entry& entry = entries_.at(*item);
      entry.stage = Stage::taken;
      entry.paid = spacing_;
      paid_until_ = std::max(paid_until_, now) + spacing_;
      return item;
    }
    return std::nullopt;
  }

  // Takes a bounded number of items, until `make_job(const Item&)` returns a job. The others are not needed.
  template <class MakeJob>
  std::invoke_result_t<MakeJob, const Item&> take_job(Instant now, MakeJob make_job) {
    for (int left = looks_per_call; left > 0; --left) {
      const std::optional<Item> item = take(now);
      if (!item) break;
      if (auto job = make_job(*item)) return job;
      finish(*item, WriteResult::Is::not_needed, now);
    }
    return std::nullopt;
  }

  // An item that was not needed costs none of the rate. One that has failed comes again.
  void finish(const Item& item, WriteResult::Is result, Instant now) {
    Entry entry = std::move(entries_.extract(item).mapped());
    turns_.push_back(entry.party.team);
    if (result == WriteResult::Is::not_needed) paid_until_ -= entry.paid;
    if (result == WriteResult::Is::refused || result == WriteResult::Is::unanswered) {
      const Duration longest = result == WriteResult::Is::refused ? longest_backoff : longest_backoff_unanswered;
      const Duration backoff = std::clamp<Duration>(2 * entry.backoff, first_backoff, longest);
      add(item, std::move(entry.party), now + backoff);
      entries_.at(item).backoff = backoff;
    } else if (entry.again) {
      add(item, std::move(entry.again->first), entry.again->second);
    }
  }

  // When `take` may next give an item, unless one is added or finished before.
  Instant next_at() const {
    if (!turns_.empty()) return opens_at();
    return later_.empty() ? Instant::max() : std::max(opens_at(), std::get<0>(*later_.begin()));
  }

 private:
  static constexpr int steps_per_call = 1000;
  static constexpr int looks_per_call = 50;
  static constexpr int turns_between_background = 7;

  enum class Stage { later, in_line, taken };
  struct Entry {
    Party party;
    Stage stage = Stage::later;
    std::uint64_t ticket = 0;  // Of its place in a line. Any other place that it has is void.
    Duration backoff{};
    Duration paid{};
    std::optional<std::pair<Party, Instant>> again;
  };
  struct Team {
    std::map<std::string, std::deque<std::pair<Item, std::uint64_t>>> lines;  // By namespace. None is empty.
    std::deque<std::string> turns;
    int turns_before_background = 0;
  };

  Instant opens_at() const { return paid_until_ - (burst_ - 1) * spacing_; }
  bool is_any_due(Instant now) const { return !later_.empty() && std::get<0>(*later_.begin()) <= now; }

  void put_in_line(const Item& item, Entry& entry) {
    entry.stage = Stage::in_line;
    entry.ticket = ++entry_serial_;
    const auto [team, is_new_team] = teams_.try_emplace(entry.party.team);
    if (is_new_team) turns_.push_back(entry.party.team);
    const auto [line, is_new_line] = team->second.lines.try_emplace(entry.party.ns);
    if (is_new_line) team->second.turns.push_back(entry.party.ns);
    line->second.emplace_back(item, entry.ticket);
  }

  std::optional<Item> next_of(Team& team) {
    while (!team.turns.empty()) {
      const auto line = team.lines.find(team.turns.front());
      team.turns.pop_front();
      const bool is_background = line->first == Party::background;
      if (is_background && team.turns_before_background > 0 && !team.turns.empty()) {
        team.turns.push_back(line->first);
        continue;
      }
      team.turns_before_background =
          is_background ? turns_between_background : std::max(team.turns_before_background - 1, 0);
      std::pair<Item, std::uint64_t> first = std::move(line->second.front());
      line->second.pop_front();
      if (line->second.empty())
        team.lines.erase(line);
      else
        team.turns.push_back(line->first);
      if (const Entry* entry = find_in(entries_, first.first); entry != nullptr && entry->ticket == first.second)
        return std::move(first.first);
    }
    return std::nullopt;
  }

  Duration spacing_;
  int burst_;
  Instant paid_until_;
  std::uint64_t entry_serial_ = 0;
  std::map<Item, Entry> entries_;
  std::set<std::tuple<Instant, std::uint64_t, Item>> later_;
  std::map<std::string, Team> teams_;
  std::deque<std::string> turns_;  // Of the teams that have no item under way.
};

}  // namespace allot
