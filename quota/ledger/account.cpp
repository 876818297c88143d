#include "quota/ledger/account.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/container/small_vector.hpp>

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

// To the lines of its levels, and to their caps by a label of namespaces.
void apply_to_levels(Member& member, const Usage& usage, int sign) {
  Tree::apply(*member.level, usage, sign);
  for (Level* level = member.level; level != nullptr; level = level->parent)
    for (CapByLabel& cap : level->caps)
      if (!cap.spec->is_of_pods) cap.add(value_under(cap, member.namespace_object.get(), {}), usage, sign);
}

// Calls `visit(subject, stored, held)` for each name of one resource after `last`, until that returns false. Stored
// objects and reservations are both in the order of names.
void for_each_name(const Books& books, std::string_view ns, std::string_view resource,
                   const std::optional<std::string>& last, auto visit) {
  const ObjectStore& store = books.state.in(resource, ns);
  auto next = last ? store.upper_bound(*last) : store.begin();
  Reservations::OfName held = books.reservations.after(ns, resource, last);
  while (next != store.end() || !held.empty()) {
    const bool is_stored = next != store.end() && (held.empty() || (*next)->name <= held.front().object->name);
    const Object& subject = is_stored ? **next : *held.front().object;
    const bool is_held = !held.empty() && held.front().object->name == subject.name;
    if (!visit(subject, is_stored ? std::optional<Charge>(subject) : std::nullopt, is_held ? held : held.first(0)))
      return;
    if (is_stored) ++next;
    if (is_held) held = books.reservations.after(ns, resource, subject.name);
  }
}

}  // namespace

std::string_view value_under(const CapByLabel& cap, const Object* namespace_object, const Charge& charge) {
  std::optional<std::string_view> value;
  if (cap.spec->is_of_pods && charge.pod() != nullptr) value = charge.pod()->labels().find(cap.spec->label);
  if (const auto* ns = as<Namespace>(namespace_object); ns != nullptr && !cap.spec->is_of_pods)
    value = find_label(ns->labels, cap.spec->label);
  return value.value_or(unlabelled);
}

void Account::attach(std::string_view ns, Member& member, Place place) {
  member.namespace_object = books_.state.share(Namespace::resource_name, "", ns);
  if (metering().looks_at(Namespace::resource_name)) {
    const Quantity itself(member.namespace_object ? 1 : 0);
    for (const std::uint32_t meter : metering().find(QuotaKey("count/namespaces")))
      member.usage[meter].used = {itself, itself};
  }
  member.level = place.level;
  member.losers = std::move(place.losers);
  member.level->outside.emplace(ns, &member);
  for (Level* level = member.level; level != nullptr; level = level->parent) ++level->member_count;
  for (Level* loser : member.losers) {
    loser->lost.insert(ns);
    touch(*loser);
  }
  apply_to_levels(member, member.usage, 1);
  attach_timed(member, 1);
  touch(*member.level);
}

void Account::detach(std::string_view ns, Member& member) {
  member.level->outside.erase(ns);
  for (Level* level = member.level; level != nullptr; level = level->parent) --level->member_count;
  for (Level* loser : member.losers) {
    loser->lost.erase(ns);
    touch(*loser);
  }
  apply_to_levels(member, member.usage, -1);
  attach_timed(member, -1);
  touch(*member.level);
}

Member& Account::join(std::string_view ns, Place place, const Member* counted) {
  auto& [name, member] = *members_.emplace(ns, Member()).first;
  member.name = name;
  if (counted != nullptr) member.timed = counted->timed;
  member.usage = counted != nullptr ? counted->usage : Usage(metering().meters().size());
  if (counted == nullptr) member.counting = std::make_unique<Member::Progress>();
  attach(name, member, std::move(place));
  return member;
}

// A member has no sums by the labels of its pods, so those leave and come back one by one.
void Account::move(std::string_view ns, Place place) {
  auto& [name, member] = *members_.find(ns);
  const bool takes_pods_along = place.level != member.level && !metering().pod_labels().empty();
  if (takes_pods_along) charge_all_pods(ns, member, -1);
  detach(name, member);
  attach(name, member, std::move(place));
  if (takes_pods_along) charge_all_pods(ns, member, 1);
}

void Account::leave(std::string_view ns) {
  const auto member = members_.find(ns);
  if (stage != Stage::retired && !metering().pod_labels().empty()) charge_all_pods(ns, member->second, -1);
  detach(member->first, member->second);
  members_.erase(member);
}

void Account::charge_all_pods(std::string_view ns, Member& member, int sign) {
  for_each_name(books_, ns, Pod::resource_name, std::nullopt,
                [&](const Object& subject, const auto& stored, auto held) {
                  charge(member, subject, stored, held, sign);
                  return true;
                });
  books_.groups.for_each_in(ns,
                            [&](const std::string& /*id*/, const Groups::Lack& lack) { await(member, lack, sign); });
}

std::size_t Account::count(std::string_view ns, Member& member, std::size_t work) {
  const std::vector<std::string>& resources = metering().resources();
  std::size_t done = 0;
  for (Member::Progress& at = *member.counting; at.resource < resources.size(); at = {.resource = at.resource + 1}) {
    ++done;
    bool is_cut_short = false;
    for_each_name(books_, ns, resources[at.resource], at.name,
                  [&](const Object& subject, const auto& stored, auto held) {
                    is_cut_short = done > std::max<std::size_t>(work, 1);
                    if (is_cut_short) return false;
                    add_name(member, stored, held, 1);
                    at.name = subject.name;
                    done += 1 + metering().meters().size();
                    return true;
                  });
    if (is_cut_short) return done;
  }
  member.counting.reset();
  books_.groups.for_each_in(ns, [&](const std::string& /*id*/, const Groups::Lack& lack) {
    await(member, lack, 1);
    ++done;
  });
  return done;
}

