#include "server/state_source/cluster_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/json/parser.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/kinds/pods/device_claim.h"
#include "admission/kinds/pods/scheduling_group.h"
#include "quota/keys/counted_keys.h"
#include "quota/view/stored_status.h"
#include "server/state_source/cluster_session.h"
#include "server/state_source/load.h"
#include "server/state_source/other_tools/cluster_listing.h"
#include "server/state_source/other_tools/stand_ins.h"
#include "server/state_source/usage_records.h"

namespace allot {
namespace {

// Past this many namespaces, one list of the whole cluster is quicker than a list for each.
constexpr std::size_t few_namespaces = 20;

std::string some_of(const std::set<std::string>& names) { return join_some({names.begin(), names.end()}, 5); }

class ClusterReader {
 public:
  ClusterReader(const Source& source, const SourceScope& scope, Judge& judge, WallTime now)
      : session_(source), scope_(scope), judge_(judge), state_(judge.state), now_(now) {
    loaded_.current_namespace = session_.current_namespace();
    for (const std::string& ns : scope.namespaces) wanted_.insert(ns.empty() ? loaded_.current_namespace : ns);
    if (!scope.all_namespaces) loaded_.wanted = wanted_;
    if (wanted_.empty() && scope.all_namespaces) wanted_.insert(loaded_.current_namespace);
  }

  LoadedSource read() && {
    for (const Kind& kind : always_watched_kinds())
      if (!kind.namespaced) load_cluster_scoped(kind);
    if (const auto minor = session_.minor_version()) judge_.ledger.set_minor_version(*minor);
    if (!state_.is_complete(Namespace::resource_name))
      for (const std::string& ns : wanted_) fetch_namespace(ns);
    loaded_.not_judged = list_other_quotas(session_, OtherKinds::beyond_resource_quotas, wanted_, converter_);
    add_stand_ins(converter_, scope_, state_, loaded_);
    choose_namespaces();
    load_shares();
    for (const Kind& kind : always_watched_kinds())
      if (kind.namespaced && kind.resource != Quota::share_resource_name) load_namespaced(served(kind));
    std::set<std::string> further = further_resources();
    if (further.contains(std::string(DeviceClaim::resource_name)) &&
        state_.kube_version().has(Behaviour::offers_pod_groups))
      further.emplace(SchedulingGroup::resource_name);
    if (any_rollout_names_a_pod_template()) further.emplace(StoredTemplate::resource_name);
    for (const std::string& resource : further) load_further(resource);
    if (std::any_of(closed_.begin(), closed_.end(), [&](const std::string& ns) { return sharing_.contains(ns); }))
      loaded_.shared_usage_partial = true;
    load_applied_quotas();
    read_usage_records(session_, scope_, binding_quotas_, now_, loaded_);
    if (scope_.with_leases) load_leases();
    load_counted_resources();
    describe_gaps();
    return std::move(loaded_);
  }

 private:
  static ServedResource served(const Kind& kind) {
    ServedResource collection = served_as(kind);
    collection.kind = kind.name;
    return collection;
  }

  void mark_unavailable(std::string_view resource, std::string reason) {
    state_.set_coverage(resource, {.level = Coverage::Level::unavailable, .reason = std::move(reason)});
  }

  // False if the user may not. `ns` is empty for the whole cluster.
  bool load(const ServedResource& collection, const std::string& ns) {
    const std::string resource = qualified_resource(collection.resource, collection.group);
    loaded_.asked_for.insert(resource);
    if (!session_.serves_group(collection.group)) return true;
    const WorkloadKind* description = find_description(scope_, judge_, resource);
    const bool is_read = find_kind(resource) != nullptr || description != nullptr || resource == applied_quota_resource;
    std::vector<ObjectPtr> listed;
    return session_.list(
        ns.empty() ? collection.path() : collection.path_in(ns), !is_read,
        [&](const Field& item) { listed.push_back(put(collection, resource, item, description)); },
        [&] {
          for (const ObjectPtr& object : std::exchange(listed, {})) state_.erase(resource, object->ns, object->name);
        });
  }

