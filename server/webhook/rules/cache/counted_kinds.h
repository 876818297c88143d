#pragma once

#include <map>
#include <set>
#include <string>

#include "quota/charge/settings.h"
#include "quota/ledger/totals.h"

namespace allot {

// Which kinds, beyond those that are always watched, quotas need a watch of. It follows the stored quotas.
class CountedKinds {
 public:
  static constexpr std::size_t max_kinds = 128;

  struct Choice {
    std::set<std::string> resources;
    bool some_left_out = false;
  };

  void follow(const ObjectPtr& old, const ObjectPtr& now);
  bool take_changed() { return std::exchange(changed_, false); }

  // ClusterQuotas come first. Then namespaces take turns, so that none can crowd out another's kinds.
  Choice choose(const QuotaSettings& settings) const;

 private:
  // By namespace and by whether they are shared: how many quotas name each resource.
  std::map<std::pair<std::string, bool>, std::map<std::string, int>> named_;
  bool changed_ = true;
};

}  // namespace allot
