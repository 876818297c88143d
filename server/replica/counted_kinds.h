#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "server/replica/informer.h"

namespace allot {

// Runs an informer for each kind that is not always watched, for as long as a quota names it.
class CountedKinds {
 public:
  static constexpr std::size_t max_kinds = 128;

  CountedKinds(Live& live, ApiServer& server);

  // Starts and retires informers if quotas have changed. Call it from one thread, without the lock.
  void reconcile();

 private:
  std::set<std::string> wanted();

  Live& live_;
  ApiServer& server_;
  std::shared_ptr<bool> changed_ = std::make_shared<bool>(true);  // Under the lock, and shared with an observer.
  bool enforced_resource_quota_ = false;
  std::map<std::string, std::unique_ptr<Informer>> informers_;
};

}  // namespace allot