  ObjectPtr put(const ServedResource& collection, const std::string& resource, const Field& item,
                const WorkloadKind* description) {
    const StoredObject stored = read_stored(resource, item, now_, description);
    state_.put(stored.object);
    if (as<Namespace>(stored.object) != nullptr) converter_.take("", "Namespace", item, "");
    if (scope_.on_object)
      scope_.on_object({*stored.object, item, qualified_name(collection.group, collection.version), collection.kind});
    if (resource == applied_quota_resource) loaded_.applied.push_back(read_applied_quota(item));
    // A quota keeps its faults, for those who show it.
    if (!stored.fault.empty() && as<Quota>(stored.object) == nullptr)
      loaded_.gaps.push_back(fmt::format("{} {} cannot be read, and counts only as one object: {}", resource,
                                         in_quotes(stored.object->name), stored.fault));
    return stored.object;
  }

  void load_cluster_scoped(const Kind& kind) {
    if (load(served(kind), "")) return;
    mark_unavailable(kind.resource, fmt::format("you may not list {}", kind.resource));
    hidden_kinds_.emplace_back(plural_of(kind.resource));
  }

  // A role in a namespace may let its holder get that Namespace.
  void fetch_namespace(const std::string& ns) {
    const ApiResponse response = session_.get("/api/v1/namespaces/" + url_escape(ns));
    if (response.status == 403) unlabelled_.insert(ns);
    if (response.status == 403 || response.status == 404) return;
    response.require_ok("cannot get namespace " + ns);
    const Kind& kind = *find_kind(Namespace::resource_name);
    put(served(kind), std::string(kind.resource), parser_for_stored().parse(response.body), nullptr);
  }

  std::set<std::string> members_of(const Quota& quota) const {
    std::set<std::string> members;
    State::Search search;
    while (const Namespace* ns = state_.next_candidate(*quota.namespace_selector, search))
      if (quota.selects(ns->labels)) members.insert(ns->name);
    for (const ObjectPtr& planned : scope_.planned)
      if (const auto* ns = as<Namespace>(planned); ns != nullptr && quota.selects(ns->labels)) members.insert(ns->name);
    return members;
  }

  // The wanted namespaces, and those with which they share a ClusterQuota, now or as planned.
  void choose_namespaces() {
    chosen_ = wanted_;
    if (scope_.all_namespaces)
      for (const ObjectPtr& ns : state_.in(Namespace::resource_name, "")) chosen_.insert(ns->name);
    const bool plans_shares = std::any_of(scope_.planned.begin(), scope_.planned.end(),
                                          [](auto& one) { return one->resource == Quota::share_resource_name; });
    const std::vector<std::string>& names = scope_.named_quotas;
    const auto consider = [&](const ObjectPtr& object, bool is_needed) {
      const auto* quota = as<Quota>(object);
      if (quota == nullptr || !quota->is_cluster_quota() || !quota->namespace_selector) return;
      std::set<std::string> members = members_of(*quota);
      is_needed = is_needed || std::count(names.begin(), names.end(), quota->name) != 0 ||
                  ((plans_shares || !names.empty()) && !quota->division.shares_from.empty());
      if (!is_needed && std::none_of(members.begin(), members.end(), [&](auto& ns) { return wanted_.contains(ns); }))
        return;
      binding_quotas_.push_back(quota);
      chosen_.insert(members.begin(), members.end());
      sharing_.merge(members);
    };
    for (const ObjectPtr& object : state_.in(Quota::cluster_resource_name, "")) consider(object, scope_.all_namespaces);
    for (const ObjectPtr& object : scope_.planned) consider(object, true);
    loaded_.shared_usage_partial = !binding_quotas_.empty() && !state_.is_complete(Namespace::resource_name);
  }

