#pragma once

#include "admission/json/writer.h"
#include "quota/usage/record.h"
#include "server/commands/suggest/sizing.h"
#include "server/judge/judge.h"

// What `suggest` learns from the quotas that exist, and from their records.
namespace allot {

// Peaks are taken from the present month and this many before it.
inline constexpr int months_of_peaks = 3;

class ExistingQuotas {
 public:
  // Give it each object of the source, and then call `finish`.
  void take(const Object& object, const Field& json);
  void finish(WallTime now);

  // False for a quota that only stands in for one that is hidden, or for that of another tool.
  bool has(const Quota& quota) const { return manifests_.contains(quota.ref()); }

  // Raises each need's peak to the highest that is recorded for a ClusterQuota, or for one namespace.
  void add_peaks_of_quota(const std::string& name, Needs& needs) const;
  void add_peaks_of_namespace(const std::string& ns, Needs& needs) const;

  // The members of the stored quota's manifest, with these sizes, and with this reserve if it has none.
  void write_changed(JsonWriter& out, const Quota& quota, const ResourceList& sizes, const ResourceList& reserve) const;

 private:
  using Peaks = std::map<std::string, Milli>;

  std::map<QuotaRef, std::string> manifests_;
  RecordReader records_;
  std::map<std::string, Peaks> quota_peaks_;
  std::map<std::string, Peaks> namespace_peaks_;
};

// Whether a quota limits all that its members hold, so that their needs can size it.
bool can_be_resized(const Quota& quota);

// The keys of its `hard` that can be sized, in the spelling of QuotaKey::meaning.
std::vector<std::string> sizable_keys(const Quota& quota);

// Adds what the stored quota keeps aside: its reserve, and the floors of its shares.
void add_stored_terms(const Account& account, Needs& needs);

void write_reserve(JsonWriter& out, const ResourceList& reserve);

}  // namespace allot
