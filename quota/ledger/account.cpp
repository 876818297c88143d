#include "quota/ledger/account.h"

#include <algorithm>
#include <atomic>

#include "admission/kinds/pods/pod.h"

namespace allot {
namespace {

// Across all accounts, so that a node which is built anew differs from what it replaces.
std::uint64_t next_revision() {
  static std::atomic<std::uint64_t> last;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

void touch(Tier& leaf) {
  const std::uint64_t revision = next_revision();
  for (Tier* tier = &leaf; tier != nullptr; tier = tier->parent) tier->revision = revision;
}

std::vector<std::string_view> nodes_of(const Pod& pod) {
  return pod.node_name->empty() ? named_nodes(*pod.details->placement) : std::vector<std::string_view>{*pod.node_name};
}

}  // namespace

void Account::attach(std::string_view ns, Member& member, const Labels& labels) {
  Place found = place(labels);
  member.tier = found.tier;
  member.losers = std::move(found.losers);
  member.tier->outside.emplace(ns, &member);
  for (Tier* tier = member.tier; tier != nullptr; tier = tier->parent) ++tier->member_count;
  for (Tier* loser : member.losers) loser->lost.insert(ns), touch(*loser);
  apply(*member.tier, member.usage, 1);
  touch(*member.tier);
}

void Account::detach(std::string_view ns, Member& member) {
  member.tier->outside.erase(ns);
  for (Tier* tier = member.tier; tier != nullptr; tier = tier->parent) --tier->member_count;
  for (Tier* loser : member.losers) loser->lost.erase(ns), touch(*loser);
  apply(*member.tier, member.usage, -1);
  touch(*member.tier);
}

Member& Account::join(std::string_view ns, const Labels& labels, const Usage* usage) {
  auto& [name, member] = *members_.emplace(ns, Member()).first;
  member.usage = usage != nullptr ? *usage : Usage(metering().meters().size());
  if (usage == nullptr) member.counting = std::make_unique<Member::Progress>();
  attach(name, member, labels);
  return member;
}

void Account::move(std::string_view ns, const Labels& labels) {
  auto& [name, member] = *members_.find(ns);
  detach(name, member);
  attach(name, member, labels);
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
    const Shelf& shelf = state.in(resources[at.resource], ns);
    auto next = at.name ? shelf.upper_bound(*at.name) : shelf.begin();
    auto held = reservations.after(ns, resources[at.resource], at.name);
    for (++done; next != shelf.end() || !held.empty(); done += 1 + metering().meters().size()) {
      if (done > std::max<std::size_t>(work, 1)) return done;
      const int order = held.empty() ? -1 : next == shelf.end() ? 1 : (*next)->name.compare(held.front().object->name);
      add(member, order <= 0 ? next->get() : nullptr, order >= 0 ? held : Reservations::OfName(), 1, state);
      at.name = order <= 0 ? (*next)->name : held.front().object->name;
      if (order <= 0) ++next;
      if (order >= 0) held = reservations.after(ns, resources[at.resource], at.name);
    }
  }
  member.counting.reset();
  return done;
}

void Account::charge(Member& member, const Object* stored, Reservations::OfName held, int sign, const State& state) {
  const Object& subject = stored != nullptr ? *stored : *held.front().object;
  if (!metering().looks_at(subject.resource)) return;
  if (const Member::Progress* at = member.counting.get()) {
    const std::string& counting = metering().resources()[at->resource];
    if (subject.resource > counting || (subject.resource == counting && (!at->name || subject.name > *at->name)))
      return;
  }
  add(member, stored, held, sign, state);
}

// A name is charged the most of its stored object and its reservations, since only one of them can be stored.
void Account::add(Member& member, const Object* stored, Reservations::OfName held, int sign, const State& state) {
  thread_local Usage charged;
  charged.assign(member.usage.size(), {});
  bool covered = false;
  const auto raise_to = [&](const Object& object, bool is_stored) {
    if (!metering().covers(object)) return;
    covered = true;
    remember_nodes(object, state);
    const PoolSet pools = pools_of(object, state);
    for (std::size_t meter = 0; meter < charged.size(); ++meter) {
      Quantity amount = metering().measure(meter, object, pools);
      if (is_stored) charged[meter].stored = amount;
      if (amount > charged[meter].all) charged[meter].all = std::move(amount);
    }
    if (is_stored) touch(*member.tier);
  };
  if (stored != nullptr) raise_to(*stored, true);
  for (const Reservation& reservation : held) raise_to(*reservation.object, false);
  if (!covered) return;

  for (std::size_t meter = 0; meter < charged.size(); ++meter)
    if (!charged[meter].is_zero())
      sign > 0 ? member.usage[meter] += charged[meter] : member.usage[meter] -= charged[meter];
  apply(*member.tier, charged, sign);
}

void Account::remember_nodes(const Object& object, const State& state) {
  const Pod* pod = metering().has_pool_keys() ? as<Pod>(&object) : nullptr;
  if (pod == nullptr) return;
  for (const std::string_view node : nodes_of(*pod))
    if (!node_pools_.contains(node))
      node_pools_.emplace(node, pools_of_node(state.get<Node>("", node), metering().pools()));
}

PoolSet Account::pools_of(const Object& object, const State& state) const {
  const Pod* pod = metering().has_pool_keys() ? as<Pod>(&object) : nullptr;
  if (pod == nullptr) return every_pool;
  const Shared<Placement>& placement = pod->details->placement;
  if (pod->node_name->empty() && proved_ && proved_->first.is(placement)) return proved_->second;
  const std::vector<std::string_view> nodes = nodes_of(*pod);
  if (nodes.empty()) return proved_.emplace(placement, pools_not_avoided(*placement, metering().pools())).second;
  PoolSet found = 0;
  for (const std::string_view node : nodes) {
    const PoolSet* known = find_in(node_pools_, node);
    found |= known != nullptr ? *known : pools_of_node(state.get<Node>("", node), metering().pools());
  }
  return found;
}

bool Account::is_outdated_by(std::string_view node, const State& state) const {
  const PoolSet* known = find_in(node_pools_, node);
  return known != nullptr && *known != pools_of_node(state.get<Node>("", node), metering().pools());
}

std::vector<Holder> largest_holders(const Tier& tier, std::size_t line, std::size_t most) {
  const std::uint32_t meter = tier.lines[line].meter;
  std::vector<Holder> largest;
  const auto consider = [&](std::string_view name, bool is_share, const Quantity& amount) {
    if (!amount.is_positive() || (largest.size() == most && amount <= largest.back().amount)) return;
    const auto at =
        std::find_if(largest.begin(), largest.end(), [&](const Holder& one) { return one.amount < amount; });
    largest.insert(at, {std::string(name), is_share, amount});
    if (largest.size() > most) largest.pop_back();
  };
  for (const Tier* share : tier.children)
    if (const auto its_line = share->line_of(meter))
      consider(share->quota->name, true, std::max(share->floor(*its_line), share->held(*its_line, &Tally::stored)));
  for (const auto& [ns, member] : tier.outside) consider(ns, false, member->usage[meter].stored);
  return largest;
}

boost::container::static_vector<const Level*, Tree::max_depth + 1> Membership::path() const {
  boost::container::static_vector<const Level*, Tree::max_depth + 1> levels;
  for (const Tier* at = tier; at != nullptr; at = at->parent) levels.push_back(at);
  return levels;
}

Standing Membership::standing() const {
  Standing copy{account->share_metering(), member != nullptr ? member->usage : Usage(metering().meters().size())};
  for (const Level* level : path()) copy.path.push_back(*level);
  return copy;
}

}  // namespace allot
