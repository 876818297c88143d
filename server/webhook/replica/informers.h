#pragma once

#include <map>

#include "server/kube/discovery.h"
#include "server/webhook/replica/live.h"

namespace allot {

// Lists and watches the kinds that the Cache asks for, each in a coroutine of its own, all on one thread.
class Informers {
 public:
  Informers(Live& live, ApiServer& server);
  ~Informers();

  void start(const Executor& executor);

  // Where a watched kind is served, if that is known yet.
  std::optional<ServedResource> served(const std::string& resource) const;

 private:
  class Informer;

  Task<std::optional<Duration>> take_orders();

  Live& live_;
  ApiServer& server_;
  std::map<std::string, std::weak_ptr<Informer>> informers_;
};

}  // namespace allot
