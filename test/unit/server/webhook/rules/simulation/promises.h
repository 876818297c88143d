#pragma once

#include <map>
#include <optional>
#include <string>

#include "plain_tree.h"

namespace allot::simulation {

// Each namespace has one ReplicaSet, one group of two pods and one of three. The pods of each are all alike.
enum class Purpose { plain, of_app, of_named_user, of_duo, of_trio };
inline constexpr int app_replicas = 2;

// Zero for a pod that is in no group.
int group_size(Purpose purpose);

// The pods that exist, or that may come to.
class Census {
 public:
  void add(const std::string& ns, Purpose purpose, const plain::Amounts& amounts);
  int count(const std::string& ns, Purpose purpose) const;

  // Both take a group that has any pod to be whole. The second leaves out the pods that may stand in the reserve.
  plain::Usage taken() const { return usage(true); }
  plain::Usage taken_by_growth() const { return usage(false); }

 private:
  struct Pods {
    int count = 0;
    plain::Amounts sum{};
  };

  plain::Usage usage(bool with_replacements) const;

  std::map<std::pair<std::string, Purpose>, Pods> pods_;
};

// What the manual promises of a tree with a reserve and groups, by plain recount.
class Promises {
 public:
  Promises(const plain::Policy& policy, int reserved_cpu);

  // A new floor may find its room taken, and may then be filled out of the reserve. So from now on only caps are
  // bounds.
  void follow_floors(const plain::Policy& edited);

  bool admits(const Census& before, const std::string& ns, Purpose purpose, const plain::Amounts& amounts) const;
  std::optional<std::string> broken_by(const Census& pods) const;

 private:
  const int reserved_cpu_;
  plain::Tree for_growth_;
  plain::Tree for_replacements_;
  std::optional<plain::Tree> caps_alone_;
};

}  // namespace allot::simulation