  // They stand in leads' namespaces, which need not be members.
  void load_shares() {
    const ServedResource shares = served(*find_kind(Quota::share_resource_name));
    const bool listed = load(shares, "");
    std::set<std::string> tried;
    for (std::size_t index = 0; index < binding_quotas_.size(); ++index) {
      const std::string ns = binding_quotas_[index]->division.shares_from;
      if (ns.empty() || !tried.insert(ns).second) continue;
      if (!listed && !load(shares, ns)) {
        mark_unavailable(Quota::share_resource_name, "you may not list quotashares.allot.dev in " + ns);
        loaded_.refused_in[std::string(Quota::share_resource_name)].insert(ns);
      }
      for (const ObjectPtr& share : state_.in(Quota::share_resource_name, ns))
        if (as<Quota>(share) != nullptr) binding_quotas_.push_back(as<Quota>(share));
    }
    // A lead sees her own shares in a status, though her namespace is bound by none.
    if (!listed && scope_.with_leases)
      for (const std::string& ns : wanted_)
        if (tried.insert(ns).second) load(shares, ns);
  }

  void load_namespaced(const ServedResource& collection) {
    const std::string resource = qualified_resource(collection.resource, collection.group);
    const bool many = scope_.all_namespaces || chosen_.size() > few_namespaces;
    if (!session_.serves_group(collection.group)) loaded_.asked_for.insert(resource);
    if (!session_.serves_group(collection.group) || (many && load(collection, ""))) return;
    const bool is_extra = is_only_for_forecasts(resource);
    partly_listed_ = partly_listed_ || (scope_.all_namespaces && !is_extra);
    std::set<std::string>& listed = loaded_.listed_only_in[resource];
    for (const std::string& ns : chosen_) {
      if (closed_.contains(ns)) continue;
      if (load(collection, ns))
        listed.insert(ns);
      else if (wanted_.contains(ns))
        loaded_.refused_in[resource].insert(ns);
      else if (!is_extra)
        closed_.insert(ns);  // A stranger's namespace that refuses one list is not asked for the rest.
    }
    if (const auto* refused = find_in(loaded_.refused_in, resource))
      mark_unavailable(resource, fmt::format("you may not list {} in {}", resource, some_of(*refused)));
  }

  bool any_rollout_names_a_pod_template() const {
    for (const std::string& ns : state_.namespaces())
      for (const ObjectPtr& object : state_.in(Workload::resource_of(Workload::Type::rollout), ns))
        if (const auto* rollout = as<Workload>(object); rollout != nullptr && rollout->template_kind == "PodTemplate")
          return true;
    return false;
  }

  std::set<std::string> further_resources() const {
    std::set<std::string> resources = scope_.further_resources;
    const auto add = [&](const Quota& quota) { resources.merge(allot::further_resources(quota)); };
    for (const std::string& ns :
         scope_.all_namespaces ? state_.namespaces() : std::vector(wanted_.begin(), wanted_.end()))
      state_.for_each<Quota>(ns, add);
    for (const Quota* quota : binding_quotas_) add(*quota);
    for (const auto& [resource, kind] : judge_.descriptions()) resources.insert(resource);
    for (const ObjectPtr& object : scope_.planned) {
      if (const auto* quota = as<Quota>(object)) add(*quota);
      if (const auto* kind = as<WorkloadKind>(object)) {
        resources.insert(kind->described);
        for (const auto& read : kind->read_kinds) resources.insert(read->described);
      }
    }
    return resources;
  }

