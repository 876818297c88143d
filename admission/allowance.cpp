#include "admission/allowance.h"

#include <algorithm>

#include "admission/kinds/cluster/limit_range.h"
#include "admission/policy/quota.h"

namespace allot {
namespace {

using Part = Allowance::Part;

Part part_of(const Object& object) {
  if (const auto* quota = as<Quota>(&object)) return quota->is_share() ? Part::shares : Part::quotas;
  return as<LimitRange>(&object) != nullptr ? Part::limit_ranges : Part::objects;
}

std::size_t charge_of(const Object& object) {
  if (object.shed_kib != 0) return 0;
  const std::size_t weight = object.weight();
  return part_of(object) == Part::objects ? weight - std::min(weight, Allowance::usual_bytes) : weight;
}

std::size_t index(Part part) { return static_cast<std::size_t>(part); }

}  // namespace

Allowance::Key Allowance::key_of(const Object& object) {
  return {object.ns, part_of(object), object.resource, object.name};
}

ObjectPtr Allowance::exchange(const ObjectPtr& old, ObjectPtr now) {
  if ((now ? now : old)->ns.empty()) return now;
  if (old && old->shed_kib != 0) shed_.erase(key_of(*old));
  if (const std::size_t charge = old ? charge_of(*old) : 0) {
    const auto account = used_.find(old->ns);
    account->second[index(part_of(*old))] -= charge;
    if (account->second == decltype(account->second){}) used_.erase(account);
  }
  if (const std::size_t charge = now ? charge_of(*now) : 0) {
    const Part part = part_of(*now);
    if (used(now->ns, part) + charge <= part_bytes[index(part)]) {
      used_[now->ns][index(part)] += charge;
    } else {
      const std::shared_ptr<Object> kept = now->shed();
      kept->shed_kib = static_cast<std::uint16_t>(std::min<std::size_t>(charge / 1024 + 1, 0xffff));
      now = kept;
    }
  }
  if (now && now->shed_kib != 0) shed_.emplace(key_of(*now), now);
  return now;
}

bool Allowance::has_room_for(const Object& written, const Object* stored) const {
  const Part part = part_of(written);
  const std::size_t freed = stored != nullptr ? charge_of(*stored) : 0;
  return used(written.ns, part) + charge_of(written) <= part_bytes[index(part)] + freed;
}

std::size_t Allowance::used(std::string_view ns, Part part) const {
  const auto* account = find_in(used_, ns);
  return account != nullptr ? (*account)[index(part)] : 0;
}

const Object* Allowance::any_shed(std::string_view ns, Part part) const {
  const auto first = shed_.lower_bound({ns, part, "", ""});
  const bool found = first != shed_.end() && std::get<0>(first->first) == ns && std::get<1>(first->first) == part;
  return found ? first->second.get() : nullptr;
}

ObjectPtr Allowance::next_to_restore(ObjectPtr& after) const {
  auto next = after ? shed_.upper_bound(key_of(*after)) : shed_.begin();
  for (int left = 256; left > 0 && next != shed_.end(); --left, ++next) {
    after = next->second;
    const Part part = part_of(*after);
    if (used(after->ns, part) + std::size_t{after->shed_kib} * 1024 <= part_bytes[index(part)]) return after;
  }
  if (next == shed_.end()) after = nullptr;
  return nullptr;
}

}  // namespace allot
