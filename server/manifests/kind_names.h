#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "admission/kinds/object.h"

namespace allot {

// Where the objects of a kind live.
struct KindName {
  std::string resource;  // With its group.
  bool namespaced = true;
};

// Empty for a custom kind.
std::optional<KindName> built_in_kind(std::string_view group, std::string_view kind);

// Why a built-in group cannot have this kind. Nothing if it has it, or is not built in.
std::optional<std::string> unknown_kind_fault(std::string_view group, std::string_view kind);

// Whether a kind that `unknown_kind_fault` objects to is no slip, and so may be one of a newer Kubernetes.
bool may_be_newer_kind(std::string_view group, std::string_view kind);

// The custom kinds whose definitions have been seen.
class CustomKinds {
 public:
  void learn(const Field& definition);
  void learn(std::string_view group, std::string_view kind, KindName name);
  void replace_with(const CustomKinds& newer);

  // Gives an object that was read as namespaced its resource, and takes the namespace away if its kind has none.
  // Without a definition, a kind is namespaced and goes by its lower-case English plural.
  void place(std::string_view group, std::string_view kind, Object& object) const;

 private:
  std::map<std::string, KindName> names_;  // By kind.group.
};

}  // namespace allot
