#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "server/commands/check/input/entry.h"
#include "server/manifests/manifests.h"
#include "server/state_source/source.h"

namespace allot {

struct BundleOptions {
  std::string ns;  // For objects that name none. If empty, the current one.
  LabelSelector selector;
  std::set<Rule> ignored;
  std::string release;                      // If it is given, Helm applies the manifests.
  std::vector<std::string> accepted_kinds;  // The user knows that they take no room: KIND, KIND.GROUP or *.GROUP.
  bool may_be_stored = true;
  std::vector<std::string> counted_resources;  // The user knows that the installed allot counts them.
};

// The resources of custom kinds by their singular, such as widgets.example.com by widget.example.com.
using Plurals = std::map<std::string, std::string, std::less<>>;

// What a check keeps of the stored objects, beside the state.
struct StoredDetails {
  // The JSON of the objects that manifests may change, and of the StorageClasses.
  std::map<Finding::Subject, std::string> json;
  Plurals plurals;
};

// Adds to `plurals` what an object of a custom kind, or a CustomResourceDefinition, tells.
void learn_plural(const Object& object, std::string_view kind, const Field& manifest, Plurals& plurals);

// Manifests that are applied together, in the order in which they were read.
class Bundle {
 public:
  struct Origin {
    std::string folder;  // Empty for the plain manifests.
    bool is_chart;
  };

  // `options` must outlive it.
  Bundle(const BundleOptions& options, WallTime now, Origin origin = {})
      : options_(options), now_(now), origin_(std::move(origin)) {}

  // Throws BadInput.
  void add(const Manifest& manifest, Text text);

  // Has `load_source` convert the other tools' quotas among the manifests. They then bind every bundle, so they are not
  // judged unless `binds_all` allows that. Call it before `resolve`.
  void plan_other_tools(bool binds_all, SourceScope& scope);

  // Decides what had to wait for the stored objects: namespaces, the resources of custom kinds, and what applying each
  // manifest makes of the stored one. Throws BadInput for a final manifest that cannot be read.
  void resolve(const SourceScope& scope, const Judge& judge, const LoadedSource& loaded, const StoredDetails& stored);

  const Origin& origin() const { return origin_; }
  const std::vector<Entry>& entries() const { return entries_; }
  const std::vector<Omission>& omissions() const { return omissions_; }  // Objects that are no entries.
  const CustomKinds& own_kinds() const { return own_kinds_; }

 private:
  void add_unless_unfilled(const Manifest& manifest, Text text);
  Entry read(const Manifest& manifest, Text text) const;
  void read_custom(Entry& entry, const Field& manifest, const ReadOptions& options) const;
  bool is_accepted(const Entry& entry) const;
  void link_entries(const State& state);

  const BundleOptions& options_;
  const WallTime now_;
  const Origin origin_;
  std::vector<Entry> entries_;
  std::vector<Omission> omissions_;
  CustomKinds own_kinds_;
  Plurals own_plurals_;
};

}  // namespace allot
