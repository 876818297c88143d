#include "server/state_source/snapshot.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/objects/kinds.h"
#include "admission/objects/namespace.h"
#include "admission/objects/quota.h"
#include "quota/meter.h"
#include "server/kube/discovery.h"
#include "server/kube/list.h"
#include "server/system/loop.h"

namespace allot {
namespace {

constexpr int forbidden = 403;
constexpr int not_found = 404;
constexpr int expired = 410;
// Past this many namespaces, one list of the whole cluster is quicker than a list for each.
constexpr std::size_t few_namespaces = 20;

std::string some_of(const std::set<std::string>& names) { return join_some({names.begin(), names.end()}, 5); }

class Snapshot {
 public:
  Snapshot(const Source& source, const SourceScope& scope, State& state, WallTime now)
      : server_(load_cluster_config(source.kubeconfig, source.context)), scope_(scope), state_(state), now_(now) {
    loaded_.current_namespace = server_.config().namespace_name;
    for (const std::string& ns : scope.namespaces) wanted_.insert(ns.empty() ? loaded_.current_namespace : ns);
    if (wanted_.empty() && scope.all_namespaces) wanted_.insert(loaded_.current_namespace);
  }

  LoadedSource take() && {
    for (const Kind& kind : always_watched_kinds())
      if (!kind.namespaced) load_cluster_scoped(kind);
    load_pod_classes();
    if (is_unavailable(Namespace::resource_name))
      for (const std::string& ns : wanted_) fetch_namespace(ns);
    choose_namespaces();
    for (const Kind& kind : always_watched_kinds())
      if (kind.namespaced) load_namespaced(served_as(kind));
    for (const std::string& resource : counted_resources()) load_counted(resource);
    describe_gaps();
    return std::move(loaded_);
  }

 private:
  bool is_unavailable(std::string_view resource) const {
    return state_.coverage(resource).level == Coverage::Level::unavailable;
  }

  void mark_unavailable(std::string_view resource, std::string reason) {
    state_.set_coverage(resource, {.level = Coverage::Level::unavailable, .reason = std::move(reason)});
  }

  // False if the user may not. What the cluster does not serve is empty.
  bool list(const std::string& path, bool metadata_only, const std::function<void(const Field&)>& on_item) {
    for (int tries_left = 2;; --tries_left) {
      try {
        loop_.run_task(list_all(client_, path, metadata_only, on_item, {}));
        return true;
      } catch (const ApiError& error) {
        if (error.status() == forbidden || error.status() == not_found) return error.status() == not_found;
        if (error.status() != expired || tries_left == 0) throw;
      }
    }
  }

  bool load(const std::string& resource, const std::string& path) {
    return list(path, find_kind(resource) == nullptr, [&](const Field& item) { put(resource, item); });
  }

  void put(const std::string& resource, const Field& item) {
    const StoredObject stored = read_stored(resource, item, now_);
    state_.put(stored.object);
    // A quota keeps its faults, for those who show it.
    if (!stored.fault.empty() && as<Quota>(stored.object) == nullptr)
      loaded_.gaps.push_back(fmt::format("{} {} cannot be read, and counts only as one object: {}", resource,
                                         in_quotes(stored.object->name), stored.fault));
  }

  void load_cluster_scoped(const Kind& kind) {
    if (load(std::string(kind.resource), served_as(kind).path())) return;
    mark_unavailable(kind.resource, fmt::format("you may not list {}", kind.resource));
    hidden_kinds_.emplace_back(plural_of(kind.resource));
  }

  void load_pod_classes() {
    PodClasses& classes = loaded_.catalog.classes;
    if (!list("/apis/scheduling.k8s.io/v1/priorityclasses", false,
              [&](const Field& item) { classes.learn_priority_class(item); }))
      hidden_kinds_.emplace_back("priorityclasses");
    if (!list("/apis/node.k8s.io/v1/runtimeclasses", false,
              [&](const Field& item) { classes.learn_runtime_class(item); }))
      hidden_kinds_.emplace_back("runtimeclasses");
  }

  // A role in a namespace may let its holder get that Namespace.
  void fetch_namespace(const std::string& ns) {
    const ApiResponse response = loop_.run_task(client_.call({.path = "/api/v1/namespaces/" + url_escape(ns)}));
    if (response.status == not_found) return;
    if (response.status == forbidden) {
      unlabelled_.insert(ns);
      return;
    }
    response.require_ok("cannot get namespace " + ns);
    put(std::string(Namespace::resource_name), parser_for_stored().parse(response.body));
  }

  // The wanted namespaces, and those with which they share a ClusterQuota, now or as planned.
  void choose_namespaces() {
    std::vector<const Namespace*> namespaces;
    std::vector<const Quota*> shared;
    for (const auto* objects : {&state_.in(Namespace::resource_name, ""), &state_.in(Quota::cluster_resource_name, "")})
      for (const ObjectPtr& object : *objects) sort_out(object, namespaces, shared);
    const std::size_t stored_quotas = shared.size();
    for (const ObjectPtr& object : scope_.planned) sort_out(object, namespaces, shared);

    chosen_ = wanted_;
    if (scope_.all_namespaces)
      for (const Namespace* ns : namespaces) chosen_.insert(ns->name);
    for (std::size_t index = 0; index < shared.size(); ++index) {
      std::set<std::string> members;
      for (const Namespace* ns : namespaces)
        if (shared[index]->selects(ns->labels)) members.insert(ns->name);
      const auto is_wanted = [&](const std::string& ns) { return wanted_.contains(ns); };
      if (!scope_.all_namespaces && index < stored_quotas && std::none_of(members.begin(), members.end(), is_wanted))
        continue;
      binding_quotas_.push_back(shared[index]);
      chosen_.insert(members.begin(), members.end());
      sharing_.merge(members);
    }
    loaded_.shared_usage_partial = !binding_quotas_.empty() && is_unavailable(Namespace::resource_name);
  }

