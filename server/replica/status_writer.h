#pragma once

#include <map>

#include "server/kube/client.h"
#include "server/replica/live.h"

namespace allot {

// While this replica owns the ledger, keeps the status of quotas true: off the request path, only on change, at most
// once a second for one quota and ten times a second in all.
class StatusWriter {
 public:
  explicit StatusWriter(Live& live) : live_(live) {}

  // A chore's step.
  Duration operator()(Client& client);

 private:
  struct Record {
    std::uint64_t revision = 0;  // At which the status was last found or made true.
    std::uint64_t coverage_changes = 0;
    Instant not_before;
  };

  Live& live_;
  std::map<Totals::Key, Record> records_;
  Totals::Key cursor_;  // Quotas take turns, so busy ones cannot starve the rest.
};

}  // namespace allot
