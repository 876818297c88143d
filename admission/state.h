#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "admission/allowance.h"
#include "admission/base/string_map.h"
#include "admission/kinds/object.h"
#include "admission/object_store.h"
#include "admission/values/kube_version.h"
#include "admission/values/labels.h"

namespace allot {

struct Claim;
struct Namespace;
struct Workload;

// How far the state can be trusted for one resource.
struct Coverage {
  enum class Level { complete, syncing, unavailable };

  Level level = Level::complete;
  std::string reason;  // Why it is unavailable, or why it is still syncing if that may never end.

  bool operator==(const Coverage&) const = default;
};

// The cached objects. Cluster-scoped ones are in the namespace "".
class State {
 public:
  // Called after each change. `old` is null for a new object, and `now` for a deleted one.
  using Observer = std::function<void(const ObjectPtr& old, const ObjectPtr& now)>;

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // From now on, each namespace is held to its allowance. Call it while the state is empty.
  void limit_namespaces() { limited_ = true; }
  const Allowance& allowance() const { return allowance_; }

  // Makes this, which is empty, a copy of the cluster-scoped objects of `whole`, and `add_excerpt` adds those of one
  // namespace, or of one resource in it. Each takes time by the number of kinds. No observer is told.
  void begin_excerpt(const State& whole);
  void add_excerpt(const State& whole, std::string_view ns, std::string_view resource = {});

  // Leaves a cluster-scoped resource out of an excerpt.
  void drop_from_excerpt(std::string_view resource) { namespaces_[""].erase(std::string(resource)); }

  // The Kubernetes that these objects are in. Ledger::set_minor_version sets it, since quotas must then be recounted.
  KubeVersion kube_version() const { return kube_version_; }
  void set_kube_version(KubeVersion version) { kube_version_ = version; }

  void observe(Observer observer) { observers_.push_back(std::move(observer)); }

  void put(ObjectPtr object);
  void erase(std::string_view resource, std::string_view ns, std::string_view name);
  void erase_namespace(std::string_view ns);

  // Marks the pods whose deletion grace has ended, which no watch event announces.
  void advance_to(WallTime now);

  const ObjectStore& in(std::string_view resource, std::string_view ns) const;
  const Object* find(std::string_view resource, std::string_view ns, std::string_view name) const;
  ObjectPtr share(std::string_view resource, std::string_view ns, std::string_view name) const;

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

  // Calls `visit(const Workload&)`: Kubernetes' own kinds first, then by resource and name.
  void for_each_workload(std::string_view ns, const std::function<void(const Workload&)>& visit) const;

  // Those that hold any object, "" included, in order.
  std::vector<std::string> namespaces() const;
  // The same, one at a time and in order. Nothing after the last.
  std::optional<std::string> namespace_after(std::string_view ns) const;
  // Whether there is a Namespace of this name or any object in it.
  bool knows_namespace(std::string_view ns) const;
  // Empty for a Namespace that is absent.
  const Labels& namespace_labels(std::string_view ns) const;
  // Walks the Namespaces that a selector picks, and perhaps others, a few at a time. One that is relabelled on the way
  // may be missed or met twice.
  struct Search {
    std::size_t value = 0;  // Among those of the selector's needed label.
    std::string label_value;
    std::string name;
  };
  const Namespace* next_candidate(const LabelSelector& selector, Search& search) const;

  // Files are complete. A cluster starts with every resource syncing.
  const Coverage& coverage(std::string_view resource) const;
  bool is_complete(std::string_view resource) const { return coverage(resource).level == Coverage::Level::complete; }
  void set_coverage(std::string_view resource, Coverage coverage);
  void set_default_coverage(Coverage coverage) { set_coverage("", std::move(coverage)); }
  void forget_coverage(std::string_view resource);

 private:
  using StoresByResource = std::map<std::string, ObjectStore, std::less<>>;

  void announce(const ObjectPtr& old, const ObjectPtr& now);

  StringMap<StoresByResource> namespaces_;
  std::set<std::string, std::less<>> ordered_;
  Allowance allowance_;
  KubeVersion kube_version_;
  bool limited_ = false;
  bool is_excerpt_ = false;
  std::set<std::pair<WallTime, const Object*>> in_grace_;
  // Each label of each Namespace, and its name, as views of that object. One with very many has just an empty label.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const Namespace*> labelled_;
  std::vector<Observer> observers_;
  // "" has the default. A change replaces the whole map, which excerpts share.
  std::shared_ptr<const StringMap<Coverage>> coverage_ =
      std::make_shared<StringMap<Coverage>>(StringMap<Coverage>{{"", {}}});
};

// The class that a new claim gets: its own, or else from the API server the newest default, if there is one.
std::optional<std::string> class_of_new_claim(const State& state, const Claim& claim);

}  // namespace allot
