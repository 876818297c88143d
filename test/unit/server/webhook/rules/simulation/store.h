#pragma once

#include <map>

#include "admission/kinds/object.h"
#include "network.h"
#include "server/webhook/rules/election/lease.h"

namespace allot::simulation {

// What the API server holds: objects with their history, and allot's two Leases.
class Store : public Host {
 public:
  using Name = std::pair<std::string, std::string>;
  struct Event {
    ObjectPtr object;
    bool deleted;
    ResourceVersion version;
    Instant at;
  };
  struct Collection {
    std::map<Name, ObjectPtr> objects;
    std::vector<Event> history;
    std::vector<Callback> waiting;  // Each is called once, at the next event.
  };

  explicit Store(Schedule& schedule) : schedule_(schedule) {}

  ResourceVersion version() const { return version_; }
  Collection& all(const std::string& resource) { return collections_[resource]; }
  ObjectPtr find(const Object& named) {
    const auto& objects = all(named.resource).objects;
    const auto found = objects.find({named.ns, named.name});
    return found == objects.end() ? nullptr : found->second;
  }

  void put(const std::shared_ptr<Object>& object) {
    object->resource_version = ++version_;
    all(object->resource).objects[{object->ns, object->name}] = object;
    record(object, false);
  }
  void erase(ObjectPtr object) {
    ++version_;
    all(object->resource).objects.erase({object->ns, object->name});
    record(object, true);
  }

  // Compare and swap. With no version it is a create, and so is an update of a deleted Lease that gives no uid.
  std::optional<Lease> write_lease(Lease next) {
    if (lease ? next.resource_version != lease->resource_version : !next.uid.empty()) return std::nullopt;
    next.resource_version = std::to_string(++version_);
    next.uid = lease ? lease->uid : next.resource_version;
    if (!lease || lease->holder != next.holder || lease->standby != next.standby)
      schedule_.tell("the Lease names \"{}\", with standby \"{}\"", next.holder, next.standby);
    return lease = std::move(next);
  }
  // Whether another made the marker.
  bool mark(const std::string& identity) {
    if (marker_.empty()) marker_ = identity;
    return marker_ != identity;
  }
  bool is_marked() const { return !marker_.empty(); }

  std::optional<Lease> lease;

 private:
  void record(const ObjectPtr& object, bool deleted) {
    Collection& collection = all(object->resource);
    collection.history.push_back({object, deleted, version_, schedule_.now()});
    for (const Callback& wake : std::exchange(collection.waiting, {})) wake();
  }

  Schedule& schedule_;
  ResourceVersion version_ = 1;
  std::map<std::string, Collection> collections_;
  std::string marker_;
};

}  // namespace allot::simulation
