#pragma once

#include "server/webhook/replica/lease_store.h"
#include "server/webhook/replica/live.h"
#include "server/webhook/replica/peers.h"

namespace allot {

// Makes the calls that Leadership asks for: to the Lease, and as a follower to the leader.
class Election {
 public:
  Election(Live& live, ApiServer& server, const TlsIdentity& identity, const Replica::Options& options);

  // It takes no part until `is_trusted`. The other replicas could not reach a leader whose certificate they do not
  // trust.
  void start(const Executor& executor, std::function<bool()> is_trusted);
  // Returns once the Lease is in other hands or released, or after that long.
  Task<> hand_over(Duration patience);

 private:
  struct Write;

  Task<std::optional<Duration>> keep_lease();
  Task<> carry_out(const Leadership::Step& step);
  Task<> write(const Leadership::Step& step);
  Task<> send(std::shared_ptr<Write> call);
  Task<std::optional<Duration>> poll_leader();
  Task<std::optional<Duration>> probe_standby();
  Task<std::optional<Duration>> check_silence();

  Live& live_;
  const std::string identity_;
  const Duration longest_write_;
  LeaseStore store_;
  Peers peers_;
  std::function<bool()> is_trusted_;
};

// The leader's side of a poll. It waits a moment for news. Throws BadInput.
Task<std::string> answer_poll(Live& live, std::string_view body);

}  // namespace allot
