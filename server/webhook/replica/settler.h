#pragma once

#include "server/webhook/replica/informers.h"

namespace allot {

// Asks the API server about what the watches cannot show: writes that were allowed and never stored, and the whole of
// an object that was shed and has room again. It runs on the informers' thread.
class Settler {
 public:
  Settler(Live& live, ApiServer& server, const Informers& informers)
      : live_(live), client_(server), informers_(informers) {}

  void start(const Executor& executor);

 private:
  Task<std::optional<Duration>> settle_overdue();
  Task<> look_up(const ServedResource& served, const Cache::Lookup& lookup);
  Task<ObjectPtr> get(const ServedResource& served, const Object& object);
  Task<std::optional<Duration>> restore_shed();

  Live& live_;
  Client client_;
  const Informers& informers_;
  ObjectPtr last_shed_;
};

}  // namespace allot
