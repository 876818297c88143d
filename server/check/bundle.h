#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "admission/objects/object.h"
#include "admission/objects/pod_spec.h"
#include "server/state_source/catalog.h"

namespace allot {

// One object of the manifests, as it was submitted.
struct Entry {
  struct Controller {
    std::string kind;
    std::string name;
  };

  std::string file;
  std::size_t line = 0;
  std::string group;
  std::string kind;
  std::string shown_name;  // Its name, or else its generateName.
  std::shared_ptr<Object> object;
  std::unique_ptr<PodSpec> pod_spec;  // Set for a Pod, with the API's defaults.
  std::string runtime_class;
  Controller controller;
  std::vector<RepeatedKey> repeated_keys;
  bool in_current_namespace = false;  // Neither it nor the command line names one.

  const Entry* replaced_by = nullptr;  // A later manifest of the same object.
  bool made_by_workload = false;       // A workload of the bundle controls it, and is forecast in its place.
};

// All the manifests of one check, in the order in which they were read.
class Bundle {
 public:
  // `ns` is for objects that name none, and may be empty. Throws BadInput.
  Bundle(const std::vector<std::string>& paths, const std::string& ns, WallTime now);

  // Decides what had to wait for the stored objects: namespaces, and the resources of custom kinds. Adds the bundle's
  // own definitions and classes to `catalog`.
  void settle(const std::string& current_namespace, Catalog& catalog);

  const std::vector<Entry>& entries() const { return entries_; }

 private:
  void add(const Manifest& manifest, const std::string& ns, WallTime now);
  void link_entries();

  std::vector<Entry> entries_;
  Catalog own_;
};

}  // namespace allot
