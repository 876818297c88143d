#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admission/json/field.h"

namespace allot {

// What `helm.sh/hook` or `argocd.argoproj.io/hook` makes of a manifest.
struct Hook {
  // `during` is Argo CD's Sync, which runs with the other manifests of its wave.
  enum class Phase { before, during, after, test };

  std::vector<std::string> events;  // In lower case. Empty if the manifest is no hook.
  bool is_of_argo_cd = false;
  std::int64_t weight = 0;  // Or its wave.
  bool is_deleted_on_success = false;
  bool replaces_leftover = true;  // The object of the last run is deleted before this one is made.

  Hook() = default;
  // Helm reads only its own annotations. Argo CD reads both kinds, and prefers its own.
  Hook(const Field& metadata, bool by_helm);

  explicit operator bool() const { return !events.empty(); }
  std::string_view runner() const { return is_of_argo_cd ? "Argo CD" : "Helm"; }
  std::string title() const;  // Its events, as the tool spells them.
  // `is_certain` says that it is known whether this is an install or an upgrade.
  bool runs(Phase phase, bool is_upgrade, bool is_certain) const;
  // It is a hook that no install, no upgrade and no sync makes.
  bool is_optional() const;
};

// The object's `argocd.argoproj.io/sync-wave`.
std::optional<std::int64_t> read_wave(const Field& metadata);

// Whether `argocd.argoproj.io/sync-options` has this one, which is given in lower case.
bool has_sync_option(const Field& metadata, std::string_view option);

// Whether Argo CD or Flux is told to delete the object and make it again, where it cannot be changed.
bool is_recreated_on_change(const Field& metadata);

}  // namespace allot
