#include "quota/view/quota_view.h"

#include <algorithm>
#include <tuple>

#include "quota/view/member_usage.h"

namespace allot {
namespace {

Quantity room_in_units(const Level& from, const Level& top, std::size_t line, const Quantity& given_back = {}) {
  return room_under(from, top, line, top.lines[line].growth_limit(), &Tally::stored, given_back)
      .in_format(top.lines[line].hard->format());
}

std::optional<Quantity> available_at(const Level& from, std::size_t meter) {
  std::optional<Quantity> least;
  for (const Level* top = &from; top != nullptr; top = top->parent) {
    const auto line = top->line_of(meter);
    if (!line || !top->lines[*line].hard) continue;
    const Quantity room = std::max(Quantity(), room_in_units(from, *top, *line));
    if (!least || room < *least) least = room;
  }
  return least;
}

}  // namespace

const LineView* LevelView::find(std::string_view key) const {
  const auto found = std::find_if(lines.begin(), lines.end(), [&](const LineView& line) { return line.key == key; });
  return found != lines.end() ? &*found : nullptr;
}

void LevelView::add_member(std::string name, const Member& member) {
  Holder& holder = holders.emplace_back(Holder{std::move(name)});
  for (const LineView& line : lines) holder.used.push_back(member.usage[line.meter].used.stored);
}

const LineView& LevelView::main_line(const Holder& holder) const {
  const auto part = [&](const LineView& line) {
    return line.counting.counted() ? part_used(used_by(holder, line), line.hard.value_or(line.used)) : 0;
  };
  return *std::max_element(lines.begin(), lines.end(), [&](auto& a, auto& b) { return part(a) < part(b); });
}

double LevelView::largest_part(const Holder& holder) const {
  if (lines.empty()) return 0;
  const LineView& line = main_line(holder);
  return line.counting.counted() ? part_used(used_by(holder, line), line.hard.value_or(line.used)) : 0;
}

void LevelView::rank_holders(std::size_t most) {
  std::vector<std::tuple<double, std::string_view, Holder*>> ranked;
  ranked.reserve(holders.size());
  for (Holder& holder : holders) ranked.emplace_back(-largest_part(holder), holder.name, &holder);
  std::sort(ranked.begin(), ranked.end());
  std::vector<Holder> largest;
  for (const auto& [part, name, holder] : ranked)
    if (largest.size() < most) largest.push_back(std::move(*holder));
  holders = std::move(largest);
}

std::vector<std::string> LevelView::short_floors() const {
  std::vector<std::string> sentences;
  for (const LineView& line : lines)
    if (line.floor_shortage().is_positive())
      sentences.push_back(say_short_floor(line.key, line.wanted_floor, line.floor));
  return sentences;
}

std::vector<ValueView> fullest_values(const CapByLabel& cap, std::size_t most) {
  std::vector<std::tuple<double, std::string_view, std::size_t>> ranked;
  cap.taken.for_each([&](const std::string& value, const Usage& usage) {
    std::pair<double, std::size_t> fullest;
    for (std::size_t line = 0; line < usage.size(); ++line)
      if (const Quantity* limit = (*cap.lines)[line].limit_for(value))
        fullest = std::max(fullest, {part_used(usage[line].used.stored, *limit), line});
    if (fullest.first > 0) ranked.emplace_back(-fullest.first, value, fullest.second);
  });
  const auto shown = ranked.begin() + std::min<std::ptrdiff_t>(std::ssize(ranked), static_cast<std::ptrdiff_t>(most));
  std::partial_sort(ranked.begin(), shown, ranked.end());
  ranked.erase(shown, ranked.end());
  std::vector<ValueView> values;
  for (const auto& [part, value, line] : ranked)
    values.push_back({std::string(value), (*cap.lines)[line].key, cap.load_of(value, line).used.stored,
                      *(*cap.lines)[line].limit_for(value)});
  return values;
}

Quantity pass_up(std::span<const LevelView> levels, std::uint32_t meter, Quantity change, Overdraft& highest) {
  for (const LevelView& level : levels) {
    const auto line =
        std::find_if(level.lines.begin(), level.lines.end(), [&](auto& one) { return one.meter == meter; });
    if (line == level.lines.end()) continue;
    const Quantity held = line->held() + change;
    const bool is_higher = highest.level == nullptr || level.depth < highest.level->depth;
    if (change.is_positive() && line->hard && held > *line->hard - line->reserve && is_higher)
      highest = {&level, &*line, held};
    change = std::max(line->floor, held) - std::max(line->floor, line->held());
  }
  return change;
}

// Under the spelling of the root.
QuotaView::Room QuotaView::room() const {
  std::map<std::uint32_t, std::pair<Quantity, Quantity>> least;
  const auto consider = [&](const auto& line, const Quantity& free, const Quantity& limit) {
    const auto [known, is_new] = least.try_emplace(line.meter, free, limit);
    if (free < known->second.first) known->second = {free, limit};
  };
  for (const LevelView& level : path)
    for (const LineView& line : level.lines) {
      if (!line.counting.counted()) continue;
      if (line.per_namespace) consider(line, free_of(*line.per_namespace, own[line.meter]), *line.per_namespace);
      if (line.hard) consider(line, std::max(Quantity(), line.room), *line.hard);
    }
  for (const LevelView& level : path)
    for (const CapByLabel& cap : level.caps)
      for (std::size_t index = 0; !cap.spec->is_of_pods && index < cap.lines->size(); ++index) {
        const std::string_view value = value_under(cap, namespace_object.get(), {});
        const Quantity* limit = (*cap.lines)[index].limit_for(value);
        if (limit == nullptr) continue;
        const bool is_refused = value == unlabelled && cap.spec->refuses_unlabelled;
        consider((*cap.lines)[index],
                 is_refused ? Quantity() : free_of(*limit, cap.load_of(value, index).taken(&Tally::stored)), *limit);
      }
  std::vector<ResourceList::Entry> available;
  std::vector<ResourceList::Entry> limits;
  for (const auto& [meter, amounts] : least) {
    available.push_back({metering->meters()[meter].key.text, amounts.first});
    limits.push_back({metering->meters()[meter].key.text, amounts.second});
  }
  return {ResourceList(std::move(available)), ResourceList(std::move(limits))};
}

LevelView Viewer::level(const Account& account, const Level& level) const {
  LevelView view{.quota = level.quota,
                 .depth = level.depth,
                 .is_divided = !level.floors.empty(),
                 .members = level.member_count,
                 .gaps = level.gaps};
  view.lines.reserve(level.lines.size());
  for (std::size_t index = 0; index < level.lines.size(); ++index) {
    const Level::Line& line = level.lines[index];
    view.lines.push_back({.key = std::string(line.key),
                          .meter = line.meter,
                          .counting = counting_of(state, settings, account.metering().meters()[line.meter]),
                          .hard = line.hard,
                          .reserve = line.hard ? *line.hard - line.growth_limit() : Quantity(),
                          .per_namespace = line.per_namespace,
                          .wanted_floor = view.is_divided ? level.floors[index].wanted : Quantity(),
                          .floor = level.floor(index),
                          .used = line.used.stored,
                          .in_flight = line.used.in_flight(),
                          .awaited = line.awaited.stored,
                          .kept = level.kept(index, &Tally::stored),
                          .available = available_at(level, line.meter)});
  }
  for (const CapByLabel& cap : level.caps) view.caps.push_back({cap.spec, cap.lines, cap.taken.snapshot()});
  view.hours = hours_of(account, level);
  constexpr std::size_t most_to_name = 5;
  for (auto ns = level.lost.begin(); ns != level.lost.end() && view.lost.size() < most_to_name; ++ns)
    view.lost.emplace_back(*ns);
  return view;
}

QuotaView Viewer::path(const Membership& membership, std::size_t holders) const {
  QuotaView view{membership.account->share_metering()};
  if (membership.member != nullptr) view.namespace_object = membership.member->namespace_object;
  if (holders > 0) view.own_month = member_usage(membership);
  for (std::size_t meter = 0; meter < membership.metering().meters().size(); ++meter)
    view.own.push_back(membership.own(meter).used.stored);
  for (const Level* top = membership.level; top != nullptr; top = top->parent) {
    LevelView& seen = view.path.emplace_back(level(*membership.account, *top));
    for (std::size_t index = 0; index < seen.lines.size(); ++index) {
      LineView& line = seen.lines[index];
      if (!line.hard) continue;
      line.room = room_in_units(*membership.level, *top, index);
      line.lasting_room = room_in_units(*membership.level, *top, index, view.own[line.meter]);
      if (line.reserve.is_positive())
        line.reserve_room =
            room_under(*membership.level, *top, index, *line.hard, &Tally::stored, view.own[line.meter]) -
            line.lasting_room;
    }
    if (holders == 0 || seen.lines.empty()) continue;
    const auto part = [](const LineView& line) { return line.hard ? part_used(line.used, *line.hard) : -1; };
    const auto fullest =
        std::max_element(seen.lines.begin(), seen.lines.end(), [&](auto& a, auto& b) { return part(a) < part(b); });
    seen.holders = largest_holders(*top, fullest - seen.lines.begin(), holders);
  }
  return view;
}

std::vector<QuotaView> Viewer::paths(const Totals::Memberships& memberships) const {
  std::vector<QuotaView> views;
  for (const Membership& membership : memberships) views.push_back(path(membership));
  return views;
}

std::optional<QuotaView> Viewer::divided_share(const Totals& totals, const Quota& share) const {
  const Quota* parent = find_parent(state, share);
  if (parent == nullptr || parent->division.floor.empty() || parent->division.shares_from != share.ns)
    return std::nullopt;
  const auto [account, its_level] = totals.locate(*parent);
  if (account == nullptr) return std::nullopt;
  QuotaView view = path({account, its_level, nullptr});
  MemberScan(its_level).add_to(view.path.front(), its_level->member_count);
  return view;
}

bool MemberScan::add_to(LevelView& view, std::size_t most) {
  while (!levels_.empty()) {
    const Level& level = *levels_.back();
    for (auto member = level.outside.upper_bound(last_member_); member != level.outside.end(); ++member) {
      if (most-- == 0) return true;
      last_member_ = member->first;
      view.add_member(last_member_, *member->second);
    }
    last_member_.clear();
    levels_.pop_back();
    levels_.insert(levels_.end(), level.children.begin(), level.children.end());
  }
  return false;
}

}  // namespace allot
