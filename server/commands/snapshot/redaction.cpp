#include "server/commands/snapshot/redaction.h"

#include <algorithm>

#include "admission/json/parser.h"
#include "admission/kinds/pods/pod.h"
#include "admission/policy/injector.h"
#include "server/manifests/apply_merge.h"

namespace allot {
namespace {

using Trail = WorkloadKind::Path;

bool is_any_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_read_by_allot(std::string_view annotation) {
  return annotation.starts_with("meta.helm.sh/") || annotation.starts_with("helm.sh/") ||
         annotation.starts_with("autoscaling.keda.sh/paused") || annotation.ends_with("/is-default-class") ||
         is_any_of(annotation,
                   {"allot.dev/group-size", "kubectl.kubernetes.io/restartedAt",
                    "volume.beta.kubernetes.io/storage-class", "storage.alpha.kubernetes.io/migrated-plugins",
                    "resource.kubernetes.io/extended-resource-claim", "apf.kubernetes.io/autoupdate-spec",
                    "argocd.argoproj.io/hook", "argocd.argoproj.io/sync-wave", "argocd.argoproj.io/sync-options",
                    "argocd.argoproj.io/tracking-id", "kustomize.toolkit.fluxcd.io/prune"});
}

// By these labels `check --prune` finds the objects of an application.
bool names_an_application(std::string_view label) {
  return label.starts_with("kustomize.toolkit.fluxcd.io/") ||
         is_any_of(label, {"app.kubernetes.io/instance", "app.kubernetes.io/part-of", "app.kubernetes.io/managed-by",
                           "argocd.argoproj.io/instance"});
}

// allot reads none of these. In a template they stay, for its revision.
bool is_dropped(std::string_view key) {
  return is_any_of(key, {"env",
                         "envFrom",
                         "command",
                         "args",
                         "lifecycle",
                         "livenessProbe",
                         "readinessProbe",
                         "startupProbe",
                         "volumeAttributes",
                         "options",
                         "parameters",
                         "config",
                         "triggers",
                         "metrics",
                         "message",
                         "state",
                         "lastState",
                         "images",
                         "nodeInfo",
                         "mountOptions",
                         "attachmentMetadata",
                         "analysis",
                         "experiment",
                         "plugin",
                         "finalizers"});
}

bool is_container(const Field& field) { return field && (field.value()->IsObject() || field.value()->IsArray()); }

std::vector<Trail> paths_of(const WorkloadKind& kind) {
  if (kind.script) return kind.script->fields;
  std::vector<Trail> paths;
  for (const WorkloadKind::PodSet& set : kind.pod_sets) {
    paths.push_back(set.resources.empty() ? set.pod_template : set.resources);
    for (const WorkloadKind::Factor& factor : set.count) paths.push_back(factor.path);
    for (const WorkloadKind::ClaimPaths& claim : set.claims) paths.push_back(claim.path);
  }
  for (const auto& [text, path] : kind.pod_name_prefix)
    if (!path.empty()) paths.push_back(path);
  return paths;
}

}  // namespace

class Redaction::Writer {
 public:
  Writer(const Redaction& rules, const StoredManifest& stored, const WorkloadKind* described_by)
      : rules_(rules),
        stored_(stored),
        is_scripted_(described_by != nullptr && described_by->script),
        paths_(described_by != nullptr ? paths_of(*described_by) : std::vector<Trail>()),
        // A script that names no fields may read any, and any may hold a secret.
        is_bare_((typeid(stored.object) == typeid(Object) && !stored.api_version.starts_with("allot.dev/")) ||
                 (is_scripted_ && paths_.empty())) {}

  // NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
  std::string whole(const Field& object, bool is_record) {
    return json_object([&](JsonWriter& out) {
      out.member("apiVersion", stored_.api_version);
      out.member("kind", stored_.kind);
      out.object("metadata", [&] { metadata(out, object["metadata"], is_record); });
      Trail at;
      for (const auto& [key, value] : object.members())
        if (!is_bare_ && !is_any_of(key, {"apiVersion", "kind", "metadata"})) member(out, key, value, at, is_scripted_);
    });
  }

 private:
  void metadata(JsonWriter& out, const Field& fields, bool is_record) {
    for (const std::string_view key : {"name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp",
                                       "deletionTimestamp", "deletionGracePeriodSeconds", "ownerReferences", "labels"})
      if (fields[key] && (key != "labels" || !is_bare_)) out.member(key, fields[key]);
    if (is_bare_ && fields["labels"])
      out.object("labels", [&] {
        for (const auto& [key, value] : fields["labels"].members())
          if (names_an_application(key)) out.member(key, value);
      });
    const bool is_merged = !is_bare_ && !is_record && as<Pod>(&stored_.object) == nullptr;
    if (is_merged && find_applier(fields, false))
      out.array("managedFields", [&] {
        for (const Field manager : fields["managedFields"].items())
          if (manager["subresource"].text() != "status") out.value(manager);
      });
    out.object("annotations", [&] {
      for (const auto& [key, value] : fields["annotations"].members())
        if (is_clear(key)) out.member(key, value);
      try {
        JsonParser parser;
        if (const Field record = fields["annotations"][last_applied_annotation]; record && is_merged)
          out.member(last_applied_annotation, whole(parser.parse(record.text()), true));
      } catch (const BadInput&) {
        return;
      }
    });
  }

