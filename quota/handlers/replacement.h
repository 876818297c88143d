#pragma once

#include "admission/review.h"
#include "quota/ledger/account.h"

namespace allot {

// The workload that a new pod is made for, if it has as many pods as it wants already. The new pod then replaces one.
struct FullWorkload {
  std::size_t wanted = 0;
  std::vector<Charge> pods;  // With those that are terminating or in flight.
};

// Nothing unless one of Kubernetes' own controllers makes the pod, since anyone can name an owner. The workload is the
// Deployment, and not its ReplicaSet.
std::optional<FullWorkload> find_full_workload(const Books& books, const Review& review);

// For each meter, what the smallest of the `wanted` largest pods uses. A new pod grows its workload by the rest.
Amounts replaced_amounts(const Account& account, const FullWorkload& workload);

}  // namespace allot
