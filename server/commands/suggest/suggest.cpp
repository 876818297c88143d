#include "server/commands/suggest/suggest.h"

#include <fmt/core.h>

#include <algorithm>

#include "admission/base/text.h"
#include "admission/json/parser.h"
#include "admission/kinds/cluster/namespace.h"
#include "admission/known_kinds.h"
#include "quota/keys/amount_advice.h"
#include "quota/keys/key_advice.h"
#include "server/commands/suggest/defaults.h"
#include "server/commands/suggest/rounding.h"
#include "server/commands/suggest/sizing.h"
#include "server/manifests/yaml_writer.h"
#include "server/system/clock.h"
#include "server/system/terminal.h"

namespace allot {
namespace {

std::string comment(const std::string& text) { return "# " + printable(text) + "\n"; }

std::string document(auto fill) {
  JsonParser parser;
  return to_yaml(parser.parse(json_object(fill)));
}

void write_head(JsonWriter& out, std::string_view api_version, std::string_view kind, const std::string& ns,
                const std::string& name) {
  out.member("apiVersion", api_version);
  out.member("kind", kind);
  out.object("metadata", [&] {
    out.member("name", name);
    out.member_unless_empty("namespace", ns);
  });
}

std::string offer_as_yaml(const OfferedDefaults& offer) {
  const LimitRange& range = *offer.range;
  std::string text =
      "---\n" + comment("The quota would refuse these containers, which do not state every amount that it limits:");
  for (const std::string& one : offer.containers) text += comment("  " + one);
  text += comment(
      "This gives them defaults, which the sizes include. Apply it first, or state the amounts and suggest again.");
  return text + document([&](JsonWriter& out) {
           write_head(out, "v1", "LimitRange", range.ns, range.name);
           out.object("spec", [&] {
             out.objects("limits", range.items, [&](const LimitRange::Item& item) {
               out.member("type", item.type);
               out.member("defaultRequest", item.default_request);
               out.member_unless_empty("default", item.default_limit);
             });
           });
         });
}

// A comment with the parts of each figure, and the figures.
std::pair<std::string, ResourceList> size_keys(const Needs& needs, std::int64_t headroom_percent) {
  std::string comments;
  std::vector<ResourceList::Entry> hard;
  for (const auto& [key, need] : needs) {
    const QuotaKey parsed(key);
    const std::string_view resource = parsed.summed_resource();
    const Unit unit = is_in_bytes(resource) ? Unit::bytes : resource == "cpu" ? Unit::cores : Unit::count;
    const Quantity headroom = percent_of(need.total(), headroom_percent, unit);
    const Quantity size = round_up_nicely(need.total() + headroom, unit);
    const auto show = [&](const Quantity& amount) {
      return unit == Unit::bytes ? readable_bytes(amount, size) : amount.to_string();
    };
    std::string parts = show(need.stored) + " stored";
    if (need.wanted.is_positive()) parts += " + " + show(need.wanted) + " wanted";
    if (need.rollout.is_positive()) parts += " + " + show(need.rollout) + " to roll out " + need.largest_rollout;
    if (need.autoscalers.is_positive()) parts += " + " + show(need.autoscalers) + " for autoscalers' maxima";
    if (headroom.is_positive()) parts += fmt::format(" + {} headroom ({}%)", show(headroom), headroom_percent);
    comments += comment(fmt::format("{}: {} = {}{}", key, parts, show(need.total() + headroom),
                                    size != need.total() + headroom ? ", rounded up" : ""));
    hard.push_back({key, size});
  }
  return {comments, ResourceList(std::move(hard))};
}

// A label's value may have capitals and underscores, or be empty.
std::string quota_name(const std::string& value, std::set<std::string>& taken) {
  std::string base = value.empty() ? "unnamed" : lower_case(value);
  std::replace_if(
      base.begin(), base.end(), [](char letter) { return letter == '_' || letter == '.'; }, '-');
  std::string name = base;
  for (int number = 2; !taken.insert(name).second; ++number) name = fmt::format("{}-{}", base, number);
  return name;
}

struct Teams {
  std::map<std::string, std::vector<std::string>> members;  // By the label's value, or by the namespace itself.
  std::vector<std::string> unlabelled;
};

Teams group_namespaces(const State& state, const SuggestOptions& options) {
  std::set<std::string> all(options.namespaces.begin(), options.namespaces.end());
  for (const std::string& ns : all)
    if (!state.knows_namespace(ns)) throw BadInput("namespace " + in_quotes(ns) + " was not found");
  const bool are_named = !all.empty();
  std::vector<std::string> known = state.namespaces();
  for (const ObjectPtr& ns : state.in(Namespace::resource_name, "")) known.push_back(ns->name);
  for (const std::string& ns : are_named ? std::vector<std::string>() : known)
    if (!ns.empty() && !ns.starts_with("kube-") && state.find("deployments.apps", ns, "allot") == nullptr)
      all.insert(ns);
  Teams groups;
  for (const std::string& ns : all) {
    const Labels& labels = state.namespace_labels(ns);
    if (!options.selector.matches(labels)) continue;
    const auto value =
        options.by_label.empty() ? std::optional<std::string_view>(ns) : find_label(labels, options.by_label);
    (value ? groups.members[std::string(*value)] : groups.unlabelled).push_back(ns);
  }
  return groups;
}

// A ClusterQuota binds every namespace with its label, also one that was not named.
void add_all_members(const State& state, const std::string& label, Teams& groups) {
  for (auto& [value, members] : groups.members) members.clear();
  state.for_each<Namespace>("", [&](const Namespace& ns) {
    const auto value = find_label(ns.labels, label);
    if (auto* members = value ? find_in(groups.members, std::string(*value)) : nullptr) members->push_back(ns.name);
  });
}

std::vector<StoredForecast> forecast_all(const Judge& judge, const Forecaster& forecaster, const LonePods& lone_pods,
                                         const std::string& ns) {
  std::vector<StoredForecast> all = forecaster.survey(ns);
  if (const auto* pods = find_in(lone_pods, ns))
    for (const auto& [name, pod] : *pods)
      if (Forecast forecast = forecaster.forecast(*pod); forecast.plan && judge.state.get<Pod>(ns, name) != nullptr)
        all.push_back({pod, std::move(forecast)});
  return all;
}

}  // namespace

std::string suggest_quotas(Judge& judge, const LonePods& lone_pods, const SuggestOptions& options) {
  Teams groups = group_namespaces(judge.state, options);
  const bool is_shared = !options.by_label.empty();
  if (is_shared) add_all_members(judge.state, options.by_label, groups);
  std::string text;
  const Forecaster before(judge.facts);
  for (const auto& [group, members] : groups.members)
    for (const std::string& ns : members)
      if (const OfferedDefaults offer =
              offer_defaults(judge.state, ns, forecast_all(judge, before, lone_pods, ns), options.keys);
          offer.range) {
        judge.state.put(offer.range);
        text += offer_as_yaml(offer);
      }

  const Forecaster forecaster(judge.facts);
  const auto kind_of_quota = std::make_shared<Quota>();
  kind_of_quota->resource = is_shared ? Quota::cluster_resource_name : Quota::resource_name;
  const Metering metering(kind_of_quota, judge.state);
  std::set<std::string> names;
  std::vector<std::string> empty;
  for (const auto& [group, members] : groups.members) {
    Needs needs;
    std::string remarks = is_shared ? comment("For namespace " + join_some(members, 10) + ".") : "";
    for (const std::string& ns : members) {
      const std::vector<StoredForecast> workloads = forecast_all(judge, forecaster, lone_pods, ns);
      add_needs(judge.state, metering, ns, workloads, options.keys, needs);
      for (const auto& [workload, forecast] : workloads)
        if (forecast.nodes_unknown)
          remarks += comment("No Nodes are known, so DaemonSet " + workload->name + " counts as one pod.");
    }
    if (needs.empty()) empty.insert(empty.end(), members.begin(), members.end());
    if (needs.empty()) continue;
    const std::string name = is_shared ? quota_name(group, names) : "suggested";
    if (is_shared && judge.state.find(Quota::cluster_resource_name, "", name) != nullptr)
      remarks += comment("A ClusterQuota of this name exists, and this would change it.");
    const auto sized = size_keys(needs, options.headroom_percent);
    const std::string& key = group;
    text += "---\n" + remarks + sized.first + document([&](JsonWriter& out) {
              write_head(out, is_shared ? "allot.dev/v1alpha1" : "v1", is_shared ? "ClusterQuota" : "ResourceQuota",
                         is_shared ? "" : key, name);
              out.object("spec", [&] {
                if (is_shared)
                  out.object("namespaceSelector",
                             [&] { out.object("matchLabels", [&] { out.member(options.by_label, key); }); });
                out.member("hard", sized.second);
              });
            });
  }
  if (!groups.unlabelled.empty())
    text += comment(
        fmt::format("Left out, with no label {}: namespace {}.", options.by_label, join_some(groups.unlabelled, 20)));
  if (!empty.empty()) text += comment("Left out, with nothing to size by: namespace " + join_some(empty, 20) + ".");
  return text.empty() ? comment("No namespace holds anything to size a quota by.") : text;
}

int run_suggest(const SuggestOptions& options) {
  const WallTime now = wall_now();
  Judge judge(with_shipped_kinds());
  SourceScope scope{.all_namespaces = options.namespaces.empty() || !options.by_label.empty(),
                    .namespaces = {options.namespaces.begin(), options.namespaces.end()}};
  for (const std::string& key : options.keys) {
    if (const auto mistake = why_without_effect(QuotaKey(key), false))
      throw BadInput("--keys: " + printable(key) + " " + *mistake);
    if (!QuotaKey(key).pool.empty() || key.find(class_infix) != key.npos)
      throw BadInput("--keys: a key of one pool or storage class cannot be suggested");
    if (const QuotaKey parsed(key); !is_always_watched(parsed.resource))
      scope.further_resources.insert(parsed.resource);
  }
  LonePods lone_pods;
  scope.on_object = [&](const StoredManifest& stored) {
    if (auto pod = as_lone_pod(stored.object, stored.json))
      lone_pods[stored.object.ns][stored.object.name] = std::move(pod);
  };
  Source source = options.source;
  source.live = true;
  const LoadedSource loaded = load_source(source, scope, judge, now);
  // Sizes from a part of the pods would be too small.
  if (const Coverage& pods = judge.state.coverage(Pod::resource_name); pods.level != Coverage::Level::complete)
    throw BadInput("cannot suggest quotas: " + pods.reason);
  std::string text;
  for (const std::string& gap : say_gaps(judge.state, loaded, now)) text += comment(gap);
  print_report(text + suggest_quotas(judge, lone_pods, options));
  return 0;
}

}  // namespace allot
