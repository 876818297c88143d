#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "server/state_source/other_tools/conversion.h"

namespace allot {

class Converter;

// One object of another tool, while it is converted.
struct OtherObject {
  Field json;
  Field status;  // Also that of an earlier version, if this one has none.
  std::string ns;
  std::string name;
  const std::set<std::string>& copied_to;
  const Converter& others;
};

// A kind of another tool that is a quota, or that bears on one.
struct OtherKind {
  std::string_view tool;
  std::string_view group;
  std::string_view kind;
  std::string_view plural;
  bool namespaced;
  // Whether the tool writes ResourceQuotas that say all that it enforces. `check` reads those from a cluster.
  bool acts_by_resource_quotas;
  // Throws BadInput. Null for a kind that is only looked up.
  void (*convert)(const OtherObject& object, Conversion& conversion);
};

std::span<const OtherKind> other_kinds();
const OtherKind* find_other_kind(std::string_view group, std::string_view kind);

// Gathers other tools' objects and Namespaces, in any order, and converts the quotas among them.
class Converter {
 public:
  struct KnownNamespace {
    Labels labels;
    Labels annotations;
  };
  struct Kept {
    const OtherKind* kind = nullptr;
    std::string ns;
    std::string name;
    std::string json;
    std::string status = "null";
    std::string place;
    std::set<std::string> copied_to;  // The namespaces that hold an Applied copy.
  };

  // Whether `take` has a use for this kind.
  static bool reads(std::string_view group, std::string_view kind);

  // An object that names no namespace goes in `ns`. It replaces an earlier one of its name. Throws BadInput.
  void take(std::string_view group, std::string_view kind, const Field& object, std::string_view ns,
            std::string place = "");

  // One for each object that limits anything. No two ClusterQuotas get one name, and none gets one of `taken_names`.
  std::vector<Conversion> convert(std::set<std::string> taken_names = {}) const;

  const std::map<std::string, KnownNamespace>& namespaces() const { return namespaces_; }
  // With the label of its name, even if the Namespace is not known.
  Labels labels_of(const std::string& ns) const;
  std::set<std::string> matching(const LabelSelector& selector) const;
  std::set<std::string> annotated(const std::string& key, const std::string& value) const;
  // In the order of their namespaces and names.
  std::vector<const Kept*> all_of_kind(std::string_view kind) const;

 private:
  void take_namespace(const std::string& name, const Field& metadata);

  std::map<std::tuple<std::string_view, std::string, std::string>, Kept> kept_;  // By kind, namespace and name.
  std::map<std::string, KnownNamespace> namespaces_;
  std::map<std::pair<std::string, std::string>, std::set<std::string>> by_annotation_;
};

}  // namespace allot
