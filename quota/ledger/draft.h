#pragma once

#include <memory>

#include "quota/ledger/totals.h"

namespace allot {

// What a write to a quota or a share bears on. It is bounded, so of a large quota it has only some members.
struct Reach {
  std::vector<std::string> members;        // Now, or after the write.
  std::set<std::string> share_namespaces;  // Where its tree stands.
  bool is_whole = true;                    // No member that the written one picks is left out.
};
Reach reach_of(const State& state, const Quota& quota);

// A private copy of all that, in which the write can be tried.
class Draft {
 public:
  // `written` takes the place of the stored version, unless it is null. `subject` picks the tree.
  Draft(const State& state, const Reach& reach, const Quota& subject, const ObjectPtr& written, WallTime now);

  const State& state() const { return state_; }
  // Null if the subject binds no one.
  const Quota* root() const { return as<Quota>(root_); }
  std::unique_ptr<Tree> tree(const std::function<bool(const Quota&)>& is_wanted = {}) const;  // See Tree::grow.

  // Counts the members. `unseen` is what others use of the root.
  const Totals& count(const ResourceList& unseen);

 private:
  State state_;
  const Reach& reach_;
  ObjectPtr root_;
  Reservations no_reservations_;
  Groups no_groups_;
  Totals totals_{{state_, no_reservations_, no_groups_}};
};

}  // namespace allot