  static void sort_out(const ObjectPtr& object, std::vector<const Namespace*>& namespaces,
                       std::vector<const Quota*>& shared) {
    if (const auto* ns = as<Namespace>(object)) namespaces.push_back(ns);
    if (const auto* quota = as<Quota>(object); quota != nullptr && quota->namespace_selector) shared.push_back(quota);
  }

  void load_namespaced(const ServedResource& collection) {
    const std::string resource = qualified_resource(collection.resource, collection.group);
    const bool many = scope_.all_namespaces || chosen_.size() > few_namespaces;
    if (many && load(resource, collection.path())) return;
    partly_listed_ = partly_listed_ || scope_.all_namespaces;
    std::set<std::string> refused;
    std::set<std::string>& listed = loaded_.listed_only_in[resource];
    for (const std::string& ns : chosen_) {
      if (closed_.contains(ns)) continue;
      if (load(resource, collection.path_in(ns))) {
        listed.insert(ns);
        continue;
      }
      // A stranger's namespace that refuses one list is not asked for the rest.
      (wanted_.contains(ns) ? refused : closed_).insert(ns);
    }
    if (refused.empty()) return;
    mark_unavailable(resource, fmt::format("you may not list {} in {}", resource, some_of(refused)));
    refused_in_[some_of(refused)].push_back(resource);
  }

  std::set<std::string> counted_resources() const {
    std::set<std::string> resources;
    const auto add = [&](const Quota& quota) {
      for (const auto& entry : quota.hard)
        if (const Meter meter(entry.name); meter.what != Meter::What::nothing && !is_always_watched(meter.resource))
          resources.insert(meter.resource);
    };
    for (const std::string& ns :
         scope_.all_namespaces ? state_.namespaces() : std::vector(wanted_.begin(), wanted_.end()))
      state_.for_each<Quota>(ns, add);
    for (const Quota* quota : binding_quotas_) add(*quota);
    for (const ObjectPtr& object : scope_.planned)
      if (const auto* quota = as<Quota>(object)) add(*quota);
    return resources;
  }

  void load_counted(const std::string& resource) {
    std::optional<ServedResource> collection;
    try {
      collection = loop_.run_task(find_resource(client_, resource));
    } catch (const ApiError& error) {
      // One aggregated API that is down says nothing about the rest.
      mark_unavailable(resource, error.what());
      loaded_.listed_only_in[resource] = {};
      loaded_.gaps.push_back(fmt::format("{} are not counted: {}", resource, error.what()));
    }
    if (!collection) return;
    loaded_.catalog.kinds.learn(collection->group, collection->kind, {resource, collection->namespaced});
    if (collection->namespaced && collection->allows("list")) load_namespaced(*collection);
  }

  void describe_gaps() {
    std::vector<std::string>& gaps = loaded_.gaps;
    if (!hidden_kinds_.empty())
      gaps.push_back(
          fmt::format("You may not list {}, so whatever depends on them is left out.", join(hidden_kinds_, ", ")));
    for (const auto& [namespaces, resources] : refused_in_)
      gaps.push_back(
          fmt::format("You may not list {} in {}, so they are not counted.", join(resources, ", "), namespaces));
    if (partly_listed_)
      gaps.emplace_back("You may not list across namespaces, so only those that are open to you were read.");
    if (!unlabelled_.empty() && !state_.in(Quota::cluster_resource_name, "").empty())
      gaps.push_back(
          fmt::format("You may not read the labels of namespace {}, so a ClusterQuota that selects it is left out.",
                      some_of(unlabelled_)));
    if (std::any_of(closed_.begin(), closed_.end(), [&](const std::string& ns) { return sharing_.contains(ns); }))
      loaded_.shared_usage_partial = true;
    if (loaded_.shared_usage_partial)
      gaps.emplace_back(
          "You may not read every namespace of a ClusterQuota, so more of it may be used than is counted here.");
  }

  Loop loop_;
  ApiServer server_;
  Client client_{server_};
  const SourceScope& scope_;
  State& state_;
  WallTime now_;
  LoadedSource loaded_;

  std::set<std::string> wanted_;
  std::set<std::string> sharing_;  // The members of `binding_quotas_`.
  std::set<std::string> chosen_;   // Both.
  std::vector<const Quota*> binding_quotas_;

  std::vector<std::string> hidden_kinds_;
  std::map<std::string, std::vector<std::string>> refused_in_;
  std::set<std::string> closed_;
  std::set<std::string> unlabelled_;
  bool partly_listed_ = false;
};

}  // namespace

LoadedSource take_snapshot(const Source& source, const SourceScope& scope, State& state, WallTime now) {
  try {
    return Snapshot(source, scope, state, now).take();
  } catch (const ApiError& error) {
    throw BadInput(error.what());
  }
}

}  // namespace allot