  bool is_clear(std::string_view annotation) const {
    const auto leads_to_it = [&](const Trail& path) {
      return path.size() > 1 && path.back() == annotation && path[path.size() - 2] == "annotations";
    };
    return is_read_by_allot(annotation) || rules_.clear_annotations_.contains(annotation) ||
           std::any_of(paths_.begin(), paths_.end(), leads_to_it);
  }

  // Beside those of a pod, an operator's fields may hold free settings, and URLs with passwords.
  bool is_secret_of_operator(std::string_view key, const Field& value) const {
    return is_scripted_ && (is_any_of(key, {"config", "parameters"}) ||
                            (value && value.value()->IsString() && value.text().find("://") != std::string::npos));
  }

  // Of a custom workload only what its description leads to is kept.
  bool is_on_a_path(const Trail& at) const {
    return paths_.empty() || std::any_of(paths_.begin(), paths_.end(), [&](const Trail& path) {
             return std::equal(at.begin(), at.begin() + std::min(std::ssize(at), std::ssize(path)), path.begin());
           });
  }

  void member(JsonWriter& out, std::string_view key, const Field& value, Trail& at, bool in_template) {
    at.emplace_back(key);
    const bool is_amounts = at.size() > 1 && is_any_of(at[at.size() - 2], {"hard", "used", "labels", "matchLabels",
                                                                           "nodeSelector", "pools", "selector"});
    const bool is_ours = stored_.api_version.starts_with("allot.dev/") || stored_.kind == "PriorityClass";
    if (is_ours || is_amounts) {
      out.member(key, value);
    } else if (is_on_a_path(at) && (in_template || !is_dropped(key))) {
      const bool is_template = key == "template" || std::find(paths_.begin(), paths_.end(), at) != paths_.end();
      out.key(key);
      // A toleration's or a taint's value is a label's.
      const bool is_label = at.size() > 1 && is_any_of(at[at.size() - 2], {"tolerations", "taints"});
      write(out, key, value, at, in_template || is_template,
            (may_be_secret(key) && !is_label) || is_secret_of_operator(key, value));
    } else if (key == "state" && stored_.kind == "Pod" && value["terminated"]["finishedAt"]) {
      out.object(
          key, [&] { out.object("terminated", [&] { out.member("finishedAt", value["terminated"]["finishedAt"]); }); });
    } else if (key == "nodeInfo" && stored_.kind == "Node") {
      out.object(key, [&] { out.member("kubeletVersion", value["kubeletVersion"]); });
    }
    at.pop_back();
  }

  void write(JsonWriter& out, std::string_view key, const Field& value, Trail& at, bool in_template, bool is_secret) {
    if (!is_container(value))
      return is_secret && value && value.value()->IsString() ? out.value(disguise(value.text())) : out.value(value);
    if (value.value()->IsArray())
      return out.array([&] {
        for (const Field item : value.items()) write(out, key, item, at, in_template, is_secret);
      });
    out.object([&] {
      for (const auto& [name, inner] : value.members()) {
        if (!is_secret || is_container(inner))
          member(out, name, inner, at, in_template);
        else
          write(out.key(name), name, inner, at, in_template, key != "annotations" || !is_clear(name));
      }
    });
  }
  // NOLINTEND(misc-no-recursion)

  const Redaction& rules_;
  const StoredManifest& stored_;
  const bool is_scripted_;
  const std::vector<Trail> paths_;
  const bool is_bare_;
};

void Redaction::allow_annotations_of(const Object& object) {
  const auto* injector = as<Injector>(&object);
  if (injector == nullptr) return;
  const auto allow = [&](const std::vector<Injector::Condition>& conditions) {
    for (const Injector::Condition& condition : conditions)
      for (const LabelSelector* selector : {&condition.pod_annotations, &condition.namespace_annotations})
        for (const Requirement& requirement : selector->requirements) clear_annotations_.insert(requirement.key);
  };
  allow(injector->when);
  allow(injector->unless);
  for (const Injector::Addition& addition : injector->additions) allow(addition.unless);
  for (const Injector::Sizing& sizing : injector->sizings) clear_annotations_.insert(sizing.annotation);
}

std::string Redaction::redact(const StoredManifest& stored, const WorkloadKind* described_by) const {
  return Writer(*this, stored, described_by).whole(stored.json, false);
}

}  // namespace allot
