#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "admission/objects/object.h"

namespace allot {

// A write that was allowed and that the watch has not shown yet. Two updates of one version are two reservations,
// since either may be the one that is stored.
struct Reservation {
  ObjectPtr object;                 // As it would be stored.
  ResourceVersion old_version = 0;  // What an update replaces. 0 for a create.
  Instant made;
  std::uint64_t id = 0;

  // Whether a stored object at this version has had this write, or can no longer get it.
  bool settled_by(const Object& stored) const {
    return stored.uid == object->uid && (old_version == 0 || stored.resource_version > old_version);
  }
};

// The open reservations, by name and by owner.
class Reservations {
 public:
  using OfName = std::span<const Reservation>;

  // Those for the resource, namespace and name of `object`.
  OfName of(const Object& object) const;

  void add(Reservation reservation);

  // Ends those for the name of `object` that `ends(const Reservation&)` picks.
  template <class Predicate>
  void end_if(const Object& object, Predicate ends) {
    const auto name = by_name_.find(key_of(object));
    if (name == by_name_.end()) return;
    std::erase_if(name->second,
                  [&](const Reservation& reservation) { return ends(reservation) && forget(reservation); });
    if (name->second.empty()) by_name_.erase(name);
  }

  // Calls `visit(OfName)` for each name, or for each in one namespace.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [key, held] : by_name_) visit(OfName(held));
  }
  template <class Visit>
  void for_each_in(std::string_view ns, Visit visit) const {
    for (auto name = by_name_.lower_bound(KeyView{ns, "", ""});
         name != by_name_.end() && std::get<0>(name->first) == ns; ++name)
      visit(OfName(name->second));
  }
  bool any_in(std::string_view ns) const;

  // When the oldest open reservation of an owner's objects was made.
  std::optional<Instant> oldest_of(const Uid& owner) const;
  std::size_t size() const { return size_; }

 private:
  using Key = std::tuple<std::string, std::string, std::string>;
  using KeyView = std::tuple<std::string_view, std::string_view, std::string_view>;

  static KeyView key_of(const Object& object) { return {object.ns, object.resource, object.name}; }
  bool forget(const Reservation& reservation);

  std::map<Key, std::vector<Reservation>, std::less<>> by_name_;
  std::multiset<std::pair<Uid, Instant>> by_owner_;
  std::size_t size_ = 0;
};

}  // namespace allot