void Account::charge(Member& member, const Object& subject, const std::optional<Charge>& stored,
                     Reservations::OfName held, int sign) {
  if (!metering().looks_at(subject.resource)) return;
  if (const Member::Progress* at = member.counting.get()) {
    const std::string& counting = metering().resources()[at->resource];
    if (subject.resource > counting || (subject.resource == counting && (!at->name || subject.name > *at->name)))
      return;
  }
  add_name(member, stored, held, sign);
}

void Account::await(Member& member, const Groups::Lack& lack, int sign) {
  if (member.counting || !quota().is_shared()) return;
  add(member, std::array<Version, 2>{{{&lack.stored, true, false}, {&lack.all, false, true}}}, &Load::awaited, sign);
}

// A name is charged the most of its stored object and its reservations, since only one of them can be stored.
void Account::add_name(Member& member, const std::optional<Charge>& stored, Reservations::OfName held, int sign) {
  boost::container::small_vector<Version, 4> versions;
  if (stored) versions.push_back({&*stored, true, true});
  for (const Reservation& reservation : held)
    versions.push_back({&reservation.charge, false, true, proved_pools(reservation)});
  add(member, {versions.data(), versions.size()}, &Load::used, sign);
  add_timed(member, stored ? &*stored : nullptr, held, sign);
}

// Null if none of the wanted versions is covered. The answer lasts until the next call.
const Usage* Account::largest_of(std::span<const Version> versions, Tally Load::*part, const auto& is_wanted) {
  thread_local Usage largest;
  bool is_covered = false;
  for (const auto& [charge, counts_as_stored, counts_in_all, known_pools] : versions) {
    if (!metering().covers(*charge) || !is_wanted(*charge)) continue;
    if (!std::exchange(is_covered, true)) largest.assign(metering().meters().size(), {});
    remember_nodes(*charge);
    const PoolSet pools = known_pools ? *known_pools : pools_of(*charge);
    for (std::size_t meter = 0; meter < largest.size(); ++meter) {
      Tally& tally = largest[meter].*part;
      Quantity amount = charge->measure(metering().meters()[meter], pools);
      if (counts_as_stored) tally.stored = amount;
      if (counts_in_all && amount > tally.all) tally.all = std::move(amount);
    }
  }
  return is_covered ? &largest : nullptr;
}

void Account::add(Member& member, std::span<const Version> versions, Tally Load::*part, int sign) {
  const Usage* whole = largest_of(versions, part, [](const Charge& /*any*/) { return true; });
  if (whole == nullptr) return;
  for (std::size_t meter = 0; meter < whole->size(); ++meter) member.usage[meter].add((*whole)[meter], sign);
  apply_to_levels(member, *whole, sign);
  if (versions.front().counts_as_stored) touch(*member.level);

  // While a pod is being relabelled, it counts under both values.
  for (Level* level = member.level; level != nullptr; level = level->parent)
    for (CapByLabel& cap : level->caps)
      for (std::size_t index = 0; cap.spec->is_of_pods && index < versions.size(); ++index) {
        const std::string_view value = value_under(cap, nullptr, *versions[index].charge);
        const auto has_value = [&](const Charge& one) { return value_under(cap, nullptr, one) == value; };
        const auto earlier = versions.first(index);
        if (std::any_of(earlier.begin(), earlier.end(), [&](const Version& one) { return has_value(*one.charge); }))
          continue;
        if (const Usage* usage = versions.size() == 1 ? whole : largest_of(versions, part, has_value))
          cap.add(value, *usage, sign);
      }
}

void Account::touch_budgets() {
  for (const std::unique_ptr<Level>& level : levels())
    if (!level->budgets.empty()) touch(*level);
}

void Account::remember_nodes(const Charge& charge) {
  if (!metering().has_pool_keys() || charge.pod() == nullptr) return;
  for (const std::string_view node : nodes_of(*charge.pod()))
    if (!known_pools_.of_nodes.contains(node))
      known_pools_.of_nodes.emplace(node, pools_of_node(books_.state.get<Node>("", node), metering().pools()));
}

// Nothing unless the pools follow from a proof, as they do for a pod with no node.
std::optional<PoolSet> Account::proved_pools(const Reservation& reservation) {
  const PodCharge* pod = metering().has_pool_keys() ? reservation.charge.pod() : nullptr;
  if (pod == nullptr || !nodes_of(*pod).empty() || !metering().covers(reservation.charge)) return std::nullopt;
  if (number_ == 0) number_ = next_revision();
  for (const auto& [account, pools] : reservation.proofs)
    if (account == number_) return pools;
  constexpr std::size_t most_proofs = 8;
  if (reservation.proofs.size() == most_proofs) reservation.proofs.erase(reservation.proofs.begin());
  return reservation.proofs.emplace_back(number_, pools_of(reservation.charge)).second;
}

bool Account::is_outdated_by(std::string_view node) const {
  const PoolSet* known = find_in(known_pools_.of_nodes, node);
  return known != nullptr && *known != pools_of_node(books_.state.get<Node>("", node), metering().pools());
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
  for (const auto& [ns, member] : level.outside) consider(ns, false, member->usage[meter].used.stored);
  return largest;
}

}  // namespace allot
