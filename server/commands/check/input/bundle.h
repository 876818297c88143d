#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "server/commands/check/input/hooks.h"
#include "server/commands/check/input/remark.h"
#include "server/manifests/paths.h"
#include "server/state_source/source.h"

namespace allot {

// One object of the manifests, as it was submitted.
struct Entry {
  struct Controller {
    std::string kind;
    std::string name;
  };

  std::string file;
  std::size_t line = 0;
  std::string helm_template;
  std::string group;
  std::string kind;
  std::string shown_name;  // Its name, or else its generateName.
  std::shared_ptr<Object> object;
  std::unique_ptr<PodTemplate> pod;  // Set for a Pod, as written.
  std::string json;                  // Kept only until the bundle is resolved, and only if more may be read from it.
  Controller controller;
  Hook hook;
  std::set<Rule> ignored;             // By its annotation, or on the command line.
  std::vector<Remark> remarks;        // About its text, and what the API server would make of that.
  bool in_current_namespace = false;  // Neither it nor the command line names one.
  bool may_make_pods = false;         // It is of a custom kind that is not forecast, and looks like a workload.

  const Entry* replaced_by = nullptr;  // A later manifest of the same object.
  bool made_by_workload = false;       // A workload of the bundle controls it, and is forecast in its place.

  bool is_refused() const;
  const Object* stored_in(const State& state) const { return state.find(object->resource, object->ns, object->name); }
  void warn(Rule rule, std::string message, std::size_t at_line = 0);
};

struct BundleOptions {
  std::vector<std::string> paths;  // Files, folders and "-".
  std::vector<std::string> excluded;
  std::string ns;  // For objects that name none. If empty, the current one.
  LabelSelector selector;
  std::set<Rule> ignored;
};

// The JSON of the stored objects that manifests may change, and of the StorageClasses.
using StoredJson = std::map<Finding::Subject, std::string>;

// All the manifests of one check, in the order in which they were read.
class Bundle {
 public:
  // Throws BadInput.
  Bundle(const BundleOptions& options, WallTime now);

  // Decides what had to wait for the stored objects: namespaces, the resources of custom kinds, and what applying each
  // manifest makes of the stored one.
  void resolve(const SourceScope& scope, const Judge& judge, LoadedSource& loaded, const StoredJson& stored,
               bool by_helm);

  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Skipped>& skipped() const { return skipped_; }

 private:
  void add(const Manifest& manifest, const BundleOptions& options);
  void link_entries();

  const WallTime now_;
  std::vector<Entry> entries_;
  std::vector<Skipped> skipped_;
  CustomKinds own_kinds_;
};

}  // namespace allot
