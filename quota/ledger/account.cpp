#include "quota/ledger/account.h"

#include <algorithm>
#include <atomic>

namespace allot {
namespace {

// Across all accounts, so that a level which is built anew differs from what it replaces.
std::uint64_t next_revision() {
  static std::atomic<std::uint64_t> last;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

void touch(Level& leaf) {
  const std::uint64_t revision = next_revision();
  for (Level* level = &leaf; level != nullptr; level = level->parent) level->revision = revision;
}

}  // namespace

void Account::attach(std::string_view ns, Member& member, Place place) {
  member.level = place.level;
  member.losers = std::move(place.losers);
  member.level->outside.emplace(ns, &member);
  for (Level* level = member.level; level != nullptr; level = level->parent) ++level->member_count;
  for (Level* loser : member.losers) {
    loser->lost.insert(ns);
    touch(*loser);
  }
  apply(*member.level, member.usage, 1);
  touch(*member.level);
}

void Account::detach(std::string_view ns, Member& member) {
  member.level->outside.erase(ns);
  for (Level* level = member.level; level != nullptr; level = level->parent) --level->member_count;
  for (Level* loser : member.losers) {
    loser->lost.erase(ns);
    touch(*loser);
  }
  apply(*member.level, member.usage, -1);
  touch(*member.level);
}

Member& Account::join(std::string_view ns, Place place, const Usage* usage) {
  auto& [name, member] = *members_.emplace(ns, Member()).first;
  member.usage = usage != nullptr ? *usage : Usage(metering().meters().size());
  if (usage == nullptr) member.counting = std::make_unique<Member::Progress>();
  attach(name, member, std::move(place));
  return member;
}

void Account::move(std::string_view ns, Place place) {
  auto& [name, member] = *members_.find(ns);
  detach(name, member);
  attach(name, member, std::move(place));
}

void Account::leave(std::string_view ns) {
  const auto member = members_.find(ns);
  detach(member->first, member->second);
  members_.erase(member);
}

// Stored objects and reservations are both in the order of names.
std::size_t Account::count(std::string_view ns, Member& member, const State& state, const Reservations& reservations,
                           std::size_t work) {
  const std::vector<std::string>& resources = metering().resources();
  std::size_t done = 0;
  for (Member::Progress& at = *member.counting; at.resource < resources.size(); at = {.resource = at.resource + 1}) {
    const ObjectStore& store = state.in(resources[at.resource], ns);
    auto next = at.name ? store.upper_bound(*at.name) : store.begin();
    auto held = reservations.after(ns, resources[at.resource], at.name);
    for (++done; next != store.end() || !held.empty(); done += 1 + metering().meters().size()) {
      if (done > std::max<std::size_t>(work, 1)) return done;
      const bool is_stored = next != store.end() && (held.empty() || (*next)->name <= held.front().object->name);
      at.name = is_stored ? (*next)->name : held.front().object->name;
      const bool is_held = !held.empty() && held.front().object->name == at.name;
      add(member, is_stored ? std::optional<Charge>(**next) : std::nullopt, is_held ? held : Reservations::OfName(), 1,
          state);
      if (is_stored) ++next;
      if (is_held) held = reservations.after(ns, resources[at.resource], at.name);
    }
  }
  member.counting.reset();
  return done;
}

void Account::charge(Member& member, const Object& subject, const std::optional<Charge>& stored,
                     Reservations::OfName held, int sign, const State& state) {
  if (!metering().looks_at(subject.resource)) return;
  if (const Member::Progress* at = member.counting.get()) {
    const std::string& counting = metering().resources()[at->resource];
    if (subject.resource > counting || (subject.resource == counting && (!at->name || subject.name > *at->name)))
      return;
  }
  add(member, stored, held, sign, state);
}

// A name is charged the most of its stored object and its reservations, since only one of them can be stored.
void Account::add(Member& member, const std::optional<Charge>& stored, Reservations::OfName held, int sign,
                  const State& state) {
  thread_local Usage charged;
  charged.assign(member.usage.size(), {});
  bool covered = false;
  const auto raise_to = [&](const Charge& charge, bool is_stored) {
    if (!metering().covers(charge)) return;
    covered = true;
    remember_nodes(charge, state);
    const PoolSet pools = pools_of(charge, state);
    for (std::size_t meter = 0; meter < charged.size(); ++meter) {
      Quantity amount = charge.measure(metering().meters()[meter], pools);
      if (is_stored) charged[meter].stored = amount;
      if (amount > charged[meter].all) charged[meter].all = std::move(amount);
    }
    if (is_stored) touch(*member.level);
  };
  if (stored) raise_to(*stored, true);
  for (const Reservation& reservation : held) raise_to(reservation.charge, false);
  if (!covered) return;

  for (std::size_t meter = 0; meter < charged.size(); ++meter)
    if (!charged[meter].is_zero()) member.usage[meter].add(charged[meter], sign);
  apply(*member.level, charged, sign);
}

void Account::remember_nodes(const Charge& charge, const State& state) {
  if (!metering().has_pool_keys() || charge.pod() == nullptr) return;
  for (const std::string_view node : nodes_of(*charge.pod()))
    if (!known_pools_.of_nodes.contains(node))
      known_pools_.of_nodes.emplace(node, pools_of_node(state.get<Node>("", node), metering().pools()));
}

bool Account::is_outdated_by(std::string_view node, const State& state) const {
  const PoolSet* known = find_in(known_pools_.of_nodes, node);
  return known != nullptr && *known != pools_of_node(state.get<Node>("", node), metering().pools());
}

std::vector<Holder> largest_holders(const Level& level, std::size_t line, std::size_t most) {
  const std::uint32_t meter = level.lines[line].meter;
  std::vector<Holder> largest;
  const auto consider = [&](std::string_view name, bool is_share, const Quantity& amount) {
    if (!amount.is_positive() || (largest.size() == most && amount <= largest.back().used[line])) return;
    const auto at =
        std::find_if(largest.begin(), largest.end(), [&](const Holder& one) { return one.used[line] < amount; });
    largest.insert(at, {std::string(name), is_share, Amounts(level.lines.size())})->used[line] = amount;
    if (largest.size() > most) largest.pop_back();
  };
  for (const Level* share : level.children)
    if (const auto its_line = share->line_of(meter))
      consider(share->quota->name, true, std::max(share->floor(*its_line), share->held(*its_line, &Tally::stored)));
  for (const auto& [ns, member] : level.outside) consider(ns, false, member->usage[meter].stored);
  return largest;
}

}  // namespace allot
