#pragma once

#include "admission/chain.h"
#include "quota/ledger/ledger.h"
#include "server/webhook/rules/cache/trust.h"
#include "server/webhook/rules/election/lease.h"
#include "server/webhook/rules/election/standby_link.h"

namespace allot {

struct LeadershipOptions {
  enum class AfterCrash { wait, admit };

  std::string identity;  // ADDRESS_ID, where the address is that at which the other replicas reach this one.
  std::chrono::seconds lease_duration{10};
  Duration commit_window = std::chrono::seconds(40);
  AfterCrash after_crash = AfterCrash::wait;
  bool standby = true;
  std::size_t piece_load = 500;  // How much of the open reservations a new standby is sent at a time.
};

// Decides which replica leads, by the Lease's compare-and-swap, and whether this replica may reserve. Events and times
// go in, and the next call to make comes out, so the class does no I/O. docs/contributing/standby.md has the protocol.
class Leadership {
 public:
  // The next call to the API server. Steps are made one at a time, and each is answered by
  // `on_read`, `on_written`, `on_marked` or `on_failure`.
  struct Step {
    // `mark` creates the Lease allot-history, which is never written again and shows that allot has run here.
    enum class Action { pause, read, write, mark };

    Action action;
    Duration pause{};
    Lease lease;
    // When to call `on_failure`. A write is left to run on, and the next read shows whether it was stored.
    Duration timeout{};
  };
  struct Fitness {
    bool fit = false;             // The cache is current, and every quota is counted.
    bool has_run_before = false;  // By the statuses of ClusterQuotas.
    bool is_listing = false;      // The replica is unfit only because a list is slow.
  };
  // A reservation whose write may be allowed only once the standby has it.
  struct Ticket {
    std::uint64_t term = 0;
    std::uint64_t link = 0;
    std::uint64_t message = 0;
  };
  // How the reservations of one review reach the standby. If both are empty, the review may be answered at once.
  struct Replication {
    std::optional<Ticket> ticket;
    std::vector<Reservation> carried;  // They must go with the answer.
  };
  enum class Confirmation { pending, confirmed, lapsed };
  enum class Takeover { first_start, handover, standby, slow, admit };

  Leadership(LeadershipOptions options, Ledger& ledger, Trust& trust, Notes& notes);
  Leadership(const Leadership&) = delete;
  Leadership& operator=(const Leadership&) = delete;

  Step next(Instant now, Fitness fitness);
  void on_read(std::optional<Lease> lease, Instant now);
  // `lease` is empty if the write met a conflict.
  void on_written(std::optional<Lease> lease, Instant now);
  void on_marked(bool by_another, Instant now);
  void on_failure(Instant now);

  // Hands over at once. Afterwards the replica takes the Lease only as a standby, to pass its reservations on.
  void stand_down();
  bool has_stood_down() const { return stopping_ && !term_ && !attempt_ && !session_; }
  // A review found no leader, or could not reach it.
  void doubt_lease(Instant now);

  // As the leader. `update_for` gives nothing while there is no news and the poll may wait.
  void on_poll(const Poll& poll, Instant now);
  std::optional<Update> update_for(const Poll& poll, bool is_due, Instant now);
  // Call these before and after a review is judged. `session_id` is that of the standby that forwarded the review, if
  // any.
  void begin_review(std::string_view session_id);
  Replication end_review();
  Confirmation confirmation(const Ticket& ticket) const;
  // The identity of a standby whose poll is late, or nothing. If its port refuses a connection, the standby is dead.
  std::optional<std::string> standby_to_probe(Instant now) const;
  void on_probe_refused(const std::string& standby, Instant now);

  // As a follower: the leader's address and the poll to send there. `on_update` or `on_poll_failed` answers it.
  std::optional<std::pair<std::string, Poll>> next_poll(bool fit);
  // Takes a slice of the reservations out of `update`. True if it must be called again for the rest.
  bool on_update(Update& update, Instant now);
  void on_poll_failed(Instant now);
  // Ends the session if the leader has been silent for too long. Returns the pause before the next call.
  Duration check_silence(Instant now);
  // The session to name in a forwarded review. Empty unless this replica is the standby.
  std::string session() const { return is_standby() ? session_->id : ""; }
  // False if that session has ended, and the answer that carried the reservations must not be passed on.
  bool on_carried(const std::string& session_id, const Handover& news);

