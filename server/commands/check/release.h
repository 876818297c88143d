#pragma once

#include <set>

#include "server/commands/check/input/bundle.h"

namespace allot {

// The stored objects of a Helm release.
class Release {
 public:
  // With no name there is none.
  explicit Release(std::string name) : name_(std::move(name)) {}

  explicit operator bool() const { return !name_.empty(); }
  void notice(const StoredManifest& stored);
  // Call it once the namespace is known.
  void resolve(const std::string& ns, const State& state, const Bundle& bundle);

  bool is_upgrade() const { return is_upgrade_; }

  // The Secret in which Helm keeps the new revision. First it removes the oldest, if it has ten.
  Entry next_secret(State& state) const;
  // An upgrade ends by deleting what the manifests lack. New pods can wait for that room, so `stop_leavers` takes the
  // old pods away early, and `remove_leavers` the objects.
  bool stop_leavers(State& state, const Owners& owners) const;
  void remove_leavers(State& state) const;

 private:
  std::string secret_prefix() const { return "sh.helm.release.v1." + name_ + ".v"; }

  const std::string name_;
  std::string ns_;
  std::vector<std::pair<std::string, Finding::Subject>> members_;  // Each with the namespace of its release.
  std::set<Finding::Subject> leavers_;
  std::set<std::int64_t> revisions_;
  bool is_upgrade_ = false;
};

// Takes a stored object away with all that it controls, as the garbage collector would.
void remove_with_dependents(State& state, const Owners& owners, const Finding::Subject& name);

}  // namespace allot
