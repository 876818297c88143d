#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "admission/base/string_map.h"
#include "quota/charge/charge.h"

namespace allot {

// A write that was allowed and that the watch has not shown yet.
struct Reservation {
  enum class Type : std::uint8_t {
    write,
    creates,  // Several creates of one name, in one. Its object has no uid, so only a lookup can end it.
    binding,  // Its charge is that of the pod, on that node. With no uid, only a lookup can end it.
    unknown,  // Any writes at all to one resource of one namespace, which did not fit in a handover. It has no name.
  };

  ObjectPtr object;                 // Says what is written. Of a pod with a node, it has the volumes too.
  ResourceVersion old_version = 0;  // What an update replaces. 0 for a create.
  Instant made;
  Type type = Type::write;
  Charge charge = *object;
  Instant first_made = made;  // Of the writes that it stands for.
  std::uint64_t id = 0;
  ResourceVersion awaited = 0;  // A lookup found this version, so the room is held until the watch has come that far.
  // The pools that its pod may reach, as the last few accounts proved them, by the account's number. A proof can be
  // slow, and thousands of reservations end at once with a term.
  mutable std::vector<std::pair<std::uint64_t, PoolSet>> proofs;

  bool is_create() const { return type == Type::creates || (type == Type::write && old_version == 0); }
  // What it counts as among the open reservations: 1, or more if it is heavy.
  std::size_t load() const { return 1 + std::max(object->weight(), charge.weight()) / 2048; }
  // Whether a stored object at this version has had this write, or can no longer get it.
  bool settled_by(const Object& stored) const;
};

// The open reservations, by name, by owner and by node.
class Reservations {
 public:
  using OfName = std::span<const Reservation>;

  // Those for the resource, namespace and name of `object`.
  OfName of(const Object& object) const;
  // Those of the next name, or of the first.
  OfName after(std::string_view ns, std::string_view resource, const std::optional<std::string>& name) const;
  // The same over all namespaces and resources. `last` may be null.
  OfName after(const Object* last) const;
  std::optional<std::string> namespace_after(std::string_view ns) const;

  void add(Reservation reservation);
  void set_awaited(const Reservation& reservation, ResourceVersion version);

  // Ends those for the name of `object` that `ends(const Reservation&)` picks.
  template <class Predicate>
  void end_if(const Object& object, Predicate ends) {
    const auto name = by_name_.find(key_of(object));
    if (name == by_name_.end()) return;
    std::erase_if(name->second,
                  [&](const Reservation& reservation) { return ends(reservation) && forget(reservation); });
    if (name->second.empty()) by_name_.erase(name);
  }

  // Calls `visit(const Reservation&)` for those of one resource whose names start with `prefix`.
  void for_each_named(std::string_view ns, std::string_view resource, std::string_view prefix, auto visit) const {
    for (auto at = by_name_.lower_bound(KeyView{ns, resource, prefix}); at != by_name_.end(); ++at) {
      const auto& [its_ns, its_resource, name] = at->first;
      if (its_ns != ns || its_resource != resource || !name.starts_with(prefix)) return;
      std::for_each(at->second.begin(), at->second.end(), visit);
    }
  }

  // Calls `visit(const Object&)`, while that returns true, for those of one owner's objects that were first made before
  // `time`. Anyone can name any uid as an owner, so it counts only within its namespace.
  void for_each_owned(const Object& sibling, Instant time, auto visit) const {
    const std::size_t ns = StringHash()(sibling.ns);
    for (auto at = by_owner_.lower_bound({sibling.owner, ns, Instant::min(), 0});
         at != by_owner_.end() && at->first < OwnerKey{sibling.owner, ns, time, 0} && visit(*at->second); ++at) {
    }
  }

  void for_each(auto visit) const {
    for (const auto& [key, held] : by_name_) std::for_each(held.begin(), held.end(), visit);
  }

  // The first pods that have that node and take volume slots.
  std::vector<const Pod*> on_node(std::string_view node, std::size_t most_volumes) const;
  const std::set<const Object*>& unknown() const { return unknown_; }

  bool any_in(std::string_view ns) const { return load_.contains(ns); }
  // Their number, with each heavy one counted as several.
  std::size_t load() const { return total_load_; }
  std::size_t load_in(std::string_view ns) const;
  std::size_t size() const { return size_; }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;
  using KeyView = std::tuple<std::string_view, std::string_view, std::string_view>;
  using OwnerKey = std::tuple<Uid, std::size_t, Instant, std::uint64_t>;

  static KeyView key_of(const Object& object) { return {object.ns, object.resource, object.name}; }
  static OwnerKey owner_key(const Reservation& reservation);
  bool forget(const Reservation& reservation);

  std::map<Key, std::vector<Reservation>, std::less<>> by_name_;
  std::map<OwnerKey, const Object*> by_owner_;
  std::map<std::pair<std::string_view, std::uint64_t>, const Pod*> by_node_;
  std::set<const Object*> unknown_;
  StringMap<std::size_t> load_;
  std::size_t total_load_ = 0;
  std::size_t size_ = 0;
};

}  // namespace allot
