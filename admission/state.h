#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "admission/base/string_map.h"
#include "admission/objects/labels.h"
#include "admission/objects/object.h"

namespace allot {

struct Claim;
struct Namespace;

// How far the state can be trusted for one resource.
struct Coverage {
  enum class Level { complete, syncing, unavailable };

  Level level = Level::complete;
  std::string reason;  // Why it is unavailable, or why it is still syncing if that may never end.
};

// The cached objects. Cluster-scoped ones are in the namespace "".
class State {
 public:
  struct ByName {
    using is_transparent = void;
    static std::string_view name(std::string_view text) { return text; }
    static std::string_view name(const ObjectPtr& object) { return object->name; }
    bool operator()(const auto& left, const auto& right) const { return name(left) < name(right); }
  };
  using Objects = std::set<ObjectPtr, ByName>;

  // Called after each change. `old` is null for a new object, and `now` for a deleted one.
  using Observer = std::function<void(const ObjectPtr& old, const ObjectPtr& now)>;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void observe(Observer observer) { observers_.push_back(std::move(observer)); }

  void put(ObjectPtr object);
  void erase(std::string_view resource, std::string_view ns, std::string_view name);
  void erase_namespace(std::string_view ns);

  // Marks the pods whose deletion grace has ended, which no watch event announces.
  void advance_to(WallTime now);

  const Objects& in(std::string_view resource, std::string_view ns) const;
  const Object* find(std::string_view resource, std::string_view ns, std::string_view name) const;

  template <class T>
  const T* get(std::string_view ns, std::string_view name) const {
    return as<T>(find(T::resource_name, ns, name));
  }

  // Calls `visit(const T&)` in the order of names.
  template <class T, class Visit>
  void for_each(std::string_view ns, Visit visit) const {
    for (const ObjectPtr& object : in(T::resource_name, ns))
      if (const T* typed = as<T>(object)) visit(*typed);
  }

  // Those that hold any object, "" included, in no order.
  std::vector<std::string> namespaces() const;
  // Whether there is a Namespace of this name or any object in it.
  bool knows_namespace(std::string_view ns) const;
  // Empty for a Namespace that is absent.
  const Labels& namespace_labels(std::string_view ns) const;
  // The Namespaces that `selector` picks and perhaps others, in no order. Only if it requires no label is that all.
  std::vector<const Namespace*> candidates_for(const LabelSelector& selector) const;

  // Files are complete. A cluster starts with every resource syncing.
  const Coverage& coverage(std::string_view resource) const;
  bool is_complete(std::string_view resource) const { return coverage(resource).level == Coverage::Level::complete; }
  void set_coverage(std::string_view resource, Coverage coverage);
  void set_default_coverage(Coverage coverage) { default_coverage_ = std::move(coverage); }

 private:
  using Shelves = std::map<std::string, Objects, std::less<>>;

  void announce(const ObjectPtr& old, const ObjectPtr& now);

  StringMap<Shelves> namespaces_;
  std::set<std::pair<WallTime, const Object*>> in_grace_;
  // Each label of each Namespace: its key and value, as views of that object.
  std::set<std::tuple<std::string_view, std::string_view, const Namespace*>> labelled_;
  std::vector<Observer> observers_;
  StringMap<Coverage> coverage_;
  Coverage default_coverage_;
};

// The class that a new claim gets: its own, or else from the API server the newest default, if there is one.
std::optional<std::string> class_of_new_claim(const State& state, const Claim& claim);

}  // namespace allot
