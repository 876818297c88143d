#pragma once

#include <map>
#include <optional>
#include <vector>

#include "server/webhook/rules/election/standby_messages.h"

namespace allot {

// The leader's side of a session with its standby. A session goes through three stages:
//
// 1. The standby catches up. Each message has a piece of the reservations that were open at the start, and all that
//    were made since the last message. No answer waits for the standby.
// 2. Once the last piece is acknowledged, the link holds answers: a write is allowed only when the standby has
//    acknowledged its reservation.
// 3. Once the standby also has every reservation of stage 1, the link is established, and the Lease may name it.
//
// Messages are numbered from 1, and only one is unacknowledged at a time.
class StandbyLink {
 public:
  // A poll with no news is answered after `heartbeat`. The standby takes over if it gets no answer within `silence`.
  static constexpr std::chrono::milliseconds heartbeat{250};
  static constexpr std::chrono::milliseconds silence{1000};
  // How long the standby may take to poll again. A dead one is noticed sooner, by a probe of its port.
  static constexpr std::chrono::milliseconds patience{1200};
  static constexpr std::chrono::milliseconds patience_while_catching_up{5000};
  static constexpr std::chrono::milliseconds probe_after{100};

  // `open` has every open reservation. A piece of them ends once its load has reached `piece_load`.
  StandbyLink(std::string session, std::string standby, Handover open, std::size_t piece_load, Instant now);

  const std::string& session() const { return session_; }
  const std::string& standby() const { return standby_; }

  // Returns the number of the message that will carry the reservation.
  std::uint64_t add(const Reservation& reservation);
  void on_poll(const Poll& poll, Instant now);
  bool has_news() const { return has_unsent() || (asked_ && !told_); }
  Update take_update(Instant now);

  bool has_acknowledged(std::uint64_t message) const { return acknowledged_ >= message; }
  bool holds_answers() const { return last_unheld_.has_value(); }
  bool is_established() const { return last_unheld_ && has_acknowledged(*last_unheld_); }
  bool is_leaving() const { return leaving_; }
  bool needs_probe(Instant now) const { return !given_up_ && !is_polling_ && now - heard_ >= probe_after; }
  // When the standby must be given up, unless it polls before then.
  Instant overdue_at() const { return heard_ + (holds_answers() ? patience : patience_while_catching_up); }

  void ask_to_take_over(Instant now) { asked_ = asked_.value_or(now); }
  const std::optional<Instant>& asked() const { return asked_; }

  // Held answers go on waiting until a Lease that names no standby is known to be stored.
  void give_up(Instant now) { given_up_ = given_up_.value_or(now); }
  const std::optional<Instant>& given_up() const { return given_up_; }

 private:
  bool has_unsent() const { return sent_ == 0 || !backlog_.empty() || !outbox_.reservations.empty(); }

  std::string session_;
  std::string standby_;
  std::size_t piece_load_;
  Instant heard_;           // The last poll, or the answer to it.
  bool is_polling_ = true;  // A poll waits for its answer.
  std::vector<Reservation> backlog_;
  Handover outbox_;
  std::uint64_t sent_ = 0;
  std::uint64_t acknowledged_ = 0;
  std::optional<std::uint64_t> last_unheld_;  // The last message with reservations of stage 1.
  bool leaving_ = false;
  bool told_ = false;
  std::optional<Instant> asked_;
  std::optional<Instant> given_up_;
};

// A standby that failed is not picked again at once, and each further failure doubles that time.
class StandbyPenalties {
 public:
  void add(const StandbyLink& failed, Instant now);
  bool excludes(const std::string& standby, Instant now) const;

 private:
  struct Penalty {
    Duration length{};
    Instant until;
  };
  std::map<std::string, Penalty> penalties_;
};

}  // namespace allot
