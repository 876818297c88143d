#pragma once

#include <map>
#include <string>

#include "server/kube/client.h"

namespace allot {

// Tells whether a bearer token may `get` `/metrics`, as Kubernetes' own components do. For the coroutines of one
// thread.
class Scrapers {
 public:
  explicit Scrapers(ApiServer& server) : client_(server) {}

  // `authorization` is the header. False too if the API server does not say.
  Task<bool> may_read_usage(std::string authorization);

 private:
  struct Known {
    bool may = false;
    Instant until;
  };

  Task<bool> ask(const std::string& token);

  Client client_;
  std::map<std::string, Known> known_;  // By a digest of the token.
  Instant next_stranger_;
};

}  // namespace allot
