#pragma once

#include "server/kube/client.h"
#include "server/webhook/rules/election/lease.h"

namespace allot {

// The Lease `allot` in one namespace. Each call throws ApiError if it gets no usable answer in time.
class LeaseStore {
 public:
  LeaseStore(ApiServer& server, const std::string& ns);

  Task<std::optional<Lease>> get(Duration timeout);
  // Creates or replaces it, and returns it as stored. Nothing if someone else has written or deleted it meanwhile.
  Task<std::optional<Lease>> put(const Lease& lease, Duration timeout);
  // Makes sure of the Lease `allot-history`, and says whether another process made it.
  Task<bool> mark(const std::string& identity, Duration timeout);

 private:
  Client client_;
  const std::string collection_;
};

}  // namespace allot