  void load_further(const std::string& resource) {
    loaded_.asked_for.insert(resource);
    std::optional<ServedResource> collection;
    try {
      if (session_.serves_group(group_of(resource))) collection = session_.find(resource);
    } catch (const ApiError& error) {
      // One aggregated API that is down says nothing about the rest.
      mark_unavailable(resource, error.what());
      loaded_.listed_only_in[resource] = {};
      loaded_.gaps.push_back(fmt::format("{} are not counted: {}", resource, error.what()));
    }
    if (!collection) return;
    loaded_.kinds.learn(collection->group, collection->kind, {resource, collection->namespaced});
    if (!collection->allows("list")) return;
    if (collection->namespaced) return load_namespaced(*collection);
    // A script that cannot see such an object says that a size is unknown.
    if (const WorkloadKind* read = find_description(scope_, judge_, resource); read != nullptr && !read->namespaced)
      load(*collection, "");
  }

  void load_applied_quotas() {
    if (!loaded_.shared_usage_partial && state_.is_complete(Quota::cluster_resource_name) &&
        state_.is_complete(Quota::share_resource_name))
      return;
    const ServedResource collection{
        .group = "allot.dev", .version = "v1alpha1", .resource = "appliedquotas", .kind = "AppliedQuota"};
    for (const std::string& ns : wanted_)
      if (!load(collection, ns)) hides_applied_ = true;
    if (hides_applied_ || loaded_.applied.empty()) return;
    std::erase(hidden_kinds_, "clusterquotas");
    loaded_.refused_in.erase(std::string(Quota::share_resource_name));
    unlabelled_.clear();
  }

  void load_leases() {
    std::set<std::string> homes;
    JsonParser parser = parser_for_stored();
    for (const Quota* quota : binding_quotas_)
      if (const std::string home = read_status(*quota).writer_namespace; can_be_name(home)) homes.insert(home);
    for (const std::string& home : homes) {
      const ApiResponse response =
          session_.get(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases/allot", url_escape(home)));
      if (!response.ok() && response.status != 404) continue;
      const Field spec = parser.parse(response.ok() ? response.body : "null")["spec"];
      loaded_.leases[home] =
          spec["holderIdentity"].text().empty() ? WallTime() : read_timestamp(spec["renewTime"]).value_or(WallTime());
    }
  }

  // The chart writes them on the configuration that it makes.
  void load_counted_resources() {
    const ApiResponse response =
        session_.get("/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/allot");
    if (!response.ok()) return;
    JsonParser parser = parser_for_stored();
    if (const Field list = parser.parse(response.body)["metadata"]["annotations"]["allot.dev/counted-resources"])
      loaded_.counted_resources = split(list.text(), ',');
  }

  void describe_gaps() {
    std::vector<std::string>& gaps = loaded_.gaps;
    if (!hidden_kinds_.empty())
      gaps.push_back(
          fmt::format("You may not list {}, so whatever depends on them is left out.", join(hidden_kinds_, ", ")));
    if (partly_listed_)
      gaps.emplace_back("You may not list across namespaces, so only those that are open to you were read.");
    if (!unlabelled_.empty() && !state_.in(Quota::cluster_resource_name, "").empty())
      gaps.push_back(
          fmt::format("You may not read the labels of namespace {}, so a ClusterQuota that selects it is left out.",
                      some_of(unlabelled_)));
  }

  ClusterSession session_;
  const SourceScope& scope_;
  Judge& judge_;
  State& state_;
  WallTime now_;
  LoadedSource loaded_{LoadedSource::From::cluster};
  Converter converter_;

  std::set<std::string> wanted_;
  std::set<std::string> sharing_;             // The members of `binding_quotas_`.
  std::set<std::string> chosen_;              // Both.
  std::vector<const Quota*> binding_quotas_;  // With their shares.

  std::vector<std::string> hidden_kinds_;
  std::set<std::string> closed_;
  std::set<std::string> unlabelled_;
  bool partly_listed_ = false;
  bool hides_applied_ = false;
};

}  // namespace

LoadedSource read_cluster(const Source& source, const SourceScope& scope, Judge& judge, WallTime now) {
  try {
    return ClusterReader(source, scope, judge, now).read();
  } catch (const ApiError& error) {
    throw BadInput(error.what());
  }
}

}  // namespace allot