  Role role(Instant now) const;
  // Where to forward. Empty if that is not known.
  std::string leader_address(Instant now) const;
  // The Lease goes unanswered, so another replica may know more.
  bool is_cut_off(Instant now) const;
  // The leader has renewed the Lease since polls stopped reaching it, so only the network between the two is broken.
  bool is_partitioned_from_leader(Instant now) const;
  // After a crash, with --after-crash admit, while the last leader's writes may still be in flight.
  bool is_guessing(Instant now) const { return term_ && now < term_->guessing_until; }
  bool may_be_first_start() const { return !must_read_ && !ever_existed_; }
  bool waits_after_crash() const { return term_ && term_->wait_ends; }
  bool has_standby() const { return link_ && !link_->given_up() && lease_ && lease_->standby == link_->session(); }
  bool is_standby() const { return session_ && session_->acknowledging; }
  std::uint64_t term_number() const { return term_ ? terms_ : 0; }
  // The longest commit window of any leader whose writes may still be in flight.
  Duration commit_window() const {
    return std::max(options_.commit_window, lease_ ? lease_->commit_window : Duration());
  }
  const std::map<Takeover, std::uint64_t>& takeovers() const { return takeovers_; }

  // Counters for the coroutines that wait. Each counter rises when its subject has changed.
  struct Wakeups {
    std::uint64_t lease = 0;
    std::uint64_t news = 0;
    std::uint64_t confirmations = 0;
    std::uint64_t role = 0;
  };
  const Wakeups& wakeups() const { return wakeups_; }

 private:
  // A write that would make this replica the holder. It may be stored though no answer comes.
  struct Attempt {
    std::string base_version;
    Takeover way = Takeover::slow;
    Handover handover;
    Instant sent;
  };
  // Any write that is not known to be stored or lost.
  struct OpenWrite {
    Instant sent;
    bool gives_up_standby = false;
  };
  struct Term {
    Instant began;
    Instant renewed;  // When the last write that is known to be stored was sent.
    std::optional<Instant> wait_ends;
    Instant guessing_until = Instant::min();
    bool awaits_mark = false;
    bool leaving = false;
  };
  // The standby's side of a session. StandbyLink is the leader's side.
  struct Session {
    std::string id;
    std::string leader;
    Instant listened_at;
    Duration silence{};  // Since the last update, leaving out the time in which this process did not run.
    std::uint64_t through = 0;
    bool acknowledging = true;
    Instant ended;
    std::optional<Instant> checking_api_since;
  };

  // Polls do not reach the holder of the Lease.
  struct Partition {
    std::string holder;
    Instant since;
    std::string version;  // Of the Lease, as first read after `since`.
  };
  // After an outage of the API server, a follower starts the holder's term afresh, but only once for each renewal.
  enum class OutageGrace { unused, running, used };

  Step lead(Instant now, Fitness fitness);
  void check_standby(Instant now);
  Step leave(Instant now);
  Step follow(Instant now, Fitness fitness);
  Step attempt(Takeover way, Handover handover, Instant now);
  Step write(Lease lease, Instant now);
  Step read(Instant now);
  Step read_every(Duration interval, Instant now);
  Duration call_timeout() const;

  void on_reserved(const Reservation& reservation);
  void on_answered(Instant now);
  void observe(std::optional<Lease> lease, Instant now);
  void count_as_stored(const OpenWrite& stored);
  void begin_term(Instant now);
  void wait_after_crash(Duration extra, Instant now);
  void end_term(Instant now);
  void stop_acknowledging(Instant now);
  void forget_session();
  bool is_named() const { return session_ && lease_ && lease_->standby == session_->id; }

  const LeadershipOptions options_;
  Ledger& ledger_;
  Trust& trust_;
  Notes& notes_;

  std::optional<Lease> lease_;  // As last seen, which is nothing if it was absent.
  Instant lease_since_;
  OutageGrace outage_grace_ = OutageGrace::unused;
  Instant read_at_;
  bool must_read_ = true;
  bool ever_existed_ = false;
  bool marked_ = false;
  Instant mark_due_ = Instant::min();
  bool stopping_ = false;
  std::optional<Instant> unanswered_since_;
  Instant sent_;
  Duration read_took_{};
  std::uint64_t writes_ = 0;
  std::map<std::uint64_t, OpenWrite> open_writes_;  // By number. All are on the version of `lease_`.

  std::optional<Attempt> attempt_;
  std::optional<Term> term_;
  std::uint64_t terms_ = 0;
  std::optional<StandbyLink> link_;
  std::uint64_t links_ = 0;
  StandbyPenalties penalties_;
  bool answer_carries_ = false;  // For the review that is being judged, as is `replication_`.
  Replication replication_;
  std::optional<Session> session_;
  std::optional<Partition> partition_;

  std::map<Takeover, std::uint64_t> takeovers_;
  Wakeups wakeups_;
};

}  // namespace allot
