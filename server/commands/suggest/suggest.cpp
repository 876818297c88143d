#include "server/commands/suggest/suggest.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

struct Sizes {
  std::string comments;  // With the parts of each figure.
  ResourceList hard;
  ResourceList reserve;
};

Unit unit_of(const QuotaKey& key) {
  const std::string_view resource = key.summed_resource();
  return is_in_bytes(resource) ? Unit::bytes : resource == "cpu" ? Unit::cores : Unit::count;
}

const Quantity* stored_limit(const Quota* stored, const QuotaKey& key) {
  if (stored == nullptr) return nullptr;
  const auto same = std::find_if(stored->hard.begin(), stored->hard.end(),
                                 [&](const auto& entry) { return stored->key(entry.name) == key; });
  return same != stored->hard.end() ? &same->amount : nullptr;
}

// What a stored reserve keeps from growth, if `for_growth` is to be left.
Quantity kept_by_reserve(const Need& need, const Quantity& for_growth, Unit unit) {
  constexpr double largest_part = 99;
  const double percent = std::min(need.reserve_percent, largest_part);
  const auto on_top = static_cast<std::int64_t>(std::ceil(100 * percent / (100 - percent)));
  return std::max(need.stored_reserve, percent_of(for_growth, on_top, unit));
}

// `stored` is the quota that the sizes are for, if it exists.
Sizes size_keys(const Needs& needs, std::int64_t headroom_percent, const Quota* stored) {
  Sizes sizes;
  std::vector<ResourceList::Entry> hard;
  std::vector<ResourceList::Entry> reserve;
  for (const auto& [key, need] : needs) {
    const QuotaKey parsed(key);
    const Quantity* limit = stored_limit(stored, parsed);
    if (limit != nullptr && need.is_unused()) {
      sizes.comments += comment(fmt::format("{}: nothing uses it, so it stays at {}", key, limit->to_string()));
      continue;
    }
    const Unit unit = unit_of(parsed);
    const Quantity base = std::max(need.present(), need.peak);
    const Quantity kept = kept_by_reserve(need, base, unit);
    const Quantity total = base + std::max(need.rollout, kept);
    const Quantity headroom = percent_of(total, headroom_percent, unit);
    const Quantity size = round_up_nicely(total + headroom, unit);
    const auto show = [&](const Quantity& amount) {
      return unit == Unit::bytes ? readable_bytes(amount, size) : amount.to_string();
    };
    const auto part = [&](const Quantity& amount, const std::string& what) {
      return amount.is_positive() ? " + " + show(amount) + " " + what : "";
    };
    const std::string aside =
        kept > need.rollout ? part(kept, "for its reserve") : part(need.rollout, "to roll out " + need.largest_rollout);
    const std::string parts = need.peak > need.present()
                                  ? show(need.peak) + " at its recorded peak" + aside
                                  : show(need.stored) + " stored" + part(need.wanted, "wanted") + aside +
                                        part(need.autoscalers, "for autoscalers' maxima") +
                                        part(need.for_floors, "kept for floors");
    const std::string change = stored == nullptr  ? ""
                               : limit == nullptr ? ". It is new"
                               : *limit == size
                                   ? ". It stays"
                                   : fmt::format(". It goes from {} to {}", limit->to_string(), size.to_string());
    sizes.comments += comment(
        fmt::format("{}: {}{} = {}{}{}", key, parts, part(headroom, fmt::format("headroom ({}%)", headroom_percent)),
                    show(total + headroom), size != total + headroom ? ", rounded up" : "", change));
    hard.push_back({key, size});
    if (need.rollout.is_positive() && parsed.resource == Pod::resource_name) reserve.push_back({key, need.rollout});
  }
  sizes.hard = ResourceList(std::move(hard));
  sizes.reserve = ResourceList(std::move(reserve));
  return sizes;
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

bool is_terminating(const State& state, const std::string& ns) {
  const Object* object = state.find(Namespace::resource_name, "", ns);
  return object != nullptr && object->deleting;
}

Teams group_namespaces(const State& state, const SuggestOptions& options) {
  std::set<std::string> all(options.namespaces.begin(), options.namespaces.end());
  for (const std::string& ns : all)
    if (!state.knows_namespace(ns)) throw BadInput("namespace " + in_quotes(ns) + " was not found");
  const bool are_named = !all.empty();
  std::vector<std::string> known = state.namespaces();
  for (const ObjectPtr& ns : state.in(Namespace::resource_name, "")) known.push_back(ns->name);
  for (const std::string& ns : are_named ? std::vector<std::string>() : known)
    if (!ns.empty() && !ns.starts_with("kube-") && !is_terminating(state, ns) &&
        state.find("deployments.apps", ns, "allot") == nullptr)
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
    const auto value = ns.deleting ? std::nullopt : find_label(ns.labels, label);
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

// One quota to print.
struct Subject {
  std::string value;  // Of the label, or else the namespace.
  std::vector<std::string> members;
  bool is_shared = false;
  const Account* stored = nullptr;
};

std::vector<std::string> live_members(const State& state, const Account& account) {
  std::vector<std::string> members;
  for (const auto& [ns, member] : account.members())
    if (!is_terminating(state, ns)) members.push_back(ns);
  return members;
}

// A quota that exists is changed, so that no second one is laid over it. Without a label, that is each quota of a
// namespace, and unless namespaces are named, each ClusterQuota over it too.
std::vector<Subject> choose_subjects(const Judge& judge, const ExistingQuotas& existing, const Teams& teams,
                                     const SuggestOptions& options) {
  const bool is_by_label = !options.by_label.empty();
  std::vector<Subject> subjects;
  std::set<const Account*> chosen;
  for (const auto& [value, members] : teams.members) {
    bool has_quota = false;
    for (const Membership& membership : judge.ledger.totals().memberships(members.empty() ? "" : members.front())) {
      const Quota& quota = membership.root();
      if (!can_be_resized(quota) || !existing.has(quota)) continue;
      const bool is_wanted = is_by_label
                                 ? quota.is_shared() && live_members(judge.state, *membership.account) == members
                                 : !quota.is_shared() || options.namespaces.empty();
      has_quota = has_quota || is_wanted;
      if (is_wanted && chosen.insert(membership.account).second)
        subjects.push_back(
            {value, live_members(judge.state, *membership.account), quota.is_shared(), membership.account});
    }
    if (!has_quota) subjects.push_back({value, members, is_by_label});
  }
  std::erase_if(subjects, [](const Subject& subject) { return subject.members.empty(); });
  return subjects;
}

// A quota that exists keeps its keys. It gets a further one only if that is asked for.
std::vector<std::string> keys_for(const Subject& subject, const SuggestOptions& options) {
  return subject.stored != nullptr && options.keys.empty() ? sizable_keys(subject.stored->quota()) : options.keys;
}

void write_new_quota(JsonWriter& out, const Subject& subject, const std::string& name, const std::string& label,
                     const Sizes& sizes) {
  write_head(out, subject.is_shared ? "allot.dev/v1alpha1" : "v1", subject.is_shared ? "ClusterQuota" : "ResourceQuota",
             subject.is_shared ? "" : subject.value, name);
  out.object("spec", [&] {
    if (subject.is_shared)
      out.object("namespaceSelector", [&] { out.object("matchLabels", [&] { out.member(label, subject.value); }); });
    out.member("hard", sizes.hard);
    if (subject.is_shared) write_reserve(out, sizes.reserve);
  });
}

Metering metering_for(const Subject& subject, const State& state) {
  const auto kind_of_quota = std::make_shared<Quota>();
  kind_of_quota->resource = subject.is_shared ? Quota::cluster_resource_name : Quota::resource_name;
  return {kind_of_quota, state};
}

// Adds to the state the LimitRanges that the new keys need, and returns them as YAML.
std::string add_defaults(Judge& judge, const LonePods& lone_pods, const std::vector<Subject>& subjects,
                         const SuggestOptions& options) {
  std::string text;
  const Forecaster before(judge.facts);
  for (const Subject& subject : subjects) {
    if (subject.stored != nullptr && options.keys.empty()) continue;
    for (const std::string& ns : subject.members)
      if (const OfferedDefaults offer =
              offer_defaults(judge.state, ns, forecast_all(judge, before, lone_pods, ns), options.keys);
          offer.range) {
        judge.state.put(offer.range);
        text += offer_as_yaml(offer);
      }
  }
  return text;
}

}  // namespace

std::string suggest_quotas(Judge& judge, const LonePods& lone_pods, const ExistingQuotas& existing,
                           const SuggestOptions& options) {
  Teams groups = group_namespaces(judge.state, options);
  if (!options.by_label.empty()) add_all_members(judge.state, options.by_label, groups);
  const std::vector<Subject> subjects = choose_subjects(judge, existing, groups, options);
  std::string text = add_defaults(judge, lone_pods, subjects, options);

  const Forecaster forecaster(judge.facts);
  std::set<std::string> names;
  for (const ObjectPtr& quota : judge.state.in(Quota::cluster_resource_name, "")) names.insert(quota->name);
  std::vector<std::string> empty;
  for (const Subject& subject : subjects) {
    const Quota* stored = subject.stored != nullptr ? &subject.stored->quota() : nullptr;
    const std::vector<std::string> keys = keys_for(subject, options);
    if (stored != nullptr && keys.empty()) {
      text += comment(stored->title() + " has no key that can be sized. --keys adds some.");
      continue;
    }
    const Metering metering = metering_for(subject, judge.state);
    Needs needs;
    std::string remarks = subject.is_shared ? comment("For namespace " + join_some(subject.members, 10) + ".") : "";
    for (const std::string& ns : subject.members) {
      const std::vector<StoredForecast> workloads = forecast_all(judge, forecaster, lone_pods, ns);
      add_needs(judge.state, metering, ns, workloads, keys, needs);
      for (const auto& [workload, forecast] : workloads)
        if (forecast.nodes_unknown)
          remarks += comment("No Nodes are known, so DaemonSet " + workload->name + " counts as one pod.");
    }
    if (needs.empty()) empty.insert(empty.end(), subject.members.begin(), subject.members.end());
    if (needs.empty()) continue;
    if (!subject.is_shared) existing.add_peaks_of_namespace(subject.value, needs);
    if (subject.is_shared && stored != nullptr) {
      existing.add_peaks_of_quota(stored->name, needs);
      add_stored_terms(*subject.stored, needs);
    }
    if (stored != nullptr)
      remarks += comment(stored->title() + " exists. This changes it, and keeps its other fields.");
    const Sizes sizes = size_keys(needs, options.headroom_percent, stored);
    text += "---\n" + remarks + sizes.comments + document([&](JsonWriter& out) {
              if (stored != nullptr)
                existing.write_changed(out, *stored, sizes.hard, subject.is_shared ? sizes.reserve : ResourceList());
              else
                write_new_quota(out, subject, subject.is_shared ? quota_name(subject.value, names) : "suggested",
                                options.by_label, sizes);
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
                    .namespaces = {options.namespaces.begin(), options.namespaces.end()},
                    .excluded = options.excluded,
                    .usage_months = months_of_peaks};
  for (const std::string& key : options.keys) {
    if (const auto mistake = why_without_effect(QuotaKey(key), false))
      throw BadInput("--keys: " + printable(key) + " " + *mistake);
    if (!QuotaKey(key).pool.empty() || key.find(class_infix) != key.npos)
      throw BadInput("--keys: a key of one pool or storage class cannot be suggested");
    if (const QuotaKey parsed(key); !is_always_watched(parsed.resource))
      scope.further_resources.insert(parsed.resource);
  }
  LonePods lone_pods;
  ExistingQuotas existing;
  scope.on_object = [&](const StoredManifest& stored) {
    existing.take(stored.object, stored.json);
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
  existing.finish(now);
  print_report(text + suggest_quotas(judge, lone_pods, existing, options));
  return 0;
}

}  // namespace allot
