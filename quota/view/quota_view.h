#pragma once

#include "quota/charge/settings.h"
#include "quota/ledger/hours.h"
#include "quota/ledger/totals.h"

// Copies of what the ledger knows, which need no lock. Statuses, AppliedQuotas, metrics, forecasts and every command
// read these, and `read_status` gives the same types for a status that is stored.
namespace allot {

// One key at one level.
struct LineView {
  // Where `used` comes from.
  enum class Basis {
    counted,   // From the objects, all of which were read.
    reported,  // From a status.
    at_least,  // From those objects that could be read.
    no_effect,
  };

  std::string key;
  std::uint32_t meter = 0;
  Counting counting;
  Basis basis = Basis::counted;
  std::optional<Quantity> hard;  // With its raises. A share may have a key only for its floor, or for those below it.
  Quantity reserve;
  std::optional<Quantity> per_namespace;
  Quantity wanted_floor;
  Quantity floor;      // What is funded of that.
  Quantity used;       // By stored objects.
  Quantity in_flight;  // Held by writes that were allowed and are not stored yet.
  Quantity awaited;    // Kept for the pods that groups still lack.
  Quantity kept;       // Unused, for the floors of the shares below.
  // What a namespace at this level can add. Nothing if no limit on the way to the root has the key.
  std::optional<Quantity> available;

  // Only on a namespace's path: what that namespace can add under this `hard`, now and after freeing what it uses.
  Quantity room;
  Quantity lasting_room;
  Quantity reserve_room;  // What a pod that replaces another can have beyond that.

  bool is_known() const { return basis == Basis::counted || basis == Basis::reported; }
  Quantity held() const { return used + awaited + kept; }
  Quantity free() const { return free_of(*hard, used); }
  Quantity reserve_in_use() const { return hard ? std::min(reserve, free_of(used, *hard - reserve)) : Quantity(); }
  Quantity floor_shortage() const { return free_of(wanted_floor, floor); }
};

struct LevelView {
  std::shared_ptr<const Quota> quota;
  std::size_t depth = 0;
  bool is_divided = false;  // It is a share, or may have some.
  std::size_t members = 0;
  std::vector<LineView> lines;
  std::vector<CapByLabel> caps;
  std::vector<HoursView> hours;
  std::vector<Holder> holders;    // Empty until they are asked for.
  std::vector<std::string> gaps;  // What it says that binds no one, each with the cause.
  std::vector<std::string> lost;  // Some namespaces that it picks, and that an earlier sibling has.

  const LineView* find(std::string_view key) const;
  // The counted keys for which `amount_of(const LineView&)` gives something.
  ResourceList by_key(auto amount_of) const {
    std::vector<ResourceList::Entry> entries;
    for (const LineView& line : lines)
      if (const std::optional<Quantity> amount = amount_of(line); amount && line.counting.counted())
        entries.push_back({line.key, *amount});
    return ResourceList(std::move(entries));
  }
  const Quantity& used_by(const Holder& holder, const LineView& line) const {
    return holder.used[&line - lines.data()];
  }

  void add_member(std::string name, const Member& member);
  // The line of which a holder takes the largest part.
  const LineView& main_line(const Holder& holder) const;
  double largest_part(const Holder& holder) const;
  // Keeps that many holders, the largest first.
  void rank_holders(std::size_t most);
  // A sentence for each floor that is not funded in full.
  std::vector<std::string> short_floors() const;
};

// What one value of a capped label uses of the key of which it takes the largest part.
struct ValueView {
  std::string value;
  std::string key;
  Quantity used;
  Quantity hard;
};
// That many, the fullest first.
std::vector<ValueView> fullest_values(const CapByLabel& cap, std::size_t most);

// A level that a change would leave holding more than it may grow to.
struct Overdraft {
  const LevelView* level = nullptr;
  const LineView* line = nullptr;
  Quantity held;
};
// If the first of `levels` holds `change` more under a meter, gives how much more the level above the last holds. Notes
// the highest of them that this takes past where its growth stops.
Quantity pass_up(std::span<const LevelView> levels, std::uint32_t meter, Quantity change, Overdraft& highest);

// One ResourceQuota or ClusterQuota, as one namespace meets it.
struct QuotaView {
  // What the namespace can add under one key, and the limit that decides that.
  struct Room {
    ResourceList available;
    ResourceList limits;
  };

  std::shared_ptr<const Metering> metering;
  std::vector<LevelView> path;  // From the namespace's own share to the root.
  ObjectPtr namespace_object;
  Amounts own;  // What the namespace uses, for each meter.

  std::optional<UsageMonth> own_month;  // See `member_usage`. Only a view with holders has it.

  const Quota& root() const { return metering->root(); }
  Room room() const;
};

// Makes views of the accounts of one state.
struct Viewer {
  const State& state;
  const QuotaSettings& settings;

  LevelView level(const Account& account, const Level& level) const;
  // With `holders`, each level has that many of its fullest line. That takes time by the size of the tree.
  QuotaView path(const Membership& membership, std::size_t holders = 0) const;
  std::vector<QuotaView> paths(const Totals::Memberships& memberships) const;
  // See ClusterFacts.
  std::optional<QuotaView> divided_share(const Totals& totals, const Quota& share) const;
};

// Adds the member namespaces of a level, and of the shares below it, to its view as holders, some at a time. The
// account must be the same at each call.
class MemberScan {
 public:
  explicit MemberScan(const Level* level = nullptr) : levels_{level} {}

  // Returns whether any are left.
  bool add_to(LevelView& view, std::size_t most);

 private:
  std::vector<const Level*> levels_;  // Those left to look at, from the last.
  std::string last_member_;
};

}  // namespace allot
