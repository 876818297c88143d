#pragma once

#include "quota/usage/record.h"
#include "server/state_source/cluster_session.h"

// How the commands come by UsageRecords.
namespace allot {

// Lists the records of the months that `period` touches. False if the user may not.
bool list_usage_records(ClusterSession& session, const Interval& period,
                        const std::function<void(const Field&)>& on_item);

// Gives `scope.on_object` the records that the scope asks for, and those that budgets in hours need. `levels` are the
// ClusterQuotas and shares that bind what is loaded.
void read_usage_records(ClusterSession& session, const SourceScope& scope, const std::vector<const Quota*>& levels,
                        WallTime now, LoadedSource& loaded);

// Gathers the records among the objects of a source, so that budgets know what is spent.
class SpentHours {
 public:
  explicit SpentHours(SourceScope wanted);
  SpentHours(const SpentHours&) = delete;
  SpentHours& operator=(const SpentHours&) = delete;

  // Load the source with this scope, and call `give_to` once the quotas are counted.
  const SourceScope& scope() const { return scope_; }
  void give_to(Judge& judge, LoadedSource& loaded) &&;

 private:
  SourceScope scope_;
  RecordReader records_;
};

}  // namespace allot
