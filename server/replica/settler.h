#pragma once

#include <map>
#include <string>

#include "server/kube/client.h"
#include "server/replica/live.h"

namespace allot {

// Ends the reservations whose writes never happened. Nobody reports a failed write and a watch may lag without
// bound, so once the commit window is over each is looked up in the API server.
class Settler {
 public:
  Settler(Live& live, Duration commit_window) : live_(live), commit_window_(commit_window) {}

  // A chore's step.
  Duration operator()(Client& client);

 private:
  void settle(Client& client, const Reservation& overdue);

  Live& live_;
  Duration commit_window_;
  std::map<std::string, Instant> excused_until_;  // Resources whose watch is known to lag.
};

}  // namespace allot
